"""Skims Istanbul's JSON, whose reporter writes each file's entry on a line of its own, without spaces."""

import json
import re
from contextlib import suppress
from functools import partial
from itertools import compress

from covbot.model.coverage import HIT, MISS
from covbot.model.report import RawReport
from covbot.reports.builder import ReportBuilder
from covbot.reports.content import Content, Excerpt, as_utf8
from covbot.reports.formats import istanbul as plain
from covbot.reports.quick.skimming import (
    Remembered,
    Rows,
    Skimmed,
    Unusual,
    assemble,
    line_number,
    mark_partial,
    quick_or_plain,
    skim_all,
)
from covbot.reports.refusal import Refusal
from covbot.text import encodable

_CLOSING_LINE = Skimmed("", Excerpt(0, 0, 0, None), None)
_PATH = re.compile(rb'([{,])("(?:[^"\\]|\\.){0,9000}+"): ?(?=\{"path":)')
_STATEMENT = re.compile(rb'"(\d++)":\{"start":\{"line":(\d++),"column":[-\w]++\}[^}]*+\}\}')
_BRANCH_KEY = re.compile(rb'"(\d++)":\[([^]]*+)\]')
# A branch's line is its `line`, which comes before or after its places, or else the start of its `loc`.
_BRANCH_LINE = re.compile(
    rb'(?:"type":"[\w-]++",)?(?:"line":(\d++),)?"loc":\{"start":\{"line":(\d++),"column":[-\w]++\}[^}]*+\}\},'
    rb'(?:"type":"[\w-]++",)?"locations":\[[^]]*+\](?:,"line":(\d++))?\}'
)


def read(content: Content) -> RawReport:
    return quick_or_plain(read_quickly, plain.read, content)


def read_quickly(content: Content) -> RawReport:
    entries = skim_all(content, b"\n", partial(_skim, content))
    # A report that was cut between two entries lacks the line with the closing brace.
    if not entries or entries.pop() != _CLOSING_LINE or _CLOSING_LINE in entries:
        raise Unusual
    return assemble(ReportBuilder("istanbul-json"), content, entries, _add_entry, _add_entry)


def _add_entry(report: ReportBuilder, line: bytes) -> None:
    try:
        ((path, entry),) = json.loads(b"{" + line[1:] + b"}").items()
    except (ValueError, RecursionError):
        raise Refusal("the JSON is malformed") from None
    plain.add_entry(report, path, entry)


def _skim(content: Content, offset: int, line: bytes) -> Skimmed | None:
    if offset and len(line) < 4 and line.rstrip(b"\r\n") in (b"}", b""):
        return _CLOSING_LINE if line.startswith(b"}") else None
    found = _PATH.match(line)
    if not found or found[1] != (b"," if offset else b"{") or not line.endswith((b"}\n", b"}\r\n")):
        raise Unusual
    try:
        path = encodable(json.loads(as_utf8(found[2])))
    except ValueError:
        raise Unusual from None
    rows = None
    with suppress(Unusual):
        rows = _rows(line)
    return Skimmed(path, content.excerpt(offset, line), rows)


def _rows(entry: bytes) -> Rows:
    start = _after(entry, b'"statementMap":{', 0)
    stop = start if entry.startswith(b"}", start) else _after(entry, b"}}}", start) - 1
    # What lies between the statements, and each one's key and first line.
    statements = _STATEMENT.split(entry[start:stop])
    counts = _flat_object(entry, b',"s":{', stop)
    fields = counts.replace(b'":', b',"').split(b',"') if counts else [b'"']
    fields[0] = fields[0][1:]
    keys = statements[1::3]
    if b"".join(statements[::3]).strip(b",") or (keys or [b""]) != fields[::2] or len(keys) != len(fields[1::2]):
        raise Unusual
    numbers = _LINE_NUMBERS.all(statements[2::3])
    lines = bytearray(max(numbers, default=-1) + 1)
    for number in numbers:
        lines[number] = MISS
    for number in compress(numbers, _RAN.all(fields[1::2])):
        lines[number] = HIT
    branches = _BRANCH_KEY.findall(_flat_object(entry, b',"b":{', stop))
    at = _after(entry, b',"branchMap":{', stop)
    # V8's blocks and Istanbul's branches merge by count where they share a line. No tool writes both.
    if entry.count(b'"type":"branch"', at) not in (0, len(branches)):
        raise Unusual
    partial_lines = []
    for key, _ in compress(branches, _HAS_UNTAKEN.all([arms for _, arms in branches])):
        at = _after(entry, b'"%b":{' % key, at)
        if not (place := _BRANCH_LINE.match(entry, at)):
            raise Unusual
        partial_lines.append(place[3] or place[1] or place[2])
        at = place.end()
    mark_partial(lines, _LINE_NUMBERS.all(partial_lines))
    return Rows(bytes(lines), bool(branches), len(numbers) + 2 * len(branches))


def _after(entry: bytes, mark: bytes, start: int) -> int:
    found = entry.find(mark, start)
    if found < 0:
        raise Unusual
    return found + len(mark)


def _flat_object(entry: bytes, mark: bytes, start: int) -> bytes:
    """The members of the object that `mark` opens. The counts come last, or nearly so."""
    found = entry.rfind(mark, start)
    if found < 0:
        raise Unusual
    return entry[found + len(mark) : _after(entry, b"}", found) - 1]


def _ran(count: bytes) -> bool:
    if not count.removeprefix(b"-").isdigit() or len(count) > 20:
        raise Unusual
    return int(count) > 0


_LINE_NUMBERS = Remembered(line_number)
_RAN = Remembered(_ran)
_HAS_UNTAKEN = Remembered(lambda arms: bool(arms) and not all(_RAN.all(arms.split(b","))))
