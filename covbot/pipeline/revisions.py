"""Which commits to compare for each kind of run, and the diff between them."""

import contextlib
import re
from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

from covbot.errors import EventError, GitError
from covbot.git import changes
from covbot.git.repository import STATUS, USUAL_BRANCHES
from covbot.languages.registry import language_name
from covbot.model.diff import Diff, FileDiff
from covbot.model.naming import COMMIT_ID
from covbot.model.notice import Notice
from covbot.pipeline.session import NO_REMOTE, Session, need_commits, out_of_reach
from covbot.pipeline.sources import Sources
from covbot.settings.changes import SettingsChange, changed_settings
from covbot.text import decode_source, split_lines

_ANCESTOR = r"HEAD(?:~\d*|\^1?)+"


class Change(NamedTuple):
    base: str | None  # none for a push, and for a diff from a file
    base_branch: str | None
    head: str  # the commit that was tested
    posted_head: str  # the pull request's own, where that differs
    has_patch: bool = True
    base_is_assumed: bool = False  # the CI system named none, and the change may be meant for another branch

    @property
    def notices(self) -> list[Notice]:
        message = f"The CI system names no base branch for this run, so it is compared with {self.base_branch}."
        advice = "If the change goes into another branch, name that with --base."
        return [Notice("assumed-base", f"{message} {advice}")] if self.base_is_assumed else []


class Patch(NamedTuple):
    diff: Diff
    files: frozenset[str]  # all of the repository's, after the change
    sources: Sources
    uncommitted: bool = False  # the diff holds work that the head commit lacks


def find_change(session: Session) -> Change:
    run, settings, head = session.run, session.settings, session.repository.head
    posted_head, base = _identify_checkout(session)
    if posted_head != head:
        _fetch(session, posted_head, *([base] if base and not settings.base else []))
    if settings.base:
        return _since(session, named_commit(session, settings.base, "The base"), _label(settings.base), posted_head)
    if base:
        return Change(base, run.base_branch, head, posted_head)
    # The job may have merged the base branch in, and then the forge's merge base is too early.
    merge_base = run.merge_base if posted_head == head else None
    if known := run.base if run.kind == "merge-queue" else merge_base:
        _fetch(session, known)
        return Change(known, run.base_branch, head, posted_head)
    if run.base_branch:
        return _into_branch(session, run.base_branch, run.base, posted_head)
    if settings.diff:
        return Change(None, None, head, head)
    if run.pr:
        return _into_branch(session, *_ask_for_base(session, run.pr), posted_head)
    return _without_base(session)


def read_patch(session: Session, change: Change) -> Patch:
    repository = session.repository
    files = frozenset(repository.files())
    diff: Diff = []
    if session.settings.diff:
        from covbot.pipeline.given_diff import read_given_diff

        diff = read_given_diff(session.settings.diff, session.host, files, Sources(repository, {}))
    elif change.base and session.commits_only:
        diff = changes.between(repository, change.base, change.head)
        committed = repository.blobs(change.head, [file.path for file in diff if file.path and file.hunks])
        return Patch(diff, files, Sources(repository, committed, diff))
    elif change.base:
        with repository.git.started(*STATUS) as status:  # which, like the diff, looks at every file
            diff = changes.to_work_tree(repository, change.base)
            uncommitted = _has_uncommitted_work(session, change, diff, status)
        return Patch(diff, files, Sources(repository, {}, diff), uncommitted)
    return Patch(diff, files, Sources(repository, {}, diff))


def settings_changes(session: Session, change: Change, patch: Patch) -> list[SettingsChange]:
    """A branch's settings can choose its base or its diff, and so keep themselves out of the patch.

    They are then looked for in the patch that the run would have without those keys. On a laptop the default branch
    is only a guess at the base, so there that is done only for a patch that came out empty.
    """
    loaded = session.loaded
    chosen: dict[str, Any] = {key: None for key in ("base", "diff") if key in loaded.from_branch}
    if chosen and change.has_patch and (session.platform.in_ci or not patch.diff):
        without = session._replace(loaded=loaded._replace(settings=loaded.settings._replace(**chosen)))
        try:
            change = find_change(without)
            patch = read_patch(without, change)
        except (GitError, EventError):
            if session.run.base_branch:  # otherwise the settings may be all that names a base
                raise
    return list(changed_settings(patch.diff, _settings_in_use(session), partial(_sides, session, change, patch)))


def _settings_in_use(session: Session) -> dict[str, str]:
    repository, loaded = session.repository, session.loaded
    codecov_file = repository.root / loaded.codecov_file if loaded.codecov_file else None
    in_use = {}
    for file in filter(None, (loaded.own_file, codecov_file)):
        if name := repository.relative(file):
            in_use[name] = in_use[repository.relative(file.resolve()) or name] = name
    return in_use


def _sides(session: Session, change: Change, patch: Patch, file: FileDiff) -> tuple[str, str]:
    after = patch.sources.lines(file.path) if file.path else []
    before = file.old_lines(after) if file.old_path else []
    if file.binary and file.old_path:  # an attribute such as `-diff` has kept its lines out of the diff
        blobs = session.repository.blobs(change.base, [file.old_path]) if change.base else {}
        before = split_lines(decode_source(blobs.get(file.old_path, b"")))
    return "\n".join(before), "\n".join(after)


def _has_uncommitted_work(session: Session, change: Change, diff: Diff, status: Callable[[], bytes]) -> bool:
    """An untracked file is work only if it is source code, and not a report or a page that a run has left."""
    untracked = set(session.repository.untracked)
    if any(map(language_name, untracked)):
        return True
    if change.base == change.head:
        return any(file.old_path or file.path not in untracked for file in diff)
    return bool(status())


def _identify_checkout(session: Session) -> tuple[str, str | None]:
    """The commit to post on, and the base if the checkout is a test merge. Refuses a checkout of something else."""
    run, repository, head = session.run, session.repository, session.repository.head
    expected = run.checkout
    if run.kind == "merge-queue" and run.head:
        if head != run.head:
            raise _wrong_checkout(session, f"the merge group's head ({run.head[:7]})")
        parents = repository.parents(head) if head == expected.test_merge else []
        if len(parents) == 2:
            _fetch(session, parents[0])
        return head, parents[0] if len(parents) == 2 else None
    if run.head:
        return _identify_pull_request(session, run.head)
    if head in expected.wrong:
        raise _wrong_checkout(session, "the pull request's head")
    if run.kind != "local" and (run.pr or session.settings.pr):
        merged = session.platform.merged_commits(
            repository.parents(head), repository.git.text("cat-file", "commit", head)
        )
        if merged:
            return merged[1], merged[0]
    return head, None


def _identify_pull_request(session: Session, wanted: str) -> tuple[str, str | None]:
    """A test merge's first parent is the base. The base that the run names can lag behind it by hours."""
    expected, head = session.run.checkout, session.repository.head
    if head == wanted:
        return head, None
    parents = session.repository.parents(head)
    if len(parents) == 2 and (parents[1] == wanted or head == expected.test_merge):
        return parents[1], parents[0]
    if head not in expected.wrong:  # the job may have committed on top of either
        _fetch(session, wanted)
        if _merge_base(session, wanted) == wanted:
            return wanted, None
    raise _wrong_checkout(session, f"the pull request's head or its test merge ({wanted[:7]})")


def _wrong_checkout(session: Session, wanted: str) -> EventError:
    message = f"The checkout is at {session.repository.head[:7]}, not {wanted}. {session.run.checkout.remedy}"
    return EventError(message, "wrong-checkout")


def _is_base(session: Session, branch: str, pr: int | None) -> EventError:
    message = f"The checkout is at {session.repository.head[:7]}, which is part of {branch}"
    remedy = session.platform.remedies.not_the_pull_request.format(pr=pr)
    return EventError(f"{message}, so it is not pull request {pr}. {remedy}", "wrong-checkout")


def _since(session: Session, tip: str, branch: str, posted_head: str) -> Change:
    run, head = session.run, session.repository.head
    base, pr = _fork_point(session, tip, branch), run.pr or session.settings.pr
    if base != head or not pr or run.kind == "local" or run.head:
        return Change(base, branch, head, posted_head)
    if run.kind == "push":  # the pull request has been merged
        return Change(None, None, head, head, has_patch=False)
    raise _is_base(session, branch, pr)


def _into_branch(session: Session, branch: str, named_base: str | None, posted_head: str) -> Change:
    """Goes by the branch's tip, since the author may have merged commits newer than the base that the run names.

    Once the pull request is merged the branch holds its head, and only the named base shows what it changed.
    """
    tip = _tracked(session, branch)
    try:
        tip = session.online.tip(branch) if session.online else tip
    except GitError as error:
        if not tip:
            raise out_of_reach(session.platform, f"The branch {branch}", error) from None
    base = None
    if tip:
        _fetch(session, tip)
        base = _fork_point(session, tip, branch)
    if base in (None, posted_head):
        if not named_base and tip:
            raise _is_base(session, branch, session.run.pr)
        if not named_base:
            cause = "the remote lacks it too" if session.online else NO_REMOTE
            raise out_of_reach(session.platform, f"The branch {branch}", cause)
        _fetch(session, named_base)
        base = _fork_point(session, named_base, branch)
    return Change(base, branch, session.repository.head, posted_head)


def _ask_for_base(session: Session, pr: int) -> tuple[str, str | None]:
    """For a CI system that gives a pull request's number, but not the branch that it goes into."""
    forge, cause = session.platform.forge, "no forge is known to ask"
    if session.settings.offline:
        cause = "--offline forbids asking the forge"
    elif forge:
        answer = forge.look_up(pr)
        if not isinstance(answer, str) and answer.base_branch:
            return answer.base_branch, answer.base if COMMIT_ID.fullmatch(answer.base or "") else None
        cause = f"neither does {forge.name} ({answer if isinstance(answer, str) else 'its answer has none'})"
    message = f"The CI system does not say which branch pull request {pr} goes into, and {cause}."
    raise EventError(f"{message} Name that branch with --base.", "unknown-base")


def _without_base(session: Session) -> Change:
    """A push has no patch. Everything else is compared with the default branch."""
    run, pr, head = session.run, session.settings.pr, session.repository.head
    no_patch = Change(None, None, head, head, has_patch=False)
    is_on_default = run.branch and run.branch == run.default_branch
    if run.kind == "push" and not pr and (not run.branch_build or is_on_default):
        return no_patch
    branch, tip = _default_branch(session)
    if not run.branch_build:
        return _since(session, tip, branch, head)
    if run.branch == branch and not pr:
        return no_patch
    if not pr and not session.settings.offline and session.platform.ask_about_branch(head):
        return find_change(session)
    return _since(session, tip, branch, head)._replace(base_is_assumed=True)


def _fetch(session: Session, *commits: str) -> None:
    need_commits(session.platform, session.repository, session.online, *commits)


def _in_history(session: Session, find: Callable[[], str | None]) -> str | None:
    """Deepens a shallow checkout as far as it takes."""
    found = find()
    if found or not session.repository.shallow or not session.online:
        return found
    try:
        return session.online.deepen_until(find)
    except GitError as error:
        raise out_of_reach(session.platform, "The history down to the base", error) from None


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


def named_commit(session: Session, base: str, what: str) -> str:
    """`what` starts the error's message."""
    found = session.repository.commit(base) or _tracked(session, base)
    if not found and re.fullmatch(_ANCESTOR, base):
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
        raise GitError(f"{what} {base!r} is no branch, tag or commit that git knows{cause}. {advice}", "unknown-base")
    return found


def _default_branch(session: Session) -> tuple[str, str]:
    repository, remote = session.repository, session.remote
    branch = session.run.default_branch or (repository.remote_head(remote.name) if remote else None)
    if session.online:
        with contextlib.suppress(GitError):
            branch = branch or session.online.default_branch()
            # A self-hosted runner keeps the tracking branches of earlier jobs, and a fork's clone can get the base's
            # newer commits from its other remote.
            may_lag = session.run.kind != "local" or len(repository.remotes) > 1
            trusted = branch and not may_lag and _tracked(session, branch)
            if branch and not trusted and (tip := session.online.tip(branch)):
                session.online.fetch(tip)
                return branch, tip
    names = [branch] if branch else USUAL_BRANCHES
    if found := next(repository.tips(remote.name if remote else None, names), None):
        return found
    raise GitError(f"There is no branch {', '.join(names)} to compare with. Name the base with --base.", "unknown-base")
