"""The JSON of `llvm-cov export`, which `swift test` and `cargo llvm-cov --json` write too.

It has no rows for lines. They are worked out by llvm-cov's own rules, so that they equal those of its LCOV export.
"""

from bisect import bisect_right
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import NamedTuple

from covbot.model.coverage import Arm, Function
from covbot.reports.builder import PLAIN_ARM, FileBuilder, ReportBuilder, Way
from covbot.reports.content import Content
from covbot.reports.json_stream import JsonStream, as_list, as_object, as_text
from covbot.reports.numbers import ran, whole
from covbot.reports.refusal import Refusal

_Json = dict[str, object]


class _Segment(NamedTuple):
    """A place where the count changes. It holds until the next segment."""

    line: int
    column: int
    ran: bool
    has_count: bool
    opens_region: bool
    is_gap: bool  # the space between two statements


class _Condition(NamedTuple):
    line: int
    column: int
    # Inside a macro that is used at that place: 1, or more for a macro that it uses in turn. Otherwise 0.
    macro: int
    was_true: bool
    was_false: bool


def read(content: Content, report: ReportBuilder) -> None:
    stream = JsonStream(content)
    conditions: list[tuple[FileBuilder, list[_Condition]]] = []
    functions: defaultdict[str, list[Function]] = defaultdict(list)
    version = ""
    for key in stream.members():
        if key == "version":
            version = str(stream.value())
        elif key != "data":
            stream.value()
        else:
            for kind, entry in _entries(stream):
                if kind == "files":
                    file = report.file(as_text(entry.get("filename"), "a file's `filename`"))
                    segments = _segments(entry)
                    # LLVM 18 changed a rule for lines, and is the first to write this key.
                    _add_lines(file, segments, since_llvm_18="mcdc_records" in entry)
                    conditions.append((file, _without_constants(list(_conditions(entry)), segments)))
                    report.budget.details.spend(len(conditions[-1][1]))
                elif listed := _function(entry):
                    functions[listed[0]].append(listed[1])
                    report.budget.details.spend()
    stream.expect_end()
    # The version comes last. From LLVM 21, which writes version 3, the LCOV export sums the conditions
    # that start at one place, such as those of the copies of a template.
    sums_copies = not version.startswith(("1.", "2."))
    for file, found in conditions:
        _add_branches(file, found, sums_copies)
        for function in functions.pop(file.path, ()):
            file.function(*function)


def _entries(stream: JsonStream) -> Iterator[tuple[str, _Json]]:
    """Each file and each function of `data`, with the name of its list."""
    for _ in stream.items():
        for kind in stream.members():
            if kind in ("files", "functions"):
                for _ in stream.items():
                    yield kind, as_object(stream.value(), f"an entry of `{kind}`")
            else:
                stream.value()


def _segments(entry: _Json) -> list[_Segment]:
    if "segments" not in entry:
        raise Refusal(
            "this is llvm-cov's summary, which does not say which lines ran", "Export it without `--summary-only`."
        )
    return [_segment(value) for value in as_list(entry["segments"], "a file's `segments`")]


def _add_lines(file: FileBuilder, segments: Sequence[_Segment], since_llvm_18: bool) -> None:
    carried: _Segment | None = None
    for line, group in groupby(segments, key=lambda segment: segment.line):
        own = list(group)
        if carried and line < carried.line:
            raise Refusal("a file's segments are out of order")
        if carried and carried.has_count:
            file.stretch(carried.line + 1, line, carried.ran)
        if (line_ran := _line_ran(own, carried, since_llvm_18)) is not None:
            file.line(line, line_ran)
        carried = own[-1]


def _line_ran(own: Sequence[_Segment], carried: _Segment | None, since_llvm_18: bool) -> bool | None:
    """For a line with these segments, into which `carried` runs on from above. None if it is not coverable."""
    opening = [segment for segment in own if segment.has_count and segment.opens_region]
    code = [segment for segment in opening if not segment.is_gap]
    starts_skipped = own[0].opens_region and not own[0].has_count  # a comment, or a block under `#if 0`
    is_counted = bool(code or (carried and carried.has_count)) and not starts_skipped
    if not (is_counted or (since_llvm_18 and opening)):
        return None
    return bool(carried and carried.ran) or any(segment.ran for segment in code)


def _segment(value: object) -> _Segment:
    # `[line, column, count, has count, opens a region, is a gap]`. The last came with LLVM 11.
    fields = _fields(value, 5, "a segment")
    line, column = whole(fields[0], "a line number"), whole(fields[1], "a column")
    return _Segment(line, column, ran(fields[2]), bool(fields[3]), bool(fields[4]), len(fields) > 5 and bool(fields[5]))


def _conditions(entry: _Json) -> Iterator[_Condition]:
    """A condition inside a macro counts where the macro is used."""
    # `[line, column, end line, end column, times true, times false, file id, ...]`
    for value in as_list(entry.get("branches", []), "a file's `branches`"):
        fields = _fields(value, 7, "a branch")
        line, column, _, _ = _place(fields)
        yield _Condition(line, column, 0, ran(fields[4]), ran(fields[5]))
    for value in as_list(entry.get("expansions", []), "a file's `expansions`"):
        expansion = as_object(value, "an expansion")
        line, column, _, _ = _place(_fields(expansion.get("source_region"), 4, "a region"))
        macros: dict[int, int] = {}
        for branch in as_list(expansion.get("branches", []), "an expansion's `branches`"):
            fields = _fields(branch, 7, "a branch")
            macro = macros.setdefault(whole(fields[6], "a file id"), len(macros) + 1)
            yield _Condition(line, column, macro, ran(fields[4]), ran(fields[5]))


def _without_constants(conditions: Sequence[_Condition], segments: Sequence[_Segment]) -> list[_Condition]:
    """`while (true)` is no branch, but the JSON lists it as never true and never false.

    So it does a condition that was never reached. The segments tell the two apart, except inside a macro, where
    `do { ... } while (0)` is by far the likelier.
    """
    decided = {condition[:3] for condition in conditions if condition.was_true or condition.was_false}

    def is_constant(condition: _Condition) -> bool:
        after = bisect_right(segments, condition[:2], key=lambda segment: segment[:2])
        was_reached = after > 0 and segments[after - 1].ran
        return condition[:3] not in decided and (was_reached or condition.macro > 0)

    return [condition for condition in conditions if not is_constant(condition)]


def _add_branches(file: FileBuilder, conditions: Sequence[_Condition], sums_copies: bool) -> None:
    copies: Counter[tuple[int, int, int]] = Counter()
    for line, column, macro, was_true, was_false in conditions:
        place = line, column, macro
        copies[place] += not sums_copies
        true, false = PLAIN_ARM, PLAIN_ARM
        if not macro:
            true = Arm("", f"the true side of the condition at column {column}", "true", line, column)
            false = Arm("", f"the false side of the condition at column {column}", "false", line, column)
        file.way(line, Way((*place, copies[place], 0), was_true, true))
        file.way(line, Way((*place, copies[place], 1), was_false, false))


def _function(entry: _Json) -> tuple[str, Function] | None:
    """With its file, which the export may leave out. A function's first region is its whole body."""
    paths = as_list(entry.get("filenames"), "a function's `filenames`")
    regions = as_list(entry.get("regions"), "a function's `regions`")
    if not (paths and regions):
        return None
    line, column, end, _ = _place(_fields(regions[0], 4, "a region"))
    function = Function(as_text(entry.get("name"), "a function's name"), line, end, ran(entry.get("count")), column)
    return as_text(paths[0], "a function's file").strip(), function


def _fields(value: object, least: int, what: str) -> list[object]:
    fields = as_list(value, what)
    if len(fields) < least:
        raise Refusal(f"{what} lacks a field")
    return fields


def _place(fields: Sequence[object]) -> list[int]:
    """The line and column where a region starts, and those where it ends."""
    return [whole(field, "a line or column") for field in fields[:4]]
