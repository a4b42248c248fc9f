"""Whether the reports were made from this code.

Only proof refuses a report. If a fresh one were refused, running the tests again would never help.
"""

from collections.abc import Iterator, Sequence
from functools import cache

from covbot.analysis.patch.files import FilePatch
from covbot.analysis.patch.staleness.python import listed_line_without_code, unlisted_statements
from covbot.analysis.patch.staleness.source import Source
from covbot.analysis.patch.staleness.weighing import Finding, weigh
from covbot.analysis.workspace import Workspace
from covbot.languages.registry import language_name
from covbot.model.coverage import Coverage, FileCoverage
from covbot.model.notice import Notice, some
from covbot.model.report import Report


def check_freshness(
    reports: Sequence[Report], patches: Sequence[FilePatch], fresh: Coverage, workspace: Workspace
) -> Iterator[Notice]:
    """For each changed file, `stale-report` if there is proof, and warnings for what falls short of proof."""
    languages = cache(lambda: set(filter(None, map(language_name, fresh))))
    for patch in _changed(patches):
        findings = list(_findings(patch, reports, workspace))
        for report, finding in sorted(findings, key=lambda found: not found[1].is_proof)[:1]:
            if finding.is_proof:
                message = f"{report.path} was made from other code: {finding.fact}. Run the tests again."
                yield Notice("stale-report", message, patch.path)
            else:
                message = f"{report.path} may be from other code: {finding.fact}. Run the tests again to be sure."
                yield Notice("report-mismatch", message, patch.path)
        if workspace.modified and reports and (patch.path in fresh or language_name(patch.path) in languages()):
            listing = [report for report in reports if patch.path in report.coverage]
            report = min(listing, key=_modified) if listing else max(reports, key=_modified)
            if _is_newer(patch, report, workspace):
                message = f"{patch.path} was saved after {report.path}. Run the tests again to be sure."
                yield Notice("report-older", message, patch.path)
        if not workspace.modified and patch.state == "measured" and language_name(patch.path) == "python":
            lacking = unlisted_statements(patch, fresh[patch.path], workspace)
            if lacking:
                message = (
                    f"The reports lack changed statements of {patch.path} (line {some([str(n) for n in lacking])}), "
                    "and no exclusion that covbot can see explains it. They are not counted."
                )
                yield Notice("unlisted-statements", message, patch.path)


def _findings(patch: FilePatch, reports: Sequence[Report], workspace: Workspace) -> Iterator[tuple[Report, Finding]]:
    listing = [report for report in reports if patch.path in report.coverage]
    source = Source(patch.path, workspace.lines(patch.path) if listing else ())
    for report in listing:
        if proof := _direct_proof(patch, report, source, workspace):
            yield report, Finding(proof, is_proof=True)
        elif finding := weigh(report.coverage[patch.path], source, patch.diff):
            yield report, finding


def _direct_proof(patch: FilePatch, report: Report, source: Source, workspace: Workspace) -> str | None:
    """A fact that is proof by itself, with no need to compare versions of the file."""
    coverage = report.coverage[patch.path]
    if _runs_past_the_end(coverage, source):
        return f"it lists line {coverage.last_line} of {patch.path}, which ends at line {len(source.lines)}"
    if source.language != "python":
        return None
    if line := listed_line_without_code(coverage, source):
        return f"it lists line {line} of {patch.path}, which holds no code"
    if _is_newer(patch, report, workspace) and (lacking := unlisted_statements(patch, coverage, workspace)):
        return f"{patch.path} was saved after it, and it lacks the statement on line {lacking[0]}"
    return None


def _runs_past_the_end(coverage: FileCoverage, source: Source) -> bool:
    # Kotlin numbers the code that it inlines from the end of the file on.
    if coverage.last_line <= max(len(source.lines), 1) or source.language == "kotlin" or source.has_line_directives:
        return False
    # Python and JavaScript also end a line where git does not.
    return coverage.last_line > len(source.lines) + sum(map(source.text.count, "\r\u2028\u2029"))


def _changed(patches: Sequence[FilePatch]) -> Iterator[FilePatch]:
    return (patch for patch in patches if patch.diff.hunks and patch.state != "ignored")


def _modified(report: Report) -> int:
    return report.modified


def _is_newer(patch: FilePatch, report: Report, workspace: Workspace) -> bool:
    return workspace.modified is not None and workspace.modified(patch.path) > report.modified
