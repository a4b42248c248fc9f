"""Project coverage over time, as a sparkline and as the geometry of a chart."""

import math
from collections.abc import Sequence
from fractions import Fraction
from itertools import accumulate
from typing import NamedTuple

from covbot.model.listing import TrendPoint
from covbot.model.notice import counted
from covbot.model.tally import Rounding, Tally
from covbot.render import figures
from covbot.render.terminal.style import Style

MOST_SPARKS = 60
_STEPS = tuple(map(Fraction, ("0.05", "0.1", "0.2", "0.5", "1", "2", "5", "10", "25")))


class Dot(NamedTuple):
    """Positions are percentages of the plot, from its top left corner."""

    x: float
    y: float
    label: str


class Chart(NamedTuple):
    dots: list[Dot]
    rules: list[Dot]  # the horizontal grid lines
    first_date: str
    last_date: str
    summary: str
    subject: str  # whose snapshots they are


def sparkline(history: Sequence[Tally], style: Style) -> str:
    """One character a snapshot, scaled from the lowest coverage to the highest."""
    values = [tally.coverage or Fraction(0) for tally in history]
    levels = style.pick("▁▂▃▄▅▆▇█", "_.-=*#")
    low, high = min(values), max(values)
    if low == high:
        return levels[len(levels) // 2 - 1] * len(values)
    return "".join(levels[round((value - low) / (high - low) * (len(levels) - 1))] for value in values)


def course(history: Sequence[Tally], rounding: Rounding) -> str:
    """`81.20% to 84.00% (+2.80%) over 12 snapshots`"""
    first, last = history[0], history[-1]
    ends = f"{figures.percent(first, rounding)} to {figures.percent(last, rounding)}"
    return f"{ends} ({figures.change(last, first, rounding)}) over {counted(len(history), 'snapshot')}"


def chart(trend: Sequence[TrendPoint], rounding: Rounding, branch: str | None = None) -> Chart | None:
    """One snapshot makes no trend."""
    points = [point for point in trend if point.tally.lines]
    if len(points) < 2:
        return None
    values = [point.tally.coverage or Fraction(0) for point in points]
    step = next(step for step in _STEPS if max(values) - min(values) <= 4 * step)
    low, high = math.floor(min(values) / step) * step, math.ceil(max(values) / step) * step
    if low == high:
        low, high = max(low - step, Fraction(0)), min(high + step, Fraction(100))

    def depth(value: Fraction) -> float:
        return round(float(100 * (high - value) / (high - low)), 2)

    dots = [
        Dot(x, depth(value), f"{rounding.percent(value)} at {point.commit[:7]}, {figures.day(point.time)}")
        for x, point, value in zip(_across(points), points, values, strict=True)
    ]
    levels = [low + index * step for index in range(int((high - low) / step) + 1)]
    rules = [Dot(0, depth(level), f"{float(level):g}%") for level in levels]
    summary = course([point.tally for point in points], rounding)
    subject = "the default branch" if all(point.default_branch for point in points) else "all stored branches"
    return Chart(dots, rules, figures.day(points[0].time), figures.day(points[-1].time), summary, branch or subject)


def _across(points: Sequence[TrendPoint]) -> list[float]:
    """By time, since old points are a day apart and new ones a push. A commit is never drawn before its parent."""
    times = list(accumulate((point.time for point in points), max))
    if times[0] == times[-1]:
        times = list(range(len(points)))
    return [round(100 * (time - times[0]) / (times[-1] - times[0]), 2) for time in times]
