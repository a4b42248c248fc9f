"""Which statements of one file a diff really adds and removes, formatting and types aside."""

from collections.abc import Iterator, Mapping, Sequence, Set
from functools import cache
from itertools import pairwise
from typing import NamedTuple

from covbot.analysis.edits.alignment import Pairs
from covbot.analysis.edits.pairing import best_pairs, lookalikes, may_pair_better, untouched_pairs
from covbot.languages.language import IgnoresIndentation, Reader
from covbot.languages.outline import FunctionSpan, Outline, Region, Statement
from covbot.languages.registry import language_of
from covbot.model.diff import FileDiff, old_place

# Past these, a file is not worth parsing, and counts as its report lists it.
MOST_LINES, MOST_CHARACTERS = 200_000, 16 << 20
_MINIFIED_LINE, _SMALLEST_MINIFIED = 400, 10_000  # characters: of an average line, and of the file
# git pairs a stray `try:` or `return` inside a moved block with any other. So short a stretch may join a move.
_STRAY_LINES = 2


class Side(NamedTuple):
    """The statements of one version of a file that the change touches."""

    statements: Mapping[int, Statement] = {}  # by position
    unpaired: frozenset[int] = frozenset()  # added, or removed
    stray: frozenset[int] = frozenset()
    partners: Mapping[int, int] = {}  # positions in the other version
    # For each unpaired statement, the old position of the last pair before it. Equal values mean the same place.
    gaps: Mapping[int, int] = {}


class Edit(NamedTuple):
    old: Side
    new: Side
    # Each pair is a statement before and after.
    same: Sequence[tuple[Statement, Statement]]  # the diff touches it, and its key is as it was
    lookalikes: Sequence[tuple[Statement, Statement]]  # unpaired, and the same but for names
    # Of the new version:
    mask: bytes
    functions: Sequence[FunctionSpan]
    regions: Sequence[Region]
    declarations_only: bool


# By a file's old path and its new one; None where it does not parse.
Edits = Mapping[tuple[str | None, str | None], Edit | None]


def outline_of(path: str, lines: Sequence[str]) -> Outline | None:
    return _reader(path).outline(lines) if _is_worth_parsing(lines) else None


def find_edit(diff: FileDiff, lines: Sequence[str], *, only_adds: bool = False) -> Edit | None:
    """None if the new version does not parse, or is too large or minified.

    `only_adds` says that the whole change removes no line. Then nothing can have moved, which saves most keys.
    """
    # A git filter can make the diff speak of other lines than the file has.
    if any(hunk.new_stop - 1 > len(lines) for hunk in diff.hunks[-1:]) or not _is_worth_parsing(lines):
        return None
    quick = (reindented(diff, lines) or quick_edit(diff, lines, only_adds)) if diff.old_path and diff.path else None
    return quick or plain_edit(diff, lines, only_adds)


def plain_edit(diff: FileDiff, lines: Sequence[str], only_adds: bool = False) -> Edit | None:
    path = diff.path or diff.old_path or ""
    new = _reader(path).outline(lines)
    if new is None:
        return None
    old = outline_of(path, diff.old_lines(lines))
    origins = diff.origins(len(lines))
    if old is None:  # the change repairs the syntax, so only the lines say what is new
        kept = {j: -1 for j, place in enumerate(new.places) if old_place(place, origins)}
        side = _side(new, kept, set(), is_old=False)
        return Edit(Side(), side, (), (), new.mask, new.functions, new.regions, new.declarations_only)
    untouched = untouched_pairs(old, new, origins)
    new = _sketched(new) if only_adds and len(untouched) == len(old.places) else new
    return _edit(old, new, untouched, best_pairs(old, new, untouched, origins, afresh=True), origins)


def quick_edit(diff: FileDiff, lines: Sequence[str], only_adds: bool = False) -> Edit | None:
    """What `plain_edit` gives, without reading the functions that no hunk touches; None where that may differ."""
    if not _is_worth_parsing([line for hunk in diff.hunks for line in hunk.removed]):
        return None
    versions = _reader(diff.path or "").folded_outlines(diff, lines)
    if versions is None or len(versions[0].folded) != len(versions[1].folded):
        return None
    old, new = versions
    origins = diff.origins(len(lines))
    untouched = untouched_pairs(old, new, origins)
    new = _sketched(new) if only_adds and len(untouched) == len(old.places) else new
    if not set(zip(sorted(old.folded), sorted(new.folded), strict=True)).issubset(untouched):
        return None
    pairs = best_pairs(old, new, untouched, origins, afresh=not new.folded)
    if new.folded and may_pair_better(old, new, pairs):
        return None
    edit = _edit(old, new, untouched, pairs, origins)
    return edit if old.folded.isdisjoint(edit.old.statements) and new.folded.isdisjoint(edit.new.statements) else None


def reindented(diff: FileDiff, lines: Sequence[str]) -> Edit | None:
    """For a file in which only the indentation changed, one pair of statements that stands for all of those lines."""
    reader = _reader(diff.path or "")
    if not isinstance(reader, IgnoresIndentation) or not diff.hunks:
        return None
    if any([*map(str.lstrip, hunk.removed)] != [*map(str.lstrip, hunk.added)] for hunk in diff.hunks):
        return None
    if not reader.is_indentation(lines, list(diff.added_lines())):
        return None
    code = [
        (hunk.old_start + offset, hunk.new_start + offset)
        for hunk in diff.hunks
        for offset, text in enumerate(hunk.added)
        if text.strip("(){}[],; \t") and not text.lstrip().startswith(("//", "/*", "* ", "*/", "# "))
    ]
    old, new = (Statement(-1, side[0], side[-1], "", side, side) for side in zip(*code or [(1, 1)], strict=True))
    return Edit(Side(), Side(), [(old, new)] if code else [], (), b"", (), (), declarations_only=False)


def _sketched(version: Outline) -> Outline:
    return version._replace(statement=cache(lambda position: version.sketch(position) or version.statement(position)))


def _reader(path: str) -> Reader:
    language = language_of(path)
    assert language
    return language.reader


def _is_worth_parsing(lines: Sequence[str]) -> bool:
    size = sum(map(len, lines))
    is_minified = size > _SMALLEST_MINIFIED and size > _MINIFIED_LINE * len(lines)
    return len(lines) <= MOST_LINES and size <= MOST_CHARACTERS and not is_minified


def _edit(old: Outline, new: Outline, untouched: Pairs, pairs: Pairs, origins: Sequence[int]) -> Edit:
    def both(found: Pairs) -> list[tuple[Statement, Statement]]:
        return [(old.statement(i), new.statement(j)) for i, j in found]

    forward, back = dict(pairs), {j: i for i, j in pairs}
    stray = {*_strays(old, forward), *map(back.__getitem__, _strays(new, back))}
    return Edit(
        _side(old, forward, stray, is_old=True),
        _side(new, back, {forward[i] for i in stray}, is_old=False),
        both(sorted(set(pairs).difference(untouched))),
        both(lookalikes(old, new, pairs, origins)),
        new.mask,
        new.functions,
        new.regions,
        new.declarations_only,
    )


def _strays(version: Outline, partners: Mapping[int, int]) -> Iterator[int]:
    for before, after in pairwise(position for position in range(len(version.places)) if position not in partners):
        between = range(before + 1, after)
        is_short = 0 < len(between) <= 4 * _STRAY_LINES and version.folded.isdisjoint(between)
        if is_short and sum(bool(version.statement(i).solid) for i in between) <= _STRAY_LINES:
            yield from between


def _side(version: Outline, partners: Mapping[int, int], stray: Set[int], *, is_old: bool) -> Side:
    gaps: dict[int, int] = {}
    for position in range(len(version.places)):
        if position not in partners:
            before = position - 1
            gaps[position] = gaps.get(before, before if is_old else partners.get(before, -1))
    wanted = {*gaps, *stray, *(inner for position in gaps for inner in version.statement(position).extent)}
    return Side(
        {position: version.statement(position) for position in sorted(wanted)},
        frozenset(gaps),
        frozenset(stray),
        {position: partners[position] for position in wanted if position in partners},
        gaps,
    )
