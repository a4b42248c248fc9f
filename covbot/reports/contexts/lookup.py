"""Finds a report's contexts: in the report itself, or else in a `.coverage` file of the same run."""

from collections.abc import Mapping, Sequence
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from covbot.model.coverage import Coverage
from covbot.model.report import TestsByLine
from covbot.reports.content import Content
from covbot.reports.refusal import Refusal

if TYPE_CHECKING:
    from covbot.reports.contexts.in_reports import RunsOf


class Contexts:
    """`written` gives the report's own paths for each path of `coverage`. Nothing is read or imported until asked."""

    def __init__(
        self, report: Path, format_name: str, root: Path, coverage: Coverage, written: Mapping[str, Sequence[str]]
    ) -> None:
        self._report, self._format, self._root = report.absolute(), format_name, root
        self._coverage, self._written = coverage, written

    def tests_by_line(self, path: str) -> TestsByLine:
        if path not in self._coverage:
            return {}
        try:
            if self._runs_in_report:
                from covbot.reports.contexts.names import by_line

                return by_line(run for written in self._written[path] for run in self._runs_in_report(written))
            return self._in_data_file(path) if path.endswith(".py") else {}
        except (Refusal, OSError):
            return {}

    @cached_property
    def _runs_in_report(self) -> "RunsOf | None":
        if self._format not in ("lcov", "coveragepy-json"):
            return None
        from covbot.reports.contexts.in_reports import in_coveragepy_json, in_lcov

        return (in_lcov if self._format == "lcov" else in_coveragepy_json)(Content(self._report))

    def _in_data_file(self, path: str) -> TestsByLine:
        if not self._data_files:
            return {}
        from covbot.reports.contexts.data_file import own_tests, tests_beside

        if self._format == "coveragepy-data":
            return own_tests(self._report, self._written[path])
        spellings, lines = [path, *self._written[path]], self._coverage[path].lines
        return next(filter(None, (tests_beside(file, spellings, lines) for file in self._data_files)), {})

    @cached_property
    def _data_files(self) -> list[Path]:
        """coverage.py keeps its data where the tests ran, which may be above the folder of the report."""
        if self._format == "coveragepy-data":
            return [self._report]
        folder = self._report.parent
        folders = [folder, *(above for above in folder.parents if above.is_relative_to(self._root))]
        return [file for file in (each / ".coverage" for each in folders) if file.is_file()]
