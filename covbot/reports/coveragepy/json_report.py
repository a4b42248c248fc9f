"""The output of `coverage json`."""

from collections import Counter, defaultdict

from covbot.model.coverage import HIT, MISS
from covbot.reports.builder import FileBuilder, ReportBuilder
from covbot.reports.content import Content
from covbot.reports.coveragepy import branches as coveragepy_branches
from covbot.reports.json_stream import JsonStream, as_list, as_object
from covbot.reports.numbers import whole
from covbot.reports.refusal import Refusal, quoted
from covbot.text import encodable

_Entry = dict[str, object]


def read(content: Content, report: ReportBuilder) -> None:
    stream = JsonStream(content)
    for key in stream.members():
        if key != "files":
            stream.value()
            continue
        for path in stream.members():
            entry = as_object(stream.value(), f"the entry for {quoted(path)}")
            file = report.file(encodable(path))
            _add_lines(file, entry)
            _add_branches(file, entry)
            _add_functions(file, entry)
    stream.expect_end()


def _add_lines(file: FileBuilder, entry: _Entry) -> None:
    # Older versions list an excluded line that ran as executed too.
    excluded = set(_lines(entry, "excluded_lines")) if "excluded_lines" in entry else set()
    file.rows((line, HIT, None) for line in _lines(entry, "executed_lines") if line not in excluded)
    file.rows((line, MISS, None) for line in _lines(entry, "missing_lines"))


def _add_branches(file: FileBuilder, entry: _Entry) -> None:
    totals = Counter(line for line, _ in _arcs(entry, "executed_branches"))
    missed: defaultdict[int, list[int]] = defaultdict(list)
    for line, target in _arcs(entry, "missing_branches"):
        totals[line] += 1
        missed[line].append(target)
    for line, total in totals.items():
        file.branches(line, coveragepy_branches.branches(total, missed[line]))


def _add_functions(file: FileBuilder, entry: _Entry) -> None:
    for name, value in as_object(entry.get("functions", {}), "a file's `functions`").items():
        function = as_object(value, "a function")
        executed = _lines(function, "executed_lines")
        if lines := executed + _lines(function, "missing_lines"):
            start = whole(function.get("start_line", min(lines)), "a line number")
            file.function(encodable(name), start, max(lines), bool(executed))


def _lines(entry: _Entry, key: str) -> list[int]:
    return [whole(number, "a line number") for number in as_list(entry.get(key), f"`{key}`")]


def _arcs(entry: _Entry, key: str) -> list[tuple[int, int]]:
    arcs = []
    for arc in as_list(entry.get(key, []), f"`{key}`"):
        if not isinstance(arc, list) or len(arc) != 2:
            raise Refusal(f"`{key}` holds something other than pairs of lines")
        arcs.append((whole(arc[0], "a line number"), whole(arc[1], "a line number")))
    return arcs
