"""The patch: for each changed file, the lines that count, and those that are excused."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from covbot.analysis.edits.edit import Edit
from covbot.analysis.patch.counting import Counted, count_lines, count_python, count_tokens
from covbot.analysis.patch.mechanical import Edits, Excuse, Excuses, line_pairs
from covbot.analysis.patch.unmeasured import Unlisted
from covbot.analysis.workspace import Tree
from covbot.languages.outline import Unit
from covbot.languages.registry import is_test, language_name
from covbot.model.coverage import MISS, Coverage, FileCoverage, tally_of
from covbot.model.diff import Diff, FileDiff
from covbot.model.outcome import FileState
from covbot.model.settings import Selector, Settings
from covbot.model.tally import Tally


@dataclass(frozen=True, slots=True)
class FilePatch:
    path: str
    diff: FileDiff
    state: FileState
    reason: str | None = None
    edit: Edit | None = None
    counted: Mapping[int, Counted] = field(default_factory=dict)  # by line, in order
    excuses: Sequence[Excuse] = ()
    moved: tuple[int, ...] = ()
    reformatted: tuple[int, ...] = ()
    home: str | None = None  # for a module that no test imports, the measured folder that makes it count

    @property
    def tally(self) -> Tally:
        return tally_of(row.state for row in self.counted.values())

    def lines(self, state: int) -> tuple[int, ...]:
        return tuple(line for line, row in self.counted.items() if row.state == state)


class Known(NamedTuple):
    """The coverage that a patch is counted against."""

    fresh: Coverage
    carried: Coverage
    base: Coverage  # of the files as they were before the change
    expected: Selector  # whether a file should have data, as far as its language and its suite go


def find_patch(
    diff: Diff, edits: Edits, excuses: Excuses, tree: Tree, known: Known, settings: Settings
) -> list[FilePatch]:
    fresh = known.fresh
    unlisted = Unlisted(tree, diff, fresh, known.expected)

    def judge(path: str, file: FileDiff) -> FilePatch:
        edit = edits.get((file.old_path, path))
        patch = FilePatch(path, file, "measured", None, edit, excuses=excuses.get(path, ()))
        if settings.ignore and settings.ignore(path):
            return replace(patch, state="ignored")
        if path not in fresh and not language_name(path):
            return replace(patch, state="not-source")
        if is_test(path) and not (path in fresh and (settings.count_tests or settings.literal)):
            return replace(patch, state="test")
        if path in fresh:
            return _count(patch, fresh[path], known, tree, settings.literal)
        if reason := unlisted.why_not_named(path) or _lacks_code(patch):
            return replace(patch, state="not-source", reason=reason)
        patch = replace(patch, state="unmeasured", reason="no report lists it")
        if path in known.carried:
            patch = replace(patch, reason="its suite did not run, and carried data is no evidence for new code")
        elif edit and (missed := unlisted.as_missed(file)):
            patch = replace(patch, reason="no test imports it, so it counts as missed", home=unlisted.home(path))
            return _count(patch, missed, known, tree, literal=False)
        return _count(patch, FileCoverage(), known, tree, settings.literal)

    return sorted((judge(file.path, file) for file in diff if file.path), key=lambda patch: patch.path)


def _lacks_code(patch: FilePatch) -> str | None:
    """Code that moved here from another file counts as added: it may have been measured there."""
    if not patch.edit:
        return None if any(text.strip() for _, text in patch.diff.added_text()) else "no code was added"
    if patch.edit.declarations_only:
        return "it holds only declarations"
    stayed = {excuse.new.position for excuse in patch.excuses if excuse.old_path == patch.diff.old_path}
    side = patch.edit.new
    return None if any(not side.units[p].bracket for p in side.unpaired - stayed) else "no code was added"


def _count(patch: FilePatch, coverage: FileCoverage, known: Known, tree: Tree, literal: bool) -> FilePatch:
    added = set(patch.diff.added_lines())
    if not patch.edit:
        lines = added if literal else (line for line, text in patch.diff.added_text() if text.strip())
        return replace(patch, counted=_by_line(count_lines(lines, coverage)))

    now = coverage, known.carried.get(patch.path, FileCoverage())
    excuses = [excuse for excuse in patch.excuses if not _lost_its_tests(excuse, known.base, *now)]
    side = patch.edit.new
    new = side.unpaired - {excuse.new.position for excuse in excuses}
    # Where a report lists a lone brace, the brace is as new as the code before it.
    units = [side.units[p] for p in sorted(new) if not side.units[p].bracket or _follows(p, new, side.units)]
    if language_name(patch.path) == "python":
        rows = count_python(units, added, coverage)
    else:
        rows = count_tokens(units, added, coverage, tree.lines(patch.path))
    shown = added.difference(line for unit in units for line in unit.lines)
    moved = shown.intersection(line for excuse in excuses if excuse.moved for line in excuse.new.lines)
    reformatted = shown.intersection(line for excuse in excuses for line in excuse.new.lines) - moved
    return replace(
        patch, counted=_by_line(rows), excuses=excuses, moved=(*sorted(moved),), reformatted=(*sorted(reformatted),)
    )


def _follows(position: int, new: frozenset[int], units: Mapping[int, Unit]) -> bool:
    """Whether the nearest code before a bracket is new."""
    start = position
    while position in new and units[position].bracket and start - position < 16:
        position -= 1
    return position in new


def _lost_its_tests(excuse: Excuse, base: Coverage, fresh: FileCoverage, carried: FileCoverage) -> bool:
    before = base.get(excuse.old_path)
    if not excuse.moved or before is None:
        return False
    return any(before.at(old) > MISS == fresh.at(new) >= carried.at(new) for old, new in line_pairs(excuse))


def _by_line(rows: Iterable[Counted]) -> dict[int, Counted]:
    """Each statement once."""
    found: dict[int, Counted] = {}
    for row in sorted(rows):
        if known := found.get(row.line):
            row = known._replace(changed_to=max(known.changed_to, row.changed_to), end=max(known.end, row.end))
        found[row.line] = row
    return found
