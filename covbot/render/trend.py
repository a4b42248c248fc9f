"""Project coverage over time, as a sparkline and as the geometry of a chart."""

from collections.abc import Sequence
from fractions import Fraction

from covbot.render.style import Style


def sparkline(values: Sequence[Fraction], style: Style) -> str:
    """One character a value, scaled from the lowest to the highest."""
    levels = style.pick("▁▂▃▄▅▆▇█", "_.-=*#")
    low, high = min(values), max(values)
    if low == high:
        return levels[len(levels) // 2 - 1] * len(values)
    return "".join(levels[round((value - low) / (high - low) * (len(levels) - 1))] for value in values)
