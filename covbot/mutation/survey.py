"""One run of the tests with no fault: which of them pass, how long each takes, and which faults each reaches."""

import math
import re
from collections.abc import Collection, Sequence

from covbot.mutation.guest.serving import NO_FAULT
from covbot.mutation.workers import Collected, Result, Workers, all_passed, patience

Tests = tuple[str, ...]

# The plugin gives each case of a test a number in brackets.
_CASE = re.compile(r"\[\d+\]$")


class Survey:
    def __init__(self, collected: Collected) -> None:
        self.tests = collected.tests
        self.broken = collected.broken
        self.at_import = {key for key, words in collected.reached.items() if words}
        # By a fault's number, or by a file's path. See `Switches.take`.
        self.words = dict(collected.reached)
        self.seconds: dict[str, float] = {}
        self.failing: set[str] = set()
        self._reaching: dict[str, dict[str, None]] = {}
        self._slowest = 0.0

    def run(self, workers: Workers, tests: Sequence[str]) -> None:
        left, failed = list(tests), []
        while left and (results := workers.run(NO_FAULT, left, _no_limit, keep_going=True)):
            for result in results:
                self._note(result)
            failed += [result.test for result in results if not result.passed]
            left = left[left.index(results[-1].test) + 1 :]  # some are left if a test took the process down
        for test in failed:  # perhaps by chance, or because of another test
            results = workers.run(NO_FAULT, [test], _no_limit)
            if all_passed(results):
                self._note(results[0])
            else:
                self.failing.add(test)

    def reaching(self, fault: int) -> Tests:
        """The tests that reach it and pass."""
        return tuple(test for test in self._reaching.get(str(fault), ()) if test not in self.failing)

    def failing_at(self, fault: int) -> set[str]:
        """The tests that fail anyway, and might otherwise have noticed it."""
        if str(fault) in self.at_import or str(fault) not in self.words:
            return self.failing
        return self.failing.intersection(self._reaching.get(str(fault), ()))

    def all_tests(self, first: Tests = ()) -> Tests:
        return tuple(test for test in dict.fromkeys([*first, *self.tests]) if test not in self.failing)

    def in_its_file(self, test: str) -> Tests:
        """The test, after those that the suite runs before it in its file."""
        file = test.partition("::")[0] + "::"
        earlier = self.tests[: self.tests.index(test)]
        return *(other for other in earlier if other.startswith(file) and other not in self.failing), test

    def limit(self, test: str) -> float:
        """The seconds after which it hangs. Any test may have to set up what the slowest one did for all."""
        return patience(self.seconds.get(test, self._slowest)) + self._slowest

    def _note(self, result: Result) -> None:
        self.seconds[result.test] = result.seconds
        self._slowest = max(self._slowest, result.seconds)
        for key, words in result.reached.items():
            self.words[key] = self.words.get(key) or words
            if words:
                self._reaching.setdefault(key, {}).update(dict.fromkeys([result.test, *result.shared.get(key, ())]))


def tests_to_survey(tests: Sequence[str], contexts: Collection[str]) -> Sequence[str]:
    """The tests that coverage.py's contexts name, or all if one of those is not a test that was collected.

    pytest-cov gives `tests/test_cart.py::test_take[2]|run`, and `dynamic_context` gives `test_cart.test_take`.
    """
    wanted = set(map(_function, contexts))
    chosen = [test for test in tests if _function(test) in wanted]
    return chosen if chosen and wanted == set(map(_function, chosen)) else tests


def without_case(test: str) -> str:
    return _CASE.sub("", test)


def _function(test: str) -> str:
    """Its name alone, since a module's name depends on the path and a method may be inherited."""
    name = re.split(r"[\[|]", test.split("::", 1)[-1])[0]
    return re.split(r"::|\.", name)[-1]


def _no_limit(_: str) -> float:
    return math.inf
