"""Snapshots on the remote, one ref each: no two pushes write the same ref, and one is read without the others."""

import contextlib
import json
import time
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from covbot.baseline.encoding import DAMAGED, FORMAT, encode
from covbot.errors import GitError, SnapshotError
from covbot.git.remote import FETCH, SCRATCH_REMOTE, Remote
from covbot.model.naming import slug
from covbot.model.snapshot import Snapshot
from covbot.model.tally import Tally, total

_FILE = "snapshot.json.gz"
_AUTHOR = {
    f"GIT_{role}_{part}": value
    for role in ("AUTHOR", "COMMITTER")
    for part, value in (("NAME", "covbot"), ("EMAIL", "covbot@invalid"))
}
_PUSH = "push", "--quiet", "--no-signed", "--no-follow-tags"
_DELETIONS_PER_PUSH = 100
_ID_LENGTH = 12


class SnapshotSummary(NamedTuple):
    """What a snapshot's commit message says of it. Summaries sort oldest first, after any that are unreadable."""

    time: int
    stored: int  # milliseconds
    commit: str
    branch: str = ""
    default_branch: bool = False
    counts: tuple[int, int, int] = (0, 0, 0)
    id: str = ""  # changes when the snapshot is replaced

    @property
    def tally(self) -> Tally:
        return Tally(*self.counts)


class Store:
    def __init__(self, remote: Remote, name: str | None) -> None:
        self.remote = remote
        self._prefix = f"refs/covbot/named/{slug(name)}/" if name else "refs/covbot/snapshots/"

    def read(self, commit: str) -> bytes | None:
        with self.remote.scratch() as git:
            try:
                self.remote.run(*FETCH, SCRATCH_REMOTE, f"{self._prefix}{commit}:refs/found/it", git=git)
            except GitError as error:
                if "couldn't find remote ref" in str(error):
                    return None
                raise
            try:
                return git.run("cat-file", "blob", f"refs/found/it:{_FILE}")
            except GitError:
                raise SnapshotError(DAMAGED) from None

    def read_many(self, commits: Sequence[str]) -> dict[str, bytes]:
        """Snapshots that are known to exist, in one fetch. One that lacks its file is left out."""
        found: dict[str, bytes] = {}
        if commits:
            with self.remote.scratch() as git:
                refs = [f"{self._prefix}{commit}:refs/found/{commit}" for commit in commits]
                self.remote.run(*FETCH, SCRATCH_REMOTE, *refs, git=git)
                for commit in commits:
                    with contextlib.suppress(GitError):
                        found[commit] = git.run("cat-file", "blob", f"refs/found/{commit}:{_FILE}")
        return found

    def entries(self) -> list[SnapshotSummary]:
        """Every stored snapshot, oldest first. Only the commit messages are downloaded."""
        with self.remote.scratch() as git:
            self.remote.run(*FETCH, "--filter=tree:0", SCRATCH_REMOTE, f"{self._prefix}*:refs/found/*", git=git)
            listing = git.text(
                "for-each-ref", "--format=%(refname:strip=2) %(objectname) %(contents:body)%00", "refs/found"
            )
        records = (record.lstrip().split(" ", 2) for record in listing.split("\0") if record.strip())
        return sorted(_summary(*record) for record in records)

    def write(self, snapshot: Snapshot, branch: str, default_branch: bool, *, replace: bool = True) -> bool:
        """Returns whether it was stored. Without `replace`, the remote refuses it if the commit has one."""
        tally = total(file.tally for file in snapshot.coverage.values())
        summary = {"format": FORMAT, "time": snapshot.time, "stored": time.time_ns() // 1_000_000}
        counts = {"hits": tally.hits, "misses": tally.misses, "partials": tally.partials}
        about = json.dumps({**summary, "branch": branch, "default_branch": default_branch, **counts})
        with self.remote.scratch() as git:
            blob = git.text("hash-object", "-w", "--stdin", stdin=encode(snapshot))
            tree = git.text("mktree", stdin=f"100644 blob {blob}\t{_FILE}\n".encode())
            message = f"Coverage of {snapshot.commit}\n\n{about}\n".encode()
            commit = git.with_env(**_AUTHOR).text("commit-tree", "--no-gpg-sign", tree, stdin=message)
            ref = f"{self._prefix}{snapshot.commit}"
            force = "--force" if replace else f"--force-with-lease={ref}:"
            try:
                self.remote.run(*_PUSH, force, SCRATCH_REMOTE, f"{commit}:{ref}", git=git)
            except GitError as error:
                if "stale info" in str(error):
                    return False
                raise
        return True

    def prune(self, keep: int, sparing: str | None = None, *, default_too: bool = True) -> list[SnapshotSummary]:
        """Deletes all but the newest of the default branch, and as many of the others. Returns what it deleted."""
        entries = sorted(self.entries(), key=lambda entry: (entry.commit == sparing, entry), reverse=True)
        entries = [entry for entry in entries if default_too or not entry.default_branch]
        groups = ([entry for entry in entries if entry.default_branch == default] for default in (True, False))
        surplus = [entry for group in groups for entry in group[keep:] if entry.commit != sparing]
        for start in range(0, len(surplus), _DELETIONS_PER_PUSH):
            with self.remote.scratch() as git:
                deletions = [f":{self._prefix}{entry.commit}" for entry in surplus[start : start + _DELETIONS_PER_PUSH]]
                self.remote.run(*_PUSH, SCRATCH_REMOTE, *deletions, git=git)
        return surplus


def trend(entries: Iterable[SnapshotSummary]) -> list[SnapshotSummary]:
    """The default branch's snapshots, or all where it has none."""
    readable = [entry for entry in entries if entry.tally.lines]
    return [entry for entry in readable if entry.default_branch] or readable


def _summary(commit: str, object_id: str, body: str) -> SnapshotSummary:
    short_id = object_id[:_ID_LENGTH]
    try:
        about = json.loads(body)
        when, stored, hits, misses, partials = (
            abs(int(about[key])) for key in ("time", "stored", "hits", "misses", "partials")
        )
        branch = str(about["branch"]), about["default_branch"] is True
        return SnapshotSummary(min(when, 1 << 34), stored, commit, *branch, (hits, misses, partials), short_id)
    except (ValueError, KeyError, TypeError, OverflowError, RecursionError):
        return SnapshotSummary(0, 0, commit, id=short_id)
