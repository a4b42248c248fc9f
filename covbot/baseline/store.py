"""Snapshots on the remote, one ref each: no two pushes write the same ref, and one is read without the others."""

import json
import time
from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import NamedTuple

from covbot.baseline.encoding import DAMAGED, FORMAT, encode
from covbot.errors import GitError, SnapshotError
from covbot.git.process import Git
from covbot.git.remote import FETCH, SCRATCH_REMOTE, Remote
from covbot.model.naming import slug
from covbot.model.snapshot import Snapshot
from covbot.model.tally import Tally, total

_FILE, _TREND_FILE = "snapshot.json.gz", "totals.json.gz"
AUTHOR_EMAIL = "covbot@invalid"
_AUTHOR = {
    f"GIT_{role}_{part}": value
    for role in ("AUTHOR", "COMMITTER")
    for part, value in (("NAME", "covbot"), ("EMAIL", AUTHOR_EMAIL))
}
_DELETIONS_PER_PUSH = 80  # each takes up to 350 characters of a command line, of which Windows allows 32,767
_ID_LENGTH = 12
_LAST_SECOND = 1 << 34  # in the year 2514


class SnapshotSummary(NamedTuple):
    """What a snapshot's commit message says of it. Summaries sort oldest first, after any that are unreadable."""

    time: int
    stored: int  # milliseconds
    commit: str
    branch: str = ""
    default_branch: bool = False
    tally: Tally = Tally()
    holder: str = ""  # the commit that the ref points to; it changes when the snapshot is replaced
    partial: bool = False
    reports: int = 0  # 0 where the message does not say

    @property
    def id(self) -> str:
        """What a history calls it."""
        return self.holder[:_ID_LENGTH]


class _Listing(NamedTuple):
    entries: list[SnapshotSummary]
    trend: str  # the commit that holds the totals of pruned snapshots, if there is one


class Store:
    """Partial snapshots lie in a folder of their own, so no reader, however old, takes one for a baseline."""

    def __init__(self, remote: Remote, name: str | None) -> None:
        self.remote = remote
        place = f"named/{slug(name)}" if name else "snapshots"
        self._whole = f"refs/covbot/{place}/"
        self._partial = f"refs/covbot/partial/{place}/"
        self._trend = f"refs/covbot/trend/{place}/"
        self._downloaded: dict[str, bytes] = {}  # by holder

    def read(self, commit: str) -> bytes | None:
        """The commit's whole snapshot, without listing the others."""
        with self.remote.scratch() as git:
            try:
                self.remote.run(*FETCH, SCRATCH_REMOTE, f"{self._whole}{commit}:refs/found/it", git=git)
            except GitError as error:
                if "couldn't find remote ref" in str(error):
                    return None
                raise
            (data,) = git.contents([f"refs/found/it:{_FILE}"])
        if data is None:
            raise SnapshotError(DAMAGED)
        return data

    def read_many(self, entries: Sequence[SnapshotSummary]) -> list[bytes]:
        """In one fetch. A snapshot that lacks its file is empty."""
        return self._files([entry.holder for entry in entries], _FILE)

    def read_trend(self) -> bytes:
        return self._files([self._listing.trend], _TREND_FILE)[0] if self._listing.trend else b""

    def entries(self) -> list[SnapshotSummary]:
        """Every stored snapshot, oldest first. The remote is asked once, and again after `forget`."""
        return sorted(self._listing.entries)

    def whole_entries(self) -> list[SnapshotSummary]:
        return [entry for entry in self.entries() if not entry.partial]

    def forget(self) -> None:
        self.__dict__.pop("_listing", None)

    def write(self, snapshot: Snapshot, branch: str, default_branch: bool) -> None:
        """Like every change here, this fails as `outdated` if the ref is no longer as it was listed."""
        tally = total(file.tally for file in snapshot.coverage.values())
        about = {
            "format": FORMAT,
            "time": snapshot.time,
            "stored": time.time_ns() // 1_000_000,
            "branch": branch,
            "default_branch": default_branch,
            "hits": tally.hits,
            "misses": tally.misses,
            "partials": tally.partials,
            "reports": snapshot.reports,
        }
        body, ref, entries = json.dumps(about), self._ref(snapshot), self._listing.entries
        old = next((entry for entry in entries if self._ref(entry) == ref), None)
        message = f"Coverage of {snapshot.commit}\n\n{body}\n"
        holder = self._put(ref, old.holder if old else "", _FILE, encode(snapshot), message)
        if old:
            entries.remove(old)
        entries.append(_summary(snapshot.commit, holder, body, snapshot.partial))

    def write_trend(self, data: bytes) -> None:
        holder = self._put(f"{self._trend}totals", self._listing.trend, _TREND_FILE, data, "Totals of pruned snapshots")
        self._listing = self._listing._replace(trend=holder)

    def delete(self, entries: Sequence[SnapshotSummary], *, trend_too: bool = False) -> None:
        deletions = [(self._ref(entry), entry.holder, "") for entry in entries]
        if trend_too and self._listing.trend:
            deletions.append((f"{self._trend}totals", self._listing.trend, ""))
        for start in range(0, len(deletions), _DELETIONS_PER_PUSH):
            self.forget()
            with self.remote.scratch() as git:
                self.remote.push(git, deletions[start : start + _DELETIONS_PER_PUSH])

    @cached_property
    def _listing(self) -> _Listing:
        """Only the commit messages are downloaded."""
        folders = {"whole": self._whole, "partial": self._partial, "trend": self._trend}
        refspecs = [f"{prefix}*:refs/{kind}/*" for kind, prefix in folders.items()]
        with self.remote.scratch() as git:
            self.remote.run(*FETCH, "--filter=tree:0", SCRATCH_REMOTE, *refspecs, git=git)
            text = git.text("for-each-ref", "--format=%(refname:strip=1) %(objectname) %(contents:body)%00")
        entries, trend = [], ""
        for record in text.split("\0")[:-1]:
            ref, holder, body = record.lstrip().split(" ", 2)
            kind, _, commit = ref.partition("/")
            if kind != "trend":
                entries.append(_summary(commit, holder, body, partial=kind == "partial"))
            elif commit == "totals":
                trend = holder
        return _Listing(entries, trend)

    def _ref(self, snapshot: Snapshot | SnapshotSummary) -> str:
        return (self._partial if snapshot.partial else self._whole) + snapshot.commit

    def _files(self, holders: Sequence[str], name: str) -> list[bytes]:
        if wanted := [holder for holder in holders if holder not in self._downloaded]:
            with self.remote.scratch() as scratch:
                git = scratch.with_config([("fetch.unpackLimit", "1")])  # quicker than a file for each object
                self.remote.run(*FETCH, "--stdin", SCRATCH_REMOTE, git=git, stdin="\n".join(wanted).encode())
                found = git.contents([f"{holder}:{name}" for holder in wanted])
            self._downloaded |= {holder: data or b"" for holder, data in zip(wanted, found, strict=True)}
        return [self._downloaded[holder] for holder in holders]

    def _put(self, ref: str, old: str, name: str, data: bytes, message: str) -> str:
        with self.remote.scratch() as git:
            holder = commit_files(git, {name: data}, message)
            self.remote.push(git, [(ref, old, holder)])
        return holder


def commit_files(git: Git, files: Mapping[str, bytes], message: str) -> str:
    """Makes a commit without a parent, which holds these files. None of them is in a folder."""
    rows = []
    for name, data in files.items():
        blob = git.text("hash-object", "-w", "--stdin", stdin=data)
        rows.append(f"100644 blob {blob}\t{name}\n")
    tree = git.text("mktree", stdin="".join(rows).encode())
    return git.with_env(**_AUTHOR).text("commit-tree", "--no-gpg-sign", tree, stdin=message.encode())


def _summary(commit: str, holder: str, body: str, partial: bool) -> SnapshotSummary:
    try:
        about = json.loads(body)
        when, stored, hits, misses, partials = (
            abs(int(about[key])) for key in ("time", "stored", "hits", "misses", "partials")
        )
        return SnapshotSummary(
            time=min(when, _LAST_SECOND),
            stored=stored,
            commit=commit,
            branch=str(about["branch"]),
            default_branch=about["default_branch"] is True,
            tally=Tally(hits, misses, partials),
            holder=holder,
            partial=partial,
            reports=int(about.get("reports", 0)),
        )
    except (ValueError, KeyError, TypeError, OverflowError, RecursionError):
        return SnapshotSummary(0, 0, commit, holder=holder, partial=partial)
