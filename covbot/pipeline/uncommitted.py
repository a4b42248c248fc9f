"""With `--committed`, the commits are judged, but the tests ran on the work tree. This looks at the difference."""

from collections.abc import Sequence

from covbot.errors import ReportError
from covbot.git import changes
from covbot.languages.registry import language_name
from covbot.model.diff import Diff
from covbot.model.notice import Notice, some
from covbot.model.report import Report
from covbot.pipeline.inputs import Found
from covbot.pipeline.session import Session


def check_uncommitted(session: Session, diff: Diff, found: Sequence[Found], reports: Sequence[Report]) -> list[Notice]:
    """An edit that is newer than the reports was not measured, and does no harm.

    An older one to a file of the patch means that the report's line numbers are not the commit's. Elsewhere, as in a
    test, it may be what covers the patch here, so that CI would give another verdict.
    """
    repository = session.repository
    if not session.settings.committed or session.run.commits_only or session.settings.diff or not found:
        return []
    measured_at = max(report.file.stat().st_mtime_ns for report in found)
    edited = [
        file.path
        for file in changes.to_work_tree(repository, repository.head)
        if file.path
        and file.hunks
        and language_name(file.path)
        and (repository.root / file.path).lstat().st_mtime_ns <= measured_at
    ]
    if not edited:
        return []
    advice = "Commit or stash the changes, and run the tests again."
    in_patch = {file.path for file in diff if file.hunks}
    shifted = [path for path in edited if path in in_patch and any(path in report.coverage for report in reports)]
    if not shifted:
        message = f"The tests ran with uncommitted changes to {some(edited)}, so CI may measure something else."
        return [Notice("uncommitted-work", message)]
    message = f"The tests ran with uncommitted changes to {some(shifted)}, so the report does not fit the commit."
    if session.settings.stale == "fail":
        raise ReportError(f"{message} {advice}", "stale-report")
    return [Notice("stale-report", f"{message} {advice}", shifted[0])]
