"""Finding Python code that no hunk touches without parsing it, so that it need not be parsed.

A whole function body becomes an empty docstring, and untouched functions that follow it go with it. In a function that
is touched, a stretch of statements becomes `(` on its first line and `)` on its last. The parser then confirms that
each stands where a body or a statement does.
"""

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby, pairwise
from typing import NamedTuple

from covbot.languages.outline import Outline
from covbot.languages.python.outline import is_blank, python_outline
from covbot.model.diff import FileDiff, old_place

# A header in the usual layout, and what is indented under it up to its last line of code.
_FUNCTION = re.compile(
    r"^( *)(?:async )?def \w+\((?:\n(?:\1 .*\n)+\1\))?[^\n#]*:\n"
    r"((\1 +)[^\s#].*\n(?:(?: *(?:#.*)?\n)*+\3 *[^\s#].*\n)*+)",
    re.M,
)
_STRING_OR_COMMENT = re.compile(
    r'''#.*|"""(?:[^"\\]|\\[\s\S]|"(?!""))*+"""|"(?!"")(?:[^"\\\n]|\\[\s\S])*+"'''
    r"""|'''(?:[^'\\]|\\[\s\S]|'(?!''))*+'''|'(?!'')(?:[^'\\\n]|\\[\s\S])*+'"""
)
_NO_SOLID_START = re.compile(r"(?:import|from)\b|[^A-Za-z_]|[A-Za-z]{1,2}\x00")
_STATEMENT = re.compile(r"(?!(?:else|elif|except|finally|import|from)\b)[A-Za-z_]")
_CONTINUED = re.compile(r"\"\"\"|'''|\\$")
_DEFINITION = re.compile(r"^ *(?:@|def |async def |class )", re.M)
_IN_FUNCTIONS = "def ", "async def ", "@", "#", ")", " "  # how their lines start
# A long string could hold what looks like the next function. A function named `cast` hides the one from `typing`.
_MUST_BE_PARSED = re.compile(r"\"\"\"|'''|\\\n|cast|import")
_SHORTEST_STRETCH = 3  # statements; a shorter one may join a move


class Body(NamedTuple):
    first: int
    last: int
    indent: str
    header_indent: str
    is_whole: bool = True


def folded_outlines(diff: FileDiff, lines: Sequence[str]) -> tuple[Outline, Outline] | None:
    origins = diff.origins(len(lines))
    bodies: list[Body] = []
    for header, body in _long_bodies(lines):
        if old_place((body.first - 1, body.last), origins):
            is_next = bodies and _follows(bodies[-1], body, lines, origins)
            bodies.append(body._replace(first=bodies.pop().first) if is_next else body)
        elif old_place((header, body.first - 1), origins):
            bodies += _untouched_stretches(lines, body, origins)
    old_bodies = [body._replace(first=origins[body.first], last=origins[body.last]) for body in bodies]
    new = _outline_without(lines, bodies) if bodies else None
    old = _outline_without(diff.old_lines(lines), old_bodies) if new else None
    return (old, new) if old and new else None


def _outline_without(lines: Sequence[str], bodies: Sequence[Body]) -> Outline | None:
    """None unless the parser confirms that each is a function's body or a statement, and not text in a string."""
    outline = python_outline(_emptied(lines, bodies))
    if outline is None:
        return None
    positions = {place: position for position, place in reversed(list(enumerate(outline.places)))}
    headers = {(span.body, span.end): positions[span.start, span.header_end] for span in outline.functions if span.body}
    folded = {
        headers.get((body.first, body.first), -1) if body.is_whole else positions.get((body.first, body.last), -1)
        for body in bodies
    }
    return None if -1 in folded else outline._replace(folded=folded, declarations_only=False)


def _long_bodies(lines: Sequence[str]) -> Iterator[tuple[int, Body]]:
    """Outermost functions of several statements, each with its first line. One may yet be text in a string."""
    text = "\n".join(lines) + "\n"
    line, position = 1, 0
    for match in _FUNCTION.finditer(text):
        line += text.count("\n", position, match.start(2))
        position, code, indent = match.start(2), match[2], match[3]
        if '"""' in code or "'''" in code or "\\\n" in code:
            code = _STRING_OR_COMMENT.sub(lambda found: "" if found[0][0] == "#" else "\0", code)
            # A string or a statement that goes on past these lines
            if '"' in code or "'" in code or code.endswith("\\\n"):
                continue
        starts = f"\n{code}".split(f"\n{indent}", 6)[1:]
        if sum(not _NO_SOLID_START.match(start) for start in starts) > 2:
            body = Body(line, line + match[2].count("\n") - 1, indent, match[1])
            yield line - text.count("\n", match.start(), position), body


def _follows(earlier: Body, body: Body, lines: Sequence[str], origins: Sequence[int]) -> bool:
    """Whether only untouched functions stand between two bodies, with their decorators and comments."""
    margin = body.header_indent
    if not earlier.is_whole or earlier.header_indent != margin or not old_place((earlier.last, body.first), origins):
        return False
    between = lines[earlier.last : body.first - 1]
    is_all_functions = all(
        not line or (line.startswith(margin) and line.startswith(_IN_FUNCTIONS, len(margin))) for line in between
    )
    return is_all_functions and not _MUST_BE_PARSED.search("\n".join(between))


def _untouched_stretches(lines: Sequence[str], body: Body, origins: Sequence[int]) -> Iterator[Body]:
    """Runs of whole statements, without the one before a change: it may be why the changed code never ran."""
    code = lines[body.first - 1 : body.last]
    width = len(body.indent)
    # What a long string or a backslash continues could look like a statement, so it starts after the last of them.
    after = max((n for n, text in enumerate(code, 1) if _CONTINUED.search(text)), default=0)
    starts = [n for n, text in enumerate(code[after:], body.first + after) if _STATEMENT.match(text, width)]
    starts = [n for n in starts if lines[n - 1].startswith(body.indent)]
    spans = pairwise([*starts, body.last + 1])
    for is_untouched, group in groupby(spans, lambda span: bool(old_place((span[0] - 1, span[1] - 1), origins))):
        run = list(group)
        run = run if run[-1][1] > body.last else run[:-1]
        if is_untouched and len(run) >= _SHORTEST_STRETCH:
            first, last = run[0][0], run[-1][1] - 1
            while is_blank(lines[last - 1]):
                last -= 1
            text = "\n".join(lines[first - 1 : last])
            is_closed = sum(map(text.count, "([{")) == sum(map(text.count, ")]}"))
            if is_closed and not _DEFINITION.search(text) and old_place((last, min(last + 1, len(lines))), origins):
                yield body._replace(first=first, last=last, is_whole=False)


def _emptied(lines: Sequence[str], bodies: Iterable[Body]) -> list[str]:
    """The same lines, with a placeholder for each body or stretch."""
    emptied = list(lines)
    for first, last, indent, _, is_whole in bodies:
        blank = [""] * (last - first - 1)
        emptied[first - 1 : last] = [f"{indent}''", *[""] * (last - first)] if is_whole else [f"{indent}(", *blank, ")"]
    return emptied
