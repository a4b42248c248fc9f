"""Which commits to compare, on a laptop and for each event."""

import contextlib
import re
from dataclasses import dataclass

from covbot.errors import EventError, GitError
from covbot.git.repository import USUAL_BRANCHES
from covbot.pipeline.session import Session

_COMMIT = re.compile(r"[0-9a-f]{40}|[0-9a-f]{64}")


@dataclass(frozen=True, slots=True)
class Change:
    base: str | None  # none for a push, and for a diff from a file
    base_branch: str | None
    head: str  # the commit that was tested
    posted_head: str  # the pull request's own, where that differs
    has_patch: bool = True


def find_change(session: Session) -> Change:
    event, settings, head = session.event, session.settings, session.repository.head
    posted_head, base = _pull_request(session) if event.pr else (event.head or head, None)
    if event.name == "merge_group" and head != event.head:
        raise _wrong_checkout(session, "the merge group's head")
    if settings.base:
        return Change(
            _fork_point(session, _named(session, settings.base), settings.base),
            _label(settings.base),
            head,
            posted_head,
        )
    if event.base:
        _fetch(session, base or event.base, posted_head)
        if event.pr and not base:
            base = _fork_from_base_branch(session, event.base, event.base_branch or "")
        return Change(base or event.base, event.base_branch, head, posted_head)
    if settings.diff:
        return Change(None, None, head, head)
    if event.name == "push" and not settings.pr:
        return Change(None, None, head, head, has_patch=False)
    branch, tip = _default_branch(session)
    return Change(_fork_point(session, tip, branch), branch, head, head)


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
        with contextlib.suppress(GitError):
            if _fork_point(session, event.head, "the head") == event.head:
                return event.head, None
    raise _wrong_checkout(session, "the pull request's head or its test merge")


def _wrong_checkout(session: Session, wanted: str) -> EventError:
    event = session.event
    advice = "Check out the commit that the event is about, or run covbot on the pull_request event."
    if event.name == "pull_request_target":
        advice = (
            "On pull_request_target, checkout gives the base. Use the pull_request event, with covbot relay for forks."
        )
    message = f"The checkout is at {session.repository.head[:7]}, not {wanted} ({(event.head or '')[:7]}). {advice}"
    return EventError(message, "wrong-checkout")


def _fork_from_base_branch(session: Session, payload_base: str, branch: str) -> str:
    """The author may have merged commits newer than the payload's base. Once merged, the branch holds the head."""
    remote = session.online
    tip = remote.tip(branch) if remote else _tracked(session, branch)
    if tip:
        _fetch(session, tip)
        found = _fork_point(session, tip, branch)
        if found != session.event.head:
            return found
    return _fork_point(session, payload_base, branch)


def _fetch(session: Session, *commits: str) -> None:
    try:
        if session.online:
            session.online.fetch(*commits)
        cause = "--offline forbids fetching it" if session.settings.offline else "there is no remote to fetch it from"
    except GitError as error:
        cause = str(error)
    if missing := next((commit for commit in commits if not session.repository.commit(commit)), None):
        advice = "Give the job contents: read, or check out with fetch-depth: 0."
        raise GitError(f"Commit {missing[:7]} is not in this checkout, and {cause}. {advice}", "missing-commit")


def _fork_point(session: Session, tip: str, name: str) -> str:
    repository = session.repository
    found = repository.merge_base(tip, repository.head, *repository.merging)
    if not found and repository.shallow and session.online:
        found = session.online.deepen_to_merge_base(tip, repository.head)
    if not found:
        advice = "Fetch more history (git fetch --unshallow)." if repository.shallow else "Choose another --base."
        raise GitError(f"HEAD has no commit in common with {name}. {advice}", "no-merge-base")
    return found


def _label(base: str) -> str:
    name = re.sub(r"^(?:refs/(?:heads|remotes|tags)/)?(?:origin/|upstream/)?", "", base)
    return name[:7] if _COMMIT.fullmatch(name) else name


def _tracked(session: Session, branch: str) -> str | None:
    return session.repository.commit(f"refs/remotes/{session.remote.name}/{branch}") if session.remote else None


def _named(session: Session, base: str) -> str:
    found = session.repository.commit(base) or _tracked(session, base)
    cause = ""
    if not found and (remote := session.online):
        try:
            branch = re.sub(rf"^(?:refs/(?:heads|remotes|tags)/)?(?:{re.escape(remote.name)}/)?", "", base)
            if tip := base if _COMMIT.fullmatch(base) else remote.tip(branch):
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
            if branch and not _tracked(session, branch) and (tip := session.online.tip(branch)):
                session.online.fetch(tip)
                return branch, tip
    names = [branch] if branch else USUAL_BRANCHES
    for place in [f"refs/remotes/{remote.name}", "refs/heads"] if remote else ["refs/heads"]:
        for name in names:
            if tip := repository.commit(f"{place}/{name}"):
                return name, tip
    raise GitError(f"There is no branch {', '.join(names)} to compare with. Name the base with --base.", "unknown-base")
