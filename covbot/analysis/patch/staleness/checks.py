"""Checks of what a report records about a file: its length, its checksums, and the lines and columns of its code."""

import re
from collections.abc import Iterator

from covbot.analysis.patch.staleness.version import CERTAIN, STRONG, WEAK, Mismatch, Version
from covbot.languages import exclusions
from covbot.languages.outline import BLANK
from covbot.model.coverage import FileCoverage, Span
from covbot.text import encode_source

_HEX_MD5 = r"[0-9a-fA-F]{32}"
_MARKER = r"(?:c8|v8|coverage)[ :](?:ignore|disable|enable)|_EXCL_"


def runs_past_the_end(coverage: FileCoverage, version: Version) -> bool:
    excess = coverage.last_line - max(len(version.lines), 1)
    if excess <= 0 or version.positions.past_the_end or version.has_line_directives:
        return False
    return excess > version.other_line_ends


def listed_line_without_code(coverage: FileCoverage, version: Version) -> int | None:
    """The first, if there is one. Old versions of coverage.py list line 1 of a file that has no code."""
    for line in sorted(version.without_code):
        # A line that looks blank may be inside a string or between brackets.
        if line > 1 and coverage.at(line) and version.outline and version.outline.mask[line] == BLANK:
            return line
    return None


def length(coverage: FileCoverage, version: Version) -> Iterator[Mismatch]:
    path, count, recorded = version.path, len(version.lines), coverage.fingerprint
    if version.positions.length == "entries":
        for entries in sorted(recorded.line_counts):
            if not _has_an_entry_for_each_line(entries, coverage, version):
                yield Mismatch(0, CERTAIN, f"it measured {entries} lines of {path}, which has {count}")
    elif version.positions.length == "stated":
        # PHPUnit counts the line ends, and later versions add one. Tools that merge reports count something else.
        for stated in sorted(recorded.stated_lengths):
            if stated >= coverage.last_line and abs(stated - count) > 1:
                yield Mismatch(0, WEAK, f"it gives {path} {stated} lines, and the file has {count}")
    elif version.positions.length == "rows" and _stops_short(coverage, version):
        yield Mismatch(0, STRONG, f"it measured {coverage.last_line} lines of {path}, which has {count}")


def _has_an_entry_for_each_line(count: int, coverage: FileCoverage, version: Version) -> bool:
    """SimpleCov has an entry for each line that was read, and reading stops at `__END__`."""
    if max(count, 1) == max(len(version.lines), 1) or "__END__" in (version.line(count), version.line(count + 1)):
        return True
    # An array that stops at its last statement may have had its empty entries cut off.
    rest = (line for line in range(count + 1, len(version.lines) + 1) if line not in version.without_code)
    is_cut = count == coverage.last_line < len(version.lines)
    return is_cut and all(version.line(line).strip("]}) \t") in ("", "end") for line in rest)


def _stops_short(coverage: FileCoverage, version: Version) -> bool:
    """Whether the report lists every line, even those where nothing runs, but only up to some line."""
    last = coverage.last_line
    if not _lists_every_line(coverage) or not "".join(version.lines[last:]).strip():
        return False
    if exclusions.with_marker(version.lines) or not version.outline:
        return False
    if any(not version.line(line).strip() and version.outline.mask[line] == BLANK for line in range(2, last)):
        return True
    # Vitest 3 lists lone braces as c8 does, but no blank lines, comments or types.
    later = (position for position, (first, _) in enumerate(version.outline.places) if first > last)
    goes_on = any(version.outline.statement(position).kind == "statement" for position in later)
    return goes_on and "}" in map(str.strip, version.lines[:last])


def checksums(coverage: FileCoverage, version: Version) -> Iterator[Mismatch]:
    recorded = coverage.fingerprint
    if recorded.line_digests:
        yield from _line_checksums(recorded.line_digests, version)
    # Not certain, since the bytes of a file with mixed line ends cannot be rebuilt from its lines.
    sums = {digest.lower() for digest in recorded.digests if re.fullmatch(_HEX_MD5, digest)}
    if sums and not sums <= {_md5(data).hex() for data in _ways_to_save(version.text)}:
        yield Mismatch(0, STRONG, f"its checksum of {version.path} is not the file's")
    if any(_plain(text) != _plain(version.text) for text in recorded.sources if text):
        yield Mismatch(0, STRONG, f"its copy of {version.path} differs from the file")


def _line_checksums(recorded: frozenset[tuple[int, str]], version: Version) -> Iterator[Mismatch]:
    """Tools may use any checksum, so these count only if one of them is the MD5 of some line of the file."""
    wrong = sorted(line for line, digest in recorded if digest not in _sums_of_line(version.line(line)))
    # Tools decode other characters in different ways, and some break a line at a form feed.
    wrong = [line for line in wrong if line > 1 and version.line(line).isascii() and "\f" not in version.text]
    if wrong:
        sums = {digest for line in version.lines if line for digest in _sums_of_line(line)}
        if any(digest in sums for _, digest in recorded):
            for line in wrong:
                yield Mismatch(line, STRONG, f"its checksum of line {line} of {version.path} is not that line's")


def _sums_of_line(line: str) -> Iterator[str]:
    """gcovr writes hexadecimal. lcov and coverage.py write Base64 without its padding."""
    from base64 import b64encode

    for text in (line, line + "\r", line.rstrip(), line.strip()):
        digest = _md5(encode_source(text))
        yield digest.hex()
        yield b64encode(digest).decode().rstrip("=")


def _ways_to_save(text: str) -> Iterator[bytes]:
    """The tests may have run in a checkout with other line ends than this one."""
    for whole in (text + "\n", text):
        for ended in (whole, whole.replace("\n", "\r\n")):
            yield from (encode_source(ended), encode_source("\ufeff" + ended), ended.encode("latin-1", "replace"))


def _plain(text: str) -> bytes:
    """Without what depends on the checkout or on a tool's guess at the encoding."""
    return text.replace("\r", "").encode("ascii", "ignore").rstrip()


def _md5(data: bytes) -> bytes:
    from hashlib import md5

    return md5(data, usedforsecurity=False).digest()


def listed_lines(coverage: FileCoverage, version: Version) -> Iterator[Mismatch]:
    """A run of listed lines starts and ends on code.

    Inside a run anything goes: llvm-cov lists the blank lines of a function, and c8 those of the whole file.
    """
    if coverage.blocks or coverage.fingerprint.whole_lines or _lists_every_line(coverage):
        return
    for line in sorted(version.without_code):
        if line == 1 or not coverage.at(line):
            continue
        # Converted from blocks, a run may end on the line after its code.
        neighbours = [line - 1] if version.positions.columns == "blocks" else [line - 1, line + 1]
        if any(not coverage.at(other) and not _may_be_cut_out(other, line, version) for other in neighbours):
            yield Mismatch(line, WEAK, f"it lists line {line} of {version.path}, which holds no code")


def _may_be_cut_out(unlisted: int, listed: int, version: Version) -> bool:
    """Whether a marker, an `#if` or a filter for comments may have taken a line out of the middle of a run."""
    text = version.line(unlisted).strip()
    if re.search(_MARKER, text) or re.search(_MARKER, version.line(listed)):
        return True
    return version.positions.blank_rows and not version.line(listed).strip() and text.startswith(("#", "/"))


def _lists_every_line(coverage: FileCoverage) -> bool:
    return all(coverage.lines[1:])


def columns(coverage: FileCoverage, version: Version) -> Iterator[Mismatch]:
    if version.positions.columns == "blocks":
        yield from _blocks(coverage, version)
    elif version.positions.columns == "statements":
        yield from _statements(coverage, version)


def _blocks(coverage: FileCoverage, version: Version) -> Iterator[Mismatch]:
    for block in coverage.blocks:
        if not _starts_block(*_cut_bytes(version.line(block.start), block.start_column)) and block.start > 1:
            yield _off("starts a block", block.start, block.start_column, STRONG, version)
        elif not _ends_block(*_cut_bytes(version.line(block.end), block.end_column)) and block.end > 1:
            yield _off("ends a block", block.end, block.end_column, STRONG, version)


def _cut_bytes(line: str, column: int) -> tuple[bytes, bytes]:
    """The line before and from a column. Go counts bytes. A column past the end gives a filler that fits no rule."""
    data = encode_source(line)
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


def _statements(coverage: FileCoverage, version: Version) -> Iterator[Mismatch]:
    """Istanbul's statements. Line 1 is passed over, since a byte order mark or a loader's preamble shifts it."""
    spans = [span for span in coverage.statements if span.start > 1 and span.start_column]
    # A report that was merged from two tools has statements of both kinds.
    are_lines = coverage.fingerprint.whole_lines and all(map(_may_be_a_line, spans))
    for span in spans:
        if are_lines:
            mismatch = _whole_line(span, version)
        elif _may_be_a_line(span) and span.end_column and not _whole_line(span, version):
            continue
        else:
            mismatch = _between_tokens(span, version)
        if mismatch:
            yield mismatch


def _may_be_a_line(span: Span) -> bool:
    return span.start_column == 1 and span.start == span.end


def _whole_line(span: Span, version: Version) -> Mismatch | None:
    """c8 and Vitest 3 make each line a statement, so they record its length. They trim the last line."""
    line = _in_16_bit_units(version.line(span.start))
    recorded = span.end_column - 1
    if not span.end_column or len(line.rstrip()) <= recorded <= len(line):
        return None
    fact = f"it gives line {span.start} of {version.path} {recorded} characters, and the line has {len(line)}"
    return Mismatch(span.start, STRONG, fact)


def _between_tokens(span: Span, version: Version) -> Mismatch | None:
    """A coarse source map puts a start in the indentation, and an end nowhere or beyond its line."""
    start, start_column, end, end_column, _ = span
    line = _in_16_bit_units(version.line(start))
    if start in version.without_code or start_column > len(line) or _splits_word(line, start_column):
        return _off("starts a statement", start, start_column, WEAK, version)
    line = _in_16_bit_units(version.line(end))
    if end_column > 1 and (end in version.without_code or _splits_word(line, end_column)):
        return _off("ends a statement", end, end_column, WEAK, version)
    return None


def _splits_word(line: str, column: int) -> bool:
    return 1 < column <= len(line) and line[column - 2 : column].isalnum()


def _in_16_bit_units(line: str) -> str:
    """Istanbul counts an emoji as two columns."""
    return line if line.isascii() else "".join("??" if character > "\uffff" else character for character in line)


def _off(what: str, line: int, column: int, weight: int, version: Version) -> Mismatch:
    return Mismatch(line, weight, f"it {what} at {version.path}:{line}:{column}, where the file does not")
