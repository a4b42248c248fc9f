"""coverage.py's analysis of Python source, run on text in memory."""

import warnings
from collections.abc import Iterable
from typing import NamedTuple, cast

from coverage import CoverageData, CoverageException, FileReporter
from coverage.parser import PythonParser
from coverage.results import analysis_from_file_reporter

from covbot.model.coverage import HIT, MISS, PARTIAL, FileCoverage, pack
from covbot.model.report import Trace
from covbot.reports.coveragepy import branches as coveragepy_branches
from covbot.reports.coveragepy.config import Config

_NAME = "<source>"
# Python's compiler raises the last three for null bytes and for very deep nesting.
_UNPARSED = (CoverageException, SyntaxError, ValueError, RecursionError, MemoryError)

_Arc = tuple[int, int]


def statements(source: str, config: Config) -> frozenset[int] | None:
    try:
        with warnings.catch_warnings(action="ignore"):
            return frozenset(_Source(source, config).lines())
    except _UNPARSED:
        return None


def reanalyse(source: str, trace: Trace, config: Config) -> FileCoverage | None:
    try:
        with warnings.catch_warnings(action="ignore"):
            analysis = analysis_from_file_reporter(cast(CoverageData, _Data(trace)), 0, _Source(source, config), _NAME)
    except _UNPARSED:
        return None
    states = {line: MISS if line in analysis.missing else HIT for line in analysis.statements if line > 0}
    missed = analysis.missing_branch_arcs()
    branches = {}
    for line, (total, taken) in analysis.branch_stats().items():
        if line in states:
            branches[line] = coveragepy_branches.branches(total, missed.get(line, ()))
            if taken < total and states[line] == HIT:
                states[line] = PARTIAL
    return FileCoverage(pack(states), branches=branches)


class _Data(NamedTuple):
    """The part of `CoverageData` that an analysis asks for."""

    trace: Trace

    def has_arcs(self) -> bool:
        return self.trace.arcs is not None

    def lines(self, _: str) -> Iterable[int]:
        return self.trace.lines

    def arcs(self, _: str) -> Iterable[_Arc]:
        return self.trace.arcs or ()


class _Source(FileReporter):
    """coverage.py's own reporter for Python reads the disk, and needs a `Coverage`."""

    def __init__(self, source: str, config: Config) -> None:
        super().__init__(_NAME)
        # As coverage.py prepares a file that it reads.
        text = source.removeprefix("\ufeff").replace("\r\n", "\n").replace("\r", "\n").replace("\f", " ")
        self._no_branch = config.no_branch
        self._parser = PythonParser(text if text.endswith("\n") else f"{text}\n", _NAME, config.exclude)
        self._parser.parse_source()

    def lines(self) -> set[int]:
        return self._parser.statements

    def excluded_lines(self) -> set[int]:
        return self._parser.excluded

    def translate_lines(self, lines: Iterable[int]) -> set[int]:
        return self._parser.translate_lines(lines)

    def translate_arcs(self, arcs: Iterable[_Arc]) -> set[_Arc]:
        return self._parser.translate_arcs(arcs)

    def arcs(self) -> set[_Arc]:
        return self._parser.arcs()

    def exit_counts(self) -> dict[int, int]:
        return self._parser.exit_counts()

    def no_branch_lines(self) -> set[int]:
        return self._parser.lines_matching(self._no_branch) if self._no_branch else set()
