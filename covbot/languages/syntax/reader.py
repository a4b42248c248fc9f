"""Parsing with tree-sitter: within bounds, and without the bodies of the functions that a change leaves alone."""

import re
from bisect import bisect_right
from collections.abc import Callable, Iterable, Sequence
from functools import cache, lru_cache
from itertools import accumulate
from typing import TYPE_CHECKING, NamedTuple

from tree_sitter import Parser, Tree

from covbot.languages.outline import Outline
from covbot.languages.syntax.grammar import Grammar, language_in
from covbot.model.diff import FileDiff
from covbot.text import encode_source

if TYPE_CHECKING:
    from covbot.languages.syntax.statement import File

# Recovering from some errors takes the parser quadratic time, so its steps are counted. A step is to read a chunk, or
# to do the hundred operations after which it reports its progress. Ordinary code takes 10 to 25 steps for a chunk.
_CHUNK = 1024  # bytes
_FREE_STEPS, _MOST_STEPS_PER_CHUNK = 2000, 100
# A tree with more nodes than both of these is minified code, even among lines of the usual length.
_MANY_NODES, _MOST_NODES_PER_LINE = 50_000, 100

# A rename's proof, a doubt about a report and advice may each need more of a file than the matcher did.
_FILES_KEPT = 8
# Of a file's lines. Emptying fewer saves less than it costs to parse the file again for one of those.
_SHARE_WORTH_EMPTYING = 1 / 3

# A header with parentheses, at least three lines that are indented under it, and a brace as deep as the header.
_FUNCTION = re.compile(
    r"^([ \t]*+)(?=[^\n]*\()(?!(?:if|for|while|switch|match)\b)\w[^\n]*\{\n((?:\1[ \t][^\n]*+\n|\n){3,}+)\1\}", re.M
)
# A quote that starts a string which can run over several lines in some language. Searching for the quote is quickest.
_LONG_STRING = re.compile(r""""(?:""|(?<=[@R#]")|(?<=\br")|(?<=\b[bc]r"))""")
# What follows one of these belongs to another branch than what comes before.
_BRANCH = re.compile(r"\n[ \t]*(?:case\b|default\s*[:-]|#\s*\w)")
# Joined to a later statement, such a clause would take that statement's `else` or `finally` for its own.
_CLAUSE = re.compile(r"[ \t]*(?:else|catch)")


class SyntaxReader(NamedTuple):
    grammar: Grammar
    # For an extension that two languages share: tried when the first grammar finds errors.
    alternative: Grammar | None = None

    def outline(self, lines: Sequence[str]) -> Outline | None:
        return self._outline(lines, None)

    def folded_outlines(self, diff: FileDiff, lines: Sequence[str]) -> tuple[Outline, Outline] | None:
        new_is_clear = _clear_of([(hunk.new_start, hunk.new_stop) for hunk in diff.hunks])
        old_is_clear = _clear_of([(hunk.old_start, hunk.old_stop) for hunk in diff.hunks])
        bodies = _untouched_bodies(lines, new_is_clear) if self.grammar.simple else []
        if sum(map(len, bodies)) < _SHARE_WORTH_EMPTYING * len(lines):
            bodies = []
        while True:
            # With bodies emptied, an error may mean that one of them was no function's body.
            strictly, shorter = bool(bodies), _emptied(lines, bodies)
            new = self._outline(shorter, new_is_clear, strictly)
            confirmed = _inside_folds(bodies, new) if new else []
            if new and confirmed == bodies:
                if old := self._outline(diff.old_lines(shorter), old_is_clear, strictly):
                    return old, new
                confirmed = []
            if not bodies:
                return None
            bodies = confirmed

    def _outline(
        self, lines: Sequence[str], untouched: Callable[[int, int], bool] | None, strictly: bool = False
    ) -> Outline | None:
        from covbot.languages.syntax.walker import Walker

        file = _read(self, encode_source("\n".join(lines) + "\n") if lines else b"")
        if file is None or (strictly and file.root.has_error):
            return None
        try:
            return Walker(file, untouched).outline(len(lines))
        except RecursionError:
            return None


@lru_cache(maxsize=_FILES_KEPT)
def _read(reader: SyntaxReader, source: bytes) -> "File | None":
    from covbot.languages.syntax.statement import File

    tree = _parsed(reader.grammar, source)
    if tree and tree.root_node.has_error and reader.alternative:
        other = _parsed(reader.alternative, source)
        if other and not other.root_node.has_error:
            return File(reader.alternative, source, other.root_node)
    return File(reader.grammar, source, tree.root_node) if tree else None


def _parsed(grammar: Grammar, source: bytes) -> Tree | None:
    """None if that takes too many steps, or if the code is minified."""
    parser = _parser(grammar.module)
    source = grammar.for_parser(source) if grammar.for_parser else source
    steps_left = _FREE_STEPS + _MOST_STEPS_PER_CHUNK * len(source) // _CHUNK

    def is_spent(*_: object) -> bool:
        nonlocal steps_left
        steps_left -= 1
        return steps_left < 0

    def read(start: int, _: object) -> bytes:
        return b"" if is_spent() else source[start : start + _CHUNK]

    try:
        tree = parser.parse(read, progress_callback=is_spent)
    except ValueError:
        parser.reset()  # or it would go on from there with the next file
        return None
    root = tree.root_node
    is_minified = root.descendant_count > max(_MANY_NODES, _MOST_NODES_PER_LINE * root.end_point[0])
    return None if steps_left < 0 or is_minified else tree


@cache
def _parser(module: str) -> Parser:
    return Parser(language_in(module))


def _clear_of(hunks: Sequence[tuple[int, int]]) -> Callable[[int, int], bool]:
    """Whether lines `first` to `last` hold no part of a hunk. A hunk without lines lies just before its start."""
    stops = [stop for _, stop in hunks]

    def is_clear(first: int, last: int) -> bool:
        index = bisect_right(stops, first)
        return index == len(hunks) or hunks[index][0] > last

    return is_clear


# Finding bodies without parsing them


def _untouched_bodies(lines: Sequence[str], is_clear: Callable[[int, int], bool]) -> list[range]:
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


def _emptied(lines: Sequence[str], bodies: Iterable[range]) -> list[str]:
    blank = list(lines)
    for body in bodies:
        blank[body.start - 1 : body.stop - 1] = [""] * len(body)
    return blank


def _inside_folds(bodies: Sequence[range], outline: Outline) -> list[range]:
    """The bodies that lie inside a folded statement, so that nothing will ask what they held."""
    places = iter(sorted(outline.places[position] for position in outline.folded))
    first = last = 0
    inside = []
    for body in bodies:
        while last < body.stop:
            first, last = next(places, (len(outline.mask), len(outline.mask)))
        if first < body.start:
            inside.append(body)
    return inside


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
