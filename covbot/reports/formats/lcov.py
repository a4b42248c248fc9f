"""LCOV tracefiles, versions 1 and 2.

The format: https://github.com/linux-test-project/lcov/blob/master/man/geninfo.1
"""

import re
from collections import defaultdict
from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

from covbot.model.coverage import Arm, Branches, Fingerprint
from covbot.model.memo import MOST_KEPT, Memo
from covbot.reports.builder import (
    DISTINCT_WAYS,
    PLAIN_ARM,
    ReportBuilder,
    Row,
    Way,
    counted_branches,
)
from covbot.reports.content import Content
from covbot.reports.coveragepy import branches as coveragepy_branches
from covbot.reports.numbers import ran, state, whole
from covbot.reports.refusal import Refusal, cut_short, quoted

_PADDING = " \t\ufeff"
_INDENT = re.compile(f"\n[{_PADDING}]+")
# Joining files that lack a final newline leaves the next record on the line of `end_of_record`.
_BOUNDARY = re.compile(f"\n(?=end_of_record|[SK]F:)(end_of_record[{_PADDING}]*)?(?:[SK]F:(.*))?")
# Only the first digit of a count is taken, which says as much and leaves far fewer spellings to decode.
_LINE = re.compile(r"\nDA:([0-9]++,[1-9](?=[0-9]*+[,\n])|[^,\n]*+,?[^,\n]*+)")
_BRANCH = re.compile(r"\nBRDA:([^,\n]*+),?([0-9]++,[0-9]++,[1-9](?=[0-9]*+\n)|.*)")
_STATED_LINES = re.compile(r"\nLF:[0 ]*[1-9]")
_DETAIL = re.compile(r"\n(FN|FNDA|FNL|FNA|VER):(.*)")
_LINE_DIGEST = re.compile(r"\nDA:([^,\n]*),[^,\n]*,[ \t]*(\S+)")
# `FN:start,name` or `FN:start,end,name`. A C++ name can hold commas.
_FUNCTION = re.compile(r"(\d{1,9}),(?:(\d{1,9}),)?(.*)")
_FUNCTION_PLACE = r"(\d{1,9}),(\d{1,9})(?:,(\d{1,9}))?"
_COVERAGEPY_ARM = r"jump to line (\d{1,9})|jump to the function exit|return from .+|exit .+"
# Istanbul writes "NaN" for a branch that a source map has lost.
_NEVER_REACHED = ("-", "NaN")
_EXCEPTION_ARM = Arm("", kind="exception")


def read(content: Content, report: ReportBuilder) -> None:
    section: _Section | None = None
    number, records = 0, ""
    try:
        for number, records, ends, path in stretches(content):  # noqa: B007
            _add(section, records)
            if ends and section:
                section.close()
                section = None
            if path is not None:
                if section:
                    raise cut_short()
                section = _Section(report, path)
    except Refusal as refusal:
        refusal.line = refusal.line or number + _sound_lines(section, records)
        raise
    if section:
        raise cut_short(number + records.count("\n") - 1)


class Stretch(NamedTuple):
    """The records up to a line that ends or starts a section."""

    first_line: int
    records: str
    ends_section: bool
    next_path: str | None  # of the section that starts


def stretches(content: Content) -> Iterator[Stretch]:
    for number, passage in content.passages():
        *parts, last = _BOUNDARY.split(_INDENT.sub("\n", passage))
        for records, end, path in zip(parts[::3], parts[1::3], parts[2::3], strict=True):
            yield Stretch(number, records, bool(end), path and path.strip(_PADDING))
            number += records.count("\n") + 1
        yield Stretch(number, last, False, None)


def _add(section: "_Section | None", records: str) -> None:
    if section:
        section.add(records)
    elif "\nDA:" in records or "\nBRDA:" in records:
        raise Refusal("a line or branch has no SF record before it to name its file")


def _sound_lines(section: "_Section | None", records: str) -> int:
    """How many of the records come before the first that is refused."""
    trial = section and _Section(ReportBuilder("lcov", lambda _: False), "")
    for index, record in enumerate(records.split("\n")[1:]):
        try:
            _add(trial, f"\n{record}")
        except Refusal:
            return index
    return records.count("\n")


class _Section:
    """The records from one `SF` to its `end_of_record`."""

    def __init__(self, report: ReportBuilder, path: str) -> None:
        self._report = report
        self._file = report.file(path)
        self._ways: defaultdict[int, list[Way]] = defaultdict(list)
        self._held = 0
        self._details: list[tuple[str, str]] = []
        self._line_digests: list[tuple[str, str]] = []

    def add(self, records: str) -> None:
        if rows := _LINE.findall(records):
            self._file.rows(_ROWS.all(rows))
        elif _STATED_LINES.search(records):
            self._report.claims_lines = True
        branches, ways = _BRANCH.findall(records), self._ways
        for number, rest in branches:
            if way := _WAYS[rest]:
                ways[_LINE_NUMBERS[number]].append(way)
        self._held += len(branches)
        if self._file.detailed:
            self._details += _DETAIL.findall(records)
            self._line_digests += _LINE_DIGEST.findall(records)
        self._report.budget.details.check(self._held + len(self._details) + len(self._line_digests))

    def close(self) -> None:
        self._add_branches()
        if self._file.detailed:
            self._add_details()

    def _add_branches(self) -> None:
        names = (str(way.key[-1]) for ways in self._ways.values() for way in ways)
        first = next(names, "")
        # V8's tools (c8, Node's test runner) make each block a branch 0, and number only those that the run saw.
        from_v8 = first == "0" and all(name == "0" for name in names)
        if from_v8 or not first.isdecimal():
            for line, listed in list(self._ways.items()):
                ways = DISTINCT_WAYS[tuple(listed)]
                if found := _counted(ways) if from_v8 else _from_coveragepy(ways):
                    self._file.branches(line, found)
                    del self._ways[line]
        self._file.ways(self._ways)

    def _add_details(self) -> None:
        # By name. Names can repeat, and then the nth FNDA belongs to the nth FN.
        functions: defaultdict[str, list[tuple[int, int]]] = defaultdict(list)
        calls: defaultdict[str, list[bool | None]] = defaultdict(list)
        # Version 2 numbers each function's place, and lists its aliases under that number.
        places: dict[str, tuple[int, int]] = {}
        for kind, value in self._details:
            value = value.rstrip(_PADDING)
            if kind == "FN" and (found := _FUNCTION.fullmatch(value)):
                functions[found[3]].append((int(found[1]), int(found[2] or 0)))
            elif kind == "FNDA":
                count, _, name = value.partition(",")
                calls[name].append(_was_called(count))
            elif kind == "FNL" and (found := re.fullmatch(_FUNCTION_PLACE, value)):
                places[found[1]] = int(found[2]), int(found[3] or 0)
            elif kind == "FNA" and len(fields := value.split(",", 2)) == 3 and fields[0] in places:
                self._file.function(fields[2], *places[fields[0]], _was_called(fields[1]))
            elif kind == "VER" and value:
                self._file.fingerprint(Fingerprint(digests=frozenset([value.strip()])))
        for name, namesakes in functions.items():
            for place, called in zip(namesakes, _calls_of(namesakes, calls[name]), strict=True):
                self._file.function(name, *place, called)
        if self._line_digests:
            digests = frozenset((_line_number(number), digest) for number, digest in self._line_digests)
            self._file.fingerprint(Fingerprint(line_digests=digests))


def _line_number(text: str) -> int:
    return whole(text, "a line number")


def _row(record: str) -> Row:
    number, _, count = record.partition(",")
    if not count:
        raise Refusal(f"the DA record {quoted(record)} has no hit count")
    return _line_number(number), state(count), None


def _way(fields: str) -> Way | None:
    """From `block,branch,count`. None for a branch that is marked unreachable."""
    if fields.count(",") < 2:
        raise Refusal(f"the BRDA record that ends in {quoted(fields)} lacks a field")
    # In version 2 the branch may be an expression, with commas of its own.
    block, _, rest = fields.partition(",")
    branch, _, count = rest.rpartition(",")
    block, branch = block.strip(), branch.strip()
    taken = count.strip() not in _NEVER_REACHED and ran(count)
    # Version 2 flags a block with "e" (exception), "f" (fall-through) or "U" (unreachable).
    if "U" in block:
        return None
    arm = _EXCEPTION_ARM if "e" in block[:2] else PLAIN_ARM
    block = block.lstrip("ef")
    key = len(block), block, len(branch), branch  # so that 9 comes before 10
    return _shared_way(key, taken, arm)


_LINE_NUMBERS, _ROWS, _WAYS = Memo(_line_number), Memo(_row), Memo(_way)
_shared_way = lru_cache(maxsize=MOST_KEPT)(Way)


def _counted(ways: tuple[Way, ...]) -> Branches:
    taken = sum(way.taken for way in ways)
    return counted_branches(taken, len(ways) - taken)


@lru_cache(maxsize=MOST_KEPT)
def _from_coveragepy(ways: tuple[Way, ...]) -> Branches | None:
    """None unless coverage.py described them all."""
    missed = []
    for way in ways:
        described = re.fullmatch(_COVERAGEPY_ARM, str(way.key[-1]))
        if not described:
            return None
        if not way.taken:
            missed.append(int(described[1] or coveragepy_branches.EXIT))
    return coveragepy_branches.branches(len(ways), missed)


def _calls_of(namesakes: list[tuple[int, int]], calls: list[bool | None]) -> list[bool | None]:
    """Whether each was called. With more or fewer counts than functions, a call cannot be traced to one of them."""
    if len(calls) == len(namesakes):
        return calls
    is_known = bool(calls) and None not in calls and (len(set(namesakes)) == 1 or not any(calls))
    return [any(calls) if is_known else None] * len(namesakes)


def _was_called(count: str) -> bool | None:
    """None for a count that is no number, such as Istanbul's `undefined`. The lines can be trusted without it."""
    try:
        return ran(count)
    except Refusal:
        return None
