"""Cutting tokens into statements, at the same places however the code is laid out."""

from collections.abc import Iterator, Sequence

from covbot.languages.outline import CODE, SEPARATOR, FunctionSpan, Outline, Statement, stops_of
from covbot.languages.tokens.lexer import Token, tokenize

_PUNCTUATION = frozenset("()[]{},;") | {"end"}
_FUNCTION_WORDS = frozenset({"function", "fn", "def", "defp", "sub", "proc"})
_IMPORTS = frozenset({"import", "use", "require", "package", "open"})
_CONTROL = frozenset({"if", "for", "foreach", "while", "switch", "catch"})
_CAN_END = frozenset({")", "]", "}", "++", "--", "!", "?"})
_CONTINUES = frozenset({".", "?.", "?", "&&", "||", "|", ",", ")", "]", "=", ":"})
_WITH_SEMICOLONS = frozenset({"c", "dart", "perl", "zig", "solidity"})
# In the others, a block is told by its indentation.
_WITH_BRACES = _WITH_SEMICOLONS | {"groovy", "r", "powershell"}


def token_outline(language: str, lines: Sequence[str]) -> Outline | None:
    tokens = tokenize(language, lines)
    if tokens is None:
        return None
    mask = bytearray(len(lines) + 1)
    for token in tokens:
        mask[token.first : token.last + 1] = bytes([CODE]) * (token.last + 1 - token.first)
    pieces = list(_split(tokens, language in _WITH_SEMICOLONS))
    places = [(piece[0].first, piece[-1].last) for piece in pieces]
    indents = [len(line) - len(line.lstrip()) for line in (lines[first - 1] for first, _ in places)]
    parents = _by_braces(pieces) if language in _WITH_BRACES else _by_indentation(indents)
    depths: list[int] = []
    for parent in parents:
        depths.append(depths[parent] + 1 if parent >= 0 else 0)
    stops = stops_of(parents)

    statements, functions = [], []
    for position, (piece, (first, last)) in enumerate(zip(pieces, places, strict=True)):
        solid = _lines([token for token in piece if token.text not in _PUNCTUATION])
        name = _function_name(piece, language) if stops[position] > position + 1 else ""
        if name:
            functions.append(FunctionSpan(name, first, last, 0, places[stops[position] - 1][1]))
        statements.append(
            Statement(
                position,
                first,
                last,
                SEPARATOR.join(token.text for token in piece),
                _lines(piece),
                () if piece[0].text in _IMPORTS else solid,
                depths[position],
                "statement" if solid else "bracket",
                anchor=first,
                leads=not position or places[position - 1][1] < first,
                function=name,
                extent=range(position, stops[position]) if name else range(0),
            )
        )
    arms = [0] * len(places)
    only_imports = not any(statement.solid for statement in statements)
    outline = Outline(places, depths, parents, arms, statements.__getitem__, bytes(mask), functions)
    return outline._replace(declarations_only=only_imports, exact=False)


def _split(tokens: Sequence[Token], has_semicolons: bool) -> Iterator[list[Token]]:
    """A brace is a statement of its own, and so is the header of an `if` or a loop."""
    current: list[Token] = []
    brackets: list[str] = []  # "if" is the parenthesis of a header
    for token in tokens:
        text = "" if token.string else token.text
        in_block = not brackets or brackets[-1] == "{"
        is_brace = text == "{" or (text == "}" and in_block)
        at_line_end = current and in_block and token.first > current[-1].last
        if current and (is_brace or (at_line_end and _ends_here(current, token, has_semicolons))):
            yield current
            current = []
        ends = is_brace or (in_block and text == ";") or (not current and text == "else")
        if text in ("(", "[", "{"):
            brackets.append("if" if current and current[-1].text in _CONTROL and text == "(" else text)
        elif text in (")", "]", "}") and brackets:
            ends |= brackets.pop() == "if"
        current.append(token)
        if ends:
            yield current
            current = []
    if current:
        yield current


def _ends_here(current: Sequence[Token], following: Token, has_semicolons: bool) -> bool:
    """Whether a line break ends the statement."""
    last = current[-1]
    if has_semicolons:
        return current[0].text == "#" and last.text != "\\"
    return (last.string or last.is_word or last.text in _CAN_END) and following.text not in _CONTINUES


def _by_braces(pieces: Sequence[Sequence[Token]]) -> list[int]:
    parents: list[int] = []
    headers: list[int] = []
    awaits_body = False
    for position, tokens in enumerate(pieces):
        opening = tokens[0].text
        if opening == "{":
            headers.append(position - 1)
        parents.append(position - 1 if awaits_body else headers[-1] if headers else -1)
        if opening == "}":
            del headers[-1:]
        awaits_body = opening in ("if", "for", "else") and tokens[-1].text in (")", "else")
    return parents


def _by_indentation(indents: Sequence[int]) -> list[int]:
    parents: list[int] = []
    for position, indent in enumerate(indents):
        parent = position - 1
        while parent >= 0 and indents[parent] >= indent:
            parent = parents[parent]
        parents.append(parent)
    return parents


def _function_name(header: Sequence[Token], language: str) -> str:
    """The name after a word such as `def`, or in a language without one the name in `type name(...)`."""
    texts = [token.text for token in header]
    for index, token in enumerate(header[1:4]):
        if texts[index] in _FUNCTION_WORDS and token.is_word:
            return token.text
    start = texts.index("(") if "(" in texts and language in _WITH_BRACES else 0
    is_declared = start > 1 and header[start - 1].is_word and not {"=", ".", "return", "new"} & set(texts[:start])
    return texts[start - 1] if is_declared and texts[start - 1] not in _CONTROL else ""


def _lines(tokens: Sequence[Token]) -> tuple[int, ...]:
    return tuple(dict.fromkeys(line for token in tokens for line in range(token.first, token.last + 1)))
