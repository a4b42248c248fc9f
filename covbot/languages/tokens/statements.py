"""Cutting tokens into statements at the same places however the code is laid out."""

from collections.abc import Sequence
from typing import NamedTuple

from covbot.languages.tokens.lexer import Token

SCRIPTS = frozenset({"javascript", "vue", "svelte"})
CONTROL = frozenset(
    {"if", "for", "foreach", "while", "switch", "catch", "with", "when", "using", "lock", "synchronized"}
)
_SEMICOLON_LANGUAGES = frozenset({"c", "java", "csharp", "rust", "dart", "php", "perl", "zig", "solidity"})
_BLOCK_WORDS = frozenset({"else", "do", "try", "finally"})
_CAN_END = frozenset({")", "]", "}", "++", "--", "!", "?"})
_CONTINUES = frozenset({".", "?.", "?", "&&", "||", "|", ",", ")", "]", "=", ":"})
_SCRIPT_INFIX = frozenset({"as", "extends", "from", "implements", "in", "instanceof", "satisfies"})
_SCRIPT_PREFIX = _SCRIPT_INFIX | {"await", "const", "export", "function", "import", "let", "new", "typeof", "var"}


class Statement(NamedTuple):
    tokens: Sequence[Token]
    nesting: int  # brackets open before it
    kind: str  # "import", "type" or ""


def split_statements(tokens: Sequence[Token], language: str) -> list[Statement]:
    """A brace is a statement of its own, and so is the header of an `if` or a loop."""
    script = language in SCRIPTS
    statements: list[Statement] = []
    current: list[Token] = []
    brackets: list[str] = []  # "if(" is the parenthesis of a header
    nesting, kind = 0, ""

    def close() -> None:
        nonlocal current
        if current:
            statements.append(Statement(current, nesting, kind))
            current = []

    for index, token in enumerate(tokens):
        text = "" if token.string else token.text
        in_block = not brackets or brackets[-1] == "{"
        if current and token.first > current[-1].last and in_block and _ends_at_line_break(current, token, language):
            close()
        # The braces of an import or a type are part of it.
        is_brace = (text == "{" and not (current and kind)) or (text == "}" and in_block)
        if is_brace:
            close()
        if not current:
            nesting, kind = len(brackets), _kind([token.text for token in tokens[index : index + 3]], language)
        ends = is_brace
        if text in ("(", "[", "{"):
            is_header = text == "(" and bool(current) and current[-1].text in CONTROL and language != "go"
            is_method = len(current) > 1 and current[-2].text in (".", "?.")
            brackets.append("if(" if is_header and not is_method else "{" if is_brace else "(")
        elif text in (")", "]", "}") and brackets:
            # A semicolon straight after a header is its whole body.
            ends |= brackets.pop() == "if(" and not (index + 1 < len(tokens) and tokens[index + 1].text == ";")
        elif in_block:
            ends = text == ";" or (not current and text in _BLOCK_WORDS) or (not current and text == ",")
            ends |= text == ":" and bool(current) and current[0].text in ("case", "default")
        is_empty_body = bool(current) and current[0].text in ("if", "for")
        if not (script and text == ";" and ends and not is_empty_body):
            current.append(token)
        if ends:
            close()
    close()
    return statements


def _ends_at_line_break(current: Sequence[Token], following: Token, language: str) -> bool:
    last = current[-1]
    if language in _SEMICOLON_LANGUAGES:
        is_directive = current[0].text == "#" and language in ("c", "csharp") and last.text != "\\"
        return is_directive or last.text == "php"
    if not (last.string or last.is_word or last.text in _CAN_END):
        return False
    if language not in SCRIPTS:
        return following.text not in _CONTINUES
    starts = following.is_word or following.text in ("++", "--", "@", "#") or following.text[0] == '"'
    is_prefix = last.text in _SCRIPT_PREFIX and not (len(current) > 1 and current[-2].text in (".", "as"))
    waits = is_prefix or last.text in ("!", "?") or following.text in _SCRIPT_INFIX
    return last.text == "return" or (starts and not waits)


def _kind(words: list[str], language: str) -> str:
    first, second, third = [*words, "", ""][:3]
    if language in SCRIPTS:
        if first == "export" and (second in ("{", "*") or (second == "type" and third in ("{", "*"))):
            return "import"
        if first == "export":
            first, second = second, third
        if first in ("type", "interface", "declare") and second[:1].isalpha():
            return "type"
        if first == '"use strict"':
            return "import"
    if first in ("import", "use", "using", "require", "require_relative", "package"):
        is_call = second == "(" and language != "go"
        return "" if is_call or second in (".", "=", ":", ":=", "var") else "import"
    return "import" if (first, second) == ("#", "include") else ""
