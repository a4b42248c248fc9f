"""SimpleCov's .resultset.json, and the coverage.json of its JSON formatter."""

import re
from collections import Counter

from covbot.model.coverage import Arm, ArmKind, Fingerprint
from covbot.reports.builder import FileBuilder, ReportBuilder, Way
from covbot.reports.content import Content
from covbot.reports.json_stream import JsonStream, as_list, as_object, as_text
from covbot.reports.numbers import ran, state, whole
from covbot.reports.refusal import Refusal, quoted
from covbot.text import encodable

# Ruby's `[:kind, id, line, column, end line, end column]`
_PLACE = re.compile(r'\[:"?([^,"]{1,20})"?, \d+, (\d{1,18}), (\d{1,18}), (\d{1,18}), (\d{1,18})\]')
# `[Class, :name, line, column, end line, end column]`
_METHOD = re.compile(r'\[.*, :"?([^\s"]+)"?, (\d{1,9}), (\d{1,9}), (\d{1,9}), \d{1,9}\]')
_LABELS = {
    "then": "the then branch",
    "else": "the else branch",
    "when": "a when clause",
    "in": "an in clause",
    "body": "the loop's body",
}
# The value that the condition has on the way into each arm.
_OUTCOMES: dict[tuple[str, str], ArmKind] = {
    ("if", "then"): "true",
    ("if", "else"): "false",
    ("unless", "then"): "false",
    ("unless", "else"): "true",
    ("while", "body"): "true",
    ("until", "body"): "false",
}
# The formatter's word for what `:nocov:` and `simplecov:disable` comments exclude.
_IGNORED = "ignored"


def read(content: Content, report: ReportBuilder) -> None:
    stream = JsonStream(content)
    for outer in stream.members():
        if not stream.at_object():
            stream.value()
            continue
        # A result set has `suite.coverage.path`, and the formatter's output has `coverage.path`.
        for inner in stream.members():
            if inner == "coverage" and stream.at_object() and outer not in ("groups", "errors"):
                for path in stream.members():
                    _add_file(report, path, stream.value())
            elif outer == "coverage" and inner != "timestamp":
                _add_file(report, inner, stream.value())
            else:
                stream.value()
    stream.expect_end()


def _add_file(report: ReportBuilder, path: str, value: object) -> None:
    file = report.file(encodable(path))
    # Before 0.18, an entry is the bare list of lines.
    entry = {"lines": value} if isinstance(value, list) else as_object(value, f"the entry for {quoted(path)}")
    counts = as_list(entry.get("lines"), f"the list of lines of {quoted(path)}")
    if counts:
        file.fingerprint(Fingerprint(line_counts=frozenset([len(counts)])))
    file.rows((line, state(count), None) for line, count in enumerate(counts, 1) if count not in (None, _IGNORED))
    source = entry.get("source")
    if isinstance(source, list) and source and all(isinstance(line, str) for line in source):
        file.fingerprint(Fingerprint(sources=frozenset([encodable("\n".join(line.rstrip("\r\n") for line in source))])))
    _add_methods(file, entry.get("methods"))
    branches = entry.get("branches") or {}
    if isinstance(branches, list):
        _add_formatted_branches(file, branches)
    else:
        _add_branches(file, as_object(branches, "a file's `branches`"))


def _add_methods(file: FileBuilder, methods: object) -> None:
    """SimpleCov 1 lists them with `enable_coverage :method`."""
    if isinstance(methods, dict):
        for key, count in methods.items():
            if found := _METHOD.fullmatch(key):
                file.function(encodable(found[1]), int(found[2]), int(found[4]), ran(count), int(found[3]) + 1)
    elif isinstance(methods, list):
        for value in methods:
            method = as_object(value, "a method")
            if (count := method.get("coverage")) not in (None, _IGNORED):
                start, end = (whole(method.get(key), "a line number") for key in ("start_line", "end_line"))
                file.function(as_text(method.get("name"), "a method's name"), start, end, ran(count))


def _add_branches(file: FileBuilder, conditions: dict[str, object]) -> None:
    for condition, arms in conditions.items():
        keyword, place = _place(condition)
        for arm, count in as_object(arms, "a condition").items():
            kind, arm_place = _place(arm)
            # Ruby counts columns from 0.
            if kind in ("when", "in"):
                described = Arm("", _LABELS[kind], "case", arm_place[0], arm_place[1] + 1)
            else:
                described = Arm("", _LABELS.get(kind, ""), _OUTCOMES.get((keyword, kind), ""), place[0], place[1] + 1)
            file.way(place[0], Way((*place, *arm_place, kind), ran(count), described))


def _add_formatted_branches(file: FileBuilder, branches: list[object]) -> None:
    """The formatter leaves out the condition, so an arm counts on its own line."""
    seen: Counter[int] = Counter()
    for value in branches:
        branch = as_object(value, "a branch")
        line, kind = whole(branch.get("start_line"), "a line number"), branch.get("type")
        seen[line] += 1
        if branch.get("coverage") != _IGNORED:
            label = _LABELS.get(kind, "") if isinstance(kind, str) else ""
            file.way(line, Way((0, seen[line]), ran(branch.get("coverage")), Arm("", label)))


def _place(key: str) -> tuple[str, tuple[int, ...]]:
    found = _PLACE.fullmatch(key)
    if not found:
        raise Refusal(f"{quoted(key)} is not the place of a branch")
    return found[1], tuple(map(int, found.groups()[1:]))
