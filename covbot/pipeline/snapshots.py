"""Storing the head's snapshot, and reading the trend of those before it."""

import contextlib
from collections.abc import Iterator

from covbot.baseline import retention, trend
from covbot.baseline.encoding import encode
from covbot.baseline.finding import Cache
from covbot.baseline.store import Store
from covbot.errors import GitError, SnapshotError
from covbot.model.listing import TrendPoint
from covbot.model.notice import counted
from covbot.model.outcome import Outcome
from covbot.model.settings import Settings
from covbot.model.snapshot import Snapshot
from covbot.pipeline.session import Session

_RECENT_POINTS = 60


def open_store(session: Session) -> Store:
    if not session.online:
        cause = (
            "--offline forbids reaching it" if session.remote else "this repository has none named upstream or origin"
        )
        raise GitError(f"Snapshots are kept on the remote, and {cause}. Check --remote and --offline.", "no-remote")
    return Store(session.online, session.settings.name)


@contextlib.contextmanager
def explaining_git(verb: str) -> Iterator[None]:
    """For a command whose job is to read or change the stored snapshots."""
    try:
        yield
    except GitError as error:
        if error.code != GitError.code:  # it already says what to do
            raise
        advice = "Check that git reaches the remote without a prompt, with the right to do this."
        raise GitError(f"Could not {verb} the snapshots ({error}). {advice}") from None


def store_snapshot(session: Session, snapshot: Snapshot, outcome: Outcome) -> str:
    """Returns a line for the log."""
    is_unread = any(notice.code == "baseline-unavailable" for notice in outcome.warnings)
    if is_unread and _may_lack_a_suite(session.settings, outcome):
        cause = "the suites to carry forward are in a snapshot that is out of reach"
        raise SnapshotError(f"Could not store the snapshot ({cause}). Run this job again.", "not-stored")
    store, pusher, short = open_store(session), find_pusher(session), snapshot.commit[:7]
    try:
        if is_unread:  # so the analysis had nothing to compare with
            newest = trend.of_default_branch(store.entries())[-1:]
            snapshot = snapshot._replace(partial=any(snapshot.reports < entry.reports for entry in newest))
        stored = retention.save(store, snapshot, pusher)
    except GitError as error:
        advice = "Until a push stores one, pull requests are compared with an older snapshot."
        if error.kind == "denied" or not session.platform.in_ci:
            advice = session.platform.remedies.push_denied
        raise SnapshotError(f"Could not store the snapshot ({error}). {advice}", "not-stored") from None
    if not stored:
        return f"Kept the snapshot that {short} already has."
    with contextlib.suppress(GitError, SnapshotError):  # the next push prunes again
        retention.prune(store, session.settings.keep_snapshots, pusher, sparing=snapshot.commit)
    if stored.partial:
        reports, advice = counted(stored.reports, "report"), "It is no baseline, so run the missing jobs again."
        return f"Stored the snapshot of {short} as partial: it has {reports}, fewer than before. {advice}"
    if not session.platform.in_ci:
        Cache(session.host.env, store.remote.url, session.settings.name).write(stored.commit, encode(stored))
    return f"Stored the snapshot of {short} under refs/covbot/."


def find_pusher(session: Session) -> retention.Pusher:
    run = session.run
    name = run.branch or session.repository.branch() or ""
    is_branch = bool(name) and not run.is_tag and not run.from_fork
    is_default = is_branch and run.kind != "pull-request" and name == _default_branch(session)
    return retention.Pusher(name, is_branch, is_default)


def recent_trend(session: Session) -> list[TrendPoint]:
    """For a change's page. Where the snapshots are out of reach, the search for the baseline has said so."""
    with contextlib.suppress(GitError):
        store = open_store(session)
        return trend.stored_points(store, trend.of_default_branch(store.entries())[-_RECENT_POINTS:], session.settings)
    return []


def _default_branch(session: Session) -> str | None:
    """A CI system's detached checkout often has no branch to tell by, so there the remote is asked."""
    branch = session.run.default_branch
    if not branch and session.platform.in_ci and session.online:
        with contextlib.suppress(GitError):
            branch = session.online.default_branch()
    return branch or session.repository.default_branch()


def _may_lack_a_suite(settings: Settings, outcome: Outcome) -> bool:
    """A snapshot without it would pass the gap on to every later one."""
    ran = {flag.name for flag in outcome.flags}
    skipped = any(rule.carryforward and rule.name not in ran for rule in settings.flags)
    return skipped or settings.other_flags.carryforward
