"""A commit's coverage from the stored snapshots alone, with no report and no work tree."""

import re
import time
from collections.abc import Sequence
from functools import cache, cached_property
from typing import NamedTuple

from covbot.analysis.project.flaky import flaky_lines
from covbot.analysis.project.overview import Comparison, Stored
from covbot.baseline import trend
from covbot.baseline.encoding import opened
from covbot.errors import SettingsError, SnapshotError
from covbot.git import changes
from covbot.model.diff import Diff
from covbot.model.listing import Detail, Listing, TrendPoint
from covbot.model.notice import Notice, counted
from covbot.model.outcome import FileTotals, Mark
from covbot.model.overview import Group, Grouping, Overview
from covbot.model.settings import Settings
from covbot.model.tally import Tally, total
from covbot.pipeline.revisions import named_commit
from covbot.pipeline.session import Session
from covbot.pipeline.snapshots import open_store
from covbot.render.figures import day
from covbot.settings import codeowners
from covbot.text import decode_source, split_lines

_MOST_COMMITS = 20_000  # along first parents: more than a year of a very busy branch
_DAYS = re.compile(r"([0-9]{1,4})d")
_SHORT_ID = re.compile(r"[0-9a-f]{7,}")


class Surveyed(NamedTuple):
    overview: Overview
    comparison: Comparison


def survey(session: Session, ref: str | None = None, since: str | None = None, by: Grouping = "folder") -> Surveyed:
    """Without a `ref`, of the default branch as the remote has it."""
    past = _Past(session)
    if ref:
        tip = named_commit(session, past.in_full(ref), "The ref")
    else:
        ref, tip = past.default_branch()
    commits = past.ancestors(tip)
    points = past.points(commits)
    if not points:
        cause = f"No snapshot is stored for {ref}, or for a commit before it"
        advice = "Run covbot on each push to that branch, or run the tests and `covbot baseline save`"
        raise SnapshotError(f"{cause}. {advice}. If its snapshots have a --name, give that.", "no-snapshot")
    head = past.load(points[-1].commit)
    notices = _behind(ref, commits, head.commit)

    base: Stored | None = None
    diff: Diff = ()
    if since:
        start, about_start = _start(session, past, since, points)
        base = past.load(start)
        past.store.remote.fetch(base.commit, head.commit)
        diff = changes.between(session.repository, base.commit, head.commit)
        notices += about_start
        if base.commit == head.commit:
            message = f"There is nothing to compare: {ref} has no snapshot after that of {day(head.time)}."
            notices.append(Notice("short-trend", message))
    notices += [_pruned(side) for side in (head, base) if side and side.coverage is None]

    comparison = Comparison(head, base, diff)
    owners = _read_owners(session, past, head.commit, is_needed=by == "owner") if since or by == "owner" else None
    owners_of = cache(owners.of if owners else lambda _: ())
    overview = Overview(
        ref=ref,
        commit=head.commit,
        time=head.time,
        head=total(head.files.values()),
        since=since,
        base_commit=base.commit if base else None,
        base_time=base.time if base else None,
        base=total(base.files.values()) if base else None,
        by=by,
        groups=tuple(comparison.by_owner(owners_of) if by == "owner" else _groups(comparison, by, session.settings)),
        worse=tuple(comparison.worse_files(owners_of)),
        trend=tuple(points),
        warnings=(*notices, *(owners.notices if owners else ())),
        rounding=session.settings.rounding,
    )
    return Surveyed(overview, comparison)


def read_detail(session: Session, surveyed: Surveyed, *, with_source: bool) -> Detail:
    """For the page. The source is the commit's, whatever the work tree holds."""
    comparison, repository = surveyed.comparison, session.repository
    head, base, coverage = comparison.head, comparison.base, comparison.head.coverage or {}
    lost = {file.path: file.lost_lines for file in surveyed.overview.worse}
    blobs = {}
    if with_source and session.online:
        session.online.fetch(head.commit)
        repository.download(head.commit, coverage)
        blobs = repository.blobs(head.commit, coverage)

    def listing(path: str) -> Listing:
        lines = split_lines(decode_source(blobs.get(path, b"")))
        marks: dict[int, Mark] = dict.fromkeys(lost.get(path, ()), "lost")
        return Listing(path, lines, frozenset(), marks, classes=coverage[path].lines if path in coverage else b"")

    before = base.files if base else {}
    now = {old: new for new, old in comparison.origins.items() if new in head.files}
    files = [
        FileTotals(path, tally, before.get(comparison.origins.get(path, ""))) for path, tally in head.files.items()
    ]
    files += [FileTotals(path, None, tally) for path, tally in before.items() if path not in now]
    return Detail(listing, lambda: files)


class _Past:
    """The whole snapshots, and the totals of the pruned ones."""

    def __init__(self, session: Session) -> None:
        self.store = open_store(session)
        self._settings = session.settings
        self._entries = {entry.commit: entry for entry in self.store.whole_entries()}
        self._totals = self.store.read_trend()

    @cached_property
    def _pruned(self) -> dict[str, TrendPoint]:
        return {point.commit: point for point in trend.pruned_points(self._totals, self._settings)}

    def default_branch(self) -> tuple[str, str]:
        remote = self.store.remote
        name, tip = remote.head()
        if not name or not tip:
            raise SettingsError(f"The remote {remote.name} names no default branch. Name one: covbot report BRANCH.")
        remote.fetch(tip)
        return name, tip

    def ancestors(self, tip: str) -> list[str]:
        """A shallow clone's own commits are enough if they reach the default branch's oldest point."""
        oldest = [*self._pruned, *(entry.commit for entry in trend.of_default_branch(self.store.entries()))][:1]
        return self.store.remote.first_parents(tip, _MOST_COMMITS, lambda commits: set(oldest) <= set(commits))

    def in_full(self, ref: str) -> str:
        """The views show short ids, which a shallow clone cannot look up."""
        if not _SHORT_ID.fullmatch(ref):
            return ref
        found = [commit for commit in {*self._entries, *self._pruned} if commit.startswith(ref)]
        return found[0] if len(found) == 1 else ref

    def nearest(self, commits: Sequence[str]) -> str | None:
        return next((commit for commit in commits if commit in self._entries or commit in self._pruned), None)

    def points(self, commits: Sequence[str]) -> list[TrendPoint]:
        """Oldest first, by ancestry and not by the commits' clocks."""
        entries = [self._entries[commit] for commit in commits if commit in self._entries]
        stored = {point.commit: point for point in trend.stored_points(self.store, entries, self._settings)}
        known = self._pruned | stored
        return [known[commit] for commit in reversed(commits) if commit in known]

    def load(self, commit: str) -> Stored:
        settings = self._settings
        if commit not in self._entries:
            pruned = next(point for point in trend.read_pruned(self._totals, settings.ignore) if point.commit == commit)
            tallies = {path: trend.as_counted(Tally(*counts), settings) for path, counts in pruned.files.items()}
            return Stored(commit, pruned.time, tallies)
        try:
            snapshot = opened(self.store.read_many([self._entries[commit]])[0], commit)
        except SnapshotError as error:
            raise SnapshotError(f"The snapshot of {commit[:7]} {error}") from None
        coverage = settings.counted(snapshot.coverage)
        return Stored(
            commit=commit,
            time=snapshot.time,
            files={path: file.tally for path, file in coverage.items()},
            coverage=coverage,
            flags={name: settings.counted(suite.coverage) for name, suite in snapshot.flags.items()},
            flaky=flaky_lines(snapshot.history.total),
        )


def _start(session: Session, past: _Past, since: str, points: Sequence[TrendPoint]) -> tuple[str, list[Notice]]:
    """The commit to compare with: the last that had a snapshot then."""
    oldest = f"{points[0].commit[:7]}, of {day(points[0].time)}"
    if days := _DAYS.fullmatch(since):
        then = time.time() - int(days[1]) * trend.DAY
        if earlier := [point for point in points if point.time <= then]:
            return earlier[-1].commit, []
        message = f"No snapshot is {counted(int(days[1]), 'day')} old, so this compares with the oldest: {oldest}."
        return points[0].commit, [Notice("short-trend", message)]
    commits = past.ancestors(named_commit(session, past.in_full(since), "--since"))
    start = past.nearest(commits)
    if not start:
        cause = f"No snapshot is stored for {since}, or for a commit before it"
        raise SnapshotError(f"{cause}. The oldest is {oldest}: give --since that, or a later commit.", "no-snapshot")
    if points[-1].commit in commits[commits.index(start) + 1 :]:
        cause = f"--since {since} is later than {points[-1].commit[:7]}, the commit to report on"
        raise SettingsError(f"{cause}. Name the later one first: covbot report {since} --since EARLIER.")
    return start, _behind(since, commits, start)


def _behind(ref: str, commits: list[str], used: str) -> list[Notice]:
    distance = commits.index(used)
    message = f"{ref} has no whole snapshot, so that of {used[:7]} stands in, {counted(distance, 'commit')} earlier."
    return [Notice("baseline-behind", message)] if distance else []


def _pruned(side: Stored) -> Notice:
    message = (
        f"The snapshot of {side.commit[:7]} was pruned to its files' totals, so no lines or flags are known of it."
    )
    return Notice("snapshot-pruned", f"{message} A higher --keep-snapshots keeps them for longer.")


def _read_owners(session: Session, past: _Past, commit: str, *, is_needed: bool) -> codeowners.CodeOwners | None:
    past.store.remote.fetch(commit)
    found = session.repository.blobs(commit, codeowners.PLACES)
    place = next((place for place in codeowners.PLACES if place in found), None)
    if is_needed and not place:
        cause = f"--by owner needs a CODEOWNERS file, and commit {commit[:7]} has none"
        raise SettingsError(f"{cause} in .github/, at the root or in docs/. Commit one, or use --by folder.")
    return codeowners.CodeOwners(found[place], place) if place else None


def _groups(comparison: Comparison, by: Grouping, settings: Settings) -> list[Group]:
    if by == "folder":
        return comparison.by_folder()
    if by == "flag" and comparison.head.coverage is None:
        raise SettingsError(_pruned(comparison.head).message)
    if by == "flag" and not comparison.head.flags:
        cause = f"--by flag needs flags, and none are stored for {comparison.head.commit[:7]}"
        raise SettingsError(f"{cause}. Give each suite's report a --flag where covbot runs on pushes.")
    if by == "component" and not settings.components:
        raise SettingsError("--by component needs components. Add one to covbot.toml, as [components.NAME] with paths.")
    return comparison.by_flag() if by == "flag" else comparison.by_component(settings.components)
