"""Istanbul's JSON (coverage-final.json), from Jest, Vitest, nyc and c8."""

from collections import defaultdict

from covbot.model.coverage import Arm, Fingerprint, Span
from covbot.model.report import RawReport
from covbot.reports.builder import PLAIN_ARM, FileBuilder, ReportBuilder, counted_branches
from covbot.reports.content import Content
from covbot.reports.json_stream import JsonStream, as_list, as_object
from covbot.reports.numbers import ran, whole
from covbot.reports.refusal import Refusal, quoted
from covbot.text import encodable

_Entry = dict[str, object]


def read(content: Content) -> RawReport:
    report = ReportBuilder("istanbul-json")
    stream = JsonStream(content)
    for path in stream.members():
        add_entry(report, path, stream.value())
    stream.expect_end()
    return report.finish()


def add_entry(report: ReportBuilder, path: str, value: object) -> None:
    entry = as_object(value, f"the entry for {quoted(path)}")
    # Some versions of Jest wrap each entry.
    entry = as_object(entry.get("data", entry), f"the entry for {quoted(path)}")
    file = report.file(encodable(path))
    _add_statements(file, entry)
    _add_branches(file, entry)
    _add_functions(file, entry)
    # Only v8-to-istanbul writes this key.
    if "all" in entry:
        file.fingerprint(Fingerprint(whole_lines=True))


def _add_statements(file: FileBuilder, entry: _Entry) -> None:
    counts = as_object(entry.get("s"), "a file's `s`")
    for key, location in as_object(entry.get("statementMap"), "a file's `statementMap`").items():
        if key not in counts:
            raise Refusal(f"the statement {quoted(key)} has no count")
        file.statement(Span(*_point(location, "start"), *_point(location, "end"), _ran(counts[key])))


def _add_branches(file: FileBuilder, entry: _Entry) -> None:
    counts = as_object(entry.get("b", {}), "a file's `b`")
    v8_blocks: defaultdict[int, list[bool]] = defaultdict(list)
    seen: defaultdict[tuple[int, int], int] = defaultdict(int)
    for key, value in as_object(entry.get("branchMap", {}), "a file's `branchMap`").items():
        branch = as_object(value, "a branch")
        arms = [_ran(count) for count in as_list(counts.get(key), f"the count of the branch {quoted(key)}")]
        line, column = _point(branch.get("loc", {}), "start")
        line = whole(branch.get("line") or line, "a line number")
        kind = branch.get("type")
        if kind == "branch":
            # V8 reports only the blocks whose count differs from their parent's, so runs disagree on which exist.
            v8_blocks[line] += arms
            continue
        # `a || b ? c : d` starts two branches at one place.
        seen[line, column] += 1
        for index, taken in enumerate(arms):
            file.arm(line, (column, seen[line, column], index), taken, _describe(branch, index, len(arms)))
    for line, arms in v8_blocks.items():
        file.branches(line, counted_branches(arms.count(True), arms.count(False)))


def _add_functions(file: FileBuilder, entry: _Entry) -> None:
    counts = as_object(entry.get("f", {}), "a file's `f`")
    for key, value in as_object(entry.get("fnMap", {}), "a file's `fnMap`").items():
        function = as_object(value, "a function")
        name, body = function.get("name"), function.get("loc", {})
        # c8 gives a file that never loaded one made-up function.
        if isinstance(name, str) and name != "(empty-report)":
            line, column = _point(function.get("decl", body), "start")
            called = None if counts.get(key) is None else ran(counts[key])
            file.function(encodable(name), line, _point(body, "end")[0], called, column)


def _describe(branch: _Entry, index: int, count: int) -> Arm:
    """The arm at `index` of a branch that has `count` arms."""
    start = _point(branch.get("loc", {}), "start")
    locations = branch.get("locations")
    location = locations[index] if isinstance(locations, list) and index < len(locations) else None
    own_start = _point(location or {}, "start")
    # An `istanbul ignore` comment or a source map can take one of the two sides away.
    match branch.get("type"):
        case "if" if index:
            return Arm("", "the else branch", "false", *start)
        case "if":
            return Arm("", "the if branch", "true" if count == 2 or own_start == start else "false", *start)
        case "cond-expr" if index:
            return Arm("", "the false side of ?:", "false", *start)
        case "cond-expr":
            return Arm("", "the true side of ?:", "true" if count == 2 else "", *start)
        case "binary-expr":
            return Arm("", f"operand {index + 1} of the condition", "operand", *own_start)
        case "switch":
            return Arm("", f"case {index + 1} of the switch", "case", *own_start)
        case "default-arg":
            return Arm("", "the default value", "default-value", *own_start)
    return PLAIN_ARM


def _point(location: object, which: str) -> tuple[int, int]:
    """The line and column from 1, or 0 where a source map has lost it. Istanbul counts columns from 0."""
    # This is called for every place in a report, so the usual case takes a shorter way.
    if type(location) is dict and type(point := location.get(which)) is dict:
        line, column = point.get("line"), point.get("column")
        if type(line) is int and type(column) is int:
            return line, column + 1
    point = as_object(as_object(location, "a location").get(which, {}), "a location")
    column = point.get("column")
    return whole(point.get("line") or 0, "a line number"), 0 if column is None else whole(column, "a column") + 1


def _ran(count: object) -> bool:
    """JSON turns the NaN of a failed merge into null."""
    return count is not None and ran(count)
