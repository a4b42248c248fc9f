"""Which lines changed class over a branch's latest snapshots. Each snapshot carries this forward."""

from collections.abc import Mapping
from typing import NamedTuple

WINDOW = 50  # snapshots, the newest included

# By path and line. A line has one byte for each step from a snapshot to the next, the newest step first: NONE if its
# class stayed, else the worse of the two classes. Trailing NONEs are left out, and so are lines that never flipped.
Flips = Mapping[str, Mapping[int, bytes]]
_NO_FLIPS: Flips = {}


class History(NamedTuple):
    sources: tuple[str, ...] = ()  # the ids of the earlier snapshots that went into it, newest first
    total: Flips = _NO_FLIPS  # of all reports together
    flags: Mapping[str, Flips] = {}
