"""`covbot report` as text, Markdown and JSON, and the phrases that these share with the page."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from covbot.model.notice import counted
from covbot.model.overview import Overview, WorseFile
from covbot.render import figures
from covbot.render.figures import runs, spelled
from covbot.render.json_document import SCHEMA, plain
from covbot.render.terminal import layout
from covbot.render.terminal.layout import INDENT, Cell
from covbot.render.terminal.style import Style
from covbot.render.trend import MOST_SPARKS, course, sparkline

_FEW_GROUPS, _MOST_GROUPS = 8, 100
_MOST_FILES = 30  # in text and Markdown
MOST_PLACES = 20  # in a file


def headline(overview: Overview) -> str:
    now, before = (figures.percent(side, overview.rounding) for side in (overview.head, overview.base))
    change = figures.change(overview.head, overview.base, overview.rounding)
    if not now:
        return f"No line of {overview.ref} is measured"
    if not change or overview.base_commit == overview.commit:
        return f"Coverage of {overview.ref} is {now}"
    since = f"since {figures.day(overview.base_time or 0)}"
    if now == before:
        return f"Coverage of {overview.ref} has stayed at {now} {since}"
    return f"Coverage of {overview.ref} {'fell' if change[0] == '-' else 'rose'} from {before} to {now} {since}"


def provenance(overview: Overview) -> str:
    text = f"From the snapshot of {overview.commit[:7]} ({figures.day(overview.time)})"
    if overview.base_commit:
        text += f", compared with {overview.base_commit[:7]} (--since {overview.since})"
    return f"{text}."


def worse_summary(overview: Overview) -> str:
    """`4 lines lost coverage and 7 new or edited lines lack tests, in 2 files`"""
    files = counted(len(overview.worse), "file")
    lost = sum(len(file.lost_lines) for file in overview.worse)
    untested = sum(len(file.untested_lines) for file in overview.worse)
    facts = []
    if lost:
        facts.append(f"{counted(lost, 'line')} lost coverage")
    if untested:
        facts.append(f"{counted(untested, 'new or edited line')} {'lacks' if untested == 1 else 'lack'} tests")
    if facts:
        return f"{' and '.join(facts)}, in {files}"
    return files if overview.worse else "nothing"


def standing(file: WorseFile, overview: Overview) -> str:
    """`80.00% to 60.00%`"""
    now, before = (figures.percent(side, overview.rounding) for side in (file.head, file.base))
    if not now:
        return f"{before}, and no longer measured"
    return f"{before} to {now}" if before else f"new, {now}"


class GroupTable(NamedTuple):
    header: list[str]
    rows: list[list[str]]
    left_out: list[str]  # a sentence on the other groups, if there are any


def group_table(overview: Overview) -> GroupTable:
    """Of many groups, a comparison shows those that changed."""
    groups, rounding = overview.groups, overview.rounding
    if overview.base and len(groups) > _FEW_GROUPS:
        groups = tuple(group for group in groups if group.head != group.base) or groups
    left_out = _left_out(len(groups) - _MOST_GROUPS, "row")
    if same := len(overview.groups) - len(groups):
        left_out.append(f"{same:,} more did not change.")
    header = ["Path" if overview.by == "folder" else overview.by.capitalize(), "Coverage", "Lines", "Uncovered"]
    rows = [
        [name, figures.percent(head, rounding) or "no data", f"{head.lines:,}", f"{head.missing:,}"]
        for name, head, _ in groups[:_MOST_GROUPS]
    ]
    if overview.base:
        header = [*header[:2], "Change", *header[2:], "Uncovered before"]
        for row, (_, head, base) in zip(rows, groups, strict=False):
            row.insert(2, figures.change(head, base, rounding) or "-")
            row.append(f"{base.missing:,}" if base else "-")
    return GroupTable(header, rows, left_out)


def document(overview: Overview) -> dict[str, Any]:
    rounding = overview.rounding
    trend = [{"commit": point.commit, "time": point.time, **plain(point.tally, rounding)} for point in overview.trend]
    return {"schema": SCHEMA, **plain(overview._replace(trend=()), rounding), "trend": trend}


def render_text(overview: Overview, style: Style) -> str:
    top = layout.paragraph(style, headline(overview), "strong") + layout.paragraph(style, _size(overview), "faint")
    trend = []
    if summary := _trend_summary(overview):
        room = min(MOST_SPARKS, (style.width or MOST_SPARKS) - len(INDENT))
        trend = [*layout.paragraph(style, summary), INDENT + style.paint(_sparks(overview, room, style), "place")]
    header, rows, left_out = group_table(overview)
    cells = [
        [layout.change_cell(text) if title == "Change" else Cell(text) for title, text in zip(header, row, strict=True)]
        for row in rows
    ]
    groups = layout.table(style, header, cells, "<>>>>>") if rows else []
    groups += [INDENT + line for line in left_out]
    warnings = layout.warning_lines(style, [notice.message for notice in overview.warnings])
    return layout.page(top, trend, groups, _worse_as_text(overview, style) if overview.base else [], warnings)


def render_markdown(overview: Overview) -> str:
    from covbot.render.markdown import cell, text

    blocks = [f"## {text(headline(overview))}", str(text(_size(overview)))]
    if summary := _trend_summary(overview):
        blocks.append(f"{text(summary)}\n\n`{_sparks(overview, MOST_SPARKS, Style())}`")
    header, rows, left_out = group_table(overview)
    if rows:
        blocks.append(_table(header, [[cell(name), *rest] for name, *rest in rows], "---:"))
    blocks += left_out
    if overview.base:
        blocks.append(f"### What got worse: {worse_summary(overview)}")
    if overview.worse:
        files = []
        for file in overview.worse[:_MOST_FILES]:
            owners = " ".join(map(cell, file.owners))
            lost, untested = _places(file.lost_lines), _places(file.untested_lines)
            files.append([cell(file.path), owners, standing(file, overview), lost, untested])
        blocks.append(_table(["File", "Owners", "Coverage", "Lost coverage", "New or edited, untested"], files, "---"))
        blocks += _left_out(len(overview.worse) - _MOST_FILES, "file")
    blocks += [f"> ⚠️ {text(notice.message)}" for notice in overview.warnings]
    return "\n\n".join(blocks) + "\n"


def _size(overview: Overview) -> str:
    return f"{figures.share(overview.head)} covered, in {counted(overview.head.files, 'file')}. {provenance(overview)}"


def _trend_summary(overview: Overview) -> str:
    points = [point for point in overview.trend if point.tally.lines]
    if len(points) < 2:
        return ""
    return f"Trend since {figures.day(points[0].time)}: {course([point.tally for point in points], overview.rounding)}"


def _sparks(overview: Overview, room: int, style: Style) -> str:
    """Of more points than there is room for, each mark stands for an equal stretch of time, and shows its end."""
    points = [point for point in overview.trend if point.tally.lines]
    if len(points) > room:
        first, last = points[0].time, points[-1].time
        ends = (first + (last - first) * step / (room - 1) for step in range(room))
        points = [next(point for point in reversed(points) if point.time <= max(end, first)) for end in ends]
    return sparkline([point.tally for point in points], style)


def _worse_as_text(overview: Overview, style: Style) -> list[str]:
    lines = layout.paragraph(style, f"What got worse: {worse_summary(overview)}", "strong")
    for file in overview.worse[:_MOST_FILES]:
        first = [*file.lost_lines, *file.untested_lines][:1]
        place = style.safe(":".join(map(str, [file.path, *first])))
        facts = "  ".join([standing(file, overview), *file.owners])
        lines += layout.labelled(style, INDENT + style.paint(place, "place"), facts)
        for what, numbers in ("lost coverage", file.lost_lines), ("new or edited, untested", file.untested_lines):
            if numbers:
                lines += layout.paragraph(style, f"{what}: {_places(numbers)}", lead=2 * INDENT)
    return lines + [INDENT + line for line in _left_out(len(overview.worse) - _MOST_FILES, "file")]


def _places(lines: Sequence[int]) -> str:
    return spelled(runs(lines), MOST_PLACES) if lines else ""


def _left_out(count: int, noun: str) -> list[str]:
    return [f"{counted(count, f'more {noun}')} left out; --format json has them all."] if count > 0 else []


def _table(header: Sequence[str], rows: Sequence[Sequence[str]], rule: str) -> str:
    """The first column is aligned left, and the others by `rule`. Empty columns are dropped."""
    kept = [index for index in range(len(header)) if any(row[index] for row in rows)]
    lines = header, ["---", *[rule] * (len(header) - 1)], *rows
    return "\n".join(f"| {' | '.join(str(line[index]) for index in kept)} |" for line in lines)
