"""The "Coverage Diff" block, laid out as Codecov's."""

from covbot.model.outcome import Outcome
from covbot.model.tally import Totals
from covbot.render.safe_text import visible

_GAP = "   "
_DiffRow = tuple[str, str, str, str]  # the label, the base, the head and the change


def coverage_diff(outcome: Outcome) -> str:
    """Empty without a base."""
    head, base, rounding, context = outcome.project.head, outcome.project.base, outcome.rounding, outcome.context
    if base is None or base.coverage is None or head.coverage is None:
        return ""
    change = rounding.number(head.coverage - base.coverage)
    shown = rounding.change(head.coverage - base.coverage) if change else ""
    coverage = f"{_marker(change)} Coverage", rounding.percent(base.coverage), rounding.percent(head.coverage), shown
    groups = [
        [coverage],
        _counts(base, head, files=0, lines=0),
        _counts(base, head, hits=1, misses=-1, partials=-1),
    ]
    before = visible(context.base_branch or "") if context.has_patch else ""
    after = f"#{context.pr}" if context.pr else "head"
    header = "##", before or (outcome.commits.baseline or "base")[:7], after, "+/-"
    widths = [max(map(len, column)) for column in zip(header, *(row for group in groups for row in group), strict=True)]

    def line(row: _DiffRow, tail: str) -> str:
        figures = (figure.rjust(width) for figure, width in zip(row[1:], widths[1:], strict=True))
        return _GAP.join([row[0].ljust(widths[0]), *figures, tail])

    top = line(header, "##")
    lines = [f"@@{'Coverage Diff':^{len(top) - 4}}@@", top]
    for group in groups:
        lines += ["=" * len(top), *(line(row, "  ") for row in group)]
    return "\n".join(lines)


def _counts(base: Totals, head: Totals, **better: int) -> list[_DiffRow]:
    """`better` is 1 for a count that should rise, and -1 for one that should fall."""
    counts = ((name, sign, getattr(base, name), getattr(head, name)) for name, sign in better.items())
    return [
        (f"{_marker(sign * (new - old))} {name.title()}", str(old), str(new), f"{new - old:+}" if new != old else "")
        for name, sign, old, new in counts
        if old or new
    ]


def _marker(improvement: float) -> str:
    return "+" if improvement > 0 else "-" if improvement < 0 else " "
