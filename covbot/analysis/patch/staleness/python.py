"""Checks for Python, where covbot knows exactly which lines coverage.py lists."""

from covbot.analysis.patch.counting import first_row
from covbot.analysis.patch.files import FilePatch
from covbot.analysis.patch.staleness.source import Source
from covbot.analysis.workspace import Workspace
from covbot.languages.outline import BLANK
from covbot.languages.python.outline import is_blank, python_outline
from covbot.model.coverage import FileCoverage


def listed_line_without_code(coverage: FileCoverage, source: Source) -> int | None:
    """The first, if there is one. Old versions of coverage.py list line 1 of a file that has no code."""
    suspects = sorted(line for line in source.without_code if line > 1 and coverage.at(line))
    # A line that looks blank may be inside a string or between brackets.
    outline = python_outline(source.lines) if suspects else None
    return next((line for line in suspects if outline.mask[line] == BLANK), None) if outline else None


def unlisted_statements(patch: FilePatch, coverage: FileCoverage, workspace: Workspace) -> list[int]:
    """The changed statements that coverage.py would list and the report does not. Asking coverage.py is slow."""
    if patch.edit:
        changed = [*map(patch.edit.new.statements.__getitem__, patch.edit.new.unpaired)]
        changed += (new for _, new in patch.edit.same)
        suspects = {found.first for found in changed if not (found.bracket or first_row(found, coverage))}
    else:
        suspects = {line for line, text in patch.diff.added_text() if not (coverage.at(line) or is_blank(text))}
    return sorted(suspects & (workspace.statements(patch.path) or set())) if suspects else []
