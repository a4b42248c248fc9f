"""Pairing equal items of two sequences, in order, in near linear time."""

from bisect import bisect_left
from collections import Counter
from collections.abc import Hashable, Sequence

Pairs = list[tuple[int, int]]
# Its end on each side, the length of its last run of matches, and the path before that.
Path = tuple[int, int, int, "Path | None"]

# After this many differences the search settles for the path that got furthest, and starts again from there.
_PATIENCE = 128


def align(old: Sequence[Hashable], new: Sequence[Hashable]) -> Pairs:
    """Items that occur once on each side are paired first, and the stretches between them by shortest edit."""
    if old == new:
        return [(i, i) for i in range(len(old))]
    numbers: dict[Hashable, int] = {}  # which are quicker to compare than the items
    old, new = ([numbers.setdefault(item, len(numbers)) for item in side] for side in (old, new))
    if set(old).isdisjoint(new):
        return []
    old_counts, new_counts = Counter(old), Counter(new)
    unique = {item: i for i, item in enumerate(old) if old_counts[item] == 1 == new_counts[item]}
    anchors = _longest_in_order([(unique[item], j) for j, item in enumerate(new) if item in unique])
    pairs: Pairs = []
    done = 0, 0
    for anchor in [*anchors, (len(old), len(new))]:
        if done[0] < anchor[0] and done[1] < anchor[1]:
            shared = set(old[done[0] : anchor[0]]).intersection(new[done[1] : anchor[1]])
            left = [i for i in range(done[0], anchor[0]) if old[i] in shared]
            right = [j for j in range(done[1], anchor[1]) if new[j] in shared]
            pairs += [(left[i], right[j]) for i, j in _shortest_edit([old[i] for i in left], [new[j] for j in right])]
        pairs.append(anchor)
        done = anchor[0] + 1, anchor[1] + 1
    return pairs[:-1]


def _longest_in_order(pairs: Pairs) -> Pairs:
    """The most pairs that rise on both sides, given pairs that rise on the second."""
    ends: list[int] = []
    chains: list[int] = []
    previous: list[int] = []
    for index, (position, _) in enumerate(pairs):
        length = bisect_left(ends, position)
        ends[length : length + 1] = [position]
        chains[length : length + 1] = [index]
        previous.append(chains[length - 1] if length else -1)
    chain: Pairs = []
    index = chains[-1] if chains else -1
    while index >= 0:
        chain.append(pairs[index])
        index = previous[index]
    return chain[::-1]


def _shortest_edit(old: Sequence[Hashable], new: Sequence[Hashable]) -> Pairs:
    """Myers's greedy search."""

    def slide(i: int, j: int, before: Path | None) -> Path:
        start = i
        while i < len(old) and j < len(new) and old[i] == new[j]:
            i, j = i + 1, j + 1
        return i, j, i - start, before

    best = slide(0, 0, None)
    while best[0] < len(old) and best[1] < len(new):
        front = [best]
        for _ in range(_PATIENCE):
            inserts = [(path[0], path[1] + 1, path) for path in front]
            deletes = [(path[0] + 1, path[1], path) for path in front]
            steps = [
                inserts[0],
                *(max(pair, key=lambda step: step[0]) for pair in zip(inserts[1:], deletes, strict=False)),
            ]
            front = [slide(*step) for step in [*steps, deletes[-1]]]
            best = max(front, key=lambda path: min(path[0], len(old)) + min(path[1], len(new)))
            if best[0] >= len(old) and best[1] >= len(new):
                break
    pairs: Pairs = []
    path: Path | None = best
    while path:
        i, j, matched, path = path
        pairs += [(i - back, j - back) for back in range(1, matched + 1)]
    return pairs[::-1]
