"""`covbot baseline save`, `list` and `prune`."""

import contextlib
from collections.abc import Iterator, Mapping
from typing import Any

from covbot.baseline.history import stored_flaky_lines
from covbot.baseline.store import trend
from covbot.errors import GitError
from covbot.host import Host
from covbot.model.listing import TrendPoint
from covbot.model.notice import counted
from covbot.pipeline import inputs
from covbot.pipeline.revisions import Change
from covbot.pipeline.run import analyse
from covbot.pipeline.session import open_session
from covbot.pipeline.snapshots import open_store, store_snapshot
from covbot.render.json_document import SCHEMA, plain, to_json
from covbot.render.safe_text import visible
from covbot.render.terminal.flaky_list import render_flaky_list
from covbot.render.terminal.style import style_for
from covbot.render.terminal.tables import render_snapshots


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
    for notice in analysis.outcome.warnings:
        host.log(f"warning: {visible(notice.message)}")
    host.print(store_snapshot(session, analysis.snapshot, analysis.outcome))
    return 0


def show(host: Host, options: Mapping[str, Any]) -> int:
    session = open_session(host, options, patient=True)
    store, rounding = open_store(session), session.settings.rounding
    with _explained("list"):
        entries = store.entries()
        newest = next((entry.commit for entry in reversed(trend(entries))), None)
        flaky = stored_flaky_lines(store, newest) if newest else []
    if options.get("format") == "json":
        rows = [{"commit": e.commit, "time": e.time, "branch": e.branch, **plain(e.tally, rounding)} for e in entries]
        about_flaky = {"flaky": plain(flaky, rounding), "flaky_commit": newest}
        host.print(to_json({"schema": SCHEMA, "snapshots": rows, **about_flaky}))
    else:
        style = style_for(host.stdout, host.env)
        points = [(TrendPoint(entry.commit, entry.time, entry.tally), entry.branch) for entry in entries]
        text = render_snapshots(points, rounding, style)
        host.print(f"{text}\n{render_flaky_list(flaky, newest, style)}" if newest and flaky else text)
    return 0


def prune(host: Host, options: Mapping[str, Any]) -> int:
    session = open_session(host, options, patient=True)
    store = open_store(session)
    with _explained("prune"):
        deleted = store.prune(session.settings.keep_snapshots)
    host.print(f"Deleted {counted(len(deleted), 'snapshot')}.")
    return 0


@contextlib.contextmanager
def _explained(verb: str) -> Iterator[None]:
    try:
        yield
    except GitError as error:
        advice = "Check that git reaches the remote without a prompt, with the right to do this."
        raise GitError(f"Could not {verb} the snapshots ({error}). {advice}") from None
