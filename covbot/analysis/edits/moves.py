"""Finding code that was removed in one place and added in another."""

from collections import defaultdict, deque
from collections.abc import Hashable, Iterator, Sequence
from itertools import islice
from typing import NamedTuple

from covbot.analysis.edits.alignment import align
from covbot.analysis.edits.edit import Edit, Side
from covbot.analysis.edits.pairing import key_anywhere
from covbot.languages.outline import Key, Statement

_SHORTEST_MOVE, _FEWEST_STATEMENTS = 3, 2  # on that many code lines
# No more origins than this are tried for one piece of code, which keeps the search linear when most lines are alike.
_CANDIDATES = 8
_TINY_FUNCTION = 2  # statements: a header and one more

Spot = tuple[int, int]  # the index of an edit, and a position in one version of its file


class Move(NamedTuple):
    origin: int  # the index of the edit that removed it
    old: Statement
    new: Statement


def find_moves(edits: Sequence[Edit]) -> list[list[Move]]:
    """For each edit, the added statements that were removed elsewhere. A removed one explains at most one of them."""
    search = _Search([edit.old for edit in edits], [edit.new for edit in edits])
    search.functions()
    search.blocks()
    moved = dict(_keeping_their_meaning(search, edits)) | search.imports()
    moves: list[list[Move]] = [[] for _ in edits]
    for (file, position), (origin, source) in sorted(moved.items()):
        if position in edits[file].new.unpaired and not search.opens_a_new_clause((file, position)):
            moves[file].append(Move(origin, edits[origin].old.statements[source], edits[file].new.statements[position]))
    return moves


def _keeping_their_meaning(search: "_Search", edits: Sequence[Edit]) -> Iterator[tuple[Spot, Spot]]:
    """Drops the statements that changed their order or their block, and not their function.

    What goes from one function to another must arrive in its old order, and under the headers that go with it.
    """
    kept: set[Spot] = set()
    went_to = {old: new for new, old in search.moved.items()}
    latest: dict[tuple[Spot, Spot], int] = {}  # for two functions, the last statement that went from one to the other

    def route(old: Spot, new: Spot) -> tuple[Spot, Spot]:
        was, now = _statement(search.old, old).home, _statement(search.new, new).home
        return (old[0], was.start if was else 0), (new[0], now.start if now else 0)

    whole = {route(search.moved[new], new) for new in search.in_functions}

    def holds(old: Spot, new: Spot) -> bool:
        statement = _statement(search.new, new)
        if statement.function or statement.annotates or statement.kind in ("class", "declaration"):
            return True
        old_parent, new_parent = (
            (old[0], search.old[old[0]].parents[old[1]]),
            (new[0], search.new[new[0]].parents[new[1]]),
        )
        way = source, target = route(old, new)
        if search.moved.get(new_parent) == old_parent:
            is_in_closure = statement.block is not None and statement.block.function is not None
            is_in_order = latest.get(way, -1) < old[1] or not target[1]
            return (
                is_in_order
                and (new_parent in kept or is_in_closure)
                and (new in search.in_functions or way not in whole)
            )
        leaves_its_header = old_parent in went_to and route(old_parent, went_to[old_parent]) == way
        joins_a_header = new_parent in search.moved and route(search.moved[new_parent], new_parent) == way
        if leaves_its_header or joins_a_header:
            return False
        if new in search.in_functions:  # its header was edited on the way
            return True
        is_same_function = way in whole or (old[0] == new[0] and (source[1], target[1]) in edits[new[0]].kin)
        return not is_same_function and (latest.get(way, -1) < old[1] or not target[1])

    for new, old in sorted(search.moved.items()):
        if holds(old, new):
            kept.add(new)
            latest[route(old, new)] = old[1]
            yield new, old


class _Search:
    def __init__(self, old: Sequence[Side], new: Sequence[Side]) -> None:
        self.old, self.new = old, new
        self.moved: dict[Spot, Spot] = {}  # from where it is to where it was
        self.spent: set[Spot] = set()
        self.in_functions: set[Spot] = set()  # those of `moved` that went as part of a whole function

    def functions(self) -> None:
        """Whole functions of any size, with whatever in them was not edited."""
        found = list(self._function_pairs())
        claimed = {
            (file, position) for _, (file, header), _ in found for position in self.new[file].statements[header].extent
        }
        moved = []
        for (origin, old_header), (file, new_header), pairs in found:
            side = self.old[origin]
            body = range(old_header + 1, side.statements[old_header].extent.stop)
            solid = [position for position in body if side.statements[position].solid]
            stays = sum(p in side.partners and (origin, side.partners[p]) not in claimed for p in solid)
            if stays and 2 * stays >= len(solid):
                continue  # it was renamed where it stood, so this is a copy
            for old, new in pairs:
                if (origin, old) not in self.spent and (file, new) not in self.moved:
                    self._record([((origin, old), (file, new))])
                    if self.new[file].statements[new].home:
                        self.in_functions.add((file, new))
            moved.append((origin, side.statements[old_header], file, self.new[file].statements[new_header]))
        # What moved along with each, such as the header of its class.
        for origin, before, file, after in moved:
            shift = after.depth - before.depth
            self._record(self._run((origin, before.extent[0] - 1), (file, after.extent[0] - 1), shift, -1))
            self._record(self._run((origin, before.extent.stop), (file, after.extent.stop), shift, 1))

    def blocks(self) -> None:
        """Statements in a row, on enough lines."""
        origins: defaultdict[Hashable, deque[Spot]] = defaultdict(deque)
        on_both_sides = _unpaired_keys(self.old) & _unpaired_keys(self.new)
        for origin, side in enumerate(self.old):
            for position in _unpaired_with(side, on_both_sides):
                for opening in _openings(side, position):
                    origins[opening].append((origin, position))
        for file, side in enumerate(self.new):
            resume = 0
            for position in _unpaired_with(side, on_both_sides):
                if position < resume or (file, position) in self.moved:
                    continue
                queues = [origins[opening] for opening in _openings(side, position) if opening in origins]
                runs = [self._block(spot, (file, position)) for queue in queues for spot in self._unspent(queue)]
                best = max(runs, key=lambda run: (self._lines(run) >= _SHORTEST_MOVE, len(run)), default=[])
                if self._lines(best) >= _SHORTEST_MOVE:
                    self._record(best)
                elif len(best) > _CANDIDATES:  # minified code: many statements on few lines
                    resume = best[-1][1][1]

    def imports(self) -> dict[Spot, Spot]:
        """Imports that were sorted: each is still in its own file and block."""
        found = {}
        for file, (old, new) in enumerate(zip(self.old, self.new, strict=True)):
            removed = {
                (old.statements[p].key, old.parents[p]): p for p in old.unpaired if _is_import(old.statements[p])
            }
            for position in new.unpaired if removed else ():
                parent = new.parents[position]
                block = new.partners.get(parent, -2) if parent >= 0 else -1
                if (source := removed.pop((new.statements[position].key, block), None)) is not None:
                    found[file, position] = file, source
        return found

    def opens_a_new_clause(self, spot: Spot) -> bool:
        """A new `else` or `finally` has no row in a report, so the first statement under it counts in its place."""
        side, header = self.new[spot[0]], spot[1] - 1
        if header not in side.unpaired or (spot[0], header) in self.moved:
            return False
        clause, old = side.statements[header], self.old[spot[0]]
        if not clause.bracket or clause.depth >= side.statements[spot[1]].depth:
            return False
        return all(old.statements[position].key != clause.key for position in old.unpaired)

    def _function_pairs(self) -> Iterator[tuple[Spot, Spot, list[tuple[int, int]]]]:
        """Identical functions first, then namesakes that have much in common."""
        removed = {spot: _shape(self.old, spot) for spot in _headers(self.old)}
        added = {spot: _shape(self.new, spot) for spot in _headers(self.new)}
        for identical in True, False:
            queues: defaultdict[Hashable, deque[Spot]] = defaultdict(deque)
            for spot, shape in removed.items():
                queues[shape if identical else _statement(self.old, spot).function].append(spot)
            for spot, shape in list(added.items()):
                queue = queues[shape if identical else _statement(self.new, spot).function]
                tried = [(align(removed[old], shape), old) for old in islice(queue, 1 if identical else _CANDIDATES)]
                if not tried:
                    continue
                pairs, old = max(tried, key=lambda attempt: len(attempt[0]))
                before, after = _statement(self.old, old).extent, _statement(self.new, spot).extent
                pairs = [(before[i], after[j]) for i, j in pairs]
                shared = sum(bool(self.new[spot[0]].statements[position].solid) for _, position in pairs)
                sizes = [
                    sum(bool(side.statements[position].solid) for position in extent)
                    for side, extent in ((self.old[old[0]], before), (self.new[spot[0]], after))
                ]
                shares_half = 2 * shared >= min(sizes)
                if shares_half and (shared > 1 or max(sizes) <= _TINY_FUNCTION):
                    queue.remove(old)
                    del removed[old], added[spot]
                    yield old, spot, pairs

    def _unspent(self, queue: deque[Spot]) -> list[Spot]:
        found: list[Spot] = []
        while queue and len(found) < _CANDIDATES:
            if (spot := queue.popleft()) not in self.spent:
                found.append(spot)
        queue.extendleft(reversed(found))
        return found

    def _block(self, old: Spot, new: Spot) -> list[tuple[Spot, Spot]]:
        shift = _statement(self.new, new).depth - _statement(self.old, old).depth
        earlier = self._run((old[0], old[1] - 1), (new[0], new[1] - 1), shift, -1)
        return [*reversed(earlier), *self._run(old, new, shift, 1)]

    def _run(self, old: Spot, new: Spot, shift: int, step: int) -> list[tuple[Spot, Spot]]:
        """The free statements that are equal from here on, all indented by the same amount."""
        before, after = self.old[old[0]], self.new[new[0]]
        run = []
        while _movable(before, old[1]) and _movable(after, new[1]) and old not in self.spent and new not in self.moved:
            was, now = before.statements[old[1]], after.statements[new[1]]
            if not (was.key == now.key or key_anywhere(was) == key_anywhere(now)) or was.depth + shift != now.depth:
                break
            run.append((old, new))
            old, new = (old[0], old[1] + step), (new[0], new[1] + step)
        return run

    def _lines(self, run: Sequence[tuple[Spot, Spot]]) -> int:
        """On the side that has fewer, so that a formatter cannot turn one line into a move. One statement has none."""
        if sum(not _statement(self.new, new).bracket for _, new in run) < _FEWEST_STATEMENTS:
            return 0
        before = {line for old, _ in run for line in _statement(self.old, old).solid}
        return min(len(before), len({line for _, new in run for line in _statement(self.new, new).solid}))

    def _record(self, run: Sequence[tuple[Spot, Spot]]) -> None:
        for old, new in run:
            self.moved[new] = old
            self.spent.add(old)


def _statement(sides: Sequence[Side], spot: Spot) -> Statement:
    return sides[spot[0]].statements[spot[1]]


def _unpaired_keys(sides: Sequence[Side]) -> set[Key]:
    return {key_anywhere(side.statements[position]) for side in sides for position in side.unpaired}


def _unpaired_with(side: Side, keys: set[Key]) -> list[int]:
    return sorted(position for position in side.unpaired if keys and key_anywhere(side.statements[position]) in keys)


def _is_import(statement: Statement) -> bool:
    return statement.kind == "statement" and bool(statement.key) and not statement.solid


def _movable(side: Side, position: int) -> bool:
    return position in side.unpaired or position in side.stray


def _headers(sides: Sequence[Side]) -> list[Spot]:
    return [(file, p) for file, side in enumerate(sides) for p in sorted(side.unpaired) if side.statements[p].function]


def _shape(sides: Sequence[Side], header: Spot) -> tuple[tuple[Key, int], ...]:
    statements = sides[header[0]].statements
    top = statements[header[1]]
    return tuple((statements[position].key, statements[position].depth - top.depth) for position in top.extent)


def _openings(side: Side, position: int) -> Iterator[Hashable]:
    """How a move that starts here may begin: with three statements, or with fewer that are long enough."""
    start = side.statements[position]
    opening: tuple[Hashable, ...] = ()
    lines = 0
    for count in range(1, _SHORTEST_MOVE + 1):
        if not start.solid or not _movable(side, position + count - 1):
            return
        statement = side.statements[position + count - 1]
        opening += key_anywhere(statement), statement.depth - start.depth
        lines += len(statement.solid)
        if lines >= _SHORTEST_MOVE or count == _SHORTEST_MOVE:
            yield opening
