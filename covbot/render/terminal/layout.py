"""Paragraphs and tables that fit a terminal. Words are never split, so paths stay clickable."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from covbot.render.safe_text import cells
from covbot.render.terminal.style import Style, Tone

INDENT = "  "
_LEAST_ROOM = 40  # cells, for text that wraps beside a label
_ESCAPE = re.compile(r"\x1b(?:\[[\d;]*m|\]8;;.*?\x1b\\)")  # a colour, or an end of a hyperlink


class Cell(NamedTuple):
    text: str
    tone: Tone = "plain"


def change_cell(change: str) -> Cell:
    return Cell(change, "good" if change.startswith("+") else "bad" if change.startswith("-") else "faint")


def paragraph(style: Style, text: str, *tones: Tone, lead: str = "") -> list[str]:
    """The text after `lead`, which may be painted. Further lines are indented as far."""
    hang = _shown_width(lead)
    lines = _wrap(style.safe(text), style.width and style.width - hang)
    margins = [lead] + [" " * hang] * (len(lines) - 1)
    return [margin + style.paint(line, *tones) for margin, line in zip(margins, lines, strict=True)]


def item(style: Style, text: str, *tones: Tone) -> list[str]:
    return paragraph(style, text, *tones, lead=INDENT)


def labelled(style: Style, label: str, text: str, *tones: Tone) -> list[str]:
    """The text beside a painted label, or below it where that would leave too little room."""
    if not text:
        return [label.rstrip()]
    lead = label + "  "
    if style.width and style.width - _shown_width(lead) < min(cells(text), _LEAST_ROOM):
        return [label.rstrip(), *paragraph(style, text, *tones, lead=2 * INDENT)]
    return paragraph(style, text, *tones, lead=lead)


def titled(style: Style, title: str, text: str, *tones: Tone) -> list[str]:
    return labelled(style, style.paint(style.safe(title), "strong"), text, *tones)


def table(
    style: Style, header: Sequence[str], rows: Sequence[Sequence[Cell]], align: str, indent: str = INDENT
) -> list[str]:
    """`align` has a `<` or `>` for each column. Empty columns are dropped; in a narrow window rows are stacked."""
    kept = [index for index in range(len(header)) if any(row[index].text for row in rows)]
    titles = [Cell(header[index], "faint") for index in kept]
    body = [[Cell(style.safe(row[index].text), row[index].tone) for index in kept] for row in rows]
    widths = [max(cells(cell.text) for cell in column) for column in zip(titles, *body, strict=True)]
    if style.width and len(indent) + sum(widths) + 2 * (len(widths) - 1) > style.width:
        return [line for row in body for line in _stacked(style, titles, row, indent)]

    def line(row: Sequence[Cell]) -> str:
        parts = []
        for cell, width, index in zip(row, widths, kept, strict=True):
            text, gap = style.paint(cell.text, cell.tone), " " * (width - cells(cell.text))
            parts.append(text + gap if align[index] == "<" else gap + text)
        return (indent + "  ".join(parts)).rstrip()

    return [line(row) for row in (titles, *body)]


def warning_lines(style: Style, messages: Sequence[str]) -> list[str]:
    if not messages:
        return []
    lead = f"{INDENT}{style.paint('!', 'caution')} "
    lines = [line for message in messages for line in paragraph(style, message, lead=lead)]
    return [style.paint("Warnings", "strong", "caution"), *lines]


def page(*sections: Sequence[str]) -> str:
    """The sections that have lines, with a blank line between them."""
    return "\n\n".join("\n".join(section) for section in sections if section) + "\n"


def _stacked(style: Style, titles: Sequence[Cell], row: Sequence[Cell], indent: str) -> list[str]:
    pairs = zip(titles[1:], row[1:], strict=True)
    facts = ", ".join(f"{title.text.lower()} {cell.text}".strip() for title, cell in pairs if cell.text)
    name = indent + style.paint(row[0].text, row[0].tone)
    return [name, *paragraph(style, facts, lead=indent + INDENT)] if facts else [name]


def _shown_width(painted: str) -> int:
    return cells(_ESCAPE.sub("", painted))


def _wrap(text: str, room: int | None) -> list[str]:
    if room is None or cells(text) <= room:
        return [text]
    first, *words = text.split(" ")
    lines = [first]
    for word in words:
        if cells(lines[-1]) + 1 + cells(word) <= room:
            lines[-1] += " " + word
        elif word:
            lines.append(word)
    return lines
