"""Which statements of one file a diff really adds and removes, formatting aside."""

from collections.abc import Collection, Iterator, Mapping, Sequence, Set
from dataclasses import dataclass, field, replace
from itertools import pairwise
from typing import NamedTuple

from covbot.analysis.edits.alignment import Pairs
from covbot.analysis.edits.pairing import (
    best_pairs,
    filled_in,
    line_origins,
    may_pair_better,
    old_place,
    untouched_pairs,
)
from covbot.languages.outline import Outline, Unit
from covbot.languages.python.outline import python_outline
from covbot.languages.python.skip_bodies import hollowed, long_bodies
from covbot.languages.registry import language_name
from covbot.model.coverage import Function
from covbot.model.diff import FileDiff

# git pairs a stray `try:` or `}` inside a moved block with any other. So short a stretch may join a move.
_STRAY_LINES = 2


@dataclass(frozen=True, slots=True)
class Side:
    """What the search for moves needs of one version of a file."""

    units: Mapping[int, Unit] = field(default_factory=dict)  # by position
    unpaired: frozenset[int] = frozenset()  # added, or removed
    stray: frozenset[int] = frozenset()
    partners: Mapping[int, int] = field(default_factory=dict)  # positions in the other version


class Edit(NamedTuple):
    old: Side
    new: Side
    reformatted: Sequence[tuple[Unit, Unit]]  # before and after
    mask: bytes
    functions: tuple[Function, ...]
    declarations_only: bool


def outline(path: str, lines: Sequence[str]) -> Outline | None:
    if language_name(path) == "python":
        return python_outline(lines)
    from covbot.languages.tokens.outline import generic_outline

    return generic_outline(path, lines)


def find_edit(diff: FileDiff, lines: Sequence[str]) -> Edit | None:
    """None if the new version does not parse."""
    is_python = language_name(diff.path or "") == "python"
    return (quick_edit(diff, lines) if is_python and diff.old_path else None) or plain_edit(diff, lines)


def plain_edit(diff: FileDiff, lines: Sequence[str]) -> Edit | None:
    path = diff.path or diff.old_path or ""
    new = outline(path, lines)
    if new is None:
        return None
    old = outline(path, diff.old_lines(lines))
    origins = line_origins(diff, len(lines))
    if old is None:  # the change repairs the syntax, so only the lines say what is new
        touched = [j for j, place in enumerate(new.places) if old_place(place, origins) is None]
        side = Side({j: new.unit(j) for j in touched}, frozenset(touched))
        return Edit(Side(), side, (), new.mask, new.functions, new.declarations_only)
    untouched = untouched_pairs(old, new, origins)
    return _edit(old, new, untouched, best_pairs(old, new, untouched))


def quick_edit(diff: FileDiff, lines: Sequence[str]) -> Edit | None:
    """What `plain_edit` gives, without parsing the Python bodies that no hunk touches; none if that won't do."""
    origins = line_origins(diff, len(lines))
    bodies = [body for body in long_bodies(lines) if old_place((body.first - 1, body.last), origins)]
    old_bodies = [body._replace(first=origins[body.first], last=origins[body.last]) for body in bodies]
    new = python_outline(hollowed(lines, bodies)) if bodies else None
    old = python_outline(hollowed(diff.old_lines(lines), old_bodies)) if new else None
    if not old or not new:
        return None
    untouched = untouched_pairs(old, new, origins)
    # On both sides, each must be the body of a function that is still there, and not text in a string.
    headers = {(old.documented.get(origins[body.first], -1), new.documented.get(body.first, -1)) for body in bodies}
    pairs = filled_in(old, new, untouched)
    if not headers.issubset(untouched) or may_pair_better(old, new, pairs):
        return None
    edit = _edit(old, replace(new, declarations_only=False), untouched, pairs, headers)
    return None if any(i in edit.old.units or j in edit.new.units for i, j in headers) else edit


def _edit(old: Outline, new: Outline, untouched: Pairs, pairs: Pairs, hollow: Collection[tuple[int, int]] = ()) -> Edit:
    """`hollow` are the headers that stand for a whole function."""
    reformatted = [(old.unit(i), new.unit(j)) for i, j in sorted(set(pairs).difference(untouched))]
    forward, back = dict(pairs), {j: i for i, j in pairs}
    stray = {
        *_strays(old, forward, {i for i, _ in hollow}),
        *map(back.__getitem__, _strays(new, back, {j for _, j in hollow})),
    }
    before, after = _side(old, forward, stray), _side(new, back, {forward[i] for i in stray})
    return Edit(before, after, reformatted, new.mask, new.functions, new.declarations_only)


def _strays(version: Outline, partners: Mapping[int, int], hollow: Set[int]) -> Iterator[int]:
    for before, after in pairwise(position for position in range(len(version.places)) if position not in partners):
        between = range(before + 1, after)
        is_short = 0 < len(between) <= 4 * _STRAY_LINES and hollow.isdisjoint(between)
        if is_short and sum(bool(version.unit(i).solid) for i in between) <= _STRAY_LINES:
            yield from between


def _side(version: Outline, partners: Mapping[int, int], stray: Set[int]) -> Side:
    unpaired = [position for position in range(len(version.places)) if position not in partners]
    wanted = {*unpaired, *stray, *(inner for position in unpaired for inner in version.unit(position).extent)}
    return Side(
        {position: version.unit(position) for position in sorted(wanted)},
        frozenset(unpaired),
        frozenset(stray),
        {position: partners[position] for position in wanted if position in partners},
    )
