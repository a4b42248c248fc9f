"""Which stretches of a file to show around its lines of interest."""

from collections.abc import Iterable

from covbot.model.outcome import Range


def runs(numbers: Iterable[int], gap: int = 0) -> list[Range]:
    """The lines as ranges. With a `gap` of 1, lines 4 and 6 make the one range 4-6."""
    found: list[list[int]] = []
    for number in sorted(numbers):
        if found and number - found[-1][1] <= gap + 1:
            found[-1][1] = number
        else:
            found.append([number, number])
    return [Range(start, end) for start, end in found]


def widened(stretch: Range, context: int, last: int) -> range:
    """The stretch's line numbers with some on either side, within a file of `last` lines."""
    return range(max(stretch.start - context, 1), min(stretch.end + context, last) + 1)


def spelled(stretches: list[Range], most: int = 6) -> str:
    """`line 4`, `lines 4, 9-12 and 3 more places`"""
    names = [str(each.start) if each.start == each.end else f"{each.start}-{each.end}" for each in stretches[:most]]
    rest = len(stretches) - most
    several = len(stretches) > 1 or stretches[0].start != stretches[0].end
    more = f" and {rest:,} more {'place' if rest == 1 else 'places'}" if rest > 0 else ""
    return f"{'lines' if several else 'line'} {', '.join(names)}{more}"
