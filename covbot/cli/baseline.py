"""`covbot baseline save`, `list` and `prune`."""

from collections.abc import Mapping
from typing import Any

from covbot.baseline import retention, trend
from covbot.baseline.history import stored_flaky_lines
from covbot.errors import GitError, ReportError
from covbot.host import Host
from covbot.model.notice import counted, some
from covbot.pipeline import inputs
from covbot.pipeline.revisions import Change
from covbot.pipeline.run import Analysis, analyse
from covbot.pipeline.session import Session, open_session
from covbot.pipeline.snapshots import explaining_git, find_pusher, open_store, store_snapshot
from covbot.render.json_document import SCHEMA, plain, to_json
from covbot.render.safe_text import visible
from covbot.render.terminal.style import style_for
from covbot.render.terminal.tables import render_flaky_list, render_snapshots


def save(host: Host, options: Mapping[str, Any]) -> int:
    session = open_session(host, options, patient=True)
    open_store(session)
    if not session.platform.in_ci and not session.repository.is_clean():
        raise GitError(
            "There are uncommitted changes, so the report is not HEAD's. Commit or stash them, and test again."
        )
    head = session.repository.head
    analysis = analyse(session, Change(None, None, head, head, has_patch=False))
    if not analysis.snapshot:
        raise inputs.not_found(session.settings.reports)
    if not session.platform.in_ci:
        _refuse_reports_of_another_commit(session, analysis)
    for notice in analysis.outcome.warnings:
        host.log(f"warning: {visible(notice.message)}")
    host.print(store_snapshot(session, analysis.snapshot, analysis.outcome))
    return 0


def show(host: Host, options: Mapping[str, Any]) -> int:
    session = open_session(host, options, patient=True)
    store, rounding = open_store(session), session.settings.rounding
    with explaining_git("list"):
        entries = store.entries()
        points = trend.stored_points(store, entries, session.settings)
        newest = next(reversed(trend.of_default_branch(entries)), None)
        flaky = stored_flaky_lines(store, newest) if newest else []
    if options.get("format") == "json":
        rows = [
            {"commit": entry.commit, "time": entry.time, "branch": entry.branch, "partial": entry.partial}
            | plain(point.tally, rounding)
            for entry, point in zip(entries, points, strict=True)
        ]
        about_flaky = {"flaky": plain(flaky, rounding), "flaky_commit": newest and newest.commit}
        host.print(to_json({"schema": SCHEMA, "snapshots": rows, **about_flaky}))
    else:
        style = style_for(host.stdout, host.env)
        listed = [(point, entry.branch) for entry, point in zip(entries, points, strict=True)]
        text = render_snapshots(listed, rounding, style)
        host.print(f"{text}\n{render_flaky_list(flaky, newest.commit, style)}" if newest and flaky else text)
    return 0


def prune(host: Host, options: Mapping[str, Any]) -> int:
    session = open_session(host, options, patient=True)
    store = open_store(session)
    with explaining_git("prune"):
        if "keep-snapshots" in options:
            deleted = retention.prune_all(store, session.settings.keep_snapshots)
        else:
            deleted = retention.prune(store, session.settings.keep_snapshots, find_pusher(session))
    host.print(f"Deleted {counted(deleted, 'snapshot')}.")
    return 0


def _refuse_reports_of_another_commit(session: Session, analysis: Analysis) -> None:
    """As after a pull or a checkout: a measured file is newer than a report, and was different in the HEAD of then."""
    repository = session.repository
    reports = [repository.root / report.path for report in analysis.outcome.reports]
    written = min((report.stat().st_mtime for report in reports if report.exists()), default=None)
    if written is None or session.settings.stale == "warn":
        return
    then = repository.commit(f"HEAD@{{@{int(written) - 1} +0000}}") or repository.head
    measured = {file.path for file in analysis.detail.project_files()}
    changed = repository.git.names("diff-tree", "-r", "-z", "--name-only", then, repository.head)
    files = {path: repository.root / path for path in changed if path in measured}
    if newer := [path for path, file in files.items() if file.exists() and file.stat().st_mtime > written]:
        message = f"The tests ran before {some(newer)} changed, so the report is not HEAD's."
        raise ReportError(f"{message} Run them again.", "stale-report")
