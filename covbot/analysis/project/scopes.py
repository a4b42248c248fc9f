"""The figures of a part of the project: some paths, as some flags measured them."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from covbot.analysis.patch.files import FilePatch
from covbot.analysis.project.compare import Comparer, Row
from covbot.model.coverage import Coverage, tally_of
from covbot.model.merge import merge_coverage
from covbot.model.paths import folder
from covbot.model.settings import Selector
from covbot.model.tally import Tally, Totals, total


class Layer(NamedTuple):
    """What one flag, or all reports together, measured."""

    fresh: Coverage | None  # none if it did not run
    head: Coverage  # with what was carried forward
    base: Coverage | None


class Scope(NamedTuple):
    ran: bool
    patch: Tally
    outside_patch: Tally
    head: Totals
    base: Totals | None
    rows: Sequence[Row]


class Scopes:
    def __init__(
        self, whole: Layer, flags: Mapping[str, Layer], patches: Sequence[FilePatch], comparer: Comparer
    ) -> None:
        self._whole, self._flags, self._patches, self._comparer = whole, flags, patches, comparer
        self._known: dict[tuple[str, ...] | None, tuple[Layer, list[Row]]] = {}

    def of(self, paths: Selector | None = None, flags: Selector | None = None) -> Scope:
        names = tuple(filter(flags, self._flags)) if flags else None
        if names not in self._known:
            layer = self._whole if names is None else _together([self._flags[name] for name in names])
            self._known[names] = layer, self._rows(layer)
        layer, rows = self._known[names]
        rows = [row for row in rows if paths(row.path)] if paths else rows
        patches = [patch for patch in self._patches if patch.counted and (not paths or paths(patch.path))]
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

    def _rows(self, layer: Layer) -> list[Row]:
        if layer.base is None or not layer.head:
            return [Row(path, file.tally) for path, file in layer.head.items()]
        return self._comparer.rows(layer.head, layer.base)


def _together(layers: Sequence[Layer]) -> Layer:
    fresh = [layer.fresh for layer in layers if layer.fresh is not None]
    bases = [layer.base for layer in layers if layer.base is not None]
    head = merge_coverage(layer.head for layer in layers)
    return Layer(merge_coverage(fresh) if fresh else None, head, merge_coverage(bases) if bases else None)


def _listed(patch: FilePatch, coverage: Coverage) -> Tally:
    file = coverage.get(patch.path)
    return tally_of(map(file.at, patch.counted)) if file else Tally()


def _as_seen_by(layer: Layer, patch: FilePatch) -> Tally:
    fresh = layer.fresh or {}
    if patch.home is not None:
        return patch.tally if any(folder(path) == patch.home for path in fresh) else Tally()
    file = fresh.get(patch.path)
    return tally_of(min(row.state, file.at(row.line)) for row in patch.counted.values()) if file else Tally()
