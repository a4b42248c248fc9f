"""Source text with a mark on each line that matters."""

from collections.abc import Callable, Mapping, Sequence

from covbot.analysis.annotations import never_taken
from covbot.analysis.patch.files import FilePatch
from covbot.analysis.workspace import Workspace
from covbot.model.coverage import HIT, MISS, PARTIAL, Coverage, FileCoverage
from covbot.model.listing import Listing
from covbot.model.outcome import IndirectChange, Mark

_MARKS: dict[int, Mark] = {HIT: "hit", MISS: "missed", PARTIAL: "partial"}


def listings(
    patches: Sequence[FilePatch],
    indirect: Sequence[IndirectChange],
    advice: Mapping[tuple[str, int], str],
    fresh: Coverage,
    workspace: Workspace,
) -> Callable[[str], Listing]:
    changed = {patch.path: patch for patch in patches}
    lost = {change.path: change.lost_lines for change in indirect}

    def listing(path: str) -> Listing:
        patch, lines, coverage = changed.get(path), workspace.lines(path), fresh.get(path, FileCoverage())
        marks: dict[int, Mark] = {}
        counted_at: dict[int, int] = {}
        untaken: dict[int, str] = {}
        if patch:
            marks |= dict.fromkeys(patch.uncounted_as("reformatted"), "reformatted")
            marks |= dict.fromkeys(patch.uncounted_as("moved"), "moved")
        marks |= dict.fromkeys(lost.get(path, ()), "lost")
        for row in patch.counted.values() if patch else ():
            marks |= dict.fromkeys([row.line, *row.lines], _MARKS[row.state])
            counted_at |= dict.fromkeys([row.line, *row.lines], row.line)
            if row.state == PARTIAL and (path, row.line) not in advice and (ways := coverage.branches.get(row.line)):
                untaken[row.line] = never_taken(ways) or f"{ways.taken} of {ways.total} branches taken"
        return Listing(
            path,
            lines,
            added=frozenset(patch.diff.added_lines() if patch else ()),
            marks={line: mark for line, mark in marks.items() if line <= len(lines)},
            untaken=untaken,
            counted_at=counted_at,
            uncounted=patch.uncounted if patch else {},
            classes=coverage.lines,
        )

    return listing
