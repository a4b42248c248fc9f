"""The source of the uncovered new code, with advice under its lines, for a terminal."""

from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from covbot.model.listing import Detail, Listing
from covbot.model.notice import counted
from covbot.model.outcome import Annotation, ChangedFile, Outcome, Range
from covbot.render import figures, wording
from covbot.render.figures import runs, spelled
from covbot.render.gaps import MEANINGS, ListedGap
from covbot.render.safe_text import cells, source_line
from covbot.render.terminal.layout import INDENT, item, labelled, paragraph, titled
from covbot.render.terminal.style import Style, Tone

CONTEXT = 2
MOST_CODE_LINES = 120  # once this many lines are shown, the remaining files are only named
MOST_EXCERPTS = 5  # of one file
MOST_EXCERPT_LINES = 20
MOST_NAMED_FILES = 20  # beyond those whose code is shown
LONGEST_LINE = 200

_SIGNS: dict[str, tuple[str, str, Tone]] = {"missed": ("✗", "x", "bad"), "partial": ("~", "~", "caution")}


class Places(NamedTuple):
    """Writes `path:line` as seen from the current folder, which is where terminals and editors look."""

    style: Style
    cwd: str

    def path(self, path: str) -> str:
        return figures.seen_from(self.cwd, path)

    def entry(self, path: str, line: int | None, text: str, *tones: Tone) -> list[str]:
        """The place, and a remark beside it."""
        relative = self.path(path)
        name = self.style.safe(relative if line is None else f"{relative}:{line}")
        label = self.style.paint(name, "place")
        if self.style.links:
            from pathlib import Path

            address = Path(relative).resolve().as_uri() + ("" if line is None else f"#{line}")
            label = f"\x1b]8;;{address}\x1b\\{label}\x1b]8;;\x1b\\"
        return labelled(self.style, INDENT + label, text, *tones)


def uncovered_code(outcome: Outcome, gaps: Sequence[ListedGap], detail: Detail, places: Places) -> list[list[str]]:
    """Sections: a legend, then the worst files with their code, then the others by name."""
    files, style = outcome.worst_files, places.style
    if not files:
        return []
    advice: defaultdict[str, list[ListedGap]] = defaultdict(list)
    for gap in gaps:
        if gap.advised and gap.kind != "unchecked":
            advice[gap.path].append(gap)
    legend = _legend(files, style)
    if inherited := wording.inherited(outcome):
        legend += paragraph(style, f"{inherited}.")
    sections, shown = [legend], 0
    while shown < len(files) and sum(map(len, sections)) < MOST_CODE_LINES:
        file = files[shown]
        notes = [note for note in outcome.annotations if note.path == file.path and note.kind != "unchecked"]
        sections.append(_file(file, detail.listing(file.path), notes, advice[file.path], places))
        shown += 1
    if rest := files[shown:]:
        lines = paragraph(style, f"{counted(len(rest), 'more file')}, without the code", "strong")
        for file in rest[:MOST_NAMED_FILES]:
            first = min(file.missed_lines + file.partial_lines, default=None)
            remarks = [figures.shortfall(file.patch), *(entry.text for entry in advice[file.path][:1])]
            lines += places.entry(file.path, first, "; ".join(remarks))
        if unnamed := rest[MOST_NAMED_FILES:]:
            missing = counted(sum(file.patch.missing for file in unnamed), "line")
            more = f"and {counted(len(unnamed), 'other')} with {missing} missing; --format json lists every line."
            lines += item(style, more, "faint")
        sections.append(lines)
    return sections


def _legend(files: Sequence[ChangedFile], style: Style) -> list[str]:
    present = {"missed": any(file.patch.misses for file in files), "partial": any(f.patch.partials for f in files)}
    keys = [f"{style.pick(*_SIGNS[kind][:2])} {meaning}" for kind, meaning in MEANINGS.items() if present[kind]]
    return titled(style, "Uncovered new code", f"({'; '.join(keys)})", "faint")


def _file(
    file: ChangedFile, listing: Listing, notes: Sequence[Annotation], advice: Sequence[ListedGap], places: Places
) -> list[str]:
    style = places.style
    marks = dict.fromkeys(file.missed_lines, "missed") | dict.fromkeys(file.partial_lines, "partial")
    marks |= {number: mark for number, mark in listing.marks.items() if mark in _SIGNS}
    stretches = runs(marks, gap=2 * CONTEXT)
    largest = sorted(stretches, key=lambda stretch: stretch.start - stretch.end)
    shown, left_out = sorted(largest[:MOST_EXCERPTS]), sorted(largest[MOST_EXCERPTS:])

    summary = f"{figures.shortfall(file.patch)}; {figures.share(file.patch)} covered"
    lines = titled(style, places.path(file.path), summary)
    digits = len(str(max(marks, default=0) + CONTEXT))
    uncalled = {start: gap.code for gap in advice if gap.kind == "uncalled" for start, _ in gap.places}
    notes = [
        note._replace(title=f"Not called: {uncalled[note.start_line]}") if note.start_line in uncalled else note
        for note in notes
    ]
    unsaid: defaultdict[int, list[ListedGap]] = defaultdict(list)  # by line; each excerpt takes out what it shows
    for entry in advice:
        unsaid[entry.line].append(entry)
    for stretch in shown:
        inside = [note for note in notes if stretch.start <= note.start_line <= stretch.end]
        titles = list(dict.fromkeys(note.title for note in inside))
        lines += ["", *places.entry(file.path, stretch.start, "; ".join(titles[:3]), "faint")]
        lines += _excerpt(listing, stretch, marks, unsaid, digits, style)
    if rest := [entry for entries in unsaid.values() for entry in entries][:MOST_EXCERPTS]:
        lines.append("")
        for entry in rest:
            lines += places.entry(file.path, entry.line, entry.sentence, "caution")
    if left_out:
        lines += ["", *item(style, f"Not shown: {spelled(left_out)}.", "faint")]
    return lines


def _excerpt(
    listing: Listing,
    stretch: Range,
    marks: dict[int, str],
    unsaid: dict[int, list[ListedGap]],
    digits: int,
    style: Style,
) -> list[str]:
    numbers = range(max(stretch.start - CONTEXT, 1), min(stretch.end + CONTEXT, len(listing.lines)) + 1)
    # A few lines are quicker to read than the remark that they are left out.
    cut_short = len(numbers) > MOST_EXCERPT_LINES + 2 * CONTEXT
    if cut_short:
        numbers = numbers[:MOST_EXCERPT_LINES]
    code = [(number, source_line(listing.lines[number - 1], LONGEST_LINE).rstrip()) for number in numbers]
    for edge in (0, -1):
        while code and not code[edge][1]:
            del code[edge]

    bar, margin = style.pick("│", "|"), len(INDENT) + digits + 5
    room = min(style.width - margin, LONGEST_LINE) if style.width else LONGEST_LINE
    # Where lines do not fit, the indentation that they share is the first thing to go.
    shared = 0
    if any(cells(text) > room for _, text in code):
        shared = min(len(text) - len(text.lstrip(" ")) for _, text in code if text)
    aside = f"{INDENT}{' ' * (digits + 3)}{style.paint(bar, 'faint')} "
    lines = []
    for number, text in code:
        text = style.cut(style.safe(text[shared:]), room)
        if number in marks:
            fancy, plain, tone = _SIGNS[marks[number]]
            gutter = style.paint(f"{style.pick(fancy, plain)} {number:>{digits}} {bar}", tone)
        else:
            gutter, text = style.paint(f"  {number:>{digits}} {bar}", "faint"), style.paint(text, "faint")
        lines.append(f"{INDENT}{gutter} {text}".rstrip())
        # Advice says in the code's own words what the report says in line numbers.
        remarks = [entry.sentence for entry in unsaid.pop(number, [])] or [listing.untaken.get(number, "")]
        for remark in filter(None, remarks):
            arrow = style.paint(style.pick("↑", "^"), "caution")
            lines += paragraph(style, remark, "caution", lead=f"{aside}{arrow} ")
    if cut_short:
        lines += paragraph(style, f"and so on to line {stretch.end}", "faint", lead=aside)
    return lines
