"""Reading the report files, on another core where that pays."""

from collections.abc import Callable, Sequence

from covbot.model.report import RawReport
from covbot.pipeline.background import in_background
from covbot.pipeline.inputs import Found

_WORTH_A_SECOND_CORE, _HUGE = 512 << 10, 8 << 20  # bytes


def start_reading(found: Sequence[Found]) -> Callable[[], list[RawReport]]:
    """In the background, if they are large enough."""
    return in_background(lambda: read_all(found), _size(found) > _WORTH_A_SECOND_CORE)


def are_huge(found: Sequence[Found]) -> bool:
    """Whether copying what they hold from another process would take longer than it saves."""
    return _size(found) > _HUGE


def read_all(found: Sequence[Found]) -> list[RawReport]:
    """One result for each report. Some may list no files, but not all of them."""
    from covbot.reports.registry import EmptyReport, read_report

    raws, refusals = [], []
    for report in found:
        try:
            raws.append(read_report(report.file, report.name, in_background))
        except EmptyReport as refusal:
            raws.append(RawReport("", ()))
            refusals.append(refusal)
    if refusals and len(refusals) == len(found):
        raise refusals[0]
    return raws


def _size(found: Sequence[Found]) -> int:
    files = [report.file for report in found]
    return sum(file.stat().st_size for file in files) if all(file.is_file() for file in files) else 0
