"""The code of a file in a language without a grammar: no comments, no white space, strings whole."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

_WORD_OR_OPERATOR = re.compile(
    r"[\w$]+|\n|\+\+|--|&&=?|\|\|=?|\?\?=?|\?\.|\*\*=?|<<=?|=>|->|<-|::|:=|\.\.\.?|[=!]==|[-+*/%&|^<>=!]=|\S"
)
# Pygments knows most languages by covbot's name for them.
_LEXERS = {"c": "objc++", "basic": "vbnet", "r": "splus"}
_CODE, _STRING, _COMMENT = range(3)


class Token(NamedTuple):
    text: str
    first: int
    last: int
    string: bool = False

    @property
    def is_word(self) -> bool:
        return not self.string and (self.text[0].isalnum() or self.text[0] in "_$")


def tokenize(language: str, lines: Sequence[str]) -> list[Token] | None:
    """None if the lexer lost count of the lines."""
    text = "".join(f"{line}\n" for line in lines)
    tokens = []
    line = 1
    for kind, piece in _pieces(language, text):
        if kind == _CODE:
            for word in _WORD_OR_OPERATOR.findall(piece):
                if word == "\n":
                    line += 1
                else:
                    tokens.append(Token(word, line, line))
            continue
        if kind == _STRING and piece:
            tokens.append(Token(piece, line, line + piece.removesuffix("\n").count("\n"), string=True))
        line += piece.count("\n")
    return tokens if line == len(lines) + 1 else None


def _pieces(language: str, text: str) -> Iterator[tuple[int, str]]:
    from pygments.lexers import get_lexer_by_name

    lexer = get_lexer_by_name(_LEXERS.get(language, language))
    kinds = {}
    current, pieces = _CODE, list[str]()
    for _, token_type, piece in lexer.get_tokens_unprocessed(text):
        if token_type not in kinds:
            # Pygments files preprocessor lines and attributes under comments, and doc comments under strings.
            family = f"{token_type}.".removeprefix("Token.")
            is_comment = family.startswith(("Comment.", "Literal.String.Doc.")) and "Preproc" not in family
            is_string = family.startswith(("Literal.String.", "Other."))
            kinds[token_type] = _COMMENT if is_comment else _STRING if is_string else _CODE
        if piece and kinds[token_type] != current:
            yield current, "".join(pieces)
            current, pieces = kinds[token_type], []
        pieces.append(piece)
    yield current, "".join(pieces)
