"""Coverage over time: from the stored snapshots, and from the totals that are kept of the pruned ones.

Those totals are by file, so that today's `ignore` applies to them too. Each point holds only the files that differ from
the point before it. docs/baselines.md defines the format.
"""

import contextlib
import heapq
from collections.abc import Iterator, Mapping, Sequence
from functools import cache
from typing import Any, NamedTuple

from covbot.baseline.encoding import DAMAGE, FORMAT, number, packed, unpacked
from covbot.baseline.store import SnapshotSummary, Store
from covbot.errors import SnapshotError
from covbot.model.listing import TrendPoint
from covbot.model.naming import commit_id
from covbot.model.settings import Selector, Settings
from covbot.model.tally import Tally

DAY = 86400
_KEPT_DAYS = 400  # a year, with room to compare a month with the same one before
_KEPT_IN_FULL = 200  # of older points, each day keeps its last

Counts = tuple[int, int, int]  # hits, misses and partials


class Pruned(NamedTuple):
    """What is left of a snapshot of the default branch."""

    time: int
    stored: int  # orders commits of the same second
    commit: str
    files: Mapping[str, Counts]


def stored_points(store: Store, entries: Sequence[SnapshotSummary], settings: Settings) -> list[TrendPoint]:
    """One point for each entry, counted by today's settings. Only `ignore` needs the snapshots themselves."""
    tallies = [entry.tally for entry in entries]
    if settings.ignore:
        ignore = cache(settings.ignore)
        found = zip(tallies, store.read_many(entries), strict=True)
        tallies = [_without(ignore, tally, data) for tally, data in found]
    return [
        TrendPoint(entry.commit, entry.time, as_counted(tally, settings), entry.default_branch, entry.partial)
        for entry, tally in zip(entries, tallies, strict=True)
    ]


def pruned_points(data: bytes, settings: Settings) -> list[TrendPoint]:
    """From what `Store.read_trend` gives."""
    points = []
    for pruned in read_pruned(data, settings.ignore):
        tally = Tally(*map(sum, zip(*pruned.files.values(), strict=True)))
        points.append(TrendPoint(pruned.commit, pruned.time, as_counted(tally, settings)))
    return points


def as_counted(tally: Tally, settings: Settings) -> Tally:
    return Tally(tally.hits + tally.partials, tally.misses) if settings.partials == "hit" else tally


def of_default_branch(entries: Sequence[SnapshotSummary]) -> list[SnapshotSummary]:
    """Its whole snapshots, or those of all branches where it has none."""
    readable = [entry for entry in entries if entry.tally.lines and not entry.partial]
    return [entry for entry in readable if entry.default_branch] or readable


def keep_totals(store: Store, entries: Sequence[SnapshotSummary]) -> None:
    """Adds snapshots that are about to be deleted. Doing so twice changes nothing."""
    added = []
    for entry, data in zip(entries, store.read_many(entries), strict=True):
        if files := {path: _counts(letters) for path, letters in _letters_by_path(data).items()}:
            added.append(Pruned(entry.time, entry.stored, entry.commit, files))
    if added:
        store.write_trend(with_pruned(store.read_trend(), added))


def with_pruned(data: bytes, added: Sequence[Pruned]) -> bytes:
    """The points pass through one at a time, since all of them together would not be small."""
    new = {point.commit for point in added}

    def oldest_first() -> Iterator[Pruned]:
        old = (point for point in read_pruned(data) if point.commit not in new)
        return heapq.merge(old, sorted(added, key=_when), key=_when)

    kept = _worth_keeping([point.time for point in oldest_first()])
    rows = []
    before: Mapping[str, Counts] = {}
    for index, point in enumerate(oldest_first()):
        if index in kept:
            changed = dict(sorted(point.files.items() - before.items()))
            gone = sorted(before.keys() - point.files.keys())
            rows.append(point._asdict() | {"files": changed, "gone": gone})
            before = point.files
    return packed({"format": FORMAT, "points": rows})


def read_pruned(data: bytes, ignore: Selector | None = None) -> Iterator[Pruned]:
    """Oldest first, as far as any damage. Raises if a newer covbot wrote them."""
    files: dict[str, Counts] = {}
    with contextlib.suppress(*DAMAGE):
        for row in _document(data)["points"]:
            for path in row["gone"]:
                files.pop(path, None)
            for path, (hits, misses, partials) in row["files"].items():
                if not ignore or not ignore(path):
                    files[path] = number(hits), number(misses), number(partials)
            yield Pruned(number(row["time"]), number(row["stored"]), commit_id(row["commit"]), files.copy())


def _document(data: bytes) -> Any:
    try:
        return unpacked(data)
    except SnapshotError as error:
        raise SnapshotError(f"The stored trend {error}") from None


def _when(point: Pruned) -> tuple[int, int]:
    return point.time, point.stored


def _worth_keeping(times: Sequence[int]) -> set[int]:
    """Positions in a rising list. Days are counted, and not measured back from a commit's time, which may be wrong."""
    last_of_day = {time // DAY: index for index, time in enumerate(times)}
    return {*list(last_of_day.values())[-_KEPT_DAYS:], *range(len(times))[-_KEPT_IN_FULL:]}


def _without(ignore: Selector, tally: Tally, snapshot: bytes) -> Tally:
    """The ignored files are usually few, so they are the ones to count."""
    files = _letters_by_path(snapshot)
    ignored = "".join(files[path] for path in filter(ignore, files))
    return tally - Tally(*_counts(ignored)) if files else Tally()


def _letters_by_path(snapshot: bytes) -> Mapping[str, str]:
    """Its `files` as stored, which is all that counting takes. A damaged one must not cost the rest of the trend."""
    try:
        files: dict[str, str] = unpacked(snapshot)["files"]
        return files if set(map(type, files.values())) == {str} else {}
    except (SnapshotError, *DAMAGE):
        return {}


def _counts(letters: str) -> Counts:
    return letters.count("h"), letters.count("m"), letters.count("p")
