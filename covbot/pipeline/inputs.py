"""Which report files to read."""

import glob
import os
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import NamedTuple

from covbot.errors import ReportError
from covbot.git.repository import Repository
from covbot.languages.registry import language_name
from covbot.model.diff import Diff
from covbot.model.notice import Notice, counted, some
from covbot.model.settings import Settings
from covbot.reports.content import is_own_output


class Found(NamedTuple):
    file: Path
    name: str  # from the repository's root, if it lies inside
    flag: str | None = None

    @property
    def real_path(self) -> str:
        """The same for every name of one file."""
        return os.path.realpath(self.file)


class Inputs(NamedTuple):
    found: list[Found]
    missing: list[str]  # the names that matched nothing
    notices: list[Notice]


def expand(pattern: str, cwd: Path, repository: Repository | None) -> list[Found]:
    """A name that exists is taken as it is, even if it looks like a glob."""
    if os.path.lexists(cwd / pattern):
        names = [pattern]
    else:
        matches = glob.glob(pattern, root_dir=cwd, recursive=True, include_hidden=True)  # noqa: PTH207
        # Installed packages ship their own reports.
        unwanted = {"node_modules", "site-packages"}.difference(Path(pattern).parts)
        names = sorted(name for name in matches if (cwd / name).is_file() and unwanted.isdisjoint(Path(name).parts))
        names = [name for name in names if not is_own_output(cwd / name)]
    return [Found(cwd / name, (repository.relative(cwd / name) if repository else None) or name) for name in names]


def require(patterns: Iterable[str], cwd: Path, repository: Repository | None) -> list[Found]:
    found = {pattern: expand(pattern, cwd, repository) for pattern in patterns}
    if missing := [pattern for pattern, files in found.items() if not files]:
        raise not_found(missing)
    return _once([file for files in found.values() for file in files])


def gather(settings: Settings, cwd: Path, repository: Repository) -> Inputs:
    """The head's reports. If only some of those that were named exist, the number would be wrong, so that raises."""
    wanted = [(pattern, rule.name) for rule in settings.flags for pattern in rule.reports]
    found: list[Found] = []
    notices: list[Notice] = []
    missing, needed = [], []
    for pattern, flag in [*wanted, *((pattern, "") for pattern in settings.reports)]:
        files = expand(pattern, cwd, repository)
        found += [file._replace(flag=flag or None) for file in files]
        missing += [] if files else [pattern]
        needed += [] if files or (flag and settings.flag_rule(flag).carryforward) else [pattern]
    if not wanted and not settings.reports:
        found, notices = _discover(repository)
    if found and needed:
        raise not_found(needed)
    # A glob that also catches the base's report would lend the head its hits.
    base = {report.real_path for pattern in settings.base_reports for report in expand(pattern, cwd, repository)}
    base.difference_update(os.path.realpath(cwd / pattern) for pattern in settings.reports)
    found = _once([report for report in found if report.flag or report.real_path not in base])
    require_count(found, settings)
    return Inputs(found, missing, notices)


def require_count(found: Sequence[Found], settings: Settings, empty: Sequence[str] = ()) -> None:
    """Enforces `--expect-reports`. The reports named in `empty` list no files, and do not count."""
    count = len({report.real_path for report in found if report.name not in empty})
    if count < settings.expect_reports:
        besides = f" besides {some(empty)}, with no files" if empty else ""
        message = f"Found {counted(count, 'report')}{besides}, and --expect-reports is {settings.expect_reports}."
        raise ReportError(f"{message} Check that every test job finished and uploaded its report.", "missing-reports")


def _discover(repository: Repository) -> tuple[list[Found], list[Notice]]:
    from covbot.reports.discovery import discover

    def name(file: Path) -> str:
        return repository.relative(file) or str(file)

    reports, outdated = discover(repository.root, repository.files())
    notices = []
    for old, new in outdated:
        if old in reports:
            outcome = f"covbot read {name(old)}, which sums up the whole build. Generate it again."
        else:
            outcome = f"covbot read {name(new)}. Delete {name(old)}, or name the report that you want."
        notices.append(Notice("newer-report", f"{name(new)} is newer than {name(old)}. {outcome}"))
    return [Found(file, name(file)) for file in reports], notices


def check_evidence(found: Sequence[Found], missing: Sequence[str], diff: Diff, settings: Settings) -> list[Notice]:
    """Without a report, only a change that touches no source file can pass."""
    if found:
        empty = settings.diff and not diff
        return [Notice("empty-diff", "The diff from --diff is empty, so there is no patch to judge.")] if empty else []
    paths = (path for file in diff for path in (file.path, file.old_path) if path)
    if any(language_name(path) and not (settings.ignore and settings.ignore(path)) for path in paths):
        raise not_found(missing)
    where = f"at {', '.join(missing)}" if missing else "in the usual places"
    return [Notice("no-report", f"There is no coverage report {where}, and no changed source file that needs one.")]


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
