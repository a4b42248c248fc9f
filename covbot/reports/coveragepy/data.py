"""coverage.py's `.coverage` database. It holds what ran; `internals` finds the rest in the source."""

import sqlite3
from contextlib import closing
from pathlib import Path
from tempfile import TemporaryDirectory

from coverage import CoverageData, CoverageException

from covbot.model.coverage import HIT
from covbot.model.notice import Notice
from covbot.model.report import Trace
from covbot.reports import limits
from covbot.reports.builder import ReportBuilder
from covbot.reports.content import Content
from covbot.reports.refusal import Refusal, not_a_report, over_limit, quoted

_USE_XML = "Run `coverage xml` where the tests ran, and use coverage.xml."
_REANALYSED = Notice(
    "reanalysed",
    "A .coverage file holds only what ran, so covbot worked out the other lines with its own Python and coverage.py. "
    "For the exact result of yours, run `coverage xml` and use coverage.xml.",
)


def read(content: Content, report: ReportBuilder) -> None:
    report.notices.append(_REANALYSED)
    # coverage.py opens a data file for writing, so it gets a copy.
    with TemporaryDirectory(prefix="covbot-") as folder:
        copy = Path(folder, "data")
        with copy.open("wb") as stream:
            stream.writelines(content.raw())
        data = CoverageData(copy)
        try:
            _vet(copy)
            data.read()
            _add_files(data, report)
        # SQLite lets any column hold any type, and coverage.py does not check.
        except (CoverageException, sqlite3.Error, TypeError, ValueError):
            cause = "the data file is damaged, or from a version of coverage.py that covbot cannot read"
            raise Refusal(cause, _USE_XML) from None
        finally:
            data.close(force=True)


def _vet(file: Path) -> None:
    """Refuses what coverage.py would take for an empty file, or would spend without bound on."""
    with closing(sqlite3.connect(file)) as database:
        kinds = dict(database.execute("select name, type from sqlite_master"))
        if "coverage_schema" not in kinds or not set(kinds.values()) <= {"table", "index"}:
            raise not_a_report("an SQLite database, but not one of coverage.py's")
        (longest,) = database.execute("select max(length(numbits)) from line_bits").fetchone()
        if (longest or 0) > limits.LINE_NUMBER // 8 + 1:
            raise over_limit(f"a line number is above {limits.LINE_NUMBER:,}")


def _add_files(data: CoverageData, report: ReportBuilder) -> None:
    for path in sorted(data.measured_files()):
        if not isinstance(path, str):
            raise TypeError(path)
        if plugin := data.file_tracer(path):
            raise Refusal(
                f"{quoted(path)} was measured by the plugin {quoted(plugin)}, which covbot does not load", _USE_XML
            )
        if data.has_arcs():
            arcs = frozenset((int(start), int(end)) for start, end in data.arcs(path) or ())
            trace = Trace(frozenset(line for arc in arcs for line in arc if line > 0), arcs)
        else:
            trace = Trace(frozenset(data.lines(path) or ()), None)
        report.budget.details.spend(len(trace.arcs or trace.lines))
        file = report.file(path, apart=path)
        file.rows((line, HIT, None) for line in trace.lines)
        file.trace = trace
