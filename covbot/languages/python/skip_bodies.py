"""Finding Python function bodies without parsing them, so that those which no hunk touches need not be parsed."""

import re
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from covbot.languages.outline import Outline
from covbot.languages.python.outline import python_outline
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


class Body(NamedTuple):
    first: int
    last: int
    indent: str


def folded_outlines(diff: FileDiff, lines: Sequence[str]) -> tuple[Outline, Outline] | None:
    origins = diff.origins(len(lines))
    bodies = [body for body in _long_bodies(lines) if old_place((body.first - 1, body.last), origins)]
    old_bodies = [body._replace(first=origins[body.first], last=origins[body.last]) for body in bodies]
    new = _outline_without(lines, bodies) if bodies else None
    old = _outline_without(diff.old_lines(lines), old_bodies) if new else None
    return (old, new) if old and new else None


def _outline_without(lines: Sequence[str], bodies: Sequence[Body]) -> Outline | None:
    """None unless the parser confirms that each is the whole body of a function, and not text in a string."""
    outline = python_outline(_emptied(lines, bodies))
    if outline is None:
        return None
    positions = {place: position for position, place in reversed(list(enumerate(outline.places)))}
    headers = {(span.body, span.end): positions[span.start, span.header_end] for span in outline.functions if span.body}
    folded = {headers.get((body.first, body.first), -1) for body in bodies}
    return None if -1 in folded else outline._replace(folded=folded, declarations_only=False)


def _long_bodies(lines: Sequence[str]) -> Iterator[Body]:
    """Outermost functions of several statements. One may yet be text in a string: only a parser can confirm it."""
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
            yield Body(line, line + match[2].count("\n") - 1, indent)


def _emptied(lines: Sequence[str], bodies: Iterable[Body]) -> list[str]:
    """The same lines, with an empty docstring in place of each body."""
    emptied = list(lines)
    for first, last, indent in bodies:
        emptied[first - 1 : last] = [f"{indent}''", *[""] * (last - first)]
    return emptied
