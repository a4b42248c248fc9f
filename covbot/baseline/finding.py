"""Finding the baseline: the base's snapshot, else that of its nearest ancestor that has one."""

from collections.abc import Collection, Sequence

from covbot.baseline.cache import Cache
from covbot.baseline.encoding import decode
from covbot.baseline.store import Store
from covbot.errors import GitError, SnapshotError
from covbot.git import changes
from covbot.git.process import Git
from covbot.git.remote import FETCH, SCRATCH_REMOTE, Remote
from covbot.model.notice import Notice
from covbot.model.snapshot import Baseline, Snapshot

FURTHEST = 100  # commits, along first parents


def find_baseline(
    remote: Remote, base: str, branch: str | None, name: str | None, cache: Cache | None, offline: bool
) -> tuple[Baseline | None, list[Notice]]:
    """A failure here is only a warning: the change is still judged, without a comparison."""
    notices = []
    try:
        if not offline:
            try:
                return _from_remote(remote, base, branch, name, cache)
            except GitError as error:
                notices.append(_unavailable(error))
        baseline = _from_cache(remote, base, cache) if cache else None
    except SnapshotError as error:
        return None, [Notice("bad-snapshot", f"There is no comparison with the base, since its snapshot {error}")]
    except GitError as error:  # a partial clone lacks the files of the cached snapshot's commit
        return None, [_unavailable(error)]
    return baseline, [] if baseline else notices


def _unavailable(error: GitError) -> Notice:
    message = f"The stored snapshots are out of reach, so there is no comparison with the base: {error}."
    return Notice("baseline-unavailable", message)


def _from_remote(
    remote: Remote, base: str, branch: str | None, name: str | None, cache: Cache | None
) -> tuple[Baseline | None, list[Notice]]:
    store = Store(remote, name)

    def load(commit: str) -> Snapshot | None:
        if cache and (snapshot := _cached(cache, commit, only_fresh=True)):
            return snapshot
        data = store.read(commit)
        snapshot = None if data is None else _opened(data, commit)
        if cache and data:
            cache.write(commit, data)
        return snapshot

    if snapshot := load(base):
        return Baseline(snapshot), []
    summaries = store.entries()
    stored = {summary.commit for summary in summaries}
    line = _first_parents(remote.repository.git, base) if stored else []
    if line and not _nearest(line, stored) and remote.repository.shallow and len(line) <= FURTHEST:
        # From the checkout's oldest commit, since the remote lacks any that the job made.
        line += _fetch_first_parents(remote, line[-1], FURTHEST)[1:]
    nearest = _nearest(line, stored)
    if not nearest or not (snapshot := load(nearest[1])):
        times = [summary.time for summary in summaries if summary.branch == branch]
        # A snapshot from the base's own second is newer only if it cannot be an ancestor beyond those searched.
        if times and max(times) >= remote.repository.commit_time(base) + (len(line) > FURTHEST):
            message = (
                f"There is no comparison with the base: {branch} has snapshots, but none as old as {base[:7]}, where "
                f"this branch started. Rebase onto {branch}, or merge it in."
            )
            return None, [Notice("base-too-old", message)]
        return None, []
    remote.fetch(snapshot.commit)
    return Baseline(snapshot, nearest[0], changes.between(remote.repository, snapshot.commit, base)), []


def _from_cache(remote: Remote, base: str, cache: Cache) -> Baseline | None:
    nearest = _nearest(_first_parents(remote.repository.git, base), cache.commits())
    if not nearest or not (snapshot := _cached(cache, nearest[1], only_fresh=False)):
        return None
    return Baseline(snapshot, nearest[0], changes.between(remote.repository, snapshot.commit, base))


def _first_parents(git: Git, commit: str, most: int = FURTHEST) -> list[str]:
    """The commit, and then up to `most` of its ancestors."""
    return git.text("rev-list", "--first-parent", f"--max-count={most + 1}", commit, "--").split()


def _fetch_first_parents(remote: Remote, commit: str, most: int) -> list[str]:
    """Asks the remote for the commits alone, and leaves the user's clone as shallow as it is."""
    with remote.scratch() as git:
        remote.run(*FETCH, "--filter=tree:0", f"--depth={most + 1}", SCRATCH_REMOTE, commit, git=git)
        return _first_parents(git, commit, most)


def _nearest(line: Sequence[str], stored: Collection[str]) -> tuple[int, str] | None:
    return next(((distance, commit) for distance, commit in enumerate(line[: FURTHEST + 1]) if commit in stored), None)


def _cached(cache: Cache, commit: str, *, only_fresh: bool) -> Snapshot | None:
    data = cache.read(commit, only_fresh=only_fresh)
    try:
        return None if data is None else _opened(data, commit)
    except SnapshotError:
        return None


def _opened(data: bytes, commit: str) -> Snapshot:
    snapshot = decode(data)
    if snapshot.commit != commit:
        raise SnapshotError(f"is of another commit, {snapshot.commit[:7]}. Run the push workflow again to replace it.")
    return snapshot
