"""Storing the head's snapshot."""

import contextlib

from covbot.baseline.history import with_history
from covbot.baseline.store import Store
from covbot.errors import GitError, SnapshotError
from covbot.model.outcome import Outcome
from covbot.model.settings import Settings
from covbot.model.snapshot import Snapshot
from covbot.pipeline.session import Session


def open_store(session: Session) -> Store:
    if not session.online:
        cause = (
            "--offline forbids reaching it" if session.remote else "this repository has none named upstream or origin"
        )
        raise GitError(f"Snapshots are kept on the remote, and {cause}. Check --remote and --offline.", "no-remote")
    return Store(session.online, session.settings.name)


def store_snapshot(session: Session, snapshot: Snapshot, outcome: Outcome) -> str:
    """Returns a line for the log."""
    if _may_lack_a_suite(session.settings, outcome):
        cause = "the suites to carry forward are in a snapshot that is out of reach"
        raise SnapshotError(f"Could not store the snapshot ({cause}). Run this job again.", "not-stored")
    store, run = open_store(session), session.run
    branch = run.branch or session.repository.branch() or ""
    is_default = not run.is_tag and run.kind != "pull-request" and branch == _default_branch(session)
    snapshot = with_history(store, snapshot)
    try:
        # A release's workflow may run fewer tests than the branch's did, and a new branch starts on an old commit.
        if not store.write(snapshot, branch, is_default, replace=is_default or run.kind != "push"):
            if _is_taken(store, snapshot.commit, branch, run.is_tag):
                return f"Kept the snapshot that {snapshot.commit[:7]} already has."
            store.write(snapshot, branch, is_default)
    except GitError as error:
        advice = "Until a push stores one, pull requests are compared with an older snapshot."
        if error.kind == "denied" or not session.platform.in_ci:
            advice = session.platform.remedies.push_denied
        raise SnapshotError(f"Could not store the snapshot ({error}). {advice}", "not-stored") from None
    with contextlib.suppress(GitError):  # another push may be pruning too, and the next one will
        # Another branch brings its own settings, which must not cost the default branch its history.
        store.prune(session.settings.keep_snapshots, sparing=snapshot.commit, default_too=is_default)
    return f"Stored the snapshot of {snapshot.commit[:7]} under refs/covbot/."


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
    unread = any(notice.code == "baseline-unavailable" for notice in outcome.warnings)
    return unread and (skipped or settings.other_flags.carryforward)


def _is_taken(store: Store, commit: str, branch: str, is_tag: bool) -> bool:
    return any(
        entry.commit == commit and (is_tag or entry.default_branch) and entry.branch != branch
        for entry in store.entries()
    )
