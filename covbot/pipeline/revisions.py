"""Which commits to compare, on a laptop and for each event."""

import contextlib
import re
from collections.abc import Callable
from typing import NamedTuple

from covbot.errors import EventError, GitError
from covbot.git.repository import USUAL_BRANCHES
from covbot.model.commit import COMMIT_ID
from covbot.pipeline.session import Session, need_commits, out_of_reach

_ANCESTOR = re.compile(r"HEAD(?:~\d*|\^1?)+")


class Change(NamedTuple):
    base: str | None  # none for a push, and for a diff from a file
    base_branch: str | None
    head: str  # the commit that was tested
    posted_head: str  # the pull request's own, where that differs
    has_patch: bool = True


def find_change(session: Session) -> Change:
    event, settings, head = session.event, session.settings, session.repository.head
    posted_head, base = _pull_request(session) if event.pr else _without_pull_request(session)
    if posted_head != head:
        _fetch(session, posted_head, *([base] if base and not settings.base else []))
    if settings.base:
        return _since(session, _named(session, settings.base), _label(settings.base), posted_head)
    if event.base and not base:
        base = _fork_from_base_branch(session, event.base, event.base_branch or "") if event.pr else event.base
        _fetch(session, base)
    if base:
        return Change(base, event.base_branch, head, posted_head)
    if settings.diff:
        return Change(None, None, head, head)
    if event.name == "push" and not settings.pr:
        return Change(None, None, head, head, has_patch=False)
    branch, tip = _default_branch(session)
    return _since(session, tip, branch, head)


def _since(session: Session, tip: str, branch: str, posted_head: str) -> Change:
    event, pr, head = session.event, session.settings.pr, session.repository.head
    base = _fork_point(session, tip, branch)
    if base != head or not pr or not event.name or event.head:
        return Change(base, branch, head, posted_head)
    if event.name == "push":  # the pull request has been merged
        return Change(None, None, head, head, has_patch=False)
    message = f"The checkout is at {head[:7]}, which is part of {branch}, so it is not pull request {pr}."
    raise EventError(f"{message} Check out refs/pull/{pr}/head or refs/pull/{pr}/merge.", "wrong-checkout")


def _without_pull_request(session: Session) -> tuple[str, str | None]:
    """As `_pull_request`, for the events whose payload has none."""
    event, repository, head = session.event, session.repository, session.repository.head
    if event.head and head != event.head:
        raise _wrong_checkout(session, "the merge group's head", event.head)
    if event.run and event.run.event == "pull_request" and head == event.sha != event.run.head:
        raise _wrong_checkout(session, "the pull request's head", event.run.head)
    parents = repository.parents(head) if event.name and session.settings.pr and not event.head else []
    # GitHub's test merge has this subject.
    if len(parents) == 2 and f"\n\nMerge {parents[1]} into " in repository.git.text("cat-file", "commit", head):
        return parents[1], parents[0]
    return head, None


def _pull_request(session: Session) -> tuple[str, str | None]:
    """The pull request's head, and the base if the checkout is a test merge. The payload's base can lag by hours."""
    event, repository = session.event, session.repository
    assert event.head
    if repository.head == event.head:
        return event.head, None
    parents = repository.parents(repository.head)
    is_test_merge = event.name != "pull_request_target" and repository.head == event.sha
    if len(parents) == 2 and (parents[1] == event.head or is_test_merge):
        return parents[1], parents[0]
    # The job may have committed on top of either.
    if repository.head not in (event.sha, event.base):
        _fetch(session, event.head)
        if _merge_base(session, event.head) == event.head:
            return event.head, None
    raise _wrong_checkout(session, "the pull request's head or its test merge", event.head)


def _wrong_checkout(session: Session, wanted: str, commit: str) -> EventError:
    event = session.event
    advice = "Check out the commit that the event is about, or run covbot on the pull_request event."
    if event.name in ("pull_request_target", "workflow_run"):
        advice = f"On {event.name}, checkout gives the base. Use the pull_request event, with covbot relay for forks."
    message = f"The checkout is at {session.repository.head[:7]}, not {wanted} ({commit[:7]}). {advice}"
    return EventError(message, "wrong-checkout")


def _fork_from_base_branch(session: Session, payload_base: str, branch: str) -> str:
    """The author may have merged commits newer than the payload's base. Once merged, the branch holds the head."""
    tip = _tracked(session, branch)
    try:
        tip = session.online.tip(branch) if session.online else tip
    except GitError as error:
        if not tip:
            raise out_of_reach(f"The branch {branch}", error) from None
    if tip:
        _fetch(session, tip)
        found = _fork_point(session, tip, branch)
        if found != session.event.head:
            return found
    _fetch(session, payload_base)
    return _fork_point(session, payload_base, branch)


def _fetch(session: Session, *commits: str) -> None:
    need_commits(session.repository, session.online, *commits)


def _in_history(session: Session, find: Callable[[], str | None]) -> str | None:
    """Deepens a shallow checkout as far as it takes."""
    found = find()
    if found or not session.repository.shallow or not session.online:
        return found
    try:
        return session.online.deepen_until(find)
    except GitError as error:
        raise out_of_reach("The history down to the base", error) from None


def _merge_base(session: Session, tip: str) -> str | None:
    repository = session.repository
    return _in_history(session, lambda: repository.merge_base(tip, repository.head, *repository.merging))


def _fork_point(session: Session, tip: str, name: str) -> str:
    found = _merge_base(session, tip)
    if not found:
        cut_short = session.repository.shallow and not session.online
        advice = "Fetch more history (git fetch --unshallow)." if cut_short else "Choose another --base."
        raise GitError(f"HEAD has no commit in common with {name}. {advice}", "no-merge-base")
    return found


def _label(base: str) -> str:
    name = re.sub(r"^(?:refs/(?:heads|remotes|tags)/)?(?:origin/|upstream/)?", "", base)
    return name[:7] if COMMIT_ID.fullmatch(name) else name


def _tracked(session: Session, branch: str) -> str | None:
    return session.repository.commit(f"refs/remotes/{session.remote.name}/{branch}") if session.remote else None


def _named(session: Session, base: str) -> str:
    found = session.repository.commit(base) or _tracked(session, base)
    if not found and _ANCESTOR.fullmatch(base):
        found = _in_history(session, lambda: session.repository.commit(base))
    cause = ""
    if not found and (remote := session.online):
        try:
            branch = re.sub(rf"^(?:refs/(?:heads|remotes|tags)/)?(?:{re.escape(remote.name)}/)?", "", base)
            if tip := base if COMMIT_ID.fullmatch(base) else remote.tip(branch):
                remote.fetch(tip)
                found = tip
        except GitError as error:
            cause = f" ({error})"
    if not found:
        advice = "Check its spelling, or fetch it."
        raise GitError(f"The base {base!r} is no branch, tag or commit that git knows{cause}. {advice}", "unknown-base")
    return found


def _default_branch(session: Session) -> tuple[str, str]:
    repository, remote = session.repository, session.remote
    branch = session.event.default_branch or (repository.remote_head(remote.name) if remote else None)
    if session.online:
        with contextlib.suppress(GitError):
            branch = branch or session.online.default_branch()
            # A self-hosted runner keeps the tracking branches of earlier jobs, and a fork's clone can get the base's
            # newer commits from its other remote.
            may_lag = session.event.name or len(repository.remotes) > 1
            trusted = branch and not may_lag and _tracked(session, branch)
            if branch and not trusted and (tip := session.online.tip(branch)):
                session.online.fetch(tip)
                return branch, tip
    names = [branch] if branch else USUAL_BRANCHES
    if found := next(repository.tips(remote.name if remote else None, names), None):
        return found
    raise GitError(f"There is no branch {', '.join(names)} to compare with. Name the base with --base.", "unknown-base")
