"""A file's code for the HTML page: the lines that matter, with the stretches between them folded."""

from collections.abc import Collection
from dataclasses import dataclass
from itertools import groupby
from typing import Literal, NamedTuple

from markupsafe import Markup

from covbot.model.listing import Listing
from covbot.model.notice import counted
from covbot.render.html.highlight import LONGEST_LINE, coloured, plain
from covbot.render.ranges import runs, widened

CONTEXT = 3
MOST_LINES = 800  # shown of one file
LONGEST_UNFOLDABLE = 1_000  # in a longer file the folds are empty
MOST_LEXED = 150_000  # characters of one file


class Row(NamedTuple):
    number: int
    code: Markup
    added: bool
    mark: str
    note: str


class Block(NamedTuple):
    kind: Literal["shown", "folded"]
    label: str
    rows: list[Row]  # none in a fold that cannot be opened


@dataclass
class Budget:
    """What a part of the page may still spend, which bounds its size and the time to make it."""

    lines: int
    characters: int  # of the lines shown
    folded_characters: int
    lexed_characters: int

    @property
    def spent(self) -> bool:
        return self.lines <= 0 or self.characters <= 0


def blocks(listing: Listing, focus: Collection[int], budget: Budget) -> list[Block]:
    """Shows the `focus` lines; if they are too many, the first of those that need tests."""
    lines = listing.lines
    shown = _around(focus, len(lines))
    if len(shown) > MOST_LINES:
        wanting = [number for number in focus if listing.marks.get(number) in ("missed", "partial", "lost")]
        shown = (_around(wanting, len(lines)) or shown)[:MOST_LINES]
    if not shown:
        return []
    weight = sum(min(len(lines[number - 1]), LONGEST_LINE) for number in shown)
    budget.lines -= len(shown)
    budget.characters -= weight

    # An empty line costs as much markup as a short one.
    unfoldable = len(lines) <= LONGEST_UNFOLDABLE
    if unfoldable:
        hidden = sum(map(len, lines)) - weight + 20 * (len(lines) - len(shown))
        unfoldable = hidden <= budget.folded_characters
        budget.folded_characters -= hidden if unfoldable else 0
    needed = lines if unfoldable else lines[: shown[-1]]
    size = sum(map(len, needed))
    colours = []
    if size <= min(MOST_LEXED, budget.lexed_characters):
        budget.lexed_characters -= size
        colours = coloured(listing.path, needed)

    def row(number: int) -> Row:
        code = colours[number - 1] if colours else plain(lines[number - 1])
        return Row(
            number, code, number in listing.added, listing.marks.get(number, ""), listing.untaken.get(number, "")
        )

    found = []
    for is_shown, group in groupby(range(1, len(lines) + 1), key=set(shown).__contains__):
        numbers = list(group)
        rows = [row(number) for number in numbers] if is_shown or unfoldable else []
        found.append(Block("shown", "", rows) if is_shown else Block("folded", _label(numbers, listing), rows))
    return found


def _around(numbers: Collection[int], last: int) -> list[int]:
    """A fold takes a line itself, so one between two stretches never stands for just one."""
    stretches = runs((number for number in numbers if number <= last), gap=2 * CONTEXT + 1)
    return [number for stretch in stretches for number in widened(stretch, CONTEXT, last)]


def _label(numbers: list[int], listing: Listing) -> str:
    changed = sum(number in listing.added for number in numbers)
    lost = sum(listing.marks.get(number) == "lost" for number in numbers)
    if changed:
        return f"{counted(len(numbers), 'line')} not shown, {changed:,} of them changed"
    return counted(len(numbers), "unchanged line") + (f", of which {lost:,} lost coverage" if lost else "")
