"""What one file's coverage says about its functions, blocks and conditions."""

import re
from collections import defaultdict
from collections.abc import Callable, Sequence
from functools import cached_property
from typing import Literal

from covbot.languages.exclusions import excluded_lines
from covbot.languages.language import Language
from covbot.languages.outline import Condition, FunctionSpan, Statement
from covbot.model.coverage import HIT, MISS, PARTIAL, FileCoverage, Function

Way = Literal["true", "false"]
_WAYS: tuple[Way, Way] = "true", "false"


class Evidence:
    def __init__(self, coverage: FileCoverage, read: Callable[[], Sequence[str]], language: Language) -> None:
        """`read` gives the source, which is not kept here: a large change would hold thousands of files."""
        self.coverage, self._read, self.language = coverage, read, language
        self._called: dict[FunctionSpan, bool | None] = {}

    @property
    def text(self) -> Sequence[str]:
        return self._read()

    @cached_property
    def excluded(self) -> set[int]:
        """The lines that the source's markers exclude."""
        return {line for lines in excluded_lines(self.text, self.language.markers) for line in lines}

    def is_listed(self, lines: range) -> bool:
        return any(self.coverage.lines[lines.start : lines.stop])

    def ran(self, lines: Sequence[int]) -> bool | None:
        """Whether any of these lines ran; None if none is listed. Some tools call every blank line a hit."""
        states = self.coverage.lines[lines.start : lines.stop] if isinstance(lines, range) else self._states(lines)
        for state in HIT, PARTIAL, MISS:
            index = -1
            while (index := states.find(state, index + 1)) >= 0:
                if self.language.rows == "first-line" or self._holds_code(lines[index]):
                    return state != MISS
        return None

    def _states(self, lines: Sequence[int]) -> bytes:
        return bytes(map(self.coverage.at, lines))

    def _holds_code(self, line: int) -> bool:
        text = self.text
        return line <= len(text) and text[line - 1].strip(" \t})];,")[:2] not in ("", "//")

    def was_called(self, function: FunctionSpan) -> bool | None:
        """None if the report does not say."""
        if function not in self._called:
            self._called[function] = self._look_for_a_call(function)
        return self._called[function]

    def _look_for_a_call(self, function: FunctionSpan) -> bool | None:
        if function.body:
            # The last line of a closure often holds more of the statement around it.
            last = function.end if function.name else max(function.end - 1, function.body)
            if (ran := self.ran(range(function.body, last + 1))) is not None:
                return ran
        own = range(function.start, max(function.header_end, function.body) + 1)
        records = [record.ran for line in own for record in self._functions.get(line, ()) if record.ran is not None]
        if False in records and function.name and True in records:
            named = [record for line in own for record in self._functions.get(line, ()) if self._is(record, function)]
            return named[0].ran if len(named) == 1 else None
        if records:
            return all(records)
        if any(map(self.has_code_that_never_ran, own)):
            return False
        return False if function.name and self.ran(range(function.start, function.end + 1)) is False else None

    def has_namesake_that_ran(self, function: FunctionSpan) -> bool:
        """Whether a test calls another function of the file that has this name, such as an overload."""
        owner, _, name = function.name.rpartition(".")
        is_constructor = name == owner.rpartition(".")[2]
        return not self._names_that_ran.isdisjoint(("<init>", ".ctor", name) if is_constructor else (name,))

    def has_code_that_never_ran(self, line: int) -> bool:
        """Whether a span that never ran starts on this line, and has code on it."""
        return line in self._starts_never_run

    def has_untaken_branch(self, line: int, statement: Statement) -> bool:
        branches = self.coverage.branches.get(line)
        if branches is None:
            return self.coverage.at(line) == PARTIAL
        untaken = branches.total - branches.taken - branches.exceptions
        return untaken > self._unmarked_exception_edges(branches.total, statement) * (not branches.exceptions)

    def cases_that_ran(self, switch: Condition) -> set[bool | None]:
        """Whether each case's own code ran. A case that shares its line or its code with another cannot tell."""
        found: set[bool | None] = set()
        previous = switch.first
        for lines in switch.cases:
            shares_a_line = lines.start <= previous or self.has_code_that_never_ran(lines.start)
            found.add(None if shares_a_line else self.ran(lines[1:] or lines))
            previous = lines[-1]
        return found

    def labels(self, switch: Condition) -> list[str]:
        return [self.text[lines.start - 1].strip() for lines in switch.cases]

    def took_every_way(self, condition: Condition) -> bool:
        """Whether this is a switch whose untaken branches can only be its compiler's jumps."""
        cases_are_all_ways = self.language.cases_are_all_ways
        if not cases_are_all_ways or self.cases_that_ran(condition) != {True}:
            return False
        return cases_are_all_ways(condition.code, self.labels(condition))

    def ways_not_taken(self, line: int) -> set[Way]:
        """The values that the line's one condition never had; empty where the report does not say."""
        branches = self.coverage.branches.get(line)
        if branches is None:
            return set()
        kinds = {arm.kind for arm in branches.missed}
        if kinds == {""} and branches.total == 2 and branches.scheme == "lcov" and self.language.true_branch_first:
            return {"true" if arm.id == "0" else "false" for arm in branches.missed}
        ways = {way for way in _WAYS if way in kinds}
        return ways if len(ways) == len(branches.missed) else set()

    def _unmarked_exception_edges(self, total: int, statement: Statement) -> int:
        """gcov gives each call that may throw two branches, of which one is its return.

        `if (name.empty() || size(name) > 9)` has four branches of its own. If gcov counts six, one is an exception's.
        """
        kinds = [condition.kind for condition in statement.conditions]
        if not self.language.may_throw or {"switch", "other", "case"} & set(kinds) or len(statement.solid) > 1:
            return 0
        operators = kinds.count("operator")
        decisions = operators + max(len(kinds) - operators, 1)
        may_throw = re.match(self.language.may_throw, " ".join(self.text[line - 1] for line in statement.lines))
        return max(total - 2 * decisions, 0) // 2 if may_throw else 0

    @staticmethod
    def _is(record: Function, function: FunctionSpan) -> bool:
        return record.name == function.name.rpartition(".")[2]

    @cached_property
    def _functions(self) -> dict[int, list[Function]]:
        found = defaultdict(list)
        for function in self.coverage.functions:
            found[function.start].append(function)
        return found

    @cached_property
    def _names_that_ran(self) -> set[str]:
        return {function.name for function in self.coverage.functions if function.ran}

    @cached_property
    def _starts_never_run(self) -> set[int]:
        starts = {span.start for span in self.coverage.statements if not span.ran}
        for block in self.coverage.blocks:
            if not block.ran and block.start <= len(self.text):
                rest = self.text[block.start - 1].encode(errors="replace")[max(block.start_column - 1, 0) :]
                if rest.partition(b"//")[0].strip(b"{}: \t"):
                    starts.add(block.start)
        return starts
