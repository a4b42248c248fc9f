"""Reads a report of any format. Only the reader that it needs is imported."""

from importlib import import_module
from pathlib import Path

from covbot.errors import ReportError
from covbot.formats.content import Content
from covbot.formats.detection import detect
from covbot.formats.refusal import Refusal
from covbot.model.report import RawReport


def read_report(file: Path, shown_as: str) -> RawReport:
    """Raises `ReportError`, with a message that starts with `shown_as`."""
    try:
        content = Content(file)
        report: RawReport = import_module(f"covbot.formats.{detect(content)}").read(content)
    except Refusal as refusal:
        raise ReportError(refusal.message(shown_as)) from None
    except OSError as error:
        cause = error.strerror or error
        raise ReportError(f"{shown_as}: cannot be read ({cause}). Check the path and its permissions.") from None
    return report
