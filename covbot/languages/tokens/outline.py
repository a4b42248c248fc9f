"""The outline of a file in any language but Python, from its tokens."""

from collections.abc import Sequence

from covbot.languages.outline import CODE, Outline, Unit
from covbot.languages.registry import language_name
from covbot.languages.tokens.javascript import without_style
from covbot.languages.tokens.lexer import Token, tokenize
from covbot.languages.tokens.statements import CONTROL, SCRIPTS, Statement, split_statements
from covbot.model.coverage import Function

_PUNCTUATION = frozenset("()[]{},;") | {"end"}
_FUNCTION_WORDS = frozenset({"function", "func", "fn", "fun", "def", "defp", "sub"})
_NO_FUNCTION_WORD = SCRIPTS | {"c", "java", "csharp", "dart", "groovy"}
_ENDS_WITH_END = frozenset({"ruby", "elixir", "lua", "julia"})
_INDENTATION_MATTERS = frozenset({"haskell", "fsharp", "nim", "cython", "scala"})
# Their tools list nothing outside function bodies.
_CODE_ONLY_IN_FUNCTIONS = frozenset({"go", "c", "rust", "java", "csharp", "swift"})


def generic_outline(path: str, lines: Sequence[str]) -> Outline | None:
    name = language_name(path) or ""
    tokens = tokenize(path, lines)
    if tokens is None:
        return None
    mask = bytearray(len(lines) + 1)
    for token in tokens:
        mask[token.first : token.last + 1] = bytes([CODE]) * (token.last + 1 - token.first)
    statements = split_statements(without_style(tokens) if name in SCRIPTS else tokens, name)
    places = [(statement.tokens[0].first, statement.tokens[-1].last) for statement in statements]
    indents = [len(line) - len(line.lstrip()) for line in (lines[first - 1] for first, _ in places)]
    extents = _by_indentation(statements, indents) if name in _ENDS_WITH_END else _by_braces(statements, name)
    # Scala takes braces or indentation.
    indented = name in _INDENTATION_MATTERS and not (name == "scala" and extents)

    units = []
    for position, (statement, (first, last)) in enumerate(zip(statements, places, strict=True)):
        solid = _lines([token for token in statement.tokens if token.text not in _PUNCTUATION])
        function, extent = extents.get(position, ("", range(0)))
        units.append(
            Unit(
                position,
                first,
                last,
                "\0".join(token.text for token in statement.tokens if not token.silent),
                _lines(statement.tokens),
                () if statement.kind == "import" else solid,
                depth=indents[position] if indented else 0,
                anchor=first,
                leads=not position or places[position - 1][1] < first,
                bracket=not solid,
                function=function,
                extent=extent,
            )
        )
    if name in _CODE_ONLY_IN_FUNCTIONS:
        declarations_only = not extents and all(token.text != "=>" for token in tokens)
    else:
        declarations_only = path.endswith(".d.ts") or all(
            unit.bracket or statements[unit.position].kind for unit in units
        )
    functions = tuple(
        Function(title, places[extent[0]][0], places[extent[-1]][1]) for title, extent in extents.values()
    )
    return Outline(
        places,
        [0] * len(places),
        units.__getitem__,
        bytes(mask),
        functions,
        declarations_only,
        exact=False,
        parents=_indented_under(indents) if name in _ENDS_WITH_END else _braced_under(statements),
    )


def _braced_under(statements: Sequence[Statement]) -> list[int]:
    parents: list[int] = []
    headers: list[int] = []
    awaits_body = False
    for position, (tokens, _, _) in enumerate(statements):
        opening = tokens[0].text
        parents.append(position - 1 if awaits_body else headers[-1] if headers else -1)
        if opening == "{":
            headers.append(position - 1)
        elif opening == "}":
            del headers[-1:]
        awaits_body = opening in ("if", "for", "else") and tokens[-1].text in (")", "else")
    return parents


def _indented_under(indents: Sequence[int]) -> list[int]:
    parents: list[int] = []
    for position, indent in enumerate(indents):
        parent = position - 1
        while parent >= 0 and indents[parent] >= indent:
            parent = parents[parent]
        parents.append(parent)
    return parents


def _lines(tokens: Sequence[Token]) -> tuple[int, ...]:
    return tuple(dict.fromkeys(line for token in tokens for line in range(token.first, token.last + 1)))


def _by_braces(statements: Sequence[Statement], name: str) -> dict[int, tuple[str, range]]:
    """Each function's name and units, by the position of its header."""
    found = {}
    unfinished: list[tuple[int, str]] = []
    for position, statement in enumerate(statements):
        brace = statement.tokens[0].text
        if brace == "{" and position and (title := _function_name(statements[position - 1].tokens, name)):
            unfinished.append((position - 1, title))
        while brace == "}" and unfinished and statement.nesting - 1 <= statements[unfinished[-1][0]].nesting:
            start, title = unfinished.pop()
            found[start] = title, range(start, position + 1)
    return found


def _by_indentation(statements: Sequence[Statement], indents: Sequence[int]) -> dict[int, tuple[str, range]]:
    found = {}
    unfinished: list[tuple[int, str]] = []
    for position, statement in enumerate(statements):
        words = [token.text for token in statement.tokens if token.is_word and token.text not in ("local", "self")]
        while (
            unfinished and indents[position] <= indents[unfinished[-1][0]] and words[:1] not in (["rescue"], ["ensure"])
        ):
            start, title = unfinished.pop()
            found[start] = title, range(start, position + (words[:1] == ["end"]))
        if len(words) > 1 and words[0] in _FUNCTION_WORDS:
            unfinished.append((position, words[1]))
    return found


def _function_name(header: Sequence[Token], name: str) -> str:
    """The name that the tokens before a brace declare, if they declare a function."""
    outer, depth = [], 0  # what stands outside parentheses, and the parentheses that open
    for token in header:
        depth -= token.text in (")", "]")
        if depth <= 0 and token.text not in (")", "]"):
            outer.append(token)
        depth += token.text in ("(", "[")
    texts = [token.text for token in outer]
    before = {mark: [outer[i - 1] for i in range(1, len(outer)) if texts[i] == mark] for mark in "(=:"}
    assigned = next((token.text for token in [*before["="], *reversed(before[":"])] if token.is_word), "")
    if keyword := next((text for text in texts if text in _FUNCTION_WORDS), None):
        after = outer[texts.index(keyword) + 1 :]
        # A Go method's name follows its receiver, and is followed by its parameters.
        if name == "go" and [token.text for token in after[:3:2]] == ["(", "("] and texts[0] == keyword:
            after = after[1:]
        after = after[1:] if after and after[0].text == "*" else after
        return after[0].text if after and after[0].is_word else assigned
    if name not in _NO_FUNCTION_WORD or not texts:
        return ""
    if texts[-1] == "=>":
        return assigned if name in SCRIPTS else ""
    annotations = {texts[i + 1] for i in range(len(texts) - 1) if texts[i] == "@"}
    called = [token.text for token in before["("] if token.is_word and token.text not in annotations]
    if depth or not called or {"=", "new", "return", "class", "record", "."} & set(texts) or CONTROL & set(called):
        return ""
    return called[-1] if name in SCRIPTS else called[0]
