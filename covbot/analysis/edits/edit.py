"""Which statements of one file a diff really adds and removes, formatting and types aside."""

from collections.abc import Iterator, Mapping, Sequence, Set
from itertools import pairwise
from typing import TYPE_CHECKING, NamedTuple

from covbot.analysis.edits.alignment import Pairs
from covbot.analysis.edits.pairing import annotated, best_pairs, homes, untouched_pairs, with_lookalikes
from covbot.languages.kinds import is_test
from covbot.languages.language import Reader
from covbot.languages.outline import WORD, FunctionSpan, Outline, Region, Statement
from covbot.languages.registry import language_of
from covbot.model.diff import FileDiff, Hunk, old_place

if TYPE_CHECKING:
    from covbot.analysis.edits.renames_in_file import ChangedNames, Findings

# Past these, a file is not worth parsing, and counts as its report lists it.
MOST_LINES, MOST_CHARACTERS = 200_000, 16 << 20
_MINIFIED_LINE, _SMALLEST_MINIFIED = 400, 10_000  # characters: of an average line, and of the file
# git pairs a stray `try:` or `return` inside a moved block with any other. So short a stretch may join a move.
_STRAY_LINES = 2
_MOST_STRAYS = 8  # statements in such a stretch, brackets included


class Side(NamedTuple):
    """The statements of one version of a file that the change touches."""

    statements: Mapping[int, Statement] = {}  # by position
    stray: frozenset[int] = frozenset()
    partners: Mapping[int, int] = {}  # positions in the other version
    # For each unpaired statement, the old position of the last pair before it. Equal values mean the same place.
    gaps: Mapping[int, int] = {}
    parents: Mapping[int, int] = {}
    annotated: Mapping[int, int] = {}  # for each unpaired decorator or attribute, what it belongs to

    @property
    def unpaired(self) -> Set[int]:
        """The statements that were added, or removed."""
        return self.gaps.keys()

    def home(self, statement: Statement) -> FunctionSpan | None:
        """The function that a statement is part of."""
        position = self.annotated.get(statement.position)
        return (statement if position is None else self.statements[position]).home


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
    names: "ChangedNames | None" = None  # if it has lookalikes
    # The first lines of an old function and a new one that have a statement in common; 0 is the file itself.
    kin: Set[tuple[int, int]] = frozenset()


# By a file's old path and its new one; None where it does not parse.
Edits = Mapping[tuple[str | None, str | None], Edit | None]


def outline_of(path: str, lines: Sequence[str]) -> Outline | None:
    return _reader(path).outline(lines) if _is_worth_parsing(lines) else None


def find_edit(diff: FileDiff, lines: Sequence[str]) -> Edit | None:
    """None if the new version does not parse, or is too large or minified."""
    # A git filter can make the diff speak of other lines than the file has.
    if any(hunk.new_stop - 1 > len(lines) for hunk in diff.hunks[-1:]) or not _is_worth_parsing(lines):
        return None
    path, origins = diff.path or diff.old_path or "", diff.origins(len(lines))
    if diff.old_path and diff.path and _is_worth_parsing(diff.removed_lines()):
        folded = _reader(path).folded_outlines(diff, lines)
        if folded and (edit := match(*folded, origins)):
            return _with_names(edit, diff, lines, *folded)
    new = outline_of(path, lines)
    if new is None:
        return None
    old = outline_of(path, diff.old_lines(lines))
    if old is None:
        return _repair(new, origins)
    edit = match(old, new, origins)
    return edit and _with_names(edit, diff, lines, old, new)


def match(old: Outline, new: Outline, origins: Sequence[int]) -> Edit | None:
    """None if the answer may depend on the statements inside a folded function."""
    untouched = untouched_pairs(old, new, origins)
    if len(old.folded) != len(new.folded):
        return None
    if not set(zip(sorted(old.folded), sorted(new.folded), strict=True)).issubset(untouched):
        return None
    pairs = best_pairs(old, new, untouched, origins)
    edit = _edit(old, new, untouched, pairs, origins)
    is_clear_of_folds = old.folded.isdisjoint(edit.old.statements) and new.folded.isdisjoint(edit.new.statements)
    return edit if is_clear_of_folds else None


def examine_names(
    edit: Edit, diff: FileDiff, lines: Sequence[str], outlines: tuple[Outline, Outline] | None = None
) -> "Findings":
    """What the file proves about renames. Without its whole outlines, it is read again where the names stand."""
    from covbot.analysis.edits.renames_in_file import examine
    from covbot.analysis.edits.scopes import Scopes

    path, old_lines = diff.path or "", diff.old_lines(lines)
    changed = {name for pair in edit.names.changed for name in pair} if edit.names else set()
    outlines = outlines or _reader(path).folded_outlines(_touching(changed, diff, lines), lines)
    old, new = outlines or (outline_of(path, old_lines), outline_of(path, lines))
    return examine(path, Scopes(path, old_lines, old), Scopes(path, lines, new), edit.lookalikes)


def _touching(names: Set[str], diff: FileDiff, lines: Sequence[str]) -> FileDiff:
    """The diff, as if it also touched each line that holds one of these names, so that none of those is folded."""
    words, origins = set(WORD.findall(" ".join(names))), diff.origins(len(lines))
    hunks = list(diff.hunks)
    for number, line in enumerate(lines, 1):
        if origins[number] and not words.isdisjoint(WORD.findall(line)):
            hunks.append(Hunk(origins[number], number, [line], [line]))
    return diff._replace(hunks=tuple(sorted(hunks, key=lambda hunk: (hunk.new_start, hunk.old_start))))


def _with_names(edit: Edit, diff: FileDiff, lines: Sequence[str], old: Outline, new: Outline) -> Edit:
    """A file that renames a definition is examined at once, unless it may be a test that nothing will ask about."""
    if not edit.lookalikes:
        return edit
    from covbot.analysis.edits.renames_in_file import changed_names

    names = changed_names(edit.lookalikes)
    edit = edit._replace(names=names)
    if not names.redefined or is_test(diff.path or ""):
        return edit
    findings = examine_names(edit, diff, lines, None if new.folded else (old, new))
    return edit._replace(names=names._replace(findings=findings))


def _repair(new: Outline, origins: Sequence[int]) -> Edit:
    """The old version does not parse, so only the lines say what is new."""
    kept = {j: -1 for j, place in enumerate(new.places) if old_place(place, origins)}
    side = _side(new, kept, set(), is_old=False)
    return Edit(Side(), side, (), (), new.mask, new.functions, new.regions, new.declarations_only)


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

    pairs, lookalikes = with_lookalikes(old, new, pairs, origins)
    forward, back = dict(pairs), {j: i for i, j in pairs}
    stray = {*_strays(old, forward), *map(back.__getitem__, _strays(new, back))}
    before, after = _side(old, forward, stray, is_old=True), _side(new, back, {forward[i] for i in stray}, is_old=False)
    may_have_moves = before.unpaired and after.unpaired
    return Edit(
        before,
        after,
        both(sorted(set(pairs).difference(untouched).union(_reannotated(old, new, pairs, origins)))),
        both(lookalikes),
        new.mask,
        new.functions,
        new.regions,
        new.declarations_only,
        kin=_kin(old, new, [pair for pair in pairs + lookalikes if pair[0] not in stray])
        if may_have_moves
        else frozenset(),
    )


def _reannotated(old: Outline, new: Outline, pairs: Pairs, origins: Sequence[int]) -> Iterator[tuple[int, int]]:
    """A header's annotations stand on the lines above it, so git can show a header that has changed as untouched."""
    starts = {function.start for function in new.functions}
    for i, j in pairs:
        first, last = new.places[j]
        is_below_an_edit = first in starts and (not j or not old_place((new.places[j - 1][0], last), origins))
        if is_below_an_edit and old.statement(i).annotations != new.statement(j).annotations:
            yield i, j


def _kin(old: Outline, new: Outline, pairs: Pairs) -> set[tuple[int, int]]:
    before, after = ([home.start if home else 0 for home in homes(side, side.functions)] for side in (old, new))
    return {(0, 0), *((before[i], after[j]) for i, j in pairs)}


def _strays(version: Outline, partners: Mapping[int, int]) -> Iterator[int]:
    for before, after in pairwise(position for position in range(len(version.places)) if position not in partners):
        between = range(before + 1, after)
        is_short = 0 < len(between) <= _MOST_STRAYS and version.folded.isdisjoint(between)
        if is_short and sum(bool(version.statement(i).solid) for i in between) <= _STRAY_LINES:
            yield from between


def _side(version: Outline, partners: Mapping[int, int], stray: Set[int], *, is_old: bool) -> Side:
    gaps: dict[int, int] = {}
    for position in range(len(version.places)):
        if position not in partners:
            before = position - 1
            gaps[position] = gaps.get(before, before if is_old else partners.get(before, -1))
    owners = {position: annotated(version, position) for position in gaps if version.statement(position).annotates}
    wanted = {
        *gaps,
        *stray,
        *owners.values(),
        *(inner for position in gaps for inner in version.statement(position).extent),
    }
    parents = {position: version.parents[position] for position in wanted}
    return Side(
        {position: version.statement(position) for position in sorted(wanted)},
        frozenset(stray),
        {position: partners[position] for position in {*wanted, *parents.values()} if position in partners},
        gaps,
        parents,
        owners,
    )
