"""The baseline of a run: made from the base's own reports, or found among the stored snapshots."""

from collections.abc import Sequence

from covbot.model.diff import Diff
from covbot.model.merge import merge_coverage
from covbot.model.notice import Notice
from covbot.model.report import RawReport
from covbot.model.snapshot import Baseline, Snapshot
from covbot.pipeline.inputs import Found
from covbot.pipeline.reports import Placer
from covbot.pipeline.revisions import Change
from covbot.pipeline.session import Session
from covbot.pipeline.sources import Sources


def given_baseline(
    session: Session,
    found: Sequence[Found],
    raw: Sequence[RawReport],
    files: frozenset[str],
    diff: Diff,
    sources: Sources,
) -> tuple[Baseline | None, list[Notice]]:
    """The reports of `--base-report`, with their paths matched to the files as they were before the change."""
    before = files.difference(file.path for file in diff).union(file.old_path for file in diff if file.old_path)
    placer = Placer(session.repository.root, before, sources.old_lines, session.settings)
    reports, notices = placer.usable_reports(found, raw)
    lost = [notice for notice in notices if notice.path]
    snapshot = Snapshot("", 0, merge_coverage(report.coverage for report in reports), len(reports))
    return Baseline(snapshot), [notice._replace(message=f"In the base's report: {notice.message}") for notice in lost]


def stored_baseline(session: Session, change: Change, has_reports: bool) -> tuple[Baseline | None, list[Notice]]:
    """A push has no base. It takes the nearest snapshot at or before its own commit, to carry suites forward from."""
    settings, remote = session.settings, session.remote
    may_carry = any(rule.carryforward for rule in (*settings.flags, settings.other_flags))
    start = change.base if change.has_patch else change.head
    if not remote or not start or not (has_reports or may_carry):
        return None, []
    from covbot.baseline.cache import Cache
    from covbot.baseline.finding import find_baseline

    cache = None if session.platform.in_ci else Cache(session.host.env, remote.url, settings.name)
    return find_baseline(remote, start, change.base_branch, settings.name, cache, settings.offline)
