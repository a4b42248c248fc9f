"""Which report files to read."""

import contextlib
import glob
import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from covbot.errors import ReportError
from covbot.git.repository import Repository
from covbot.model.naming import MOST_PACKS, PACK_FOLDER, PACK_START, PACK_SUFFIX
from covbot.model.notice import Notice, counted, some
from covbot.model.settings import Settings
from covbot.pipeline.session import Session
from covbot.reports.content import is_own_output
from covbot.settings.places import is_committed_link, require_in_work_tree

if TYPE_CHECKING:  # a run without packs loads no msgspec
    from covbot.reports.pack import Pack

# Installed packages ship their own reports. A glob enters these folders only where it names them.
_NOT_SEARCHED = frozenset({"node_modules", "site-packages", ".git"})


class Found(NamedTuple):
    file: Path
    name: str  # from the repository's root, if it lies inside
    flag: str | None = None
    pack: "Pack | None" = None  # if it is one
    home: str = ""  # the folder that it counts as lying in, if that is not its own

    @property
    def is_pack(self) -> bool:
        return self.pack is not None

    @property
    def real_path(self) -> str:
        """The same for every name of one file."""
        return os.path.realpath(self.file)


class Inputs(NamedTuple):
    found: list[Found]
    missing: list[str]  # the names that matched nothing
    needed: list[str]  # those of them that no carried suite stands in for
    of_base: list[Found]
    notices: list[Notice]


class Finder:
    """Turns paths and globs into files. `from_branch` has the patterns of a branch's settings, each with that file."""

    def __init__(self, cwd: Path, repository: Repository | None = None, from_branch: Mapping[str, str] = {}) -> None:
        self.cwd, self.repository, self.from_branch = cwd, repository, from_branch

    def expand(self, pattern: str) -> list[Found]:
        """A name that exists is taken as it is, even if it looks like a glob."""
        self._require_allowed(pattern, self.cwd / pattern)
        if (self.cwd / pattern).is_dir():
            return self._in_folder(pattern)
        if os.path.lexists(self.cwd / pattern):
            return [self.named(Path(pattern))]
        parts = Path(pattern).parts
        unwanted = _NOT_SEARCHED.difference(parts)
        found = []
        for path in sorted(set(self._matches(Path(), parts)), key=str):
            if not unwanted.isdisjoint(path.parts):
                continue
            if (self.cwd / path).is_file():
                found.append(self._allowed(pattern, path))
            elif "**" not in parts:  # each downloaded artifact has a folder of its own
                found += self.packs_in(path)
        return [report for report in found if not is_own_output(report.file)]

    def packs_in(self, folder: Path) -> list[Found]:
        self._require_allowed(str(folder), self.cwd / folder)
        return [self._allowed(str(folder), path) for path in sorted(self._matches(folder, ["**", f"*{PACK_SUFFIX}"]))]

    def usual_packs(self) -> list[Found]:
        return self.packs_in(self.repository.root / PACK_FOLDER) if self.repository else []

    def require(self, patterns: Iterable[str]) -> list[Found]:
        found = {pattern: self.expand(pattern) for pattern in patterns}
        if missing := [pattern for pattern, files in found.items() if not files]:
            raise not_found(missing)
        return _once([file for files in found.values() for file in files])

    def discover(self) -> tuple[list[Found], list[Notice]]:
        from covbot.reports.discovery import discover

        assert self.repository
        reports, outdated = discover(self.repository.root, self.repository.files())
        if self._inside(Path()) and not any(report.is_relative_to(self.cwd) for report in reports):
            reports += discover(self.cwd, ()).reports  # no manifest says that this folder is a package
        notices = []
        for old, new in outdated:
            older, newer = self.from_root(old), self.from_root(new)
            if old in reports:
                outcome = f"covbot read {older}, which sums up the whole build. Generate it again."
            else:
                outcome = f"covbot read {newer}. Delete {older}, or name the report that you want."
            notices.append(Notice("newer-report", f"{newer} is newer than {older}. {outcome}"))
        return [self._allowed(self.from_root(file), file) for file in reports], notices

    def named(self, path: Path) -> Found:
        file, name = self.cwd / path, self.from_root(path)
        return as_pack(file, name) if _is_pack(file) else Found(file, name)

    def from_root(self, path: Path | str) -> str:
        return self._inside(Path(path)) or str(path)

    def _inside(self, path: Path) -> str | None:
        return self.repository.relative(self.cwd / path) if self.repository else None

    def _in_folder(self, name: str) -> list[Found]:
        """Its packs, or else the reports with the usual names, at any depth."""
        from covbot.reports.discovery import discover

        if packs := self.packs_in(Path(name)):
            return packs
        files = {file for folder in self._folders(Path(name)) for file in discover(self.cwd / folder, ()).reports}
        return [self._allowed(name, file) for file in sorted(files)]

    def _allowed(self, pattern: str, path: Path) -> Found:
        self._require_allowed(pattern, self.cwd / path)
        return self.named(path)

    def _require_allowed(self, pattern: str, file: Path) -> None:
        """Errors quote a report and are posted, so a branch must not choose one outside, nor learn its name."""
        if not self.repository:
            return
        if pattern in self.from_branch:
            require_in_work_tree("report", pattern, file, self.repository.root, self.from_branch[pattern])
        elif is_committed_link(file, self.repository.root, self.repository.is_tracked):
            cause = f"{pattern} leads outside the repository's files, through a committed symbolic link"
            raise ReportError(f"{cause}. Name the report by its real path.")

    def _matches(self, start: Path, parts: Sequence[str]) -> Iterator[Path]:
        if not parts:
            yield start
        elif parts[0] == "**":
            for folder in self._folders(start):
                yield from self._matches(folder, parts[1:] or ["*"])
        else:
            for name in glob.iglob(parts[0], root_dir=self.cwd / start, include_hidden=True):  # noqa: PTH207
                yield from self._matches(start / name, parts[1:])

    def _folders(self, start: Path) -> Iterator[Path]:
        """Each folder from `start` down, once. `glob` itself would follow links round in circles."""
        seen = set()
        for folder, inner, _ in os.walk(self.cwd / start, followlinks=True):
            real = os.path.realpath(folder)
            is_link_of_a_branch = self.repository and self.repository.is_tracked(self._inside(Path(folder)) or "")
            if real in seen or (is_link_of_a_branch and os.path.islink(folder)):  # noqa: PTH114
                inner.clear()
                continue
            seen.add(real)
            inner[:] = sorted(set(inner) - _NOT_SEARCHED)
            yield start / Path(folder).relative_to(self.cwd / start)


class _FindsNothing(Finder):
    """In a relay no test has run, so any report in the tree is one that a stranger committed."""

    def expand(self, pattern: str) -> list[Found]:
        return []

    def discover(self) -> tuple[list[Found], list[Notice]]:
        return [], []


def find_reports(session: Session) -> Inputs:
    """Unless an option names the reports, the packs of the run's jobs count too."""
    finder = Finder(session.host.cwd, session.repository, session.loaded.branch_reports)
    if names_reports(session.options):
        return gather(finder, session.settings)
    places, notices = session.platform.collect_packs(session.repository)
    if session.run.relayed_by:
        packs = [as_pack(file, file.name) for file in places]
        return gather(_FindsNothing(finder.cwd, finder.repository), session.settings, packs)
    collected = (report for place in places for report in finder.packs_in(place) or [finder.named(place)])
    packs = [as_pack(report.file, report.file.name) for report in collected if report.is_pack]
    inputs = gather(finder, session.settings, packs + finder.usual_packs())
    return inputs._replace(notices=notices + inputs.notices)


def names_reports(options: Mapping[str, Any]) -> bool:
    return "reports" in options or any(pattern for _, pattern in options.get("flag", ()))


def gather(finder: Finder, settings: Settings, packs: Sequence[Found] = ()) -> Inputs:
    named: list[tuple[str, str | None]] = [(pattern, rule.name) for rule in settings.flags for pattern in rule.reports]
    named += [(pattern, None) for pattern in settings.reports]
    found, notices = ([], []) if named else finder.discover()
    packed = _Packed(packs)
    found = packed.not_held(found)
    missing, needed = [], []
    for pattern, flag in named:
        files = finder.expand(pattern)
        if packed.has(finder.from_root(pattern), flag):
            files = packed.not_held(files)
        elif not files:
            missing.append(pattern)
            if not (flag and settings.flag_rule(flag).carryforward):
                needed.append(pattern)
        found += [file._replace(flag=flag) for file in files]
    found += packs
    if settings.run_flags:
        found = [report._replace(flag=report.flag or flag) for report in found for flag in settings.run_flags]

    # A glob that also catches the base's report would lend the head its hits.
    of_base = {report.real_path for pattern in settings.base_reports for report in finder.expand(pattern)}
    of_base.difference_update(os.path.realpath(finder.cwd / pattern) for pattern in settings.reports)
    found = _once([report for report in found if report.flag or report.real_path not in of_base])
    return Inputs(found, missing, needed, finder.require(settings.base_reports) if found else [], notices)


class _Packed:
    """What the packs hold of the reports that are named or discovered."""

    def __init__(self, packs: Sequence[Found]) -> None:
        self._headers = [report.pack.header for report in packs[:MOST_PACKS] if report.pack]
        self._listed = [report for header in self._headers for report in header.reports]

    def has(self, name: str, flag: str | None) -> bool:
        """Whether a job has packed this report of the settings."""
        has_flag = any(flag in (None, report.flag) for report in self._listed)
        return has_flag and not all(name in header.lacking for header in self._headers)

    def not_held(self, found: list[Found]) -> list[Found]:
        held = {(report.path, report.modified) for report in self._listed}
        if not held:
            return found
        return [report for report in found if (report.name, report.file.stat().st_mtime_ns) not in held]


def as_pack(file: Path, name: str) -> Found:
    from covbot.reports.pack import Pack

    return Found(file, name, pack=Pack(file, name))


def _is_pack(file: Path) -> bool:
    if not os.path.isfile(file):  # noqa: PTH113 (pathlib raises for some bad names)
        return False  # a pipe can be read only once
    with contextlib.suppress(OSError), file.open("rb") as stream:
        return file.suffix == PACK_SUFFIX or stream.read(len(PACK_START)) == PACK_START
    return False


def require_count(count: int, settings: Settings, empty: Sequence[str] = ()) -> None:
    """Enforces `--expect-reports`. The reports named in `empty` list no files, and were not counted."""
    if count < settings.expect_reports:
        besides = f" besides {some(empty)}, with no files" if empty else ""
        message = f"Found {counted(count, 'report')}{besides}, and --expect-reports is {settings.expect_reports}."
        raise ReportError(f"{message} Check that every test job finished and uploaded its report.", "missing-reports")


def not_found(patterns: Sequence[str]) -> ReportError:
    if patterns:
        advice = "Run the tests with coverage first, and check the path."
        return ReportError(f"There is no report at {', '.join(patterns)}. {advice}", "no-report")
    advice = "Run the tests with coverage first (for Python: coverage xml), or name the report."
    return ReportError(f"No coverage report was found in the usual places, such as coverage.xml. {advice}", "no-report")


def _once(found: Sequence[Found]) -> list[Found]:
    """A report with a flag is not read again without one."""
    flagged = {report.real_path for report in found if report.flag}
    unique = {(report.real_path, report.flag): report for report in found}
    return [report for (file, flag), report in unique.items() if flag or file not in flagged]
