"""Finding the baseline: the base's snapshot, else that of its nearest ancestor that has one."""

import contextlib
import os
import time
from collections.abc import Collection, Mapping, Sequence
from pathlib import Path

from covbot.baseline.encoding import opened
from covbot.baseline.store import Store
from covbot.errors import GitError, SnapshotError
from covbot.git import changes
from covbot.git.remote import Remote
from covbot.git.repository import first_parents
from covbot.model.notice import Notice
from covbot.model.snapshot import Baseline, Snapshot

_FURTHEST = 100  # commits, along first parents
# A run of the push workflow can replace a snapshot, so a copy is trusted for only so long while the remote answers.
_FRESH_SECONDS = 3600
_MOST_FILES = 50


class Cache:
    """Snapshots that this machine has already fetched."""

    def __init__(self, env: Mapping[str, str], url: str, name: str | None) -> None:
        import hashlib

        home = env.get("XDG_CACHE_HOME") or env.get("LOCALAPPDATA") or Path(env.get("HOME", "~"), ".cache").expanduser()
        key = hashlib.sha256(os.fsencode(f"{url}\0{name or ''}")).hexdigest()[:24]
        self._folder = Path(home, "covbot", key)

    def commits(self) -> set[str]:
        return {file.name for file in self._folder.glob("*")}

    def read(self, commit: str, *, only_fresh: bool) -> Snapshot | None:
        file = self._folder / commit
        with contextlib.suppress(OSError, SnapshotError):
            if not only_fresh or time.time() - file.stat().st_mtime < _FRESH_SECONDS:
                return opened(file.read_bytes(), commit)
        return None

    def write(self, commit: str, data: bytes) -> None:
        """Errors are ignored: without the cache, the next run just fetches the snapshot again."""
        with contextlib.suppress(OSError):
            self._folder.mkdir(parents=True, exist_ok=True)
            partial = self._folder / f"{commit}.{os.getpid()}"
            partial.write_bytes(data)
            partial.replace(self._folder / commit)
            for file in sorted(self._folder.iterdir(), key=lambda file: file.stat().st_mtime)[:-_MOST_FILES]:
                file.unlink()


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


def _too_old(base: str, branch: str) -> Notice:
    message = (
        f"There is no comparison with the base: {branch} has newer snapshots, but none for {base[:7]}, where this "
        f"branch started. Rebase onto {branch}, or merge it in."
    )
    return Notice("base-too-old", message)


def _from_remote(
    remote: Remote, base: str, branch: str | None, name: str | None, cache: Cache | None
) -> tuple[Baseline | None, list[Notice]]:
    store = Store(remote, name)

    def load(commit: str) -> Snapshot | None:
        if cache and (snapshot := cache.read(commit, only_fresh=True)):
            return snapshot
        data = store.read(commit)
        if data is None:
            return None
        snapshot = opened(data, commit)
        if cache:
            cache.write(commit, data)
        return snapshot

    if snapshot := load(base):
        return Baseline(snapshot), []
    summaries = store.whole_entries()
    stored = {summary.commit for summary in summaries}
    if not stored:
        return None, []
    ancestors = remote.first_parents(base, _FURTHEST, lambda commits: not stored.isdisjoint(commits))
    nearest = _nearest(ancestors, stored)
    if not nearest or not (snapshot := load(nearest)):
        newest = max((summary.time for summary in summaries if summary.branch == branch), default=0)
        base_time = remote.repository.commit_time(base)
        # A snapshot from the base's own second could be of an ancestor, unless all ancestors were searched.
        has_newer = newest > base_time or (newest == base_time and len(ancestors) <= _FURTHEST)
        return None, [_too_old(base, branch)] if branch and has_newer else []
    remote.fetch(nearest)
    return Baseline(snapshot, ancestors.index(nearest), changes.between(remote.repository, nearest, base)), []


def _from_cache(remote: Remote, base: str, cache: Cache) -> Baseline | None:
    ancestors = first_parents(remote.repository.git, base, _FURTHEST)
    nearest = _nearest(ancestors, cache.commits())
    if not nearest or not (snapshot := cache.read(nearest, only_fresh=False)):
        return None
    return Baseline(snapshot, ancestors.index(nearest), changes.between(remote.repository, nearest, base))


def _nearest(ancestors: Sequence[str], stored: Collection[str]) -> str | None:
    return next((commit for commit in ancestors if commit in stored), None)
