"""Figures, lists of lines and short phrases that the views share. All are plain text."""

import posixpath
import time
from collections.abc import Iterable

from covbot.model.notice import counted, some
from covbot.model.outcome import Flag, Outcome, Range
from covbot.model.tally import Rounding, Tally


def percent(tally: Tally | None, rounding: Rounding) -> str:
    """`33.33%`, or nothing if there are no lines."""
    return "" if tally is None or tally.coverage is None else rounding.percent(tally.coverage)


def change(head: Tally | None, base: Tally | None, rounding: Rounding) -> str:
    """`-4.77%`, or `0.00%` if the two are exactly equal. Nothing if either has no lines."""
    if head is None or base is None or head.coverage is None or base.coverage is None:
        return ""
    difference = head.coverage - base.coverage
    if not difference:
        return rounding.percent(difference)
    return ("-" if difference < 0 else "+") + rounding.change(difference)[1:]


def shortfall(tally: Tally) -> str:
    """`4 missed, 1 partial`"""
    counts = ((tally.misses, "missed"), (tally.partials, "partial"))
    return ", ".join(f"{count:,} {kind}" for count, kind in counts if count)


def share(tally: Tally) -> str:
    """`3 of 8 lines`"""
    return f"{tally.hits:,} of {counted(tally.lines, 'line')}"


def day(seconds: int, pattern: str = "%Y-%m-%d") -> str:
    """In UTC. Git accepts commit times that no calendar function does."""
    try:
        return time.strftime(pattern, time.gmtime(seconds))
    except (OverflowError, OSError, ValueError):
        return "unknown"


def carried(flag: Flag) -> str:
    """`carried forward from 4f2a9c1, 3 days old`, or nothing."""
    if not flag.carried:
        return ""
    origin = f" from {flag.carried_from[:7]}" if flag.carried_from else ""
    if flag.carried_days is None:
        return f"carried forward{origin}"
    return f"carried forward{origin}, {counted(flag.carried_days, 'day') if flag.carried_days else 'under a day'} old"


def provenance(outcome: Outcome) -> str:
    """Which reports and which base were used."""
    commits, context = outcome.commits, outcome.context
    reports = [
        f"{report.path} ({report.format}{f', flag {report.flag}' if report.flag else ''})" for report in outcome.reports
    ]
    parts = [f"Read {some(reports)}" if reports else "Read no report"]
    if context.has_patch and commits.base:
        base = commits.base[:7]
        is_named = context.base_branch and not context.base_branch.startswith(base)  # --base may be a hash
        parts.append(f"compared with {f'{context.base_branch} at {base}' if is_named else base}")
    if commits.baseline and (commits.baseline != commits.base or not context.has_patch):
        behind = f", {counted(context.baseline_behind, 'commit')} earlier" if context.baseline_behind else ""
        parts.append(f"baseline from {commits.baseline[:7]}{behind}")
    return "; ".join(parts) + "."


def runs(numbers: Iterable[int], gap: int = 0) -> list[Range]:
    """The lines as ranges. With a `gap` of 1, lines 4 and 6 make the one range 4-6."""
    found: list[list[int]] = []
    for number in sorted(numbers):
        if found and number - found[-1][1] <= gap + 1:
            found[-1][1] = number
        else:
            found.append([number, number])
    return [Range(start, end) for start, end in found]


def spelled(stretches: list[Range], most: int = 6) -> str:
    """`line 4`, `lines 4, 9-12 and 3 more places`"""
    names = [str(each.start) if each.start == each.end else f"{each.start}-{each.end}" for each in stretches[:most]]
    rest = len(stretches) - most
    several = len(stretches) > 1 or stretches[0].start != stretches[0].end
    more = f" and {rest:,} more {'place' if rest == 1 else 'places'}" if rest > 0 else ""
    return f"{'lines' if several else 'line'} {', '.join(names)}{more}"


def seen_from(cwd: str, path: str) -> str:
    """Both start at the repository's root."""
    return posixpath.relpath(f"/{path}", f"/{cwd}")
