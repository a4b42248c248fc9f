"""The figures of a part of the project: some paths, as some flags measured them."""

from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import NamedTuple

from covbot.analysis.patch.files import FilePatch
from covbot.analysis.project.compare import Comparer, FileComparison
from covbot.model.coverage import Coverage, FileCoverage, pack, tally_of
from covbot.model.merge import merge_coverage
from covbot.model.outcome import FlakyLines
from covbot.model.paths import folder
from covbot.model.settings import Selector
from covbot.model.tally import Tally, Totals, total


class Layer(NamedTuple):
    """What one flag, or all reports together, measured."""

    fresh: Coverage | None  # none if it did not run
    head: Coverage  # with what was carried forward
    base: Coverage | None
    flaky: Coverage  # the worst class of each flaky line, by the head's line numbers


class Scope(NamedTuple):
    """The figures that one gate, flag or component is judged on."""

    ran: bool  # whether any of its flags has a report in this run
    patch: Tally
    outside_patch: Tally
    head: Totals
    base: Totals | None
    rows: Sequence[FileComparison]

    @property
    def steady_head(self) -> Tally:
        """The head's tally, with each flaky line outside the patch counted as the baseline has it."""
        return self.head + total(row.flaky_correction for row in self.rows)

    @property
    def moved(self) -> bool:
        """Whether its coverage differs from the baseline's."""
        differs = self.base is not None and self.base.coverage != self.head.coverage
        return differs or any(row.lost or row.gained for row in self.rows)

    @property
    def lacks_files(self) -> bool:
        return any(row.head is None and row.kept.lines for row in self.rows)

    @property
    def reads_lower(self) -> bool:
        """Whether the code that the baseline measured, and that is still there, has less coverage now.

        The percentage alone would not tell: one well-tested package by itself reads higher than the whole project.
        """
        kept = total(row.kept for row in self.rows).coverage or 0
        return self.lacks_files or (self.steady_head.coverage or 0) < kept


class Scopes:
    def __init__(
        self, whole: Layer, flags: Mapping[str, Layer], patches: Sequence[FilePatch], comparer: Comparer
    ) -> None:
        self._whole, self._flags, self._patches, self._comparer = whole, flags, patches, comparer
        self._known: dict[tuple[str, ...] | None, tuple[Layer, list[FileComparison]]] = {}

    def of(self, paths: Selector | None = None, flags: Selector | None = None) -> Scope:
        return self._scope(paths, flags) if paths or flags else self._everything

    @cached_property
    def _everything(self) -> Scope:
        return self._scope(None, None)

    def _scope(self, paths: Selector | None, flags: Selector | None) -> Scope:
        names = tuple(filter(flags, self._flags)) if flags else None
        if names == () and self._whole.fresh and all(layer.fresh is None for layer in self._flags.values()):
            names = None  # no report has a flag, so all reports stand in; otherwise the gate could never fail
        if names not in self._known:
            layer = (
                self._whole if names is None else _together([self._flags[name] for name in names], self._whole.flaky)
            )
            self._known[names] = layer, self._rows(layer)
        layer, rows = self._known[names]
        rows = [row for row in rows if paths(row.path)] if paths else rows
        seen = (patch.as_seen_by(paths) for patch in self._patches)
        patches = [patch for patch in seen if patch.counted and (not paths or paths(patch.path))]
        tallies = [patch.tally if names is None else _as_seen_by(layer, patch) for patch in patches]
        head = total(row.head for row in rows if row.head is not None)
        return Scope(
            ran=layer.fresh is not None,
            patch=sum(tallies, Tally()),
            outside_patch=head - total(_listed(patch, layer.head) for patch in patches),
            head=head,
            base=None if layer.base is None else total(row.base for row in rows if row.base is not None),
            rows=rows,
        )

    def flaky(self) -> tuple[FlakyLines, ...]:
        """The flaky lines outside the patch, in the total or under any flag, by path."""
        found: dict[str, set[int]] = {}
        for flags in (None, *(name.__eq__ for name, layer in self._flags.items() if layer.flaky)):
            for row in self.of(flags=flags).rows:
                if row.flaky:
                    found.setdefault(row.path, set()).update(row.flaky)
        return tuple(FlakyLines(path, tuple(sorted(found[path]))) for path in sorted(found))

    def _rows(self, layer: Layer) -> list[FileComparison]:
        if layer.base is None or not layer.head:
            return [FileComparison(path, file.tally) for path, file in layer.head.items()]
        return self._comparer.compare(layer.head, layer.base, layer.flaky)


def _together(layers: Sequence[Layer], flaky_in_total: Coverage) -> Layer:
    fresh = [layer.fresh for layer in layers if layer.fresh is not None]
    bases = [layer.base for layer in layers if layer.base is not None]
    head = merge_coverage(layer.head for layer in layers)
    flaky = _flaky_together(layers, flaky_in_total)
    return Layer(merge_coverage(fresh) if fresh else None, head, merge_coverage(bases) if bases else None, flaky)


def _flaky_together(layers: Sequence[Layer], in_total: Coverage) -> Coverage:
    """Over several suites, a line is flaky if it is so in the total, or in each suite that measures its file.

    Being flaky in one is not enough: an end-to-end test that flips must not excuse the removal of a steady unit test.
    """
    found = {}
    for path, file in merge_coverage(layer.flaky for layer in layers).items():
        suites = [layer.flaky.get(path, FileCoverage()) for layer in layers if path in layer.head]
        overall = in_total.get(path, FileCoverage())
        shared = (line for line in file.listed() if overall.at(line) or all(suite.at(line) for suite in suites))
        found[path] = FileCoverage(pack({line: file.at(line) for line in shared}))
    return found


def _listed(patch: FilePatch, coverage: Coverage) -> Tally:
    file = coverage.get(patch.path)
    return tally_of(map(file.at, patch.counted)) if file else Tally()


def _as_seen_by(layer: Layer, patch: FilePatch) -> Tally:
    """The file's patch, counting only what this layer's reports ran."""
    fresh = layer.fresh or {}
    if patch.home is not None:
        return patch.tally if any(folder(path) == patch.home for path in fresh) else Tally()
    file = fresh.get(patch.path)
    if not file:
        return Tally()
    # A branch that is no part of the change must not make a partial, but one that only another suite takes does.
    whole = patch.evidence.coverage if patch.evidence else None
    rows = ((row, file.at(row.row)) for row in patch.counted.values())
    return tally_of(row.state if whole and own == whole.at(row.row) else min(row.state, own) for row, own in rows)
