"""Collects a report's rows, in any order and with repeats, within the limits."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping
from functools import lru_cache, partial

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
from covbot.model.memo import Memo
from covbot.model.merge import merge_branches, merge_functions, merge_spans
from covbot.model.notice import Notice
from covbot.model.report import FormatName, RawFile, RawReport, Trace
from covbot.reports import limits
from covbot.reports.refusal import NoFiles, Refusal, over_limit

# .NET compilers give this line number to code that has no source.
HIDDEN_LINE = 0xFEEFEE

# Whether to read a file's statements, functions and fingerprint. It is given the path as the report wrote it.
Detailed = Callable[[str], bool]
# An arm that the report does not describe. The builder gives every arm its id.
PLAIN_ARM = Arm("")
# A line's number, its class without regard to branches, and its branches.
Row = tuple[int, int, Branches | None]
_SPARE_LINES = 100


class Way:
    """What one run saw of one arm. Readers share these, so they are hashed by identity, which is quick."""

    __slots__ = ("arm", "key", "taken")

    def __init__(self, key: tuple[int | str, ...], taken: bool, arm: Arm = PLAIN_ARM) -> None:
        """`key` is the same in every run. It tells the arms of a line apart, and puts them in order."""
        self.key, self.taken, self.arm = key, taken, arm


class Allowance:
    def __init__(self, most: int, excess: str) -> None:
        """`excess` says what has gone wrong, with `{}` for the limit."""
        self._left, self._excess = most, excess.format(f"{most:,}")

    def spend(self, count: int = 1) -> None:
        self.check(count)
        self._left -= count

    def check(self, count: int) -> None:
        """Refuses unless there is room for so many more."""
        if count > self._left:
            raise over_limit(self._excess)


class Budget:
    """What one report has left of the limits."""

    def __init__(self) -> None:
        self.paths = Allowance(limits.TOTAL_PATH_LENGTH, "the report's paths have more than {} characters in all")
        self.lines = Allowance(limits.TOTAL_LINES, "the report's files have more than {} lines in all")
        self.span_lines = Allowance(limits.TOTAL_SPAN_LINES, "the report's statements span more than {} lines in all")
        self.details = Allowance(limits.DETAILS, "the report has more than {} branches, statements and functions")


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
    def __init__(self, path: str, module: str, detailed: bool, budget: Budget) -> None:
        self.path = path
        self.module = module
        self.detailed = detailed
        self.trace: Trace | None = None
        self._budget = budget
        self._lines = bytearray()
        self._branches: dict[int, Branches] = {}
        self._ways: dict[int, tuple[Way, ...]] = {}
        self._new_ways: defaultdict[int, list[Way]] = defaultdict(list)
        # As sets, but in the report's order, which is nearly the sorted one.
        self._statements: dict[Span, None] = {}
        self._blocks: dict[Span, None] = {}
        self._functions: dict[Function, None] = {}
        self._fingerprint = NO_FINGERPRINT

    def line(self, number: int, ran: bool) -> None:
        self.rows([(number, HIT if ran else MISS, None)])

    def rows(self, rows: Iterable[Row]) -> None:
        """Of several rows for one line, the best counts."""
        lines, size = self._lines, len(self._lines)
        known, count = self._branches, len(self._branches)
        for number, state, branches in rows:
            if number >= size or number < 1:
                if not is_source_line(number):
                    continue
                size = self._reach(number)
            if state == HIT or state > lines[number]:
                lines[number] = state
            if branches and known.setdefault(number, branches) is not branches:
                self.branches(number, branches)
        self._budget.details.spend(len(known) - count)

    def stretch(self, start: int, stop: int, ran: bool) -> None:
        """The lines from `start` up to, but not including, `stop`."""
        if start < stop and is_source_line(stop - 1):
            numbers = range(max(start, 1), stop)
            self._budget.span_lines.spend(len(numbers))
            self.rows((number, HIT if ran else MISS, None) for number in numbers)

    def branches(self, line: int, found: Branches) -> None:
        """All the branches of a line, as one run saw them."""
        if found.total > 0 and 0 < line <= limits.LINE_NUMBER:
            known = self._branches.get(line)
            if known is None:
                self._budget.details.spend()
            elif known != found:
                found = merge_branches(frozenset([known, found]))
            self._branches[line] = found

    def way(self, line: int, way: Way) -> None:
        self._budget.details.spend()
        self._new_ways[line].append(way)

    def ways(self, by_line: dict[int, list[Way]]) -> None:
        """Keeps one way for each arm, in a form that lines alike share. Repeats do not count toward the limit."""
        for line in by_line.keys() & self._ways.keys():
            self._budget.details.spend(-len(self._ways[line]))
            by_line[line] += self._ways[line]
        distinct = DISTINCT_WAYS.all(map(tuple, by_line.values()))
        self._budget.details.spend(sum(map(len, distinct)))
        self._ways.update(zip(by_line, distinct, strict=True))

    def settle(self) -> None:
        """Takes in the ways that came one by one."""
        if self._new_ways:
            self._budget.details.spend(-sum(map(len, self._new_ways.values())))
            self.ways(self._new_ways)
            self._new_ways.clear()

    def statements(self, spans: Iterable[Span]) -> None:
        if self.detailed:
            self._keep(spans, self._statements)

    def blocks(self, spans: Iterable[Span]) -> None:
        self._keep(spans, self._blocks)

    def function(self, name: str, start: int, end: int = 0, ran: bool | None = None, column: int = 0) -> None:
        if self.detailed and name and is_source_line(start):
            function = Function(name, start, end if end >= start and is_source_line(end) else 0, ran, max(column, 0))
            if function not in self._functions:
                self._budget.details.spend()
                self._functions[function] = None

    def fingerprint(self, found: Fingerprint) -> None:
        if self.detailed:
            self._fingerprint = self._fingerprint.union(found)

    def finish(self, named: Mapping[tuple[Way, ...], Branches]) -> RawFile:
        self.settle()
        blocks = merge_spans(self._blocks) if self._blocks else ()
        for block in sorted(blocks, key=lambda block: block.ran):
            self._reach(block.end)
            state = bytes([HIT if block.ran else MISS])
            self._lines[block.start : block.end + 1] = state * (block.end + 1 - block.start)
        branches = self._branches
        for line, ways in self._ways.items():
            if line in branches:
                self.branches(line, named[ways])
            elif 0 < line <= limits.LINE_NUMBER:
                branches[line] = named[ways]
        lines, size = self._lines, len(self._lines)
        for line, found in branches.items():
            if found.taken < found.total and line < size and lines[line] == HIT:
                lines[line] = PARTIAL
        coverage = FileCoverage(
            bytes(lines).rstrip(b"\0"),
            branches=branches,
            statements=merge_spans(self._statements) if self._statements else (),
            blocks=blocks,
            functions=merge_functions([self._functions]) if self._functions else (),
            fingerprint=self._fingerprint,
        )
        return RawFile(self.path, coverage, self.module, self.trace, self.detailed)

    def _reach(self, number: int) -> int:
        """Makes room for that line, and for some more, since rows mostly come in order. Returns the new size."""
        if number >= len(self._lines):
            lacking = min(number + _SPARE_LINES, limits.LINE_NUMBER) + 1 - len(self._lines)
            self._budget.lines.spend(lacking)
            self._lines += bytes(lacking)
        return len(self._lines)

    def _keep(self, spans: Iterable[Span], kept: dict[Span, None]) -> None:
        new = {span: None for span in map(_mended, spans) if span and span not in kept}
        self._budget.details.spend(len(new))
        self._budget.span_lines.spend(sum([span.end + 1 - span.start for span in new]))
        kept |= new


def _mended(span: Span) -> Span | None:
    """None if it is not in the source."""
    start, start_column, end, end_column, ran = span
    if 0 < start <= end <= limits.LINE_NUMBER and start_column >= 0 <= end_column:
        return span
    if not is_source_line(start):
        return None
    # Source maps and Go's //line comments can put the end before the start.
    if end < start or not is_source_line(end):
        end, end_column = start, 0
    return Span(start, max(start_column, 0), end, max(end_column, 0), ran)


def _distinct(ways: tuple[Way, ...]) -> tuple[Way, ...]:
    """One for each arm, in order. An arm was taken if any run took it."""
    in_order = sorted(ways, key=lambda way: (way.key, way.arm.label, way.taken, way.arm))
    return tuple({(way.key, way.arm.label): way for way in in_order}.values())


DISTINCT_WAYS = Memo(_distinct)


def _named_branches(ways: tuple[Way, ...], scheme: str) -> Branches:
    """An arm's id is its place on the line.

    Builds number their blocks differently. Were the ids the tool's own, two runs that missed the same arm under
    different numbers would have no miss in common, and would merge into a hit.
    """
    missed = [Arm(str(place), *way.arm[1:]) for place, way in enumerate(ways) if not way.taken]
    exceptions = sum(arm.kind == "exception" for arm in missed)
    return Branches(len(ways) - len(missed), len(ways), scheme, frozenset(missed), exceptions)


class ReportBuilder:
    def __init__(self, format_name: FormatName, detailed: Detailed) -> None:
        self.budget = Budget()
        self.detailed = detailed
        # Whether the report's own totals say that there are coverable lines.
        self.claims_lines = False
        self.format = format_name
        self.notices: list[Notice] = []
        self._files: dict[tuple[str, object], FileBuilder] = {}
        self._latest: FileBuilder | None = None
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
            self.budget.paths.spend(len(key[0]))
            file = self._files[key] = FileBuilder(key[0], module, self.detailed(key[0]), self.budget)
        if self._latest and self._latest is not file:
            self._latest.settle()
        self._latest = file
        return file

    def root(self, folder: str) -> None:
        self.budget.details.spend()
        self._roots[folder.strip()] = None

    @property
    def root_count(self) -> int:
        return len(self._roots)

    def finish(self) -> RawReport:
        if not self._files:
            raise NoFiles
        builders = list(self._files.values())
        self._files.clear()
        named = Memo(partial(_named_branches, scheme=self.format))
        # Each builder is let go as soon as it is done, or a large report would be in memory twice.
        files = []
        while builders:
            files.append(builders.pop().finish(named))
        if self.claims_lines and not any(file.coverage.lines for file in files):
            raise Refusal(
                "the report has totals but does not say which lines ran", "Ask the tool for a report with line details."
            )
        return RawReport(self.format, tuple(reversed(files)), tuple(self._roots), tuple(self.notices))
