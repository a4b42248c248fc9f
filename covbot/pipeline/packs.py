"""From the packs of many jobs to the reports of one run."""

import contextlib
import hashlib
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Sequence
from functools import cache
from typing import TYPE_CHECKING

from covbot.errors import GitError, ReportError
from covbot.git import changes
from covbot.languages.registry import language_name
from covbot.model.coverage import FileCoverage
from covbot.model.diff import FileDiff, by_old_path
from covbot.model.job import not_replaced
from covbot.model.merge import merge_files
from covbot.model.naming import MOST_PACKS
from covbot.model.notice import Notice, some
from covbot.model.report import Placement, Report, TestsByLine
from covbot.model.settings import Settings
from covbot.pipeline.inputs import Found
from covbot.pipeline.revisions import Change, Patch
from covbot.pipeline.session import Session
from covbot.reports import pack

if TYPE_CHECKING:  # `covbot pack` loads no analysis
    from covbot.analysis.workspace import Workspace

_LARGEST_TOGETHER = 4 << 30  # unpacked
_MOST_FETCHES = 3  # one event has a head and a test merge, and the packs may be a stranger's
_MERGED_AT_ONCE = 16  # versions of a file; merging fewer takes longer, and waiting for more takes memory


def digest(lines: Sequence[str]) -> str:
    """Of a file's text, so that the line ends of a checkout on Windows make no difference."""
    return hashlib.sha256("\n".join(lines).encode(errors="surrogatepass")).hexdigest()[:16]


def latest_attempts(found: Sequence[Found]) -> dict[Found, pack.Header]:
    """The packs that count."""
    if len(found) > MOST_PACKS:
        raise ReportError(f"There are {len(found):,} packs, and the limit is {MOST_PACKS:,}. Use fewer shards.")
    headers = {report: report.pack.header for report in found if report.pack}
    without_copies = {(report.file.name, report.flag, header): report for report, header in headers.items()}
    attempts = {report: (headers[report].key, headers[report].attempt) for report in without_copies.values()}
    latest = {report: headers[report] for report in not_replaced(attempts)}
    if sum(header.size for header in latest.values()) > _LARGEST_TOGETHER:
        raise ReportError(f"The packs hold more than the limit of {_LARGEST_TOGETHER >> 30} GiB. Use fewer shards.")
    return latest


def listed_reports(found: Sequence[Found]) -> list[pack.Listed]:
    """The reports in the packs that count, each once, however many flags it has."""
    packs = {(report.file.name, header) for report, header in latest_attempts(found).items()}
    return [listed for _, header in packs for listed in {each.path: each for each in header.reports}.values()]


def _require_all_shards(headers: Collection[pack.Header]) -> None:
    """A matrix can run the same shards on several systems, so each shard must be there as often as any other.

    Shards that are given by hand may be jobs of different names, so only their workflow and flag tell their suite.
    """
    suites: defaultdict[tuple[int, str, str, str | None], Counter[int]] = defaultdict(Counter)
    for header in {header.step: header for header in headers}.values():
        if header.shard:
            job = header.job if header.is_parallel else ""
            for flag in {report.flag for report in header.reports}:
                suites[header.shard[1], header.workflow, job, flag][header.shard[0]] += 1
    for (total, _, job, flag), shards in suites.items():
        most = max(shards.values())
        if missing := [f"{number}/{total}" for number in range(1, total + 1) if shards[number] < most]:
            suite = "".join(f" of the {kind} {name}" for kind, name in (("flag", flag), ("job", job)) if name)
            cause = f"There is no pack for shard {some(missing)}{suite}"
            advice = "Check that every test job finished and packed its reports, or run it again."
            raise ReportError(f"{cause}, so part of the tests is unaccounted for. {advice}", "missing-reports")


class Versions:
    """Compares the files that a pack's job tested with those that are judged.

    One workflow may test a pull request's head and another its merge, so another commit alone proves nothing.
    """

    def __init__(self, session: Session, change: Change, patch: Patch, workspace: "Workspace") -> None:
        from covbot.analysis.patch.kinds import FileKinds

        self._kinds, self._in_ci = FileKinds(workspace, session.settings, ()), session.platform.in_ci
        self._repository, self._remote, self._change = session.repository, session.online, change
        self._digest = cache(lambda path: digest(patch.sources.lines(path) if path in patch.files else []))
        self._since = cache(self._changes_since)
        self._fetches = 0
        self._uncommitted = _edited(changes.to_work_tree(self._repository, change.head) if patch.uncommitted else ())
        self.changed = _edited(patch.diff)

    def staleness(self, name: str, commit: str, digests: dict[str, str]) -> Notice | None:
        """Whether the job had another version of a file of the change, or of code that was edited after it ran."""
        is_other_side = self._is_other_side(commit)
        later = self._uncommitted | _edited(() if is_other_side else self._since(commit).values())
        later = set(filter(language_name, later))
        # A job of this very commit may generate code again, which shifts no line of the patch.
        is_jobs_own_edit = self._in_ci and commit == self._change.head
        advice = "Run the tests on this code and pack them again, or delete the pack."
        if is_other_side:
            advice = "Merge the base branch in, or have every job check out the same commit."
        elif is_jobs_own_edit:
            advice = "A step of that job changes the file. Commit what it writes, or ignore the file."
        for path in sorted(self.changed | later):
            differs = digests[path] != self._digest(path) if path in digests else path in later
            if differs and (not is_jobs_own_edit or self._kinds.of(path) not in ("generated", "ignored")):
                cause = f"its job tested another version of {path}, at {commit[:7]}"
                return Notice("stale-report", f"{name} was made from other code: {cause}. {advice}", path)
        return None

    def as_tested(self, digests: dict[str, str]) -> set[str]:
        """The files of the change, less those that the job is known to have had another version of."""
        return {path for path in self.changed if digests.get(path) in (None, self._digest(path))}

    def fits(self, path: str, commit: str, digests: dict[str, str]) -> bool:
        """Whether the pack's line numbers are this tree's. A job may well regenerate a file that nobody changed."""
        return commit == self._change.head or path in self.changed or digests.get(path) == self._digest(path)

    def followed(self, path: str, file: FileCoverage, commit: str) -> tuple[str, FileCoverage] | None:
        """A file that others changed since the commit, on its present lines. None if the clone lacks the commit."""
        change = self._since(commit).get(path)
        if not change or not change.path:
            return None
        moved = ((change.new_line(line), branches) for line, branches in file.branches.items())
        return change.path, FileCoverage(
            change.shift(file.lines), branches={line: ways for line, ways in moved if line}
        )

    def _is_other_side(self, commit: str) -> bool:
        """Whether it is the pull request's head or a test merge of it, and not the one that is judged."""
        own = self._change.posted_head
        if not self._since(commit):
            return False
        return commit == own or self._merges(commit, own) or (self._change.has_patch and self._merges(own, commit))

    def _merges(self, commit: str, side: str) -> bool:
        parents = self._repository.parents(commit)
        return len(parents) == 2 and side in parents

    def _changes_since(self, commit: str) -> dict[str, FileDiff]:
        if commit == self._change.head:
            return {}
        if self._remote and self._fetches < _MOST_FETCHES and not self._repository.commit(commit):
            self._fetches += 1
            with contextlib.suppress(GitError):  # the job may have made it
                self._remote.fetch(commit)
        if not self._repository.commit(commit):
            return {}
        diff = changes.between(self._repository, commit, self._change.head)
        return {file.path or "": file for file in diff if not file.old_path} | by_old_path(diff)


def _edited(diff: Iterable[FileDiff]) -> set[str]:
    return {path for file in diff if file.hunks for path in (file.old_path, file.path) if path}


class _Suite:
    """What the packs of one flag measured. They are merged as they are read, so memory does not grow with them."""

    def __init__(self) -> None:
        self.seen: set[int] = set()  # most shards say just the same of most files
        self.versions: defaultdict[str, list[FileCoverage]] = defaultdict(list)
        self.tests: defaultdict[str, dict[str, set[int]]] = defaultdict(dict)

    def add(self, path: str, file: FileCoverage) -> None:
        versions = self.versions[path]
        versions.append(file)
        if len(versions) == _MERGED_AT_ONCE:
            versions[:] = [merge_files(versions)]

    def tests_by_line(self, path: str) -> TestsByLine:
        by_line: defaultdict[int, set[str]] = defaultdict(set)
        for test, lines in self.tests[path].items():
            for line in lines:
                by_line[line].add(test)
        return {line: frozenset(tests) for line, tests in by_line.items()}


class Unpacker:
    """Without `versions`, every line is taken as it is. Without `files`, so is every path, and nothing is merged."""

    def __init__(self, settings: Settings, files: Collection[str] | None, versions: Versions | None = None) -> None:
        self._settings, self._files, self._versions = settings, files, versions
        self._only_looks = files is None
        self._suites: defaultdict[str | None, _Suite] = defaultdict(_Suite)

    def reports(self, found: Sequence[Found]) -> list[Report]:
        """One for each report in the packs. The first of each flag holds what all of that flag's measured."""
        headers, reports = latest_attempts(found), []
        if not self._only_looks:
            _require_all_shards(headers.values())
        for report, header in headers.items():
            with pack.refusing_damage(report.name):
                reports += self._unpack(report, header)
        return [self._filled(report) for report in reports]

    def _filled(self, report: Report) -> Report:
        """With what has been read for its flag, and given to no other report."""
        suite = self._suites.pop(report.flag, None)
        if not suite:
            return report
        coverage = {path: merge_files(versions) for path, versions in suite.versions.items()}
        placements = *(Placement(path, path, "its job placed it") for path in coverage), *report.placements
        return report._replace(coverage=coverage, placements=placements, tests_by_line=suite.tests_by_line)

    def _unpack(self, found: Found, header: pack.Header) -> list[Report]:
        assert found.pack
        body = found.pack.read_body()
        notices = []
        if self._versions and (stale := self._versions.staleness(found.name, header.commit, body.digests)):
            notices.append(stale)
        if self._files is not None and not any(path in self._files for each in body.reports for path in each.files):
            advice = "Give the packs of this repository's own test jobs."
            raise ReportError(
                f"{found.name}: no path in it is a file of this repository. {advice}", "unresolved-report"
            )
        reports = []
        for listed, contents in zip(header.reports, body.reports, strict=True):
            flag = listed.flag or found.flag
            if lost := self._add(contents, flag, listed.format, header.commit, body.digests):
                cause = f"Some jobs tested {header.commit[:7]}, which has other versions of {some(lost)}"
                advice = "Their data for these is left out. Check out the same commit in every job."
                notices.append(Notice("report-mismatch", f"{cause}. {advice}", lost[0]))
            about = (*notices, *contents.notices)
            report = Report(found.name, listed.format, flag, {}, contents.unplaced, about, listed.modified)
            reports.append(self._filled(report) if self._only_looks else report)
        if self._versions and body.trials:
            tested = self._versions.as_tested(body.digests)
            reports[0] = reports[0]._replace(trials=tuple(trial.of(tested) for trial in body.trials))
        return reports

    def _add(
        self, contents: pack.Contents, flag: str | None, format: str, commit: str, digests: dict[str, str]
    ) -> list[str]:
        """Returns the files whose lines could not be matched with this tree's."""
        suite, versions = self._suites[flag], self._versions
        selected = self._settings.flag_rule(flag).paths if flag else None
        lost = []
        for path, entry in contents.files.items():
            identity = hash((path, commit, format, bytes(entry)))
            if identity in suite.seen or (selected and not selected(path)):
                continue
            suite.seen.add(identity)
            file = pack.read_file(entry, detailed=versions is not None and path in versions.changed)
            if format in self._settings.partials_hit_in:
                file = file.with_partials_as_hits()
            is_here = self._files is None or path in self._files
            if is_here and (not versions or versions.fits(path, commit, digests)):
                suite.add(path, file)
            elif versions and (followed := versions.followed(path, file, commit)):
                suite.add(*followed)
            elif is_here:
                lost.append(path)
        changed = versions.changed if versions else set()
        for path in changed.intersection(contents.tests):
            for test, lines in pack.read_tests(contents.tests[path]).items():
                suite.tests[path].setdefault(test, set()).update(lines)
        return lost
