"""`covbot inspect`: what reports hold, and where each of their paths went."""

from collections.abc import Mapping
from typing import Any

from covbot.errors import GitError, ReportError
from covbot.git.repository import Repository
from covbot.host import Host
from covbot.model.merge import merge_coverage
from covbot.model.notice import Notice
from covbot.model.report import Placement, Report
from covbot.model.settings import Settings
from covbot.pipeline import inputs
from covbot.pipeline.reports import Placer, as_written, read_all
from covbot.pipeline.sources import Sources
from covbot.reports.paths.resolve import path_notices
from covbot.settings.load import load


def run(host: Host, options: Mapping[str, Any]) -> int:
    notices = []
    try:
        repository = Repository.open(host)
    except GitError as error:
        if error.code != "no-repository":
            notices.append(Notice("no-git", f"Paths are shown as written. {error}"))
        reports = _unplaced(host, options)
    else:
        reports = _placed(host, repository, options)
    merged = merge_coverage(report.coverage for report in reports)
    warnings = [*notices, *dict.fromkeys(notice for report in reports for notice in report.notices)]
    warnings += path_notices(reports)
    if options.get("format") == "json":
        from covbot.render.json_document import inspection_document, to_json

        host.print(to_json(inspection_document(reports, merged, warnings)))
    else:
        from covbot.render.terminal.style import style_for
        from covbot.render.terminal.tables import render_inspection

        host.print(render_inspection(reports, merged, warnings, style_for(host.stdout, host.env)))
    return 0


def _unplaced(host: Host, options: Mapping[str, Any]) -> list[Report]:
    found = inputs.require(options.get("reports", ()), host.cwd, None)
    if not found:
        raise ReportError("Outside a git repository covbot looks for no reports. Name the report.", "no-report")
    lines = Sources(host.cwd, {}).lines
    return [as_written(file, raw, host.cwd, lines) for file, raw in zip(found, read_all(found), strict=True)]


def _placed(host: Host, repository: Repository, options: Mapping[str, Any]) -> list[Report]:
    settings = load(options, repository.root, host.cwd).settings
    if "reports" in options:
        found = inputs.require(settings.reports, host.cwd, repository)
    else:
        found, missing = inputs.gather(settings, host.cwd, repository)
        if not found:
            raise inputs.not_found(missing)
    placer = Placer(repository.root, repository.files(), Sources(repository.root, {}).lines, settings)
    reports = [placer.report(file, raw) for file, raw in zip(found, read_all(found), strict=True)]
    return [
        report._replace(
            placements=tuple(_with_settings(placement, report, settings) for placement in report.placements)
        )
        for report in reports
    ]


def _with_settings(placement: Placement, report: Report, settings: Settings) -> Placement:
    """A path that has its file may still be missing from a verdict."""
    selected = settings.flag_rule(report.flag).paths if report.flag else None
    if placement.path and selected and not selected(placement.path):
        return placement._replace(reason=f"{placement.reason}; outside the paths of the flag {report.flag}")
    if placement.path and settings.ignore and settings.ignore(placement.path):
        return placement._replace(reason=f"{placement.reason}; the ignore setting keeps it out of a verdict")
    return placement
