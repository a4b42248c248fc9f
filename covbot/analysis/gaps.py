"""The places in a patch that need a test: missed statements in a row, and partial lines."""

from typing import NamedTuple

from covbot.analysis.patch.counting import Counted
from covbot.analysis.patch.files import FilePatch
from covbot.languages.outline import CODE
from covbot.model.coverage import MISS, PARTIAL
from covbot.model.outcome import Range


class Gap(NamedTuple):
    patch: FilePatch
    range: Range
    rows: tuple[Counted, ...]

    @property
    def is_partial(self) -> bool:
        return self.rows[0].state == PARTIAL


def missed_gaps(patch: FilePatch) -> list[Gap]:
    """Missed statements make one gap if no other code stands between them."""
    groups: list[list[Counted]] = []
    missed_lines: set[int] = set()
    previous = None
    for row in patch.counted.values():
        if row.state != MISS:
            previous = None
            continue
        between = [line for line in range(previous.line + 1, row.line) if line not in missed_lines] if previous else []
        mask = patch.edit.mask if patch.edit else None
        if previous and (not between or (mask and all(mask[line] != CODE for line in between))):
            groups[-1].append(row)
        else:
            groups.append([row])
        missed_lines.update(row.lines)
        previous = row
    return [Gap(patch, Range(rows[0].line, max(row.changed_to for row in rows)), tuple(rows)) for rows in groups]


def partial_gaps(patch: FilePatch) -> list[Gap]:
    return [Gap(patch, Range(line, line), (row,)) for line, row in patch.counted.items() if row.state == PARTIAL]
