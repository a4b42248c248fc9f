"""Checks of the lines and columns at which a report says that code starts and ends."""

import re
from collections.abc import Iterator

from covbot.analysis.patch.staleness.source import STRONG, WEAK, Mismatch, Source
from covbot.model.coverage import FileCoverage, Span

_SCRIPTS = "javascript", "vue", "svelte"
_LLVM = "c", "rust", "swift"
_MARKER = re.compile(r"(?:c8|v8|coverage)[ :](?:ignore|disable|enable)|_EXCL_")


def listed_lines(coverage: FileCoverage, source: Source) -> Iterator[Mismatch]:
    """A run of listed lines starts and ends on code.

    Inside a run anything goes: llvm-cov lists the blank lines of a function, and c8 those of the whole file.
    """
    if coverage.blocks or coverage.fingerprint.whole_lines or _lists_every_line(coverage):
        return
    for line in sorted(source.without_code):
        if line == 1 or not coverage.at(line):
            continue
        # Converted from Go 1.27's profiles, a run ends on the line after its code.
        neighbours = [line - 1] if source.language == "go" else [line - 1, line + 1]
        if any(not coverage.at(other) and not _may_be_cut_out(other, line, source) for other in neighbours):
            yield Mismatch(line, WEAK, f"it lists line {line} of {source.path}, which holds no code")


def _may_be_cut_out(unlisted: int, listed: int, source: Source) -> bool:
    """Whether a marker, an `#if` or a filter for comments may have taken a line out of the middle of a run."""
    text = source.line(unlisted).strip()
    if _MARKER.search(text) or _MARKER.search(source.line(listed)):
        return True
    return source.language in _LLVM and not source.line(listed).strip() and text.startswith(("#", "/"))


def _lists_every_line(coverage: FileCoverage) -> bool:
    return all(coverage.lines[1:])


def go_blocks(coverage: FileCoverage, source: Source) -> Iterator[Mismatch]:
    if source.language != "go":
        return
    for block in coverage.blocks:
        if not _starts_block(*_cut_bytes(source.line(block.start), block.start_column)) and block.start > 1:
            yield _off("starts a block", block.start, block.start_column, STRONG, source)
        elif not _ends_block(*_cut_bytes(source.line(block.end), block.end_column)) and block.end > 1:
            yield _off("ends a block", block.end, block.end_column, STRONG, source)


def _cut_bytes(line: str, column: int) -> tuple[bytes, bytes]:
    """The line before and from a column. Go counts bytes. A column past the end gives a filler that fits no rule."""
    data = line.encode(errors="replace")
    return (data[: column - 1], data[column - 1 :]) if column - 1 <= len(data) else (b"?", b"?")


def _starts_block(before: bytes, after: bytes) -> bool:
    """At a brace or a statement, or just after `else` or the colon of a `case`."""
    if after.startswith(b"{") or before.endswith((b":", b"else")):
        return True
    starts_statement = not before.strip() or before.rstrip().endswith((b"{", b"}", b";", b":", b"*/", b"else"))
    return starts_statement and bool(after[:1].strip()) and not after.startswith((b"}", b"//"))


def _ends_block(before: bytes, after: bytes) -> bool:
    """At a brace or at the end of a statement. Go 1.27 also ends blocks at the start of a line."""
    if not before or before.endswith(b"}") or after.startswith((b"{", b"}")):
        return True
    return bool(before[-1:].strip()) and after.lstrip()[:1] in (b"", b"{", b"}", b";", b"/")


def script_statements(coverage: FileCoverage, source: Source) -> Iterator[Mismatch]:
    """Istanbul's statements. Line 1 is passed over, since a byte order mark or a loader's preamble shifts it."""
    if source.language not in _SCRIPTS:
        return
    spans = [span for span in coverage.statements if span.start > 1 and span.start_column]
    # A report that was merged from two tools has statements of both kinds.
    are_lines = coverage.fingerprint.whole_lines and all(map(_may_be_a_line, spans))
    for span in spans:
        if are_lines:
            mismatch = _whole_line(span, source)
        else:
            is_line = _may_be_a_line(span) and span.end_column and not _whole_line(span, source)
            mismatch = None if is_line else _between_tokens(span, source)
        if mismatch:
            yield mismatch


def _may_be_a_line(span: Span) -> bool:
    return span.start_column == 1 and span.start == span.end


def _whole_line(span: Span, source: Source) -> Mismatch | None:
    """c8 and Vitest 3 make each line a statement, so they record its length. They trim the last line."""
    line = _in_16_bit_units(source.line(span.start))
    if not span.end_column or len(line.rstrip()) <= span.end_column - 1 <= len(line):
        return None
    fact = f"it gives line {span.start} of {source.path} {span.end_column - 1} characters, and the line has {len(line)}"
    return Mismatch(span.start, STRONG, fact)


def _between_tokens(span: Span, source: Source) -> Mismatch | None:
    """A coarse source map puts a start in the indentation, and an end nowhere or beyond its line."""
    start, start_column, end, end_column, _ = span
    line = _in_16_bit_units(source.line(start))
    if start in source.without_code or start_column > len(line) or _splits_word(line, start_column):
        return _off("starts a statement", start, start_column, WEAK, source)
    line = line if end == start else _in_16_bit_units(source.line(end))
    if end_column > 1 and (end in source.without_code or _splits_word(line, end_column)):
        return _off("ends a statement", end, end_column, WEAK, source)
    return None


def _splits_word(line: str, column: int) -> bool:
    return 1 < column <= len(line) and line[column - 2 : column].isalnum()


def _in_16_bit_units(line: str) -> str:
    """JavaScript counts an emoji as two columns."""
    return line if line.isascii() else "".join("??" if character > "\uffff" else character for character in line)


def _off(what: str, line: int, column: int, weight: int, source: Source) -> Mismatch:
    return Mismatch(line, weight, f"it {what} at {source.path}:{line}:{column}, where the file does not")
