"""Finding function bodies in braces without parsing them, so that those which no hunk touches need not be parsed."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence

from covbot.languages.outline import Outline

# A header with parentheses, at least three lines that are indented under it, and a brace as deep as the header.
_FUNCTION = re.compile(r"^([ \t]*+)(?=[^\n]*\()\w[^\n]*\{\n((?:\1[ \t][^\n]*+\n|\n){3,}+)\1\}", re.M)
# A quote that starts a string which can run over several lines in some language. Searching for the quote is quickest.
_LONG_STRING = re.compile(r""""(?:""|(?<=[@R#]")|(?<=\br")|(?<=\b[bc]r"))""")


def untouched_bodies(lines: Sequence[str], is_clear: Callable[[int, int], bool]) -> Iterator[range]:
    """The lines of each body. One may yet be text in a string or a comment: only the parser can confirm it."""
    text = "\n".join(lines) + "\n"
    line, position = 1, 0
    for match in _FUNCTION.finditer(text):
        line += text.count("\n", position, match.start(2))
        position, body = match.start(2), match[2]
        stop = line + body.count("\n")
        if is_clear(line - 1, stop) and _is_closed(body):
            yield range(line, stop)


def emptied(lines: Sequence[str], bodies: Iterable[range]) -> list[str]:
    blank = list(lines)
    for body in bodies:
        blank[body.start - 1 : body.stop - 1] = [""] * len(body)
    return blank


def are_folded(bodies: Sequence[range], outline: Outline) -> bool:
    """Whether each body lies inside a statement that was folded, so that nothing will ask what it held."""
    places = iter(sorted(outline.places[position] for position in outline.folded))
    first = last = 0
    for body in bodies:
        while last < body.stop:
            first, last = next(places, (body.stop, body.stop))
        if first >= body.start:
            return False
    return True


def _is_closed(body: str) -> bool:
    """Whether every brace, comment and string that it opens seems to end in it."""
    if body.count("{") != body.count("}") or ("*" in body and body.count("/*") != body.count("*/")):
        return False
    if any(mark[0] in body and mark in body for mark in ("<<<", "\\\n")) or ("`" in body and body.count("`") % 2):
        return False
    return not body.count('"') % 2 and not _LONG_STRING.search(body)
