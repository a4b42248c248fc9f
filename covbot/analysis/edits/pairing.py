"""Which statements of a file's new version are those of its old one, in the same place."""

from collections.abc import Callable, Hashable, Sequence, Set
from itertools import pairwise

from covbot.analysis.edits.alignment import Pairs, align
from covbot.languages.outline import Outline, Unit
from covbot.model.diff import FileDiff


def line_origins(diff: FileDiff, length: int) -> list[int]:
    """The old number of each line; 0 for an added one."""
    origins, old = [0], 1
    for hunk in diff.hunks:
        origins += [*range(old, hunk.old_start), *[0] * len(hunk.added)]
        old = hunk.old_stop
    return [*origins, *range(old, old + length + 1 - len(origins))]


def old_place(place: tuple[int, int], origins: Sequence[int]) -> tuple[int, int] | None:
    """Where these lines were, if no line among them was added or removed."""
    first, last = place
    start, end = origins[first], origins[last]
    if start and end - start == last - first and (first == last or 0 not in origins[first:last]):
        return start, end
    return None


def untouched_pairs(old: Outline, new: Outline, origins: Sequence[int]) -> Pairs:
    starts = {place: i for i, place in reversed(list(enumerate(old.places)))}
    pairs: Pairs = []
    done = -1
    for j, place in enumerate(new.places):
        before = old_place(place, origins)
        if before in starts:
            i = max(starts[before], done + 1)  # several units may share a line
            # Under another width of indentation, the same text can stand in another block.
            is_same = i < len(old.places) and old.places[i] == before and old.levels[i] == new.levels[j]
            if is_same and (new.exact or old.unit(i).key == new.unit(j).key):
                pairs.append((i, j))
                done = i
    return pairs


def best_pairs(old: Outline, new: Outline, untouched: Pairs) -> Pairs:
    """git's pairs and those between them, unless a fresh start keeps more statements in their functions."""
    pairs = filled_in(old, new, untouched)
    if not may_pair_better(old, new, pairs):
        return _in_their_blocks(old, new, pairs, untouched)
    names = {function.name for function in old.functions} & {function.name for function in new.functions}
    before, after = _owners(old, names), _owners(new, names)
    by_owner = align(
        [(_identity(old.unit(i)), owner) for i, owner in enumerate(before)],
        [(_identity(new.unit(j)), owner) for j, owner in enumerate(after)],
    )

    def worth(found: Pairs) -> tuple[int, int]:
        owners = [(before[i], after[j]) for i, j in found if not new.unit(j).bracket]
        return sum(was == now or not (was and now) for was, now in owners), sum(was == now for was, now in owners)

    choices = pairs, filled_in(old, new, by_owner)
    return max((_in_their_blocks(old, new, found, untouched) for found in choices), key=worth)


def filled_in(old: Outline, new: Outline, fixed: Pairs) -> Pairs:
    """These pairs, and the units between them that are the same but for formatting."""
    pairs = list(fixed)
    for (i, j), (next_i, next_j) in pairwise([(-1, -1), *fixed, (len(old.places), len(new.places))]):
        if next_i - i > 1 and next_j - j > 1:
            before, after = range(i + 1, next_i), range(j + 1, next_j)
            found = align([_identity(old.unit(n)) for n in before], [_identity(new.unit(n)) for n in after])
            pairs += [(before[left], after[right]) for left, right in found]
    return pairs


def may_pair_better(old: Outline, new: Outline, pairs: Pairs) -> bool:
    """git may pair a line with its twin in another function, and so part what matches."""
    removed = {_identity(old.unit(i)) for i in set(range(len(old.places))).difference(i for i, _ in pairs)}
    added = (_identity(new.unit(j)) for j in set(range(len(new.places))).difference(j for _, j in pairs))
    return not removed.isdisjoint(added)


def _identity(unit: Unit) -> Hashable:
    return unit.key, unit.depth, unit.arm


def _owners(version: Outline, names: Set[str]) -> list[str]:
    """For each unit, the innermost function around it that has one of these names."""
    waiting = sorted((f for f in version.functions if f.name in names), key=lambda f: (-f.start, f.end))
    around, owners = [], []
    for first, _ in version.places:
        while waiting and waiting[-1].start <= first:
            around.append(waiting.pop())
        while around and around[-1].end < first:
            around.pop()
        owners.append(around[-1].name if around else "")
    return owners


def _in_their_blocks(old: Outline, new: Outline, pairs: Pairs, untouched: Pairs) -> Pairs:
    """Without the statements that crossed a brace. A block that is new, or gone, around them is no crossing."""
    if not new.parents or pairs == untouched or len(pairs) == len(old.places) == len(new.places):
        return pairs
    stayed_old, stayed_new = {i for i, _ in pairs}, {j for _, j in pairs}
    removed = {old.unit(i).key for i in range(len(old.places)) if i not in stayed_old}
    added = {new.unit(j).key for j in range(len(new.places)) if j not in stayed_new}
    before = _blocks(old, lambda header: header.position in stayed_old or header.key in added)
    after = _blocks(new, lambda header: header.position in stayed_new or header.key in removed)
    certain = set(untouched)
    return [(i, j) for i, j in pairs if before[i] == after[j] or (i, j) in certain or new.unit(j).bracket]


def _blocks(version: Outline, lasts: Callable[[Unit], bool]) -> list[str]:
    """For each unit, the header of the innermost block around it that both versions have."""
    blocks: list[str] = []
    for parent in version.parents:
        blocks.append("" if parent < 0 else version.unit(parent).key if lasts(version.unit(parent)) else blocks[parent])
    return blocks
