"""What Prettier may change in JavaScript and TypeScript without changing what the code does."""

import re
from collections.abc import Sequence

from covbot.languages.tokens.lexer import Token

_IDENTIFIER = re.compile(r"[A-Za-z_$][\w$]*")
_LEVELS = (
    ", ; ( ) [ ] { } return throw",
    "= += -= *= /= %= &= |= ^= &&= ||= ??= <<= **= => : yield",
    "?",
    "|| ??",
    "&&",
    "|",
    "^",
    "&",
    "== != === !==",
    "< > <= >= in instanceof as satisfies",
    "<<",
    "+ -",
    "* / %",
    "**",
)
# How tightly each operator binds. Pygments cuts `>>` in two, so `>` is never trusted beside a parenthesis.
_BINDS = {operator: level for level, operators in enumerate(_LEVELS) for operator in operators.split()}
_CONDITION, _TIGHTEST = _BINDS["?"], len(_LEVELS)


def without_style(tokens: Sequence[Token]) -> list[Token]:
    """One way to write quotes and numbers, no trailing commas, and no parentheses that change nothing."""
    kept: list[Token] = []
    for index, token in enumerate(tokens):
        following = tokens[index + 1].text if index + 1 < len(tokens) else ""
        previous = kept[-1].text if kept else ""
        if token.string and token.text[0] in "'\"" and token.text[-1] == token.text[0]:
            inner = re.sub(r"""\\(['"])|(\\.)""", r"\1\2", token.text[1:-1])
            is_key = previous in ("{", ",") and following == ":" and _IDENTIFIER.fullmatch(inner)
            token = Token(inner, token.first, token.last) if is_key else token._replace(text=f'"{inner}"')
        elif token.text[0].isdigit() and not token.string:
            token = token._replace(text=token.text.lower())
        elif token.text == "," and following in (")", "]", "}") and previous not in (",", "["):  # those would be holes
            continue
        elif token.text == "=>" and previous == ")" and len(kept) > 2 and kept[-3].text == "(" and kept[-2].is_word:
            kept[-3:] = [kept[-2]]
        kept.append(token)
    return _with_silent_parentheses(kept)


def _with_silent_parentheses(tokens: list[Token]) -> list[Token]:
    opened: list[tuple[int, int]] = []  # each open bracket, and the loosest operator directly inside it
    for index, token in enumerate(tokens):
        text = "" if token.string else token.text
        if text in ("(", "[", "{"):
            opened.append((index, _TIGHTEST))
        elif text in (")", "]", "}") and opened:
            start, loosest = opened.pop()
            if tokens[start].text == "(" and index > start + 1 and _is_needless(tokens, start, index, loosest):
                tokens[start], tokens[index] = tokens[start]._replace(silent=True), token._replace(silent=True)
                if opened:
                    opened[-1] = opened[-1][0], min(opened[-1][1], loosest)
        elif opened and text in _BINDS:
            opened[-1] = opened[-1][0], min(opened[-1][1], _BINDS[text])
    return tokens


def _is_needless(tokens: Sequence[Token], start: int, stop: int, inside: int) -> bool:
    """Whether what the parentheses hold binds more tightly than the operators on both sides."""
    before = tokens[start - 1].text if start else ")"
    after = tokens[stop + 1] if stop + 1 < len(tokens) else None
    ends = after is None or (after.is_word and after.text not in _BINDS and after.first > tokens[stop].last)
    following = ";" if ends or after is None else after.text
    if (
        before not in _BINDS
        or before in (")", "]", "}", ">")
        or following not in _BINDS
        or following in ("(", "[", "{", "=>", ">", "**")
    ):
        return False
    is_unary = before in ("+", "-") and start > 1 and tokens[start - 2].text in _BINDS.keys() - {")", "]"}
    if is_unary or not inside or (before == "=>" and tokens[start + 1].text == "{"):
        return False
    if inside <= _CONDITION:  # assignments and conditions group to the right
        return _BINDS[before] <= _CONDITION and (not _BINDS[following] or following == ":")
    return _BINDS[before] < inside >= _BINDS[following]
