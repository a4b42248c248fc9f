"""Finding Python function bodies without parsing them, so that those which no hunk touches need not be parsed."""

import re
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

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


def long_bodies(lines: Sequence[str]) -> Iterator[Body]:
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


def hollowed(lines: Sequence[str], bodies: Iterable[Body]) -> list[str]:
    """The same lines, with an empty docstring in place of each body."""
    hollow = list(lines)
    for first, last, indent in bodies:
        hollow[first - 1 : last] = [f"{indent}''", *[""] * (last - first)]
    return hollow
