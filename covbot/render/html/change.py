"""The files that the page shows under the verdict, changed or with lost coverage, and the marks beside their lines."""

from collections import defaultdict
from collections.abc import Iterable
from typing import Literal, NamedTuple

from covbot.model.coverage import HIT
from covbot.model.listing import Detail, Listing
from covbot.model.outcome import ChangedFile, Outcome, Range
from covbot.render.figures import runs
from covbot.render.gaps import MEANINGS, WORDS, GapKind, ListedGap
from covbot.render.safe_text import cut
from covbot.render.wording import REASONS

MOST_FILES = 1_000
_LONGEST_QUOTE = 60
_NEAR = 4  # lines

SourceChoice = Literal["all", "changed", "none"]


class MarkStyle(NamedTuple):
    word: str
    sign: str
    tone: Literal["hit", "missed", "partial", "excused", "plain"]  # a class in the style sheet
    meaning: str


_EXCUSED_SIGNS = {"moved": "⇄", "reformatted": "¶", "retyped": ":", "renamed": "=", "inherited": "«"}

# In the legend's order. The keys are every `Mark` and every `Reason`, and what the outcome says of other lines.
MARKS: dict[str, MarkStyle] = {
    "hit": MarkStyle("hit", "✓", "hit", "ran"),
    "missed": MarkStyle("missed", "✗", "missed", MEANINGS["missed"]),
    "partial": MarkStyle("partial", "◐", "partial", MEANINGS["partial"]),
    "uncalled": MarkStyle(
        WORDS["uncalled"], "∅", "missed", "a changed function that never ran; a header that did counts as a hit"
    ),
    "unchecked": MarkStyle(WORDS["unchecked"], "!", "partial", "ran, but can be broken without a test failing"),
    "continued": MarkStyle("with", "↳", "plain", "part of the statement at that line, which counts once"),
    "lost": MarkStyle("lost", "↓", "missed", "unchanged, and better covered at the base"),
    "unlisted": MarkStyle("no data", "?", "partial", "changed code that no report lists"),
    "flaky": MarkStyle("flaky", "≈", "plain", "its coverage keeps flipping on the base branch; no loss and no gain"),
} | {
    reason: MarkStyle(
        reason.replace("-", " "),
        _EXCUSED_SIGNS.get(reason, "·"),
        "excused" if reason in _EXCUSED_SIGNS else "plain",
        f"not counted: {meaning}",
    )
    for reason, meaning in REASONS.items()
}


class Stop(NamedTuple):
    """A place that the page lists and steps to: a gap, code without data, or lines that lost coverage."""

    start: int
    end: int
    kind: GapKind | Literal["unlisted", "lost"]
    advice: tuple[str, ...] = ()  # words and code take turns
    tests: tuple[str, ...] = ()
    others: tuple[Range, ...] = ()  # with the same cause
    inherited: bool = False


class ShownFile(NamedTuple):
    path: str
    changed: ChangedFile | None  # none if it only lost coverage
    lost: int  # lines
    listing: Listing
    marks: dict[int, str]
    stops: list[Stop]  # by line
    quotable: bool  # whether the page may hold its source

    def opening(self, stop: Stop) -> str:
        """The start of its code."""
        return cut("".join(self.listing.lines[stop.start - 1 : stop.start]).strip().expandtabs(1), _LONGEST_QUOTE)

    def how_many(self, kind: GapKind) -> int:
        return sum(stop.kind == kind for stop in self.stops)

    @property
    def gaps(self) -> list[Stop]:
        return [stop for stop in self.stops if stop.kind in WORDS]

    @property
    def continued(self) -> dict[int, int]:
        """The lines of statements that are counted at another line, each with that line."""
        return {
            line: at
            for line, at in self.listing.counted_at.items()
            if line != at and self.marks.get(line) != "uncalled"
        }

    @property
    def uncounted(self) -> dict[str, list[int]]:
        """The added lines outside the patch, by reason."""
        found: dict[str, list[int]] = {}
        for line in sorted(self.listing.added):
            mark = self.marks.get(line)
            if mark and mark in REASONS:
                found.setdefault(mark, []).append(line)
        return found


def may_hold_source(choice: SourceChoice, is_changed: bool) -> bool:
    return choice == "all" or (choice == "changed" and is_changed)


def has_code_to_show(file: ChangedFile) -> bool:
    """A changed file that no report measures, such as a settings file, never has its text in the page."""
    return file.state == "measured" or file.patch.lines > 0


def shown_files(
    outcome: Outcome, all_gaps: Iterable[ListedGap], detail: Detail, choice: SourceChoice
) -> tuple[list[ShownFile], int]:
    """The files that need tests most, first; and how many more there are."""
    changed = {file.path: file for file in outcome.files if has_code_to_show(file)}
    lost = {change.path: change.lost_lines for change in outcome.indirect if change.lost_lines}
    flaky = {each.path: each.lines for each in outcome.flaky}
    gaps: defaultdict[str, list[ListedGap]] = defaultdict(list)
    for gap in all_gaps:
        gaps[gap.path].append(gap)
    uncalled: defaultdict[str, list[int]] = defaultdict(list)
    for function in outcome.uncalled:
        uncalled[function.path].append(function.line)

    def urgency(path: str) -> tuple[list[int], bool, str]:
        """The list of files shows the first of these figures that is not zero."""
        file = changed.get(path) or ChangedFile(path, None, "measured")
        figures = file.patch.missing, len(gaps[path]), len(file.unlisted_lines), len(lost.get(path, ()))
        return [-figure for figure in figures], not file.patch.lines, path

    def shown(path: str) -> ShownFile:
        file, listing, losses = changed.get(path), detail.listing(path), lost.get(path, ())
        stops = [_stop_at(gap, listing, quote_code=choice != "none") for gap in gaps[path]]
        stops += [Stop(*where, "unlisted") for where in runs(file.unlisted_lines if file else (), gap=1)]
        stops += [Stop(*where, "lost") for where in _lost_places(losses, listing.classes)]
        marks = _line_marks(listing, file, flaky.get(path, ()))
        marks |= {gap.line: gap.kind for gap in gaps[path] if gap.kind == "unchecked" and marks.get(gap.line) == "hit"}
        marks |= dict.fromkeys(uncalled[path], "uncalled")
        quotable = may_hold_source(choice, file is not None)
        return ShownFile(path, file, len(losses), listing, marks, sorted(stops), quotable)

    paths = sorted(changed.keys() | lost.keys(), key=urgency)
    return [shown(path) for path in paths[:MOST_FILES]], len(paths[MOST_FILES:])


def _line_marks(listing: Listing, file: ChangedFile | None, flaky: tuple[int, ...]) -> dict[int, str]:
    """A key of `MARKS` for each line that the change has a ruling on. A blank line needs no reason."""
    text = listing.lines
    marks: dict[int, str] = dict.fromkeys(flaky, "flaky")
    marks |= {line: why for line, why in listing.uncounted.items() if line <= len(text) and text[line - 1].strip()}
    marks |= dict.fromkeys(file.unlisted_lines if file else (), "unlisted")
    marks.update(listing.marks)
    return marks


def _stop_at(gap: ListedGap, listing: Listing, *, quote_code: bool) -> Stop:
    """Where code may not be quoted, advice reads "`…` was never true". An uncalled function keeps its name."""
    pieces = list(gap.pieces)
    if not gap.advised:
        pieces = [listing.untaken[gap.line]] if gap.line in listing.untaken else []
    elif not quote_code and gap.kind != "uncalled":
        pieces[1::2] = [piece and "…" for piece in pieces[1::2]]
    first, *others = gap.places
    return Stop(*first, gap.kind, tuple(pieces), gap.tests, tuple(others), gap.inherited)


def _lost_places(lines: Iterable[int], classes: bytes) -> list[Range]:
    """Losses a few lines apart are one place, unless a line between them ran."""
    ranges: list[Range] = []
    for stretch in runs(lines):
        is_near = ranges and stretch.start - ranges[-1].end <= _NEAR
        if is_near and HIT not in classes[ranges[-1].end : stretch.start]:
            ranges[-1] = Range(ranges[-1].start, stretch.end)
        else:
            ranges.append(stretch)
    return ranges
