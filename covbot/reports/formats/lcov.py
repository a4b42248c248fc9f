"""LCOV tracefiles, versions 1 and 2."""

import re
from collections import defaultdict
from collections.abc import Iterable

from covbot.model.coverage import Arm, Fingerprint
from covbot.model.report import RawReport
from covbot.reports import limits
from covbot.reports.builder import PLAIN_ARM, ReportBuilder, counted_branches
from covbot.reports.content import Content
from covbot.reports.coveragepy import branches as coveragepy_branches
from covbot.reports.numbers import ran, whole
from covbot.reports.refusal import Refusal, cut_short, over_limit, quoted

_END = "end_of_record"
_PADDING = " \t\ufeff"
# Nearly every record, which takes a shorter way.
_USUAL = re.compile(
    r"DA:([0-9]{1,9}),(0|[1-9][0-9]{0,19})|BRDA:([0-9]{1,9}),([0-9]{1,9}),([0-9]{1,9}),(-|0|[1-9][0-9]{0,19})"
)
# `FN:start,name` or `FN:start,end,name`. A C++ name can hold commas.
_FUNCTION = re.compile(r"(\d{1,9}),(?:(\d{1,9}),)?(.*)")
_FUNCTION_PLACE = re.compile(r"(\d{1,9}),(\d{1,9})(?:,(\d{1,9}))?")
_COVERAGEPY_ARM = re.compile(r"jump to line (\d{1,9})|jump to the function exit|return from .+|exit .+")
# Istanbul writes "NaN" for a branch that a source map has lost.
_NEVER_REACHED = ("-", "NaN")
_EXCEPTION_ARM = Arm("", kind="exception")


def read(content: Content) -> RawReport:
    _check_branch_count(content)
    report = ReportBuilder("lcov")
    add_records(report, content.lines())
    return report.finish()


def add_records(report: ReportBuilder, lines: Iterable[str]) -> None:
    section: _Section | None = None
    number = 0
    try:
        for number, line in enumerate(lines, 1):  # noqa: B007
            if section and (usual := _USUAL.fullmatch(line)):
                listed, hits, branching, block, branch, taken = usual.groups()
                if listed:
                    section.file.line(int(listed), hits != "0")
                else:
                    section.add_arm(int(branching), (block, branch), taken not in ("-", "0"))
                continue
            line = line.strip(_PADDING)
            if line.startswith(_END):
                if section:
                    section.close()
                # Joining files that lack a final newline leaves the next record on this line.
                section, line = None, line.removeprefix(_END).lstrip(_PADDING)
            kind, _, value = line.partition(":")
            if kind in ("SF", "KF"):
                if section:
                    raise cut_short()
                section = _Section(report, value)
            elif section:
                section.record(kind, value)
            elif kind in ("DA", "BRDA"):
                raise Refusal(f"a {kind} record has no SF record before it to name its file")
    except Refusal as refusal:
        refusal.line = refusal.line or number
        raise
    if section:
        raise cut_short(number)


def _check_branch_count(content: Content) -> None:
    """Counting is a hundred times quicker than reading up to the limit."""
    if sum(chunk.count(b"BRDA:") for chunk in content.utf8()) > limits.DETAILS:
        raise over_limit(f"the report has more than {limits.DETAILS:,} branch records")


class _Section:
    """The records from one `SF` to its `end_of_record`."""

    def __init__(self, report: ReportBuilder, path: str) -> None:
        self._report = report
        self.file = report.file(path)
        self._arms: dict[int, dict[tuple[str, str], bool]] = {}
        self._places: dict[str, tuple[int, int]] = {}
        self._exception_arms: set[tuple[int, str, str]] = set()
        # By name. Names can repeat, and then the nth FNDA belongs to the nth FN.
        self._functions: defaultdict[str, list[tuple[int, int]]] = defaultdict(list)
        self._calls: defaultdict[str, list[bool | None]] = defaultdict(list)
        self._held = 0
        self._line_digests: set[tuple[int, str]] = set()

    def record(self, kind: str, value: str) -> None:
        if kind == "DA":
            fields = value.split(",", 2)
            if len(fields) < 2:
                raise Refusal(f"the DA record {quoted(value)} has no hit count")
            number = whole(fields[0], "a line number")
            self.file.line(number, ran(fields[1]))
            if len(fields) == 3 and (digest := fields[2].strip()):
                self._line_digests.add((number, digest))
                self._report.budget.check_details(len(self._line_digests))
        elif kind == "BRDA":
            self._branch(value)
        elif kind == "FN":
            if found := _FUNCTION.fullmatch(value):
                self._functions[found[3]].append((int(found[1]), int(found[2] or 0)))
                self._hold_record()
        elif kind == "FNDA":
            count, _, name = value.partition(",")
            self._calls[name].append(_was_called(count))
            self._hold_record()
        elif kind == "FNL":
            if found := _FUNCTION_PLACE.fullmatch(value):
                self._report.budget.spend_details()
                self._places[found[1]] = int(found[2]), int(found[3] or 0)
        elif kind == "FNA":
            fields = value.split(",", 2)
            if len(fields) == 3 and fields[0] in self._places:
                self.file.function(fields[2], *self._places[fields[0]], _was_called(fields[1]))
        elif kind == "VER" and value.strip():
            self.file.fingerprint(Fingerprint(digests=frozenset([value.strip()])))
        elif kind == "LF" and value.strip("0 "):
            self._report.claims_lines = True

    def _hold_record(self) -> None:
        self._held += 1
        self._report.budget.check_details(self._held)

    def add_arm(self, line: int, key: tuple[str, str], taken: bool) -> None:
        """The key is its block and its branch."""
        arms = self._arms.setdefault(line, {})
        arms[key] = taken or arms.get(key, False)

    def _branch(self, value: str) -> None:
        # In version 2 the branch may be an expression, with commas of its own.
        head, _, count = value.rpartition(",")
        fields = head.split(",", 2)
        if len(fields) < 3:
            raise Refusal(f"the BRDA record {quoted(value)} lacks a field")
        line, block, branch = whole(fields[0], "a line number"), fields[1].strip(), fields[2].strip()
        taken = count.strip() not in _NEVER_REACHED and ran(count)
        # Version 2 flags a block with "e" (exception), "f" (fall-through) or "U" (marked unreachable).
        if "U" not in block:
            key = block.lstrip("ef"), branch
            self.add_arm(line, key, taken)
            if "e" in block[:2]:
                self._exception_arms.add((line, *key))

    def close(self) -> None:
        self._add_branches()
        self._add_functions()
        if self._line_digests:
            self.file.fingerprint(Fingerprint(line_digests=frozenset(self._line_digests)))

    def _add_functions(self) -> None:
        for name, places in self._functions.items():
            calls = self._calls[name]
            if len(calls) != len(places):
                # A call cannot be traced to one of several functions of a name.
                is_known = bool(calls) and None not in calls and (len(set(places)) == 1 or not any(calls))
                calls = [any(calls) if is_known else None] * len(places)
            for (start, end), called in zip(places, calls, strict=True):
                self.file.function(name, start, end, called)

    def _add_branches(self) -> None:
        # V8's tools (c8, Node's test runner) make each block a branch 0, and number only those that the run saw.
        unstable = all(branch == "0" for arms in self._arms.values() for _, branch in arms)
        for line, arms in self._arms.items():
            if unstable:
                taken = sum(arms.values())
                self.file.branches(line, counted_branches(taken, len(arms) - taken))
            elif (missed := _coveragepy_misses(arms)) is not None:
                self.file.branches(line, coveragepy_branches.branches(len(arms), missed))
            else:
                for (block, branch), was_taken in arms.items():
                    described = _EXCEPTION_ARM if (line, block, branch) in self._exception_arms else PLAIN_ARM
                    self.file.arm(line, (len(block), block, len(branch), branch), was_taken, described)


def _was_called(count: str) -> bool | None:
    """None for a count that is no number, such as Istanbul's `undefined`. The lines can be trusted without it."""
    try:
        return ran(count)
    except Refusal:
        return None


def _coveragepy_misses(arms: dict[tuple[str, str], bool]) -> list[int] | None:
    """Where the branches not taken lead, if coverage.py described them all."""
    missed = []
    for (_, branch), taken in arms.items():
        described = _COVERAGEPY_ARM.fullmatch(branch)
        if not described:
            return None
        if not taken:
            missed.append(int(described[1] or coveragepy_branches.EXIT))
    return missed
