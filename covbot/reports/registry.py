"""Reads a report of any format. Only the reader that it needs is imported."""

from importlib import import_module
from pathlib import Path

from covbot.errors import ReportError
from covbot.model.report import RawReport
from covbot.reports.content import Content
from covbot.reports.detection import detect
from covbot.reports.refusal import Refusal


def read_report(file: Path, shown_as: str) -> RawReport:
    """Raises `ReportError`, with a message that starts with `shown_as`."""
    try:
        content = Content(file)
        report: RawReport = import_module(f"covbot.reports.{detect(content)}").read(content)
    except Refusal as refusal:
        raise ReportError(refusal.message(shown_as)) from None
    except OSError as error:
        cause = error.strerror or error
        raise ReportError(f"{shown_as}: cannot be read ({cause}). Check the path and its permissions.") from None
    return report
