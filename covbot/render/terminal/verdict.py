"""The outcome as `covbot check` prints it."""

from collections.abc import Sequence

from covbot.model.listing import Detail
from covbot.model.notice import counted
from covbot.model.outcome import Flag, Gate, Outcome
from covbot.render import figures, wording
from covbot.render.figures import runs, spelled
from covbot.render.gaps import ListedGap, list_gaps
from covbot.render.safe_text import cells
from covbot.render.terminal.layout import (
    INDENT,
    Cell,
    change_cell,
    item,
    labelled,
    page,
    paragraph,
    table,
    warning_lines,
)
from covbot.render.terminal.style import Style, Tone
from covbot.render.terminal.uncovered import Places, uncovered_code

MOST_FILES = 15  # in each list of files

_FileEntry = tuple[str, int | None, str]  # a path, a line in it, and a remark

_SIGNS = {"passed": ("✓", "+"), "failed": ("✗", "x"), "skipped": ("-", "-")}
_TONES: dict[str, Tone] = {"failed": "bad", "caution": "caution", "passed": "good", "neutral": "plain"}


def render_terminal(outcome: Outcome, detail: Detail, style: Style, *, cwd: str = "") -> str:
    """`cwd` is the current folder, relative to the repository's root."""
    places, gaps = Places(style, cwd), list_gaps(outcome)
    judged = f"Judged {wording.subject(outcome)}. " if outcome.context.uncommitted else ""
    return page(
        _verdict(outcome, style),
        _gates(outcome.gates, style),
        *uncovered_code(outcome, gaps, detail, places),
        _uncalled(outcome, gaps, places),
        _unchecked(outcome, places),
        _unmeasured(outcome, places),
        _excused(outcome, places),
        _project(outcome, style),
        _indirect(outcome, places),
        paragraph(style, f"{wording.loss(outcome)}.") if wording.loss(outcome) else [],
        _flaky(outcome, places),
        _parts("Flag", outcome.flags, outcome, style),
        _parts("Component", outcome.components, outcome, style),
        warning_lines(style, wording.warnings(outcome)),
        paragraph(style, judged + figures.provenance(outcome), "faint"),
    )


def _verdict(outcome: Outcome, style: Style) -> list[str]:
    word, tone = wording.verdict(outcome), _TONES[wording.severity(outcome)]
    return labelled(style, style.paint(word, "strong", tone), wording.headline(outcome), "strong")


def _gates(all_gates: Sequence[Gate], style: Style) -> list[str]:
    gates, rest = wording.notable_gates(all_gates)
    names = [style.safe(gate.name) for gate in gates]
    width = max(map(cells, names), default=0)
    lines = []
    for gate, name in zip(gates, names, strict=True):
        tones: dict[str, Tone] = {"passed": "good", "failed": "bad" if gate.blocks else "caution", "skipped": "faint"}
        sign = style.paint(style.pick(*_SIGNS[gate.status]), tones[gate.status])
        description = wording.gate_description(gate)
        lines += labelled(style, f"{INDENT}{sign} {name}{' ' * (width - cells(name))}", description)
    return lines + item(style, rest, "faint") if rest else lines


def _uncalled(outcome: Outcome, gaps: Sequence[ListedGap], places: Places) -> list[str]:
    """A file can have no uncovered line and still hold a changed function that no test calls."""
    shown = {file.path for file in outcome.worst_files}
    entries = [(gap.path, gap.line, gap.text) for gap in gaps if gap.kind == "uncalled" and gap.path not in shown]
    return _listed(paragraph(places.style, "Changed, but not called", "strong"), entries, places, noun="function")


def _unchecked(outcome: Outcome, places: Places) -> list[str]:
    style, tried = places.style, wording.tried(outcome)
    if not outcome.unchecked:
        return paragraph(style, f"{tried}.") if tried else []
    entries: list[_FileEntry] = [(each.path, each.line, each.sentence) for each in outcome.unchecked]
    heading = labelled(style, style.paint("Ran, but not checked", "strong", "caution"), f"({tried})", "faint")
    return _listed(heading, entries, places, noun="line")


def _unmeasured(outcome: Outcome, places: Places) -> list[str]:
    entries = []
    for file in outcome.unmeasured_files:
        where = spelled(runs(file.unlisted_lines)) if len(file.unlisted_lines) > 1 else None
        remark = ": ".join(filter(None, (where, file.reason)))
        entries.append((file.path, min(file.unlisted_lines, default=None), remark))
    extent = "code in " if wording.lacks_data_in_part(outcome) else ""
    title = f"No coverage data for {extent}{counted(len(entries), 'changed file')}"
    return _listed(paragraph(places.style, title, "strong", "caution"), entries, places)


def _excused(outcome: Outcome, places: Places) -> list[str]:
    entries: list[_FileEntry] = []
    for file in outcome.files:
        if file.generated:
            entries.append((file.path, None, "generated"))
        elif reasons := wording.not_counted(file):
            counts = ", ".join(f"{len(lines):,} {reason}" for reason, lines in reasons.items())
            entries.append((file.path, min(map(min, reasons.values())), counts))
    return _listed(paragraph(places.style, wording.excused(outcome), "strong"), entries, places, most=5)


def _project(outcome: Outcome, style: Style) -> list[str]:
    head, base, rounding = outcome.project.head, outcome.project.base, outcome.rounding
    if not head.lines:
        return []
    label = style.paint(f"Project coverage {figures.percent(head, rounding)}", "strong")
    change = change_cell(figures.change(head, base, rounding))
    facts = f"{figures.share(head)} in {counted(head.files, 'file')}"
    if change.text:
        label += " " + style.paint(f"({change.text})", change.tone)
        facts += f"; base {figures.percent(base, rounding)}"
    elif outcome.context.has_patch:
        facts += "; no baseline"
    return labelled(style, label, facts)


def _indirect(outcome: Outcome, places: Places) -> list[str]:
    losses = sorted((each for each in outcome.indirect if each.lost_lines), key=lambda each: -len(each.lost_lines))
    entries = [_lines_entry(each.path, each.lost_lines) for each in losses]
    return _listed(paragraph(places.style, wording.lost(outcome), "strong", "caution"), entries, places)


def _flaky(outcome: Outcome, places: Places) -> list[str]:
    entries = [_lines_entry(each.path, each.lines) for each in outcome.flaky if each.lines]
    return _listed(paragraph(places.style, wording.flaky(outcome), "strong"), entries, places, most=3)


def _lines_entry(path: str, lines: Sequence[int]) -> _FileEntry:
    return path, min(lines), spelled(runs(lines)) if len(lines) > 1 else ""


def _listed(
    heading: list[str], entries: Sequence[_FileEntry], places: Places, most: int = MOST_FILES, noun: str = "file"
) -> list[str]:
    """Without entries, there is no heading either."""
    if not entries:
        return []
    lines = heading + [line for entry in entries[:most] for line in places.entry(*entry)]
    if len(entries) > most:
        more = f"and {counted(len(entries) - most, f'more {noun}')}; --format json lists them all."
        lines += item(places.style, more, "faint")
    return lines


def _parts(kind: str, all_parts: Sequence[wording.Part], outcome: Outcome, style: Style) -> list[str]:
    if not all_parts:
        return []
    parts, _, rest = wording.notable_parts(all_parts, kind.lower())
    rows = [
        (
            Cell(part.name),
            Cell(figures.percent(part.head, outcome.rounding) or "no data"),
            change_cell(figures.change(part.head, part.base, outcome.rounding)),
            Cell(figures.percent(part.patch, outcome.rounding)),
            Cell(figures.carried(part) if isinstance(part, Flag) else "", "caution"),
        )
        for part in parts
    ]
    return [
        style.paint(f"{kind}s", "strong"),
        *(table(style, ("Name", "Coverage", "Change", "Patch", ""), rows, "<>>><") if rows else ()),
        *(item(style, f"{rest}; --format json lists them.", "faint") if rest else ()),
    ]
