"""What changed between two trees, and where each line went."""

from bisect import bisect_right
from collections.abc import Iterator, Sequence
from operator import attrgetter
from typing import NamedTuple


class Hunk(NamedTuple):
    """Lines replaced by others. Each start is the first line that the hunk holds on that side, or would hold."""

    old_start: int
    new_start: int
    removed: Sequence[str]
    added: Sequence[str]

    @property
    def old_stop(self) -> int:
        return self.old_start + len(self.removed)

    @property
    def new_stop(self) -> int:
        return self.new_start + len(self.added)


class FileDiff(NamedTuple):
    old_path: str | None  # none for a new file
    path: str | None  # none for a deleted file
    hunks: tuple[Hunk, ...] = ()  # in order, without context
    binary: bool = False  # the lines were withheld

    @property
    def renamed_from(self) -> str | None:
        return self.old_path if self.old_path != self.path else None

    def added_lines(self) -> Iterator[int]:
        for hunk in self.hunks:
            yield from range(hunk.new_start, hunk.new_stop)

    def added_text(self) -> Iterator[tuple[int, str]]:
        for hunk in self.hunks:
            yield from enumerate(hunk.added, hunk.new_start)

    def removed_lines(self) -> list[str]:
        return [line for hunk in self.hunks for line in hunk.removed]

    def new_line(self, old_line: int) -> int | None:
        """Where a line is now; none if it was removed."""
        hunk = self._hunk_before(old_line)
        if hunk is None:
            return old_line
        return None if old_line < hunk.old_stop else old_line - hunk.old_stop + hunk.new_stop

    def nearest_line(self, old_line: int) -> int:
        """Where a line is now, or what stands in its place."""
        line = self.new_line(old_line)
        if line is not None:
            return line
        hunk = self._hunk_before(old_line)
        assert hunk
        return max(1, min(hunk.new_start + old_line - hunk.old_start, hunk.new_stop - 1))

    def shift(self, lines: bytes) -> bytes:
        """Per-line classes of the old file, laid over the new one. Added lines get none."""
        parts, position = [], 0
        for hunk in self.hunks:
            if hunk.old_start >= len(lines):
                break
            parts += [lines[position : hunk.old_start], bytes(len(hunk.added))]
            position = hunk.old_stop
        return b"".join([*parts, lines[position:]]).rstrip(b"\0")

    def old_lines(self, new_lines: Sequence[str]) -> list[str]:
        """The old file, from the new one."""
        lines: list[str] = []
        position = 0
        for hunk in self.hunks:
            lines += new_lines[position : hunk.new_start - 1]
            lines += hunk.removed
            position = hunk.new_stop - 1
        return [*lines, *new_lines[position:]]

    def origins(self, length: int) -> list[int]:
        """For each line of a new file of this length, its old number; 0 for an added line."""
        origins, old = [0], 1
        for hunk in self.hunks:
            origins += [*range(old, hunk.old_start), *[0] * len(hunk.added)]
            old = hunk.old_stop
        return [*origins, *range(old, old + length + 1 - len(origins))]

    def _hunk_before(self, old_line: int) -> Hunk | None:
        index = bisect_right(self.hunks, old_line, key=attrgetter("old_start"))
        return self.hunks[index - 1] if index else None


Diff = Sequence[FileDiff]


def by_old_path(diff: Diff) -> dict[str, FileDiff]:
    return {file.old_path: file for file in diff if file.old_path}


def old_place(place: tuple[int, int], origins: Sequence[int]) -> tuple[int, int] | None:
    """Where a first and a last line were, if no line from one to the other was added or removed."""
    first, last = place
    start, end = origins[first], origins[last]
    if start and end - start == last - first and (first == last or 0 not in origins[first:last]):
        return start, end
    return None
