"""Go's cover profiles."""

import re

from covbot.model.coverage import Span
from covbot.model.report import RawReport
from covbot.reports.builder import FileBuilder, ReportBuilder
from covbot.reports.content import Content
from covbot.reports.refusal import Refusal, quoted

# After the path: `line.column,line.column statements count`
_BLOCK = re.compile(r"(\d{1,18})\.(\d{1,18}),(\d{1,18})\.(\d{1,18})[ \t]+(\d{1,18})[ \t]+(\d{1,20})")


def read(content: Content) -> RawReport:
    report = ReportBuilder("go")
    file: FileBuilder | None = None
    number = 0
    try:
        for number, line in enumerate(content.lines(), 1):  # noqa: B007
            line = line.strip(" \t\ufeff")
            # Profiles joined with `cat` repeat the mode line.
            if not line or line.startswith("mode:"):
                continue
            path, _, rest = line.rpartition(":")
            block = _BLOCK.fullmatch(rest)
            if not block or not path:
                raise Refusal(f"{quoted(line)} is not a block of a Go profile, which may be truncated")
            start, start_column, end, end_column, statements, count = map(int, block.groups())
            if not file or path != file.path:
                file = report.file(path)
            if statements:
                file.block(Span(start, start_column, end, end_column, count > 0))
    except Refusal as refusal:
        refusal.line = refusal.line or number
        raise
    return report.finish()
