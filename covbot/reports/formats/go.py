"""Go's cover profiles. A block also spans blanks, comments and braces, so only the source says which lines count."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from operator import attrgetter

from covbot.model.coverage import HIT, MISS, NONE, FileCoverage, Span
from covbot.model.merge import merge_spans
from covbot.model.report import RawFile
from covbot.reports.builder import ReportBuilder
from covbot.reports.content import Content
from covbot.reports.refusal import Refusal, quoted

# After the path: `line.column,line.column statements count`
_BLOCK = re.compile(r"(\d{1,18})\.(\d{1,18}),(\d{1,18})\.(\d{1,18})[ \t]+(\d{1,18})[ \t]+(\d{1,20})")
_FILLER = b"(){}[],; \t"
_ENDS_STATEMENT = re.compile(rb"(?:[\w\x80-\xff)\]};:]|\+\+|--)$")
_COMMENT_OR_STRING = re.compile(rb"""//[^\n]*|/\*.*?\*/|"(?:[^"\\\n]++|\\.)*+"|'(?:[^'\\\n]++|\\.)*+'|`[^`]*`""", re.S)


def read(content: Content, report: ReportBuilder) -> None:
    for first, passage in content.passages():
        blocks: defaultdict[str, list[Span]] = defaultdict(list)
        for number, line in enumerate(passage.split("\n")[1:], first):
            line = line.strip(" \t\ufeff")
            # Profiles joined with `cat` repeat the mode line.
            if not line or line.startswith("mode:"):
                continue
            path, _, rest = line.rpartition(":")
            block = _BLOCK.fullmatch(rest)
            if not block or not path:
                raise Refusal(f"{quoted(line)} is not a block of a Go profile, which may be truncated", line=number)
            start, start_column, end, end_column, statements, count = map(int, block.groups())
            spans = blocks[path]
            if statements:
                spans.append(Span(start, start_column, end, end_column, count > 0))
        for path, spans in blocks.items():
            report.file(path).blocks(spans)


def with_source(file: RawFile, source: Sequence[str]) -> FileCoverage:
    """The lines that hold code, and for a file that is detailed, its statements."""
    blocks, code = file.coverage.blocks, _code_only(source)
    lines = _line_classes(blocks, code)
    if not file.detailed:
        return FileCoverage(lines)
    statements = merge_spans(span for block in blocks for span in _statements(block, code))
    return FileCoverage(lines, statements=statements, blocks=blocks)


def _code_only(lines: Sequence[str]) -> list[bytes]:
    """The lines with comments blanked and strings filled in, each byte in its own column."""
    return _COMMENT_OR_STRING.sub(_cover, "\n".join(lines).encode()).split(b"\n")


def _cover(match: re.Match[bytes]) -> bytes:
    text = match[0]
    is_comment = text.startswith(b"/")
    filler = b" " if is_comment else b"s"
    if b"\n" not in text:
        return filler * len(text)
    *rows, last = (filler * len(row) for row in text.split(b"\n"))
    # The operator keeps a string that runs over several lines in one statement.
    return b"\n".join([*(row if is_comment or not row else row[:-1] + b"+" for row in rows), last])


def _line_classes(blocks: Sequence[Span], code: Sequence[bytes]) -> bytes:
    """A line is its blocks' that have code on it, or else that of one which only opens there, as a header is."""
    size = len(code)
    has_code = bytes([False, *(bool(line.strip().strip(_FILLER)) for line in code)])
    states = {ran: has_code.replace(b"\1", bytes([HIT if ran else MISS])) for ran in (False, True)}
    lines = bytearray(max(size, *(block.end for block in blocks)) + 1)
    touched = {}
    # Blocks that ran come last, and so win the lines that they share.
    for start, start_column, end, end_column, ran in sorted(blocks, key=attrgetter("ran")):
        state = HIT if ran else MISS
        if start > size:
            continue
        first = code[start - 1]
        if first.strip(_FILLER):
            touched[start] = state
        stop = end_column - 1 if end_column else None
        if first[max(start_column - 1, 0) : stop if start == end else None].strip().strip(_FILLER):
            lines[start] = state
        if start < end:
            inner = slice(start + 1, min(end, size + 1))
            lines[inner] = states[ran][inner]
            if end <= size and code[end - 1][:stop].strip().strip(_FILLER):
                lines[end] = state
    for line, state in touched.items():
        if lines[line] == NONE:
            lines[line] = state
    # Lines past the end of the file stay, as proof that the profile is of other code.
    for block in blocks:
        if block.end > size:
            lines[block.end] = HIT if block.ran else MISS
    return bytes(lines).rstrip(b"\0")


def _parts(block: Span, code: Sequence[bytes]) -> Iterator[tuple[int, bytes]]:
    for line in range(block.start, min(block.end, len(code)) + 1):
        start = max(block.start_column - 1, 0) if line == block.start else 0
        stop = block.end_column - 1 if line == block.end and block.end_column else None
        part = code[line - 1][start:stop].strip()
        yield line, part.removeprefix(b"{") if line == block.start else part


def _statements(block: Span, code: Sequence[bytes]) -> Iterator[Span]:
    """A nested block has a span of its own, so any bracket that opens inside this one continues a statement."""
    parts = [(line, part) for line, part in _parts(block, code) if part]
    start = depth = 0
    for index, (line, part) in enumerate(parts, 1):
        if start or part.strip(_FILLER):
            start = start or line
            depth += sum(map(part.count, b"([{")) - sum(map(part.count, b")]}"))
            if index == len(parts) or (depth <= 0 and _ENDS_STATEMENT.search(part[-2:])):
                yield Span(start, 0, line, 0, block.ran)
                start = depth = 0
