"""Checks of what a report records about the text of a file: its length, its checksums or the text itself."""

import re
from collections.abc import Iterator

from covbot.analysis.patch.staleness.source import CERTAIN, STRONG, WEAK, Mismatch, Source
from covbot.model.coverage import FileCoverage

_HEX_MD5 = re.compile(r"[0-9a-fA-F]{32}")


def lengths(coverage: FileCoverage, source: Source) -> Iterator[Mismatch]:
    length = len(source.lines)
    if source.language == "ruby":
        for count in sorted(coverage.fingerprint.line_counts):
            if not _fits_ruby(count, coverage, source):
                yield Mismatch(0, CERTAIN, f"it measured {count} lines of {source.path}, which has {length}")
    if source.language == "php":
        # PHPUnit counts the line ends, and later versions add one. Tools that merge reports count something else.
        for count in sorted(coverage.fingerprint.stated_lengths):
            if count >= coverage.last_line and abs(count - length) > 1:
                yield Mismatch(0, WEAK, f"it gives {source.path} {count} lines, and the file has {length}")


def _fits_ruby(count: int, coverage: FileCoverage, source: Source) -> bool:
    """SimpleCov has an entry for each line that Ruby read, and Ruby stops reading at `__END__`."""
    if max(count, 1) == max(len(source.lines), 1) or "__END__" in (source.line(count), source.line(count + 1)):
        return True
    # An array that stops at its last statement may have had its empty entries cut off.
    rest = (line for line in range(count + 1, len(source.lines) + 1) if line not in source.without_code)
    is_cut = count == coverage.last_line < len(source.lines)
    return is_cut and all(source.line(line).strip("]}) \t") in ("", "end") for line in rest)


def checksums(coverage: FileCoverage, source: Source) -> Iterator[Mismatch]:
    recorded = coverage.fingerprint
    if recorded.line_digests:
        yield from _line_checksums(recorded.line_digests, source)
    # Not certain, since the bytes of a file with mixed line ends cannot be rebuilt from its lines.
    sums = {digest.lower() for digest in recorded.digests if _HEX_MD5.fullmatch(digest)}
    if sums and not sums <= {_md5(data).hex() for data in _ways_to_save(source.text)}:
        yield Mismatch(0, STRONG, f"its checksum of {source.path} is not the file's")
    if any(_plain(text) != _plain(source.text) for text in recorded.sources if text):
        yield Mismatch(0, STRONG, f"its copy of {source.path} differs from the file")


def _line_checksums(recorded: frozenset[tuple[int, str]], source: Source) -> Iterator[Mismatch]:
    """Tools may use any checksum, so these count only if one of them is the MD5 of some line of the file."""
    wrong = sorted(line for line, digest in recorded if digest not in _sums_of_line(source.line(line)))
    # Tools decode other characters in different ways, and some break a line at a form feed.
    wrong = [line for line in wrong if line > 1 and source.line(line).isascii() and "\f" not in source.text]
    if wrong:
        sums = {digest for line in source.lines if line for digest in _sums_of_line(line)}
        if any(digest in sums for _, digest in recorded):
            for line in wrong:
                yield Mismatch(line, STRONG, f"its checksum of line {line} of {source.path} is not that line's")


def _sums_of_line(line: str) -> Iterator[str]:
    """gcovr writes hexadecimal. lcov and coverage.py write Base64 without its padding."""
    from base64 import b64encode

    for text in (line, line + "\r", line.rstrip(), line.strip()):
        digest = _md5(text.encode(errors="replace"))
        yield digest.hex()
        yield b64encode(digest).decode().rstrip("=")


def _ways_to_save(text: str) -> Iterator[bytes]:
    """The tests may have run in a checkout with other line ends than this one."""
    for whole in (text + "\n", text):
        for ended in (whole, whole.replace("\n", "\r\n")):
            for encoding in ("utf-8", "utf-8-sig", "latin-1"):
                yield ended.encode(encoding, "replace")


def _plain(text: str) -> bytes:
    """Without what depends on the checkout or on a tool's guess at the encoding."""
    return text.replace("\r", "").encode("ascii", "ignore").rstrip()


def _md5(data: bytes) -> bytes:
    from hashlib import md5

    return md5(data, usedforsecurity=False).digest()
