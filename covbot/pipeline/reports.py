"""From report files to coverage of the repository's files."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path

from covbot.analysis.paths.evidence import Evidence
from covbot.analysis.paths.index import FileIndex, normalise
from covbot.analysis.paths.resolve import place
from covbot.errors import ReportError
from covbot.formats.coveragepy_settings import CoveragePy
from covbot.formats.registry import read_report
from covbot.model.coverage import FileCoverage
from covbot.model.merge import merge_files
from covbot.model.notice import Notice, some
from covbot.model.report import RawFile, RawReport, Report
from covbot.model.settings import Settings
from covbot.pipeline.background import in_background
from covbot.pipeline.gathering import Found

_WORTH_A_SECOND_CORE = 2 << 20  # bytes


def start_reading(found: Sequence[Found]) -> Callable[[], list[RawReport]]:
    files = [report.file for report in found]
    large = all(file.is_file() for file in files) and sum(file.stat().st_size for file in files) > _WORTH_A_SECOND_CORE
    return in_background(lambda: read_all(found), large)


def read_all(found: Sequence[Found]) -> list[RawReport]:
    return [read_report(report.file, report.name) for report in found]


class Placer:
    """Places reports in one tree: the head's, or the base's."""

    def __init__(
        self, root: Path, files: Iterable[str], lines: Callable[[str], Sequence[str]], settings: Settings
    ) -> None:
        self._root, self._lines, self._settings = root, lines, settings
        self._evidence = Evidence(FileIndex(files), lines)
        self._coveragepy = CoveragePy(root)

    def report(self, found: Found, raw: RawReport) -> Report:
        lies_at = "" if Path(found.name).is_absolute() or found.name.startswith("..") else found.name
        placements = place(raw, lies_at, str(self._root), self._settings.path_map, self._evidence)
        selected = self._settings.flag_rule(found.flag).paths if found.flag else None
        files: defaultdict[str, list[RawFile]] = defaultdict(list)
        for file, placement in zip(raw.files, placements, strict=True):
            if placement.path and (not selected or selected(placement.path)):
                files[placement.path].append(file)
        notices = list(raw.notices)
        coverage = {}
        for path, entries in files.items():
            if finished := [done for entry in entries if (done := self._finished(path, entry, raw.format))]:
                coverage[path] = merge_files(finished)
            else:
                message = f"{path} does not parse, so {found.name} cannot say what did not run in it. Use coverage xml."
                notices.append(Notice("unparsed", message, path))
        modified = found.file.stat().st_mtime_ns
        return Report(found.name, raw.format, found.flag, coverage, tuple(placements), tuple(notices), modified)

    def usable_report(self, found: Found, raw: RawReport) -> Report:
        report = self.report(found, raw)
        if not any(placement.path for placement in report.placements):
            paths = some([placement.written for placement in report.placements])
            cause = "no path in it is a file of this repository"
            if any(placement.candidates for placement in report.placements):
                cause = "no path in it names just one file of this repository"
            advice = "If it is this project's report, run covbot inspect on it and add a --path-map."
            raise ReportError(f"{found.name}: {cause} ({paths}). {advice}", "unresolved-report")
        return report

    def _finished(self, path: str, file: RawFile, format: str) -> FileCoverage | None:
        coverage: FileCoverage | None = file.coverage
        if file.trace:
            coverage = self._coveragepy.reanalyse(path, file.trace, "\n".join(self._lines(path)) + "\n")
        elif file.coverage.blocks:
            from covbot.analysis.source.go import code_only, refine

            coverage = refine(file.coverage, code_only(self._lines(path)))
        return coverage.with_partials_as_hits() if coverage and format in self._settings.partials_hit_in else coverage


def as_written(found: Found, raw: RawReport, cwd: Path, lines: Callable[[str], Sequence[str]]) -> Report:
    """Outside a repository there is nothing to place paths in."""
    coverage: dict[str, FileCoverage] = {}
    notices = list(raw.notices)
    for file in raw.files:
        name = path = normalise(file.path)
        if path in coverage:
            message = f"{found.name} lists {path} more than once, under different source roots. They are kept apart."
            notices.append(Notice("ambiguous-path", message, path))
            name = f"{path} ({len(coverage) + 1})"
        done: FileCoverage | None = file.coverage
        if file.trace:
            source = lines(path)
            done = (
                CoveragePy(cwd).reanalyse(Path(path).name, file.trace, "\n".join(source) + "\n")
                if (cwd / path).is_file()
                else None
            )
        if done is None:
            advice = "Run covbot inspect in the project's checkout, or write the report with coverage xml."
            raise ReportError(f"{found.name} holds only what ran, and the source of {path} is not here. {advice}")
        coverage[name] = done
    return Report(found.name, raw.format, found.flag, coverage, (), tuple(notices))
