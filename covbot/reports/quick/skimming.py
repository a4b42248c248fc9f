"""What the quick readers share."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from operator import itemgetter
from typing import Generic, NamedTuple, TypeVar

from covbot.errors import ReportError
from covbot.model.coverage import HIT, NONE, PARTIAL, FileCoverage
from covbot.model.report import FormatName, RawReport
from covbot.reports import limits
from covbot.reports.builder import Budget, ReportBuilder
from covbot.reports.content import Content, Excerpt
from covbot.reports.refusal import Refusal

T = TypeVar("T")
# A plain reader's way to add one entry of a report.
AddEntry = Callable[[ReportBuilder, bytes], None]

LONGEST_ENTRY = 16 * limits.MIB
_WORTH_A_SECOND_CORE = limits.MIB
_MOST_REMEMBERED = 50_000


class Unusual(Exception):
    """The text is not laid out as the quick reader expects."""


class Rows(NamedTuple):
    """What skimming finds in one file's entry."""

    lines: bytes
    has_branches: bool
    details: int  # about how many branches and statements it holds


class Skimmed(NamedTuple):
    path: str
    excerpt: Excerpt
    rows: Rows | None  # none where they are unusual


class Remembered(Generic[T]):
    """Decodes each spelling once. A million rows have a few thousand different line numbers and counts."""

    def __init__(self, decode: Callable[[bytes], T]) -> None:
        self._decode = decode
        self._known: dict[bytes, T] = {}

    def all(self, texts: Sequence[bytes]) -> Sequence[T]:
        # `itemgetter` on a plain dict is the quickest way, but gives a tuple only for two keys or more.
        if len(texts) < 2:
            return list(map(self._decode, texts))
        pick = itemgetter(*texts)
        try:
            values: Sequence[T] = pick(self._known)
        except KeyError:
            if len(self._known) > _MOST_REMEMBERED:
                self._known.clear()
            self._known.update({text: self._decode(text) for text in set(texts).difference(self._known)})
            values = pick(self._known)
        return values


def line_number(text: bytes) -> int:
    if not (text.isdigit() and len(text) <= 6 and int(text)):
        raise Unusual
    return int(text)


def classes(numbers: Sequence[int], states: Sequence[int]) -> bytearray:
    """The class of each line, from rows that each have a line of their own."""
    lines = bytearray(numbers[-1] + 1 if numbers else 0)
    try:
        for number, state in zip(numbers, states, strict=True):
            lines[number] = state
    except IndexError:  # the rows are out of order
        return classes(*zip(*sorted(zip(numbers, states, strict=True)), strict=True))
    if len(lines) - lines.count(NONE) != len(numbers):
        raise Unusual
    return lines


def mark_partial(lines: bytearray, with_untaken_branch: Iterable[int]) -> None:
    size = len(lines)
    for number in with_untaken_branch:
        if number < size and lines[number] == HIT:
            lines[number] = PARTIAL


def quick_or_plain(
    quick: Callable[[Content], RawReport], plain: Callable[[Content], RawReport], content: Content
) -> RawReport:
    """Only the plain reader refuses a report, since it knows the line of the fault."""
    try:
        report = quick(content)
    except (Unusual, Refusal):
        report = None
    return report if report and any(file.coverage.lines for file in report.files) else plain(content)


def skim_all(content: Content, ending: bytes, skim: Callable[[int, bytes], Skimmed | None]) -> list[Skimmed]:
    """Gives `skim` each piece of the report that ends in `ending`, and the rest. Two cores share a large report."""

    def skim_part(start: int, stop: int | None) -> list[Skimmed]:
        budget, found = Budget(), []
        for offset, piece in pieces(content.part(start, stop), ending, start):
            if entry := skim(offset, piece):
                budget.spend_lines(len(entry.rows.lines) if entry.rows else 0)
                budget.spend_details()
                found.append(entry)
        return found

    middle = content.middle(ending, _WORTH_A_SECOND_CORE)
    if middle is None:
        return skim_part(0, None)
    second_half = content.in_background(lambda: skim_part(middle, None))
    return skim_part(0, middle) + second_half()


def pieces(chunks: Iterable[bytes], ending: bytes, offset: int = 0) -> Iterator[tuple[int, bytes]]:
    """Each piece with its ending, and where it starts. The last one may lack the ending."""
    held = b""
    for chunk in chunks:
        start, searched = 0, max(len(held) - len(ending), 0)
        held += chunk
        while (found := held.find(ending, max(start, searched))) >= 0:
            stop = found + len(ending)
            yield offset + start, held[start:stop]
            start = stop
        held, offset = held[start:], offset + start
        if len(held) > LONGEST_ENTRY:
            raise Unusual
    if held:
        yield offset, held


def assemble(
    report: ReportBuilder, content: Content, entries: Sequence[Skimmed], add: AddEntry, add_details: AddEntry
) -> RawReport:
    """A path with several entries is read in full, since their branches merge by identity.

    `add_details` is for an entry whose lines are known from skimming, so it may pass over them.
    """
    by_path: dict[str, list[Skimmed]] = {}
    for entry in entries:
        by_path.setdefault(entry.path.strip(), []).append(entry)
    for path, (first, *others) in by_path.items():
        if first.rows and not others:
            load = partial(_read_entry, report.format, add_details, content, first.excerpt)
            take(report, path, "", first.rows, load)
        else:
            for entry in first, *others:
                add(report, content.reread(entry.excerpt))
    return report.finish()


def take(report: ReportBuilder, path: str, module: str, rows: Rows, load: Callable[[], FileCoverage]) -> None:
    report.budget.spend_details(rows.details)
    report.file(path, module, apart=module or None).take(FileCoverage.lazy(rows.lines, load, rows.has_branches))


def only_file(content: Content, read: Callable[[], RawReport]) -> FileCoverage:
    """Reads one file's entry after the report was taken in, when nothing else is there to name it in an error."""
    try:
        return read().files[0].coverage
    except Refusal as refusal:
        refusal.line = 0
        raise ReportError(refusal.message(content.name)) from None


def _read_entry(format_name: FormatName, add: AddEntry, content: Content, excerpt: Excerpt) -> FileCoverage:
    def read() -> RawReport:
        report = ReportBuilder(format_name)
        add(report, content.reread(excerpt))
        return report.finish()

    return only_file(content, read)
