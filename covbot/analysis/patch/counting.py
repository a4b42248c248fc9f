"""From the changed statements of a file to the rows of its report."""

import re
from collections.abc import Iterable, Iterator, Sequence, Set
from typing import NamedTuple

from covbot.languages.outline import Unit
from covbot.model.coverage import HIT, MISS, FileCoverage, Span

_COMPOUND = re.compile(r"[\s}]*(?:else\s+)?(?:if|for|while|switch|try|do)\b")


class Counted(NamedTuple):
    """One coverable line of the patch."""

    line: int
    state: int
    changed_to: int  # the statement's last changed line
    end: int  # the statement's last line


def count_lines(lines: Iterable[int], coverage: FileCoverage) -> Iterator[Counted]:
    """Literally: each line that the report lists."""
    return (Counted(line, coverage.at(line), line, line) for line in lines if coverage.at(line))


def python_row(unit: Unit, coverage: FileCoverage) -> int | None:
    return next(filter(coverage.at, (*unit.lines, unit.anchor)), None)


def count_python(units: Iterable[Unit], added: Set[int], coverage: FileCoverage) -> Iterator[Counted]:
    for unit in units:
        if row := python_row(unit, coverage):
            yield Counted(row, coverage.at(row), max([row, *filter(added.__contains__, unit.lines)]), unit.last)


def count_tokens(
    units: Sequence[Unit], added: Set[int], coverage: FileCoverage, text: Sequence[str]
) -> Iterator[Counted]:
    """The added lines that the report lists, and the statement around any other changed line."""
    holders = _holders(coverage.statements, {line for unit in units for line in unit.lines})
    for unit in units:
        changed = [line for line in unit.lines if line in added]
        if not coverage.statements and not any(map(coverage.at, changed)):
            # Without spans, the statement is known from its brackets alone.
            end = max([unit.first, *changed])
            row = next((line for line in reversed(unit.solid) if line <= end and coverage.at(line)), None)
            yield from [Counted(row, coverage.at(row), end, unit.last)] if row else []
            continue
        for line in changed or unit.lines[:1]:  # without an added line, something was deleted from it
            holder = holders.get(line)
            # A Go profile marks every line of a statement, and other reports only its first.
            is_row = coverage.at(line) and not (coverage.blocks and holder)
            if is_row:
                yield Counted(line, coverage.at(line), line, line)
            elif holder and not unit.bracket and _is_own_line(holder, unit, text):
                state = (coverage.at(holder.start) or HIT) if holder.ran or holder.start == line else MISS
                yield Counted(holder.start, state, line, line)


def _is_own_line(holder: Span, unit: Unit, text: Sequence[str]) -> bool:
    """A compound statement spans only its header."""
    opening = text[holder.start - 1][max(holder.start_column - 1, 0) :]
    return unit.first <= holder.start or not _COMPOUND.match(opening) or not holder.start_column


def _holders(spans: Sequence[Span], lines: Set[int]) -> dict[int, Span]:
    """The innermost span around each line."""
    waiting = sorted(spans, key=lambda span: (span.start, span.start_column, -span.end), reverse=True)
    around: list[Span] = []
    holders = {}
    for line in sorted(lines) if spans else ():
        while waiting and waiting[-1].start <= line:
            around.append(waiting.pop())
        while around and around[-1].end < line:
            around.pop()
        if around:
            holders[line] = around[-1]
    return holders
