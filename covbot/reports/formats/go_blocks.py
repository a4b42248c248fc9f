"""From a Go profile's blocks to lines and statements. A block also spans blanks, comments and braces."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace

from covbot.languages.tokens.lexer import GO_PIECE
from covbot.model.coverage import HIT, MISS, FileCoverage, Span, pack
from covbot.model.merge import merge_spans

_FILLER = b"(){}[],; \t"
_ENDS_STATEMENT = re.compile(rb"(?:[\w\x80-\xff)\]};:]|\+\+|--)$")


def code_only(lines: Sequence[str]) -> list[bytes]:
    """The lines with comments blanked and strings filled in, each byte in its own column."""

    def cover(match: re.Match[str]) -> str:
        filler = " " if match[1] else "s"
        rows = [filler * len(row.encode()) for row in match[0].split("\n")]
        # The operator keeps a string that runs over several lines in one statement.
        return "\n".join([*(row if match[1] or not row else row[:-1] + "+" for row in rows[:-1]), rows[-1]])

    return GO_PIECE.sub(cover, "\n".join(lines)).encode().split(b"\n")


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
