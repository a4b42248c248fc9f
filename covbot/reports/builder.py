"""Collects a report's rows, in any order and with repeats, within the limits."""

from functools import lru_cache

from covbot.model.coverage import (
    HIT,
    MISS,
    NO_FINGERPRINT,
    PARTIAL,
    Arm,
    Branches,
    FileCoverage,
    Fingerprint,
    Function,
    Span,
)
from covbot.model.merge import merge_branches, merge_functions
from covbot.model.report import FormatName, RawFile, RawReport
from covbot.reports import limits
from covbot.reports.refusal import NoFiles, Refusal, over_limit

# .NET compilers give this line number to code that has no source.
HIDDEN_LINE = 0xFEEFEE

# Tells the arms of one line apart, and puts them in order.
ArmKey = tuple[int | str, ...]
_Position = tuple[int, int, int, int]
# An arm that the report does not describe. The builder gives every arm its id.
PLAIN_ARM = Arm("")


class Budget:
    """What one report has used of the limits."""

    def __init__(self) -> None:
        self._lines = self._span_lines = self._details = self._path_length = 0

    def spend_path(self, path: str) -> None:
        self._path_length += len(path)
        if self._path_length > limits.TOTAL_PATH_LENGTH:
            raise over_limit(f"the report's paths have more than {limits.TOTAL_PATH_LENGTH:,} characters in all")

    def spend_lines(self, count: int) -> None:
        self._lines += count
        if self._lines > limits.TOTAL_LINES:
            raise over_limit(f"the report's files have more than {limits.TOTAL_LINES:,} lines in all")

    def spend_span_lines(self, count: int) -> None:
        self._span_lines += count
        if self._span_lines > limits.TOTAL_SPAN_LINES:
            raise over_limit(f"the report's statements span more than {limits.TOTAL_SPAN_LINES:,} lines in all")

    def spend_details(self, count: int = 1) -> None:
        self._details += count
        if self._details > limits.DETAILS:
            self.check_details(0)

    def check_details(self, count: int) -> None:
        """Refuses unless there is room for so many more."""
        if self._details + count > limits.DETAILS:
            raise over_limit(f"the report has more than {limits.DETAILS:,} branches, statements and functions")


def is_source_line(number: int) -> bool:
    """Tools put generated code on line 0 or -1."""
    if number > limits.LINE_NUMBER and number != HIDDEN_LINE:
        raise over_limit(f"a line number is above {limits.LINE_NUMBER:,}")
    return 0 < number <= limits.LINE_NUMBER


@lru_cache(maxsize=1024)
def counted_branches(taken: int, missed: int) -> Branches:
    """For a report that does not say which branches were taken."""
    return Branches(max(taken, 0), max(taken, 0) + max(missed, 0))


class FileBuilder:
    __slots__ = (
        "_arms",
        "_blocks",
        "_branches",
        "_budget",
        "_fingerprint",
        "_functions",
        "_lines",
        "_statements",
        "_taken",
        "module",
        "path",
    )

    def __init__(self, path: str, module: str, budget: Budget) -> None:
        self.path = path
        self.module = module
        self._budget = budget
        self._lines = bytearray()
        self._branches: dict[int, Branches] = {}
        self._arms: dict[int, dict[tuple[ArmKey, str], tuple[bool, Arm]]] = {}
        self._statements: dict[_Position, bool] = {}
        self._blocks: dict[_Position, bool] = {}
        self._functions: dict[Function, None] = {}
        self._fingerprint = NO_FINGERPRINT
        self._taken: FileCoverage | None = None

    @property
    def is_blank(self) -> bool:
        return not self._lines and not self._branches

    def line(self, number: int, ran: bool) -> None:
        lines = self._lines
        if not 0 < number < len(lines):
            if not is_source_line(number):
                return
            self._reach(number)
        if ran:
            lines[number] = HIT
        elif not lines[number]:
            lines[number] = MISS

    def lines(self, start: int, stop: int, ran: bool) -> None:
        """The lines from `start` up to, but not including, `stop`."""
        if start < stop and is_source_line(stop - 1):
            self._budget.spend_span_lines(stop - max(start, 1))
            for number in range(max(start, 1), stop):
                self.line(number, ran)

    def adopt(self, lines: bytearray, branches: dict[int, Branches]) -> None:
        """Takes all the rows of a file that is blank."""
        self._budget.spend_lines(len(lines))
        self._budget.spend_details(len(branches))
        self._lines, self._branches = lines, branches

    def take(self, coverage: FileCoverage) -> None:
        """The whole file, from a quick reader."""
        self._budget.spend_lines(len(coverage.lines))
        self._taken = coverage

    def branches(self, line: int, found: Branches) -> None:
        """All the branches of a line, as one run saw them."""
        if found.total > 0 and is_source_line(line):
            known = self._branches.get(line)
            if known is None:
                self._budget.spend_details()
            elif known != found:
                found = merge_branches((known, found))
            self._branches[line] = found

    def arm(self, line: int, key: ArmKey, taken: bool, described: Arm = PLAIN_ARM) -> None:
        """One branch that has the same key in every run."""
        if is_source_line(line):
            arms = self._arms.setdefault(line, {})
            known = arms.get((key, described.label))
            if known is None:
                self._budget.spend_details()
            arms[key, described.label] = max(known, (taken, described)) if known else (taken, described)

    def statement(self, span: Span) -> None:
        self.line(span.start, span.ran)
        self._keep(span, self._statements)

    def block(self, span: Span) -> None:
        self._keep(span, self._blocks)

    def function(self, name: str, start: int, end: int = 0, ran: bool | None = None, column: int = 0) -> None:
        if name and is_source_line(start):
            function = Function(name, start, end if end >= start and is_source_line(end) else 0, ran, max(column, 0))
            if function not in self._functions:
                self._budget.spend_details()
                self._functions[function] = None

    def fingerprint(self, found: Fingerprint) -> None:
        self._fingerprint = self._fingerprint.union(found)

    def finish(self, scheme: str, shared: dict[Branches, Branches]) -> FileCoverage:
        if self._taken:
            return self._taken
        blocks = _spans(self._blocks)
        for block in sorted(blocks, key=lambda block: block.ran):
            self._reach(block.end)
            state = bytes([HIT if block.ran else MISS])
            self._lines[block.start : block.end + 1] = state * (block.end + 1 - block.start)
        for line, arms in self._arms.items():
            found = _named_branches(arms, scheme)
            found = shared.setdefault(found, found)
            known = self._branches.get(line)
            self._branches[line] = merge_branches((known, found)) if known else found
        lines, branches, size = self._lines, self._branches, len(self._lines)
        for line, found in branches.items():
            if found.taken < found.total and line < size and lines[line] == HIT:
                lines[line] = PARTIAL
        return FileCoverage(
            bytes(lines).rstrip(b"\0"),
            branches=branches,
            statements=_spans(self._statements),
            blocks=blocks,
            functions=merge_functions([self._functions]) if self._functions else (),
            fingerprint=self._fingerprint,
        )

    def _reach(self, number: int) -> None:
        """Makes room for that line, and for a few more, since rows mostly come in order."""
        if number >= len(self._lines):
            lacking = min(number + min(number, 64), limits.LINE_NUMBER) + 1 - len(self._lines)
            self._budget.spend_lines(lacking)
            self._lines += bytes(lacking)

    def _keep(self, span: Span, spans: dict[_Position, bool]) -> None:
        start, start_column, end, end_column, ran = span
        if not 0 < start <= end <= limits.LINE_NUMBER:
            if not is_source_line(start):
                return
            # Source maps and Go's //line comments can put the end before the start.
            if end < start or not is_source_line(end):
                end, end_column = start, 0
        position = start, start_column if start_column > 0 else 0, end, end_column if end_column > 0 else 0
        known = spans.get(position)
        if known is None:
            self._budget.spend_details()
            self._budget.spend_span_lines(end + 1 - start)
        spans[position] = known or ran


def _spans(found: dict[_Position, bool]) -> tuple[Span, ...]:
    return tuple([Span(*position, ran) for position, ran in sorted(found.items())]) if found else ()


def _named_branches(arms: dict[tuple[ArmKey, str], tuple[bool, Arm]], scheme: str) -> Branches:
    """An arm's id is its place on the line.

    Builds number their blocks differently. Were the ids the tool's own, two runs that missed the same arm under
    different numbers would have no miss in common, and would merge into a hit.
    """
    if all(taken for taken, _ in arms.values()):
        return Branches(len(arms), len(arms), scheme)
    in_order = (arms[key] for key in sorted(arms))
    missed = [Arm(str(place), *arm[1:]) for place, (taken, arm) in enumerate(in_order) if not taken]
    exceptions = sum(arm.kind == "exception" for arm in missed)
    return Branches(len(arms) - len(missed), len(arms), scheme, frozenset(missed), exceptions)


class ReportBuilder:
    def __init__(self, format_name: FormatName) -> None:
        self.budget = Budget()
        # Whether the report's own totals say that there are coverable lines.
        self.claims_lines = False
        self.format = format_name
        self._files: dict[tuple[str, object], FileBuilder] = {}
        self._roots: dict[str, None] = {}

    def file(self, path: str, module: str = "", apart: object = None) -> FileBuilder:
        """Entries for one path are one file, unless they differ in `apart`."""
        key = path.strip(), apart
        if len(key[0]) > limits.PATH_LENGTH:
            raise over_limit(f"a path is longer than {limits.PATH_LENGTH:,} characters")
        file = self._files.get(key)
        if file is None:
            if len(self._files) >= limits.FILES:
                raise over_limit(f"the report lists more than {limits.FILES:,} files")
            self.budget.spend_path(key[0])
            file = self._files[key] = FileBuilder(key[0], module, self.budget)
        return file

    def root(self, folder: str) -> None:
        self.budget.spend_details()
        self._roots[folder.strip()] = None

    @property
    def root_count(self) -> int:
        return len(self._roots)

    def finish(self) -> RawReport:
        if not self._files:
            raise NoFiles
        builders = list(self._files.values())
        self._files.clear()
        shared: dict[Branches, Branches] = {}
        files = []
        while builders:
            file = builders.pop()
            files.append(RawFile(file.path, file.finish(self.format, shared), file.module))
        if self.claims_lines and not any(file.coverage.lines for file in files):
            raise Refusal(
                "the report has totals but does not say which lines ran", "Ask the tool for a report with line details."
            )
        return RawReport(self.format, tuple(reversed(files)), tuple(self._roots))
