"""Source text with a mark on each line that matters."""

from collections.abc import Callable, Sequence

from covbot.analysis.annotations import never_taken
from covbot.analysis.patch.files import FilePatch
from covbot.analysis.workspace import Tree
from covbot.languages.outline import CODE
from covbot.model.coverage import HIT, MISS, PARTIAL, Coverage
from covbot.model.listing import Listing
from covbot.model.outcome import IndirectChange, Mark, Reason

_MARKS: dict[int, Mark] = {HIT: "hit", MISS: "missed", PARTIAL: "partial"}


def listings(
    patches: Sequence[FilePatch], indirect: Sequence[IndirectChange], fresh: Coverage, tree: Tree
) -> Callable[[str], Listing]:
    changed = {patch.path: patch for patch in patches}
    lost = {change.path: change.lost_lines for change in indirect}

    def listing(path: str) -> Listing:
        patch = changed.get(path)
        marks: dict[int, Mark] = {}
        if patch:
            marks.update(dict.fromkeys(patch.reformatted, "reformatted"))
            marks.update(dict.fromkeys(patch.moved, "moved"))
        marks.update(dict.fromkeys(lost.get(path, ()), "lost"))
        counted_at: dict[int, int] = {}
        for row in patch.counted.values() if patch else ():
            inside = range(row.line + 1, row.end + 1)
            code = [line for line in inside if patch and patch.edit and patch.edit.mask[line] == CODE]
            marks |= dict.fromkeys([row.line, *code], _MARKS[row.state])
            counted_at |= dict.fromkeys([row.line, *code], row.line)
        lines = tree.lines(path)
        added = frozenset(patch.diff.added_lines() if patch else ())
        partial = ((line, fresh[path].branches.get(line)) for line in (patch.lines(PARTIAL) if patch else ()))
        untaken = {
            line: never_taken(ways) or f"{ways.taken} of {ways.total} branches taken" for line, ways in partial if ways
        }
        uncounted: dict[int, Reason] = {}
        if patch:
            uncounted |= dict.fromkeys(added.difference(counted_at), "not-code")
            uncounted |= dict.fromkeys(patch.reformatted, "reformatted")
            uncounted |= dict.fromkeys(patch.moved, "moved")
        shown = {line: mark for line, mark in marks.items() if line <= len(lines)}
        classes = fresh[path].lines if path in fresh else b""
        return Listing(path, lines, added, shown, untaken, counted_at, uncounted, classes)

    return listing
