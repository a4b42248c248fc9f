"""The reports of Stryker, cargo-mutants and PIT, each as its engine wrote it."""

import re
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import msgspec

from covbot.model.mutant import TESTS_NAMED, MutantStatus
from covbot.reports.refusal import Refusal, quoted
from covbot.reports.xml_stream import Attributes, XmlReader

# What each of an engine's words means. None is for a mutant that proves nothing either way.
_Statuses = Mapping[str, MutantStatus | None]


class Position(msgspec.Struct, frozen=True, order=True):
    """Both count from 1. The column is 0 where the engine gives none."""

    line: int
    column: int


class _Span(msgspec.Struct):
    start: Position
    end: Position


class Entry(NamedTuple):
    status: MutantStatus
    start: Position
    end: Position | None = None  # just past the code, where the engine gives columns
    replacement: str | None = None
    description: str = ""  # the engine's own words, for a mutant that names no replacement
    key: str = ""  # tells apart those that agree in all of the above
    tests: tuple[str, ...] = ()
    # What the report says of the source: the code that was replaced, and a name on one of these lines.
    original: str | None = None
    landmark: tuple[str, range] | None = None


class MutationReport(NamedTuple):
    entries: Mapping[str, Sequence[Entry]]  # by the path as written
    sources: Mapping[str, str] = {}
    tests_failed: bool = False  # before any mutant was made


class _Kind(msgspec.Struct):
    outcomes: msgspec.Raw = msgspec.Raw()


def parse(data: bytes) -> MutationReport:
    if data.lstrip().startswith(b"<"):
        reader = _PitReader()
        reader.feed(data, final=True)
        return MutationReport(reader.entries)
    if msgspec.json.decode(data, type=_Kind).outcomes:
        return _from_cargo(msgspec.json.decode(data, type=_CargoReport))
    return _from_stryker(msgspec.json.decode(data, type=_StrykerReport))


def _status(word: str, statuses: _Statuses) -> MutantStatus | None:
    if word not in statuses:
        raise Refusal(f"a mutant has the unknown status {quoted(word)}", "Run the engine again, or upgrade covbot.")
    return statuses[word]


# The JSON of StrykerJS, Stryker.NET and Stryker4s:
# https://github.com/stryker-mutator/mutation-testing-elements/tree/master/packages/report-schema

_STRYKER_STATUSES: _Statuses = {
    "Killed": "killed",
    "Timeout": "killed",
    "Survived": "survived",
    "Pending": "untried",
    "NoCoverage": "unreached",
    **dict.fromkeys(["CompileError", "RuntimeError", "Ignored"]),
}


class _StrykerMutant(msgspec.Struct, rename="camel"):
    mutator_name: str
    location: _Span
    status: str
    replacement: str | None = None
    covered_by: list[str] | None = None


class _File(msgspec.Struct):
    source: str
    mutants: list[_StrykerMutant]


class _Test(msgspec.Struct):
    id: str
    name: str


class _TestFile(msgspec.Struct):
    tests: list[_Test]


class _StrykerReport(msgspec.Struct, rename="camel"):
    files: dict[str, _File]
    test_files: dict[str, _TestFile] | None = None


def _from_stryker(report: _StrykerReport) -> MutationReport:
    # A runner that Stryker starts as a command has one test, in no file, which stands for all.
    names = {test.id: test.name for path, file in (report.test_files or {}).items() if path for test in file.tests}
    entries: dict[str, list[Entry]] = {path: [] for path in report.files}
    for path, file in report.files.items():
        for mutant in file.mutants:
            if status := _status(mutant.status, _STRYKER_STATUSES):
                span = mutant.location
                tests = tuple(names[test] for test in mutant.covered_by or () if test in names)
                entry = Entry(status, span.start, span.end, mutant.replacement, description=mutant.mutator_name)
                entries[path].append(entry._replace(tests=tests[:TESTS_NAMED]))
    return MutationReport(entries, {path: file.source for path, file in report.files.items()})


# `mutants.out/outcomes.json` of cargo-mutants: https://mutants.rs/mutants-out.html

# An Unviable one did not compile, and a Success was only compiled.
_CARGO_STATUSES: _Statuses = {
    "CaughtMutant": "killed",
    "Timeout": "killed",
    "MissedMutant": "survived",
    "Success": "untried",
    "Unviable": None,
    "Failure": None,
}
# As in "src/lib.rs:7:7: replace > with == in is_positive". Older versions give no name.
_OPERATOR = re.compile(r":\d+: (?:replace|delete) ([^\w\s]+) (?:with|in) ")


class _Function(msgspec.Struct):
    function_name: str
    span: _Span | None = None


class _CargoMutant(msgspec.Struct):
    file: str
    span: _Span
    replacement: str
    name: str = ""
    function: _Function | None = None


class _Scenario(msgspec.Struct, rename="pascal"):
    mutant: _CargoMutant


class _Outcome(msgspec.Struct):
    scenario: _Scenario | str  # the string is "Baseline"
    summary: str


class _CargoReport(msgspec.Struct):
    outcomes: list[_Outcome]


def _from_cargo(report: _CargoReport) -> MutationReport:
    entries: dict[str, list[Entry]] = {}
    tests_failed = False
    for outcome in report.outcomes:
        if isinstance(outcome.scenario, str):
            tests_failed = outcome.summary != "Success"
        elif status := _status(outcome.summary, _CARGO_STATUSES):
            mutant = outcome.scenario.mutant
            entries.setdefault(mutant.file, []).append(_cargo_entry(mutant, status))
    return MutationReport(entries, tests_failed=tests_failed)


def _cargo_entry(mutant: _CargoMutant, status: MutantStatus) -> Entry:
    span, function = mutant.span, mutant.function
    entry = Entry(status, span.start, span.end, mutant.replacement)
    if operator := _OPERATOR.search(mutant.name):
        entry = entry._replace(original=operator[1])
    if function and function.span:
        name = function.function_name.rpartition("::")[2]
        entry = entry._replace(landmark=(name, range(function.span.start.line, span.start.line + 1)))
    return entry


# `mutations.xml` of PIT, which gives a line and some words for each mutant: https://pitest.org/quickstart/mutators/

_PIT_STATUSES: _Statuses = {
    "KILLED": "killed",
    "TIMED_OUT": "killed",
    "MEMORY_ERROR": "killed",
    "SURVIVED": "survived",
    "STARTED": "untried",
    "NOT_STARTED": "untried",
    "NO_COVERAGE": "unreached",
    **dict.fromkeys(["NON_VIABLE", "RUN_ERROR", "EQUIVALENT"]),
}
# "shop.FeeTest.[engine:junit-jupiter]/[class:shop.FeeTest]/[method:free()]", or "shop.FeeTest.free(shop.FeeTest)"
_JUNIT_TEST = re.compile(r"(\w+)\.(?:\[engine:.*\[(?:method|test-template):)?(\w+)\(")
# "replaced int return with 0 for shop/Fee::of", "removed call to java/util/List::clear"
_WHERE = re.compile(r" for \S+::\S+$|(?<= )(?:[\w$]+/)+")


class _PitReader(XmlReader):
    def __init__(self) -> None:
        super().__init__()
        self.entries: dict[str, list[Entry]] = {}
        self._fields: dict[str, str] = {}

    def start(self, name: str, attributes: Attributes) -> None:
        if self.open == [""] and name != "mutations":
            raise ValueError(f"its root is <{name[:40]}>")
        if name == "mutation":
            self._fields = {"status": attributes.get("status", "")}
        else:
            self.want_text()

    def text(self, name: str, text: str) -> None:
        self._fields[name] = text

    def end(self, name: str) -> None:
        fields = self._fields
        if name != "mutation":
            return
        line = fields.get("lineNumber", "")
        if not (line.isdecimal() and fields["status"] and fields.get("sourceFile") and fields.get("mutatedClass")):
            raise Refusal("a mutation lacks its status, file, class or line")
        if status := _status(fields["status"], _PIT_STATUSES):
            folders = fields["mutatedClass"].split(".")[:-1]
            listed = fields.get("coveringTests", fields.get("succeedingTests", ""))
            tests = _JUNIT_TEST.finditer(listed.replace("|", "\n"))
            entry = Entry(
                status=status,
                start=Position(int(line), 0),
                description=_WHERE.sub("", fields.get("description", "")),
                key=" ".join(fields.get(key, "") for key in ("mutatedClass", "mutatedMethod", "mutator", "index")),
                tests=tuple(dict.fromkeys(f"{test[1]}.{test[2]}" for test in tests))[:TESTS_NAMED],
            )
            self.entries.setdefault("/".join([*folders, fields["sourceFile"]]), []).append(entry)
