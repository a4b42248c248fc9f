"""From a Go profile's blocks to lines and statements. A block also spans blanks, comments and braces."""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from operator import attrgetter

from covbot.model.coverage import HIT, MISS, NONE, FileCoverage, Span, pack
from covbot.model.merge import merge_spans

_FILLER = b"(){}[],; \t"
_ENDS_STATEMENT = re.compile(rb"(?:[\w\x80-\xff)\]};:]|\+\+|--)$")
_COMMENT_OR_STRING = re.compile(rb"""//[^\n]*|/\*.*?\*/|"(?:[^"\\\n]++|\\.)*+"|'(?:[^'\\\n]++|\\.)*+'|`[^`]*`""", re.S)


def with_source(coverage: FileCoverage, source: Callable[[], Sequence[str]]) -> FileCoverage:
    """What `refine` gives. Statements are slow to find, so that waits until they are needed."""
    lines = line_classes(coverage.blocks, code_only(source()))
    return FileCoverage.lazy(lines, lambda: refine(coverage, code_only(source())), has_branches=False)


def code_only(lines: Sequence[str]) -> list[bytes]:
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


def line_classes(blocks: Sequence[Span], code: Sequence[bytes]) -> bytes:
    """The `lines` that `refine` gives. Only a block's first and last line need a closer look."""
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
    for block in blocks:
        if block.end > size:
            lines[block.end] = HIT if block.ran else MISS
    return bytes(lines).rstrip(b"\0")


def refine(coverage: FileCoverage, code: Sequence[bytes]) -> FileCoverage:
    """Lines past the end of the file stay, as proof that the profile is of other code."""
    own: dict[int, int] = {}  # from blocks that have code on the line
    touched: dict[int, int] = {}  # from a block that only opens there, as on a function's header
    statements: list[Span] = []
    for block in coverage.blocks:
        state = HIT if block.ran else MISS
        if block.end > len(code):
            own[block.end] = state
        if block.start <= len(code) and code[block.start - 1].strip(_FILLER):
            touched[block.start] = max(state, touched.get(block.start, MISS))
        parts = [(line, part) for line, part in _parts(block, code) if part]
        for line, part in parts:
            if part.strip(_FILLER):
                own[line] = max(state, own.get(line, MISS))
        statements += _statements(parts, block.ran)
    return replace(coverage, lines=pack(touched | own), statements=merge_spans(statements))


def _parts(block: Span, code: Sequence[bytes]) -> Iterator[tuple[int, bytes]]:
    for line in range(block.start, min(block.end, len(code)) + 1):
        start = max(block.start_column - 1, 0) if line == block.start else 0
        stop = block.end_column - 1 if line == block.end and block.end_column else None
        part = code[line - 1][start:stop].strip()
        yield line, part.removeprefix(b"{") if line == block.start else part


def _statements(parts: Sequence[tuple[int, bytes]], ran: bool) -> Iterator[Span]:
    """A nested block has a span of its own, so any bracket that opens inside this one continues a statement."""
    start = depth = 0
    for index, (line, part) in enumerate(parts, 1):
        if start or part.strip(_FILLER):
            start = start or line
            depth += sum(map(part.count, b"([{")) - sum(map(part.count, b")]}"))
            if index == len(parts) or (depth <= 0 and _ENDS_STATEMENT.search(part[-2:])):
                yield Span(start, 0, line, 0, ran)
                start = depth = 0
