"""Finding function bodies in braces without parsing them, so that those which no hunk touches need not be parsed."""

import re
from collections.abc import Callable, Iterable, Sequence
from itertools import accumulate

from covbot.languages.outline import Outline

# A header with parentheses, at least three lines that are indented under it, and a brace as deep as the header.
_FUNCTION = re.compile(r"^([ \t]*+)(?=[^\n]*\()\w[^\n]*\{\n((?:\1[ \t][^\n]*+\n|\n){3,}+)\1\}", re.M)
# A quote that starts a string which can run over several lines in some language. Searching for the quote is quickest.
_LONG_STRING = re.compile(r""""(?:""|(?<=[@R#]")|(?<=\br")|(?<=\b[bc]r"))""")
# What follows one of these belongs to another branch than what comes before.
_BRANCH = re.compile(r"\n[ \t]*(?:case\b|default\s*[:-]|#\s*\w)")
# Joined to a later statement, such a clause would take that statement's `else` or `finally` for its own.
_CLAUSE = re.compile(r"[ \t]*(?:else|catch)")


def untouched_bodies(lines: Sequence[str], is_clear: Callable[[int, int], bool]) -> list[range]:
    """The lines of each body. One may yet be text in a string or a comment: only the parser can confirm it.

    Untouched functions in a row are taken as one, from the first one's opening brace to the last one's closing brace.
    """
    text = "\n".join(lines) + "\n"
    bodies: list[range] = []
    line, position, closed_at = 1, 0, 0
    for match in _FUNCTION.finditer(text):
        line += text.count("\n", position, match.start(2))
        position, body = match.start(2), match[2]
        stop = line + body.count("\n")
        if not is_clear(line - 1, stop) or not _is_closed(body):
            continue
        end = bodies[-1].stop if bodies and not _CLAUSE.match(lines[bodies[-1].start - 2]) else 0
        is_next = end and lines[end - 1] == lines[stop - 1] and is_clear(end, line)
        start = bodies.pop().start if is_next and _stays_in_its_block(text[closed_at:position]) else line
        bodies.append(range(start, stop))
        closed_at = match.end()
    return bodies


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


def _stays_in_its_block(between: str) -> bool:
    """For the text after one body's closing brace, up to and with the next one's opening brace."""
    between = between.removesuffix("{\n")
    if "}" in between and min(accumulate(1 if brace == "{" else -1 for brace in re.findall("[{}]", between))) < 0:
        return False
    return _is_closed(between) and not _BRANCH.search(between)


def _is_closed(body: str) -> bool:
    """Whether every brace, comment and string that it opens seems to end in it."""
    if body.count("{") != body.count("}") or ("*" in body and body.count("/*") != body.count("*/")):
        return False
    if any(mark[0] in body and mark in body for mark in ("<<<", "\\\n")) or ("`" in body and body.count("`") % 2):
        return False
    return not body.count('"') % 2 and not _LONG_STRING.search(body)
