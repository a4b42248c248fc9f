"""Whether the reports were made from this code. Only proof refuses one: a wrong "stale" is a failure for ever."""

from collections.abc import Iterator, Sequence

from covbot.analysis.patch.counting import first_row
from covbot.analysis.patch.files import FilePatch
from covbot.analysis.patch.staleness.source import Source
from covbot.analysis.patch.staleness.weighing import weigh
from covbot.analysis.workspace import Workspace
from covbot.languages.outline import BLANK
from covbot.languages.python.outline import is_blank, python_outline
from covbot.languages.registry import language_name
from covbot.model.coverage import Coverage, FileCoverage
from covbot.model.notice import Notice, some
from covbot.model.report import Report


def proofs_of_staleness(
    reports: Sequence[Report], patches: Sequence[FilePatch], workspace: Workspace
) -> Iterator[Notice]:
    """At most one for each file."""
    for patch in _changed(patches):
        listing = [report for report in reports if patch.path in report.coverage]
        lines = workspace.lines(patch.path) if listing else ()
        source = Source(patch.path, lines)
        is_python = language_name(patch.path) == "python"
        blanks = _blank_lines(lines) if is_python else []
        for report in listing:
            coverage = report.coverage[patch.path]
            proof = None
            if _runs_past_the_end(coverage, source):
                proof = f"it lists line {coverage.last_line} of {patch.path}, which ends at line {len(lines)}"
            elif line := _outside_statements([line for line in blanks if coverage.at(line)], lines):
                proof = f"it lists line {line} of {patch.path}, which holds no code"
            elif (
                is_python and _is_newer(patch, report, workspace) and (lacking := _lacking(patch, coverage, workspace))
            ):
                proof = f"{patch.path} was saved after it, and it lacks the statement on line {lacking[0]}"
            elif (finding := weigh(coverage, source, patch.diff)) and finding.is_proof:
                proof = finding.fact
            if proof:
                message = f"{report.path} was made from other code: {proof}. Run the tests again."
                yield Notice("stale-report", message, patch.path)
                break


def doubts(
    reports: Sequence[Report], patches: Sequence[FilePatch], fresh: Coverage, workspace: Workspace
) -> Iterator[Notice]:
    """Warnings for the changed files that a report may not fit, where that falls short of proof."""
    for patch in _changed(patches):
        yield from _poor_fit(patch, reports, workspace)
        if workspace.modified and reports and (language_name(patch.path) or patch.path in fresh):
            listing = [report for report in reports if patch.path in report.coverage]
            report = min(listing, key=_modified) if listing else max(reports, key=_modified)
            if _is_newer(patch, report, workspace):
                message = f"{patch.path} was saved after {report.path}. Run the tests again to be sure."
                yield Notice("report-older", message, patch.path)
        if not workspace.modified and patch.state == "measured" and language_name(patch.path) == "python":
            lacking = _lacking(patch, fresh[patch.path], workspace)
            if lacking:
                message = (
                    f"The reports lack changed statements of {patch.path} (line {some([str(n) for n in lacking])}), "
                    "and no exclusion that covbot can see explains it. They are not counted."
                )
                yield Notice("unlisted-statements", message, patch.path)


def _poor_fit(patch: FilePatch, reports: Sequence[Report], workspace: Workspace) -> Iterator[Notice]:
    for report in reports:
        if patch.path in report.coverage:
            coverage, source = report.coverage[patch.path], Source(patch.path, workspace.lines(patch.path))
            finding = None if _runs_past_the_end(coverage, source) else weigh(coverage, source, patch.diff)
            if finding and not finding.is_proof:
                message = f"{report.path} may be from other code: {finding.fact}. Run the tests again to be sure."
                yield Notice("report-mismatch", message, patch.path)
                return


def _runs_past_the_end(coverage: FileCoverage, source: Source) -> bool:
    # Kotlin numbers the code that it inlines from the end of the file on.
    if coverage.last_line <= max(len(source.lines), 1) or source.language == "kotlin" or source.has_line_directives:
        return False
    # Python and JavaScript also end a line where git does not.
    return coverage.last_line > len(source.lines) + sum(map(source.text.count, "\r\u2028\u2029"))


def _blank_lines(lines: Sequence[str]) -> list[int]:
    return [number for number, line in enumerate(map(str.lstrip, lines[1:]), 2) if not line or line[0] == "#"]


def _changed(patches: Sequence[FilePatch]) -> Iterator[FilePatch]:
    return (patch for patch in patches if patch.diff.hunks and patch.state != "ignored")


def _modified(report: Report) -> int:
    return report.modified


def _is_newer(patch: FilePatch, report: Report, workspace: Workspace) -> bool:
    return workspace.modified is not None and workspace.modified(patch.path) > report.modified


def _outside_statements(suspects: Sequence[int], lines: Sequence[str]) -> int | None:
    """A line that looks blank may be inside a string or between brackets."""
    shape = python_outline(lines) if suspects else None
    return next((line for line in suspects if shape.mask[line] == BLANK), None) if shape else None


def _lacking(patch: FilePatch, coverage: FileCoverage, workspace: Workspace) -> list[int]:
    """The changed statements that coverage.py would list and the report does not. Asking coverage.py is slow."""
    if patch.edit:
        changed = [*map(patch.edit.new.statements.__getitem__, patch.edit.new.unpaired)]
        changed += (new for _, new in patch.edit.same)
        suspects = {found.first for found in changed if not (found.bracket or first_row(found, coverage))}
    else:
        suspects = {line for line, text in patch.diff.added_text() if not (coverage.at(line) or is_blank(text))}
    return sorted(suspects & (workspace.statements(patch.path) or set())) if suspects else []
