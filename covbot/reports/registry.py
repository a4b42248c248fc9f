"""Reads a report of any format."""

from collections.abc import Iterable
from functools import partial
from importlib import import_module
from operator import attrgetter
from pathlib import Path

from covbot.errors import ReportError
from covbot.model.report import FormatName, RawReport
from covbot.reports.builder import Detailed, ReportBuilder
from covbot.reports.content import Content
from covbot.reports.detection import detect
from covbot.reports.paths.index import normalise
from covbot.reports.refusal import NoFiles, Refusal

# What feeds a `ReportBuilder` from each format.
_READERS: dict[FormatName, str] = {
    "clover": "formats.clover:Reader.read",
    "cobertura": "formats.cobertura:Reader.read",
    "coveragepy-data": "coveragepy.data:read",
    "coveragepy-json": "coveragepy.json_report:read",
    "coveralls": "formats.coveralls:read",
    "go": "formats.go:read",
    "istanbul-json": "formats.istanbul:read",
    "jacoco": "formats.jacoco:Reader.read",
    "lcov": "formats.lcov:read",
    "llvm-cov-json": "formats.llvm_cov:read",
    "opencover": "formats.opencover:Reader.read",
    "simplecov": "formats.simplecov:read",
    "sonarqube": "formats.sonarqube:Reader.read",
}


class EmptyReport(ReportError):
    """The report is sound, but lists no files."""


def read_report(file: Path, shown_as: str, detailed: Detailed) -> RawReport:
    """Every file's lines and branches, and the details of those that are `detailed`.

    Raises `ReportError`, with a message that starts with `shown_as`.
    """
    try:
        content = Content(file)
        return read_as(detect(content), content, detailed)
    except NoFiles as refusal:
        raise EmptyReport(refusal.message(shown_as)) from None
    except Refusal as refusal:
        raise ReportError(refusal.message(shown_as)) from None
    except OSError as error:
        cause = error.strerror or error
        raise ReportError(f"{shown_as}: cannot be read ({cause}). Check the path and its permissions.") from None


def every_file(path: str) -> bool:
    return True


def no_file(path: str) -> bool:
    return False


def named_like(paths: Iterable[str]) -> Detailed:
    """Accepts every path of a report that may turn out to be one of these files. It can be sent to another process."""
    return partial(_is_among, frozenset(map(_name, paths)))


def _is_among(names: frozenset[str], path: str) -> bool:
    return _name(path) in names


def _name(path: str) -> str:
    return normalise(path).rpartition("/")[2].casefold()


def read_as(name: FormatName, content: Content, detailed: Detailed) -> RawReport:
    """To keep start-up quick, only the reader that is asked for is imported."""
    module, _, function = _READERS[name].partition(":")
    report = ReportBuilder(name, detailed)
    attrgetter(function)(import_module(f"covbot.reports.{module}"))(content, report)
    return report.finish()
