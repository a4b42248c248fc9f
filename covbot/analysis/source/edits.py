"""Which statements of one file a diff really adds and removes, formatting aside."""

from collections.abc import Collection, Mapping, Sequence, Set
from dataclasses import dataclass, field, replace
from itertools import pairwise

from covbot.analysis.source.alignment import Pairs, align
from covbot.analysis.source.hollow import hollowed, long_bodies
from covbot.analysis.source.outline import Outline, Unit
from covbot.analysis.source.python import python_outline
from covbot.model.coverage import Function
from covbot.model.diff import FileDiff
from covbot.model.kinds import language

# git pairs a stray `try:` or `}` inside a moved block with any other. So short a stretch may join a move.
_STRAY_LINES = 2


@dataclass(frozen=True, slots=True)
class Side:
    """What the search for moves needs of one version of a file."""

    units: Mapping[int, Unit] = field(default_factory=dict)  # by position
    unpaired: frozenset[int] = frozenset()  # added, or removed
    stray: frozenset[int] = frozenset()
    partners: Mapping[int, int] = field(default_factory=dict)  # positions in the other version


@dataclass(frozen=True, slots=True)
class Edit:
    old: Side
    new: Side
    reformatted: Sequence[tuple[Unit, Unit]]  # before and after
    mask: bytes
    functions: tuple[Function, ...]
    declarations_only: bool


def outline(path: str, lines: Sequence[str]) -> Outline | None:
    if language(path) == "python":
        return python_outline(lines)
    from covbot.analysis.source.generic import generic_outline

    return generic_outline(path, lines)


def find_edit(diff: FileDiff, lines: Sequence[str]) -> Edit | None:
    """None if the new version does not parse."""
    is_python = language(diff.path or "") == "python"
    return (quick_edit(diff, lines) if is_python and diff.old_path else None) or plain_edit(diff, lines)


def plain_edit(diff: FileDiff, lines: Sequence[str]) -> Edit | None:
    path = diff.path or diff.old_path or ""
    new = outline(path, lines)
    if new is None:
        return None
    old = outline(path, diff.old_lines(lines))
    origins = _origins(diff, len(lines))
    if old is None:  # the change repairs the syntax, so only the lines say what is new
        touched = [j for j, place in enumerate(new.places) if _old_place(place, origins) is None]
        side = Side({j: new.unit(j) for j in touched}, frozenset(touched))
        return Edit(Side(), side, (), new.mask, new.functions, new.declarations_only)
    untouched = _untouched(old, new, origins)
    pairs = _between_untouched(old, new, untouched)
    if untouched and _may_pair_better(old, new, pairs):
        afresh = _aligned(old, new, range(len(old.places)), range(len(new.places)))
        pairs = max(pairs, afresh, key=lambda found: sum(not new.unit(j).bracket for _, j in found))
    return _edit(old, new, untouched, pairs)


def quick_edit(diff: FileDiff, lines: Sequence[str]) -> Edit | None:
    """What `plain_edit` gives, without parsing the Python bodies that no hunk touches; none if that won't do."""
    origins = _origins(diff, len(lines))
    bodies = [body for body in long_bodies(lines) if _old_place((body.first - 1, body.last), origins)]
    old_bodies = [body._replace(first=origins[body.first], last=origins[body.last]) for body in bodies]
    new = python_outline(hollowed(lines, bodies)) if bodies else None
    old = python_outline(hollowed(diff.old_lines(lines), old_bodies)) if new else None
    if not old or not new:
        return None
    untouched = _untouched(old, new, origins)
    # On both sides, each must be the body of a function that is still there, and not text in a string.
    headers = {(old.documented.get(origins[body.first], -1), new.documented.get(body.first, -1)) for body in bodies}
    pairs = _between_untouched(old, new, untouched)
    if not headers.issubset(untouched) or _may_pair_better(old, new, pairs):
        return None
    edit = _edit(old, replace(new, declarations_only=False), untouched, pairs, headers)
    return None if any(i in edit.old.units or j in edit.new.units for i, j in headers) else edit


def _edit(old: Outline, new: Outline, untouched: Pairs, pairs: Pairs, hollow: Collection[tuple[int, int]] = ()) -> Edit:
    reformatted = [(old.unit(i), new.unit(j)) for i, j in sorted(set(pairs).difference(untouched))]
    before = _side(old, dict(pairs), {i for i, _ in hollow})
    after = _side(new, {j: i for i, j in pairs}, {j for _, j in hollow})
    return Edit(before, after, reformatted, new.mask, new.functions, new.declarations_only)


def _origins(diff: FileDiff, length: int) -> list[int]:
    """The old number of each line; 0 for an added one."""
    origins, old = [0], 1
    for hunk in diff.hunks:
        origins += [*range(old, hunk.old_start), *[0] * len(hunk.added)]
        old = hunk.old_stop
    return [*origins, *range(old, old + length + 1 - len(origins))]


def _old_place(place: tuple[int, int], origins: Sequence[int]) -> tuple[int, int] | None:
    """Where these lines were, if no line among them was added or removed."""
    first, last = place
    start, end = origins[first], origins[last]
    if start and end - start == last - first and (first == last or 0 not in origins[first:last]):
        return start, end
    return None


def _untouched(old: Outline, new: Outline, origins: Sequence[int]) -> Pairs:
    starts = {place: i for i, place in reversed(list(enumerate(old.places)))}
    pairs: Pairs = []
    done = -1
    for j, place in enumerate(new.places):
        before = _old_place(place, origins)
        if before in starts:
            i = max(starts[before], done + 1)  # several units may share a line
            # Under another width of indentation, the same text can stand in another block.
            is_same = i < len(old.places) and old.places[i] == before and old.levels[i] == new.levels[j]
            if is_same and (new.exact or old.unit(i).key == new.unit(j).key):
                pairs.append((i, j))
                done = i
    return pairs


def _between_untouched(old: Outline, new: Outline, untouched: Pairs) -> Pairs:
    """The untouched units, and those between them that are the same but for formatting."""
    pairs = list(untouched)
    for (i, j), (next_i, next_j) in pairwise([(-1, -1), *untouched, (len(old.places), len(new.places))]):
        if next_i - i > 1 and next_j - j > 1:
            pairs += _aligned(old, new, range(i + 1, next_i), range(j + 1, next_j))
    return pairs


def _may_pair_better(old: Outline, new: Outline, pairs: Pairs) -> bool:
    """After a formatter's run, git may pair a line with its twin in another function, and so part what matches."""
    removed = {_identity(old.unit(i)) for i in set(range(len(old.places))).difference(i for i, _ in pairs)}
    added = (_identity(new.unit(j)) for j in set(range(len(new.places))).difference(j for _, j in pairs))
    return not removed.isdisjoint(added)


def _aligned(old: Outline, new: Outline, before: range, after: range) -> Pairs:
    found = align([_identity(old.unit(i)) for i in before], [_identity(new.unit(j)) for j in after])
    return [(before[i], after[j]) for i, j in found]


def _identity(unit: Unit) -> tuple[str, int, str]:
    return unit.key, unit.depth, unit.arm


def _side(version: Outline, partners: Mapping[int, int], hollow: Set[int]) -> Side:
    """`hollow` are the headers that stand for a whole function."""
    unpaired = [position for position in range(len(version.places)) if position not in partners]
    stray: list[int] = []
    for before, after in pairwise(unpaired):
        between = range(before + 1, after)
        is_short = 0 < len(between) <= 4 * _STRAY_LINES and hollow.isdisjoint(between)
        if is_short and sum(bool(version.unit(i).solid) for i in between) <= _STRAY_LINES:
            stray += between
    wanted = {*unpaired, *stray, *(inner for position in unpaired for inner in version.unit(position).extent)}
    return Side(
        {position: version.unit(position) for position in sorted(wanted)},
        frozenset(unpaired),
        frozenset(stray),
        {position: partners[position] for position in wanted if position in partners},
    )
