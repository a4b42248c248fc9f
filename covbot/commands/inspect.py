"""`covbot inspect`: what reports hold, and where each of their paths went."""

from collections.abc import Mapping
from typing import Any

from covbot.analysis.paths.resolve import path_notices
from covbot.errors import GitError
from covbot.git.repository import Repository
from covbot.host import Host
from covbot.model.merge import merge_coverage
from covbot.model.report import Report
from covbot.pipeline import gathering
from covbot.pipeline.reports import Placer, as_written, read_all
from covbot.pipeline.sources import Sources
from covbot.settings.load import load


def run(host: Host, options: Mapping[str, Any]) -> int:
    try:
        reports = _placed(host, Repository.open(host), options)
    except GitError as error:
        if error.code != "no-repository":
            raise
        found = gathering.require(options.get("reports", ()), host.cwd, None)
        lines = Sources(host.cwd, {}).lines
        reports = [as_written(file, raw, host.cwd, lines) for file, raw in zip(found, read_all(found), strict=True)]
    if not reports:
        raise gathering.not_found([])
    merged = merge_coverage(report.coverage for report in reports)
    warnings = [*dict.fromkeys(notice for report in reports for notice in report.notices)]
    warnings += path_notices([(report.path, report.placements) for report in reports])
    if options.get("format") == "json":
        from covbot.render.document import inspection_document, to_json

        host.print(to_json(inspection_document(reports, merged, warnings)))
    else:
        from covbot.render.style import style_for
        from covbot.render.tables import render_inspection

        host.print(render_inspection(reports, merged, warnings, style_for(host.stdout, host.env)))
    return 0


def _placed(host: Host, repository: Repository, options: Mapping[str, Any]) -> list[Report]:
    settings = load(options, repository.root, host.cwd).settings
    if "reports" in options:
        found = gathering.require(settings.reports, host.cwd, repository)
    else:
        found, missing = gathering.gather(settings, host.cwd, repository)
        if not found:
            raise gathering.not_found(missing)
    placer = Placer(repository.root, repository.files(), Sources(repository.root, {}).lines, settings)
    return [placer.report(file, raw) for file, raw in zip(found, read_all(found), strict=True)]
