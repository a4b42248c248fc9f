"""Whether a statement that both versions have is still in the same block."""

from collections.abc import Sequence, Set
from functools import cached_property
from typing import NamedTuple

from covbot.analysis.edits.alignment import Pairs
from covbot.languages.outline import CLAUSE, Outline
from covbot.model.diff import old_place


class _Home(NamedTuple):
    """Where a statement stands, seen from the innermost header that both versions have."""

    header: str  # its key; empty at the top of the file
    arm: int
    between: tuple[int, ...]  # the positions of the headers in between, which only this version has


class _Version:
    def __init__(self, outline: Outline, paired: Set[int]) -> None:
        self.outline, self.paired = outline, paired

    @cached_property
    def unpaired(self) -> list[int]:
        return [position for position in range(len(self.outline.places)) if position not in self.paired]

    @cached_property
    def unpaired_keys(self) -> set[str]:
        return {self.outline.statement(position).key for position in self.unpaired}

    def is_whole(self, position: int) -> bool:
        """Whether the other version has every statement of this one's block."""
        return (self.outline.parents[position], self.outline.arms[position]) not in self._broken_blocks

    def home(self, position: int, other: "_Version") -> _Home:
        """A header that changed places with its neighbours is unpaired on both sides, and has stayed all the same."""
        outline, between = self.outline, list[int]()
        while (parent := outline.parents[position]) >= 0:
            key = outline.statement(parent).key
            if parent in self.paired or key in other.unpaired_keys:
                return _Home(key, outline.arms[position], tuple(between))
            between.append(parent)
            position = parent
        return _Home("", 0, tuple(between))

    @cached_property
    def _broken_blocks(self) -> set[tuple[int, int]]:
        outline = self.outline
        code = (p for p in self.unpaired if not outline.statement(p).bracket)
        return {(outline.parents[p], outline.arms[p]) for p in code}


def in_their_blocks(old: Outline, new: Outline, pairs: Pairs, certain: Pairs, origins: Sequence[int]) -> Pairs:
    """The pairs without the statements that crossed a header which stays. Those in `certain` are kept in any case.

    A header that is added or removed around a whole block is no crossing: that header is the change.
    """
    if len(pairs) == len(certain) and pairs == certain:
        return pairs
    partners, sure = {j: i for i, j in pairs} | {-1: -1}, set(certain)
    before, after = _Version(old, {i for i, _ in pairs}), _Version(new, partners.keys())

    def has_stayed(i: int, j: int) -> bool:
        was, now = before.home(i, after), after.home(j, before)
        if was.arm == CLAUSE and was.between and not now.between and was[:2] != now[:2]:
            # An `else` was removed, and its block now follows the `if`.
            outer = before.home(old.parents[was.between[-1]], after)
            return outer == now and before.is_whole(i)
        if was[:2] != now[:2]:
            return False
        if len(was.between) == len(now.between) or old_place(new.places[j], origins):
            return True  # its header was edited, or the author did not touch its lines
        return before.is_whole(i) if len(was.between) > len(now.between) else after.is_whole(j)

    kept, dropped = [], set()
    for i, j in pairs:
        parent = new.parents[j]
        is_plainly_there = partners.get(parent) == old.parents[i] and old.arms[i] == new.arms[j]
        if (i, j) in sure or (parent not in dropped and (is_plainly_there or has_stayed(i, j))):
            kept.append((i, j))
        else:
            dropped.add(j)
    return kept
