"""What `covbot inspect` and `covbot baseline list` print."""

from collections.abc import Sequence

from covbot.model.coverage import Coverage
from covbot.model.listing import TrendPoint
from covbot.model.notice import Notice, counted, some
from covbot.model.outcome import FlakyLines
from covbot.model.report import Placement, Report
from covbot.model.tally import Rounding, Tally, total
from covbot.render import figures
from covbot.render.figures import runs, spelled
from covbot.render.terminal.layout import (
    INDENT,
    Cell,
    change_cell,
    item,
    labelled,
    page,
    paragraph,
    table,
    titled,
    warning_lines,
)
from covbot.render.terminal.style import Style
from covbot.render.trend import MOST_SPARKS, course, sparkline

MOST_TRENDS = 5
_COUNTS = ("Coverage", "Lines", "Missed", "Partial")


def render_inspection(reports: Sequence[Report], merged: Coverage, warnings: Sequence[Notice], style: Style) -> str:
    """Lists every path, however many: the one that somebody is looking for must be there to search for."""
    sections = [_totals(reports, merged, style)]
    for report in reports:
        sections += _report(report, style)
    if len(reports) > 1 and merged:
        sections.append([style.paint("Merged", "strong"), *_file_table(merged, style)])
    return page(*sections, warning_lines(style, [notice.message for notice in warnings]))


def render_snapshots(points: Sequence[tuple[TrendPoint, str]], rounding: Rounding, style: Style) -> str:
    """Takes each snapshot with its branch, oldest first."""
    if not points:
        return page(paragraph(style, "No snapshots are stored. `covbot baseline save` stores one for HEAD."))
    histories: dict[str, list[Tally]] = {}
    rows = []
    for point, branch in points:
        history = histories.setdefault(branch, [])
        change = change_cell(figures.change(point.tally, history[-1] if history else None, rounding))
        rows.append(
            (
                Cell(point.commit[:7], "place"),
                Cell(figures.day(point.time, "%Y-%m-%d %H:%M")),
                Cell(branch),
                Cell(figures.percent(point.tally, rounding) or "no data"),
                Cell("partial", "caution") if point.partial else change,
                Cell(f"{point.tally.lines:,}"),
            )
        )
        if point.tally.lines and not point.partial:
            history.append(point.tally)
    trends = []
    for branch in sorted(histories, key=lambda branch: -len(histories[branch]))[:MOST_TRENDS]:
        trends += _trend(branch, histories[branch], rounding, style)
    header = ("Commit", "Date (UTC)", "Branch", "Coverage", "Change", "Lines")
    return page(
        [style.paint(counted(len(points), "snapshot"), "strong")], trends, table(style, header, rows[::-1], "<<<>>>")
    )


def render_flaky_list(flaky: Sequence[FlakyLines], commit: str, style: Style) -> str:
    title = f"{counted(sum(len(file.lines) for file in flaky), 'flaky line')} at {commit[:7]}"
    files = [line for file in flaky for line in item(style, f"{file.path}: {spelled(runs(file.lines))}")]
    return page([style.paint(title, "strong"), *files])


def _file_table(coverage: Coverage, style: Style) -> list[str]:
    rows = [(Cell(path), *_counts(coverage[path].tally)) for path in sorted(coverage)]
    return table(style, ("File", *_COUNTS), rows, "<>>>>")


def _counts(tally: Tally) -> tuple[Cell, ...]:
    return (
        Cell(figures.percent(tally, Rounding()) or "-"),
        Cell(f"{tally.lines:,}"),
        Cell(f"{tally.misses:,}" if tally.misses else ""),
        Cell(f"{tally.partials:,}" if tally.partials else ""),
    )


def _totals(reports: Sequence[Report], merged: Coverage, style: Style) -> list[str]:
    totals = total(file.tally for file in merged.values())
    title = f"Coverage {figures.percent(totals, Rounding())}" if totals.lines else "No coverable lines"
    facts = f"{figures.share(totals)} in {counted(totals.files, 'file')}, from {counted(len(reports), 'report')}"
    if totals.missing:
        facts += f"; {figures.shortfall(totals)}"
    lines = titled(style, title, facts)
    if unplaced := sum(placement.path is None for report in reports for placement in report.placements):
        lines += paragraph(style, f"{counted(unplaced, 'path')} left out, marked {style.pick('✗', 'x')} below", "bad")
    return lines


def _report(report: Report, style: Style) -> list[list[str]]:
    facts = [report.format, *([f"flag {report.flag}"] if report.flag else []), counted(len(report.coverage), "file")]
    sections = [titled(style, report.path, ", ".join(facts))]
    unplaced: list[str] = []
    by_reason: dict[str, list[tuple[Cell, ...]]] = {}
    for placement in sorted(report.placements, key=lambda placement: placement.written):
        if placement.path is None:
            unplaced += _unplaced(placement, style)
            continue
        file = report.coverage.get(placement.path)
        counts = _counts(file.tally) if file else (Cell("left out", "caution"), *[Cell("")] * 3)
        written = Cell("" if placement.written == placement.path else placement.written, "faint")
        by_reason.setdefault(placement.reason, []).append((Cell(placement.path), *counts, written))
    sections.append(unplaced)
    for reason, rows in by_reason.items():
        lead = f"{INDENT}{style.paint(style.pick('✓', '+'), 'good')} "
        heading = paragraph(style, f"{counted(len(rows), 'path')}: {reason}", lead=lead)
        sections.append(heading + table(style, ("File", *_COUNTS, "Written as"), rows, "<>>>><", indent=2 * INDENT))
    if report.coverage and not report.placements:
        sections[0] += _file_table(report.coverage, style)
    return sections


def _unplaced(placement: Placement, style: Style) -> list[str]:
    name = f"{style.pick('✗', 'x')} {style.safe(placement.written)}"
    lines = labelled(style, INDENT + style.paint(name, "bad"), placement.reason)
    if placement.candidates:
        lines += paragraph(style, f"It fits {some(placement.candidates, 10)}", "faint", lead=2 * INDENT)
    return lines


def _trend(branch: str, history: Sequence[Tally], rounding: Rounding, style: Style) -> list[str]:
    history = history[-min(MOST_SPARKS, (style.width or 80) - len(INDENT)) :]
    if len(history) < 2:
        return []
    summary = course(history, rounding)
    return [
        *item(style, f"{branch}: {summary}" if branch else summary),
        INDENT + style.paint(sparkline(history, style), "place"),
    ]
