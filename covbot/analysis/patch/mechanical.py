"""Code that the diff shows as added, and that was only moved, reformatted, retyped or renamed."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Literal, NamedTuple

from covbot.analysis.edits.edit import Edits
from covbot.analysis.edits.moves import find_moves
from covbot.analysis.edits.outside_names import OutsideNames
from covbot.analysis.workspace import Workspace
from covbot.languages.outline import Statement
from covbot.model.diff import Diff
from covbot.model.settings import Selector

Mechanical = Literal["moved", "reformatted", "retyped", "renamed"]
MECHANICAL: tuple[Mechanical, ...] = "reformatted", "retyped", "renamed", "moved"


class Excuse(NamedTuple):
    """A statement that the diff shows as added, and the one that it was before."""

    old_path: str
    old: Statement
    new: Statement
    reason: Mechanical


# By the file that holds them now.
Excuses = Mapping[str, Sequence[Excuse]]


def find_excuses(diff: Diff, edits: Edits, workspace: Workspace, is_test: Selector) -> Excuses:
    parsed = [(file, edit) for file in diff if (edit := edits.get((file.old_path, file.path)))]
    moves = find_moves([edit for _, edit in parsed])
    if any(move.origin != index for index, found in enumerate(moves) for move in found):
        outside = OutsideNames([file for file, _ in parsed], workspace)
        moves = [outside.moves_that_hold(arrived, index) for index, arrived in enumerate(moves)]
    renames = {}
    # Only other tests use a test's names, and its lines matter only if a report lists them.
    unlisted_tests = {file.path for file, edit in parsed if file.path and edit.lookalikes and is_test(file.path)}
    unlisted_tests.difference_update(*(report.coverage for report in workspace.reports))
    may_rename = [(file, edit) for file, edit in parsed if edit.lookalikes and file.path not in unlisted_tests]
    if may_rename:
        from covbot.analysis.edits.renames import find_renames

        renames = find_renames(may_rename, workspace)
    moved_away = {(move.origin, move.old.position) for found in moves for move in found}
    excuses = {}
    for index, ((file, edit), moved) in enumerate(zip(parsed, moves, strict=True)):
        old_path, arrived = file.old_path or "", {move.new.position for move in moved}
        found = [Excuse(old_path, old, new, _in_place(old, new)) for old, new in edit.same]
        found += [Excuse(parsed[move.origin][0].old_path or "", move.old, move.new, "moved") for move in moved]
        for old, new in renames.get(file.path or "", ()):
            if new.position not in arrived and (index, old.position) not in moved_away:
                found.append(Excuse(old_path, old, new, "renamed"))
        if file.path:
            excuses[file.path] = [excuse for excuse in found if excuse.new.kind != "unparsed"]
    return excuses


def line_pairs(excuse: Excuse) -> Iterator[tuple[int, int]]:
    """The old and new lines whose coverage is comparable."""
    old, new = excuse.old, excuse.new
    if old.leads and new.leads:
        same_layout = len(old.lines) == len(new.lines)
        yield from zip(old.lines, new.lines, strict=True) if same_layout else [(old.first, new.first)]


def _in_place(old: Statement, new: Statement) -> Mechanical:
    """A statement at another depth is part of a block that was wrapped or unwrapped."""
    return "moved" if old.depth != new.depth else "retyped" if old.types != new.types else "reformatted"
