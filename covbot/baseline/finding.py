"""Finding the baseline: the base's snapshot, else that of its nearest ancestor that has one."""

from collections.abc import Collection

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
    remote: Remote, base: str, name: str | None, cache: Cache | None, offline: bool
) -> tuple[Baseline | None, list[Notice]]:
    """Whatever goes wrong here costs the comparison, and never the verdict."""
    notices = []
    try:
        if not offline:
            try:
                return _from_remote(remote, base, name, cache), []
            except GitError as error:
                message = f"The stored snapshots are out of reach, so there is no comparison with the base: {error}."
                notices.append(Notice("baseline-unavailable", message))
        baseline = _from_cache(remote, base, cache) if cache else None
    except SnapshotError as error:
        return None, [Notice("bad-snapshot", f"There is no comparison with the base, since its snapshot {error}")]
    return baseline, [] if baseline else notices


def _from_remote(remote: Remote, base: str, name: str | None, cache: Cache | None) -> Baseline | None:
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
        return Baseline(snapshot)
    stored = {entry.commit for entry in store.entries()}
    nearest = _nearest(remote.repository.git, base, stored) if stored else None
    if stored and not nearest and remote.repository.shallow:
        with remote.scratch() as git:
            remote.run(*FETCH, "--filter=tree:0", f"--depth={FURTHEST + 1}", SCRATCH_REMOTE, base, git=git)
            nearest = _nearest(git, base, stored)
    if not nearest or not (snapshot := load(nearest[1])):
        return None
    remote.fetch(snapshot.commit)
    return Baseline(snapshot, nearest[0], changes.between(remote.repository, snapshot.commit, base))


def _from_cache(remote: Remote, base: str, cache: Cache) -> Baseline | None:
    nearest = _nearest(remote.repository.git, base, cache.commits())
    if not nearest or not (snapshot := _cached(cache, nearest[1], only_fresh=False)):
        return None
    return Baseline(snapshot, nearest[0], changes.between(remote.repository, snapshot.commit, base))


def _nearest(git: Git, base: str, stored: Collection[str]) -> tuple[int, str] | None:
    line = git.text("rev-list", "--first-parent", f"--max-count={FURTHEST + 1}", base).split()
    return next(((distance, commit) for distance, commit in enumerate(line) if commit in stored), None)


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
