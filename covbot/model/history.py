"""Which lines changed class over a branch's latest snapshots. Each snapshot carries this forward."""

from collections.abc import Mapping
from dataclasses import dataclass, field

WINDOW = 50  # snapshots, the newest included

# By path and line. A line has one byte for each step from a snapshot to the next, the newest step first: NONE if its
# class stayed, else the worse of the two classes. Trailing NONEs are left out, and so are lines that never flipped.
Flips = Mapping[str, Mapping[int, bytes]]


@dataclass(frozen=True, slots=True)
class History:
    sources: tuple[str, ...] = ()  # the ids of the earlier snapshots that went into it, newest first
    total: Flips = field(default_factory=dict)  # of all reports together
    flags: Mapping[str, Flips] = field(default_factory=dict)
