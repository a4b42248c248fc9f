"""Which statements of a file's new version are those of its old one, in the same place."""

from collections.abc import Callable, Hashable, Sequence, Set
from itertools import pairwise

from covbot.analysis.edits.alignment import Pairs, align
from covbot.analysis.edits.nesting import in_their_blocks
from covbot.languages.outline import Outline, Statement, shape
from covbot.model.diff import old_place


def untouched_pairs(old: Outline, new: Outline, origins: Sequence[int]) -> Pairs:
    """The statements whose lines git shows as unchanged, and that are still as deep."""
    starts = {place: i for i, place in reversed(list(enumerate(old.places)))}
    pairs: Pairs = []
    done = -1
    for j, place in enumerate(new.places):
        before = old_place(place, origins)
        if before in starts:
            i = max(starts[before], done + 1)  # several statements may share a line
            is_same = i < len(old.places) and old.places[i] == before and old.levels[i] == new.levels[j]
            if is_same and (new.exact or old.statement(i).key == new.statement(j).key):
                pairs.append((i, j))
                done = i
    return pairs


def best_pairs(old: Outline, new: Outline, untouched: Pairs, origins: Sequence[int], *, afresh: bool) -> Pairs:
    """git's pairs and those between them.

    With `afresh` it also tries a start without git's pairs, and takes it if more statements stay in their functions.
    """
    pairs = _completed(old, new, untouched, untouched, origins)
    if not afresh or not may_pair_better(old, new, pairs):
        return pairs
    names = {function.name for function in old.functions} & {function.name for function in new.functions}
    before, after = _owners(old, names), _owners(new, names)
    by_owner = align(
        [(_in_place(old.statement(i)), owner) for i, owner in enumerate(before)],
        [(_in_place(new.statement(j)), owner) for j, owner in enumerate(after)],
    )

    def worth(found: Pairs) -> tuple[int, int]:
        owners = [(before[i], after[j]) for i, j in found if not new.statement(j).bracket]
        return sum(was == now or not (was and now) for was, now in owners), sum(was == now for was, now in owners)

    return max(pairs, _completed(old, new, by_owner, untouched, origins), key=worth)


def may_pair_better(old: Outline, new: Outline, pairs: Pairs) -> bool:
    """Whether a statement is both removed and added. git may pair a line with its twin in another function."""
    return _is_left_on_both_sides(old, new, pairs, _in_place)


def lookalikes(old: Outline, new: Outline, pairs: Pairs, origins: Sequence[int]) -> Pairs:
    """The statements between these pairs that are in the same place, and the same but for their names."""
    more = _filled_in(old, new, pairs, lambda statement: (shape(statement.key), statement.depth))
    if len(more) == len(pairs):
        return []
    known = set(pairs)
    found = (pair for pair in in_their_blocks(old, new, more, pairs, origins) if pair not in known)
    return [(i, j) for i, j in found if old.statement(i).key != new.statement(j).key]


def _completed(old: Outline, new: Outline, fixed: Pairs, untouched: Pairs, origins: Sequence[int]) -> Pairs:
    """Pairs equal statements at the same depth, and then those of blocks that were wrapped or unwrapped."""
    pairs = _filled_in(old, new, fixed, _in_place)
    choices = [pairs]
    if _is_left_on_both_sides(old, new, pairs, _key):
        choices += [_filled_in(old, new, pairs, _key), _filled_in(old, new, fixed, _key)]
    return max((in_their_blocks(old, new, choice, untouched, origins) for choice in choices), key=len)


def _filled_in(old: Outline, new: Outline, fixed: Pairs, identity: Callable[[Statement], Hashable]) -> Pairs:
    """These pairs, and the statements between them that have the same identity, in order."""
    pairs = list(fixed)
    for (i, j), (next_i, next_j) in pairwise([(-1, -1), *fixed, (len(old.places), len(new.places))]):
        if next_i - i > 1 and next_j - j > 1:
            before, after = range(i + 1, next_i), range(j + 1, next_j)
            found = align([identity(old.statement(n)) for n in before], [identity(new.statement(n)) for n in after])
            pairs += [(before[left], after[right]) for left, right in found]
    return sorted(pairs) if len(pairs) > len(fixed) else pairs


def _is_left_on_both_sides(old: Outline, new: Outline, pairs: Pairs, identity: Callable[[Statement], Hashable]) -> bool:
    if len(pairs) in (len(old.places), len(new.places)):
        return False
    removed = {identity(old.statement(i)) for i in set(range(len(old.places))).difference(i for i, _ in pairs)}
    added = (identity(new.statement(j)) for j in set(range(len(new.places))).difference(j for _, j in pairs))
    return not removed.isdisjoint(added)


def _in_place(statement: Statement) -> Hashable:
    return statement.key, statement.depth


def _key(statement: Statement) -> Hashable:
    return statement.key_anywhere or statement.key


def _owners(version: Outline, names: Set[str]) -> list[str]:
    """For each statement, the innermost function around it that has one of these names."""
    waiting = sorted((f for f in version.functions if f.name in names), key=lambda f: (-f.start, f.end))
    around, owners = [], []
    for first, _ in version.places:
        while waiting and waiting[-1].start <= first:
            around.append(waiting.pop())
        while around and around[-1].end < first:
            around.pop()
        owners.append(around[-1].name if around else "")
    return owners
