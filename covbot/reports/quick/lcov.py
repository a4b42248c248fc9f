"""Skims LCOV, one section at a time."""

import re
from contextlib import suppress
from functools import partial
from itertools import compress

from covbot.model.coverage import HIT, MISS
from covbot.model.report import RawReport
from covbot.reports.builder import ReportBuilder
from covbot.reports.content import Content, as_utf8
from covbot.reports.formats import lcov as plain
from covbot.reports.quick.skimming import (
    Remembered,
    Rows,
    Skimmed,
    Unusual,
    assemble,
    classes,
    line_number,
    mark_partial,
    quick_or_plain,
    skim_all,
)

END = b"end_of_record"
_BEFORE_PATH = re.compile(rb"(?:[ \t\n]|TN:[^\n]*\n)*+")
_LINES_WITHOUT_CHECKSUM = re.compile(rb"(?:\nDA:\d++,\d++(?!,))++")
_ALL_BUT_SEPARATORS = bytes(byte for byte in range(256) if byte not in b",\n")


def read(content: Content) -> RawReport:
    return quick_or_plain(read_quickly, plain.read, content)


def read_quickly(content: Content) -> RawReport:
    entries = skim_all(content, END, partial(_skim, content))
    return assemble(ReportBuilder("lcov"), content, entries, _add_section, _add_details)


def _add_section(report: ReportBuilder, section: bytes) -> None:
    plain.add_records(report, with_newlines(section).decode().split("\n"))


def _add_details(report: ReportBuilder, section: bytes) -> None:
    _add_section(report, _LINES_WITHOUT_CHECKSUM.sub(b"", with_newlines(section)))
    report.claims_lines = False


def with_newlines(text: bytes) -> bytes:
    return text.replace(b"\r\n", b"\n").replace(b"\r", b"\n") if b"\r" in text else text


def _skim(content: Content, offset: int, piece: bytes) -> Skimmed | None:
    text = with_newlines(piece)
    start = before.end() if (before := _BEFORE_PATH.match(text)) else 0
    if start == len(text):
        return None
    if not (text.startswith(b"SF:", start) and text.endswith(b"\n" + END)):
        raise Unusual
    stop = text.index(b"\n", start)
    path = as_utf8(text[start + 3 : stop]).decode().rstrip(" \t\ufeff")
    rows = None
    with suppress(Unusual):
        rows = _rows(text[stop:])
    return Skimmed(path, content.excerpt(offset, piece), rows)


def _rows(text: bytes) -> Rows:
    (numbers, counts, *_), rest = _columns(text, b"\nDA:", (2, 3))
    (branch_lines, blocks, branches, branch_counts), rest = _columns(rest, b"\nBRDA:", (4,))
    # Anything else that the plain reader might take for a record, such as one after a space.
    if rest.count(b"DA:") != rest.count(b"\nFNDA:") or b"SF:" in rest or b"KF:" in rest:
        raise Unusual
    lines = classes(_LINE_NUMBERS.all(numbers), _STATES.all(counts))
    branching = _LINE_NUMBERS.all(branch_lines)
    # A branch that is listed twice was taken if either record says so.
    are_numbers = b"".join(blocks + branches).isdigit()
    names = (blocks, branches) if are_numbers else (_BLOCKS.all(blocks), _NAMES.all(branches))
    if len(set(zip(branching, *names, strict=True))) < len(branching):
        raise Unusual
    mark_partial(lines, compress(branching, _UNTAKEN.all(branch_counts)))
    return Rows(bytes(lines), bool(branching), len(branching))


def _columns(text: bytes, mark: bytes, widths: tuple[int, ...]) -> tuple[list[list[bytes]], bytes]:
    """The records that start with `mark`, as a list for each field, and the text without them."""
    start = text.find(mark)
    if start < 0:
        return [[]] * widths[0], text
    stop = text.index(b"\n", text.rfind(mark) + 1)
    records, between = text[start:stop], b""
    joined = records.replace(mark, b",")
    if b"\n" in joined:
        parts = re.split(b"(%b[^\n]*)" % mark, records)
        records, between = b"".join(parts[1::2]), b"".join(parts[::2])
        joined = records.replace(mark, b",")
    count = (len(records) - len(joined)) // (len(mark) - 1)
    separators = records.translate(None, _ALL_BUT_SEPARATORS)
    width = len(separators) // count
    if width not in widths or separators != b"\n".ljust(width, b",") * count:
        raise Unusual
    fields = joined.split(b",")
    return [fields[index::width] for index in range(1, width + 1)], text[:start] + between + text[stop:]


def _state(count: bytes) -> int:
    if not count.isdigit() or len(count) > 20:
        raise Unusual
    return HIT if int(count) else MISS


def _block(text: bytes) -> bytes:
    number = text.lstrip(b"ef")
    if not number.isdigit():
        raise Unusual
    return number


def _name(branch: bytes) -> str:
    return as_utf8(branch).decode().strip()


_LINE_NUMBERS = Remembered(line_number)
_STATES = Remembered(_state)
_UNTAKEN = Remembered(lambda count: count == b"-" or _state(count) == MISS)
_BLOCKS = Remembered(_block)
_NAMES = Remembered(_name)
