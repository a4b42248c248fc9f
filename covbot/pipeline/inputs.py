"""Which report files to read."""

import glob
import os
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import NamedTuple

from covbot.errors import ReportError
from covbot.git.repository import Repository
from covbot.model.notice import counted
from covbot.model.settings import Settings


class Found(NamedTuple):
    file: Path
    name: str  # from the repository's root, if it lies inside
    flag: str | None = None


def expand(pattern: str, cwd: Path, repository: Repository | None) -> list[Found]:
    """A name that exists is taken as it is, even if it looks like a glob."""
    if os.path.lexists(cwd / pattern):
        names = [pattern]
    else:
        matches = glob.glob(pattern, root_dir=cwd, recursive=True, include_hidden=True)  # noqa: PTH207
        # Installed packages ship their own reports.
        unwanted = {"node_modules", "site-packages"}.difference(Path(pattern).parts)
        names = sorted(name for name in matches if (cwd / name).is_file() and unwanted.isdisjoint(Path(name).parts))
    return [Found(cwd / name, (repository.relative(cwd / name) if repository else None) or name) for name in names]


def require(patterns: Iterable[str], cwd: Path, repository: Repository | None) -> list[Found]:
    found = {pattern: expand(pattern, cwd, repository) for pattern in patterns}
    if missing := [pattern for pattern, files in found.items() if not files]:
        raise not_found(missing)
    return _once([file for files in found.values() for file in files])


def gather(settings: Settings, cwd: Path, repository: Repository) -> tuple[list[Found], list[str]]:
    """The head's reports, and the names that matched nothing. Some without the others would be a wrong number."""
    wanted = [(pattern, rule.name) for rule in settings.flags for pattern in rule.reports]
    found: list[Found] = []
    missing, needed = [], []
    for pattern, flag in [*wanted, *((pattern, "") for pattern in settings.reports)]:
        files = expand(pattern, cwd, repository)
        found += [file._replace(flag=flag or None) for file in files]
        missing += [] if files else [pattern]
        needed += [] if files or (flag and settings.flag_rule(flag).carryforward) else [pattern]
    if not wanted and not settings.reports:
        found = discover(repository)
    if found and needed:
        raise not_found(needed)
    base = {report.file.resolve() for pattern in settings.base_reports for report in expand(pattern, cwd, repository)}
    named = {(cwd / pattern).resolve() for pattern in settings.reports}
    # A glob that also catches the base's report would lend the head its hits.
    found = _once([report for report in found if report.flag or report.file.resolve() not in base - named])
    count = len({report.file.resolve() for report in found})
    if count < settings.expect_reports:
        message = f"Found {counted(count, 'report')}, and --expect-reports is {settings.expect_reports}."
        raise ReportError(f"{message} Check that every test job finished and uploaded its report.", "missing-reports")
    return found, missing


def discover(repository: Repository) -> list[Found]:
    from covbot.reports.discovery import discover as usual_reports

    return [
        Found(file, repository.relative(file) or str(file))
        for file in usual_reports(repository.root, repository.files())
    ]


def not_found(patterns: Sequence[str]) -> ReportError:
    if patterns:
        advice = "Run the tests with coverage first, and check the path."
        return ReportError(f"There is no report at {', '.join(patterns)}. {advice}", "no-report")
    advice = "Run the tests with coverage first (for Python: coverage xml), or name the report."
    return ReportError(f"No coverage report was found in the usual places, such as coverage.xml. {advice}", "no-report")


def _once(found: Sequence[Found]) -> list[Found]:
    """A report with a flag is not read again without one."""
    flagged = {report.file.resolve() for report in found if report.flag}
    unique = {(report.file.resolve(), report.flag): report for report in found}
    return [report for (file, flag), report in unique.items() if flag or file not in flagged]
