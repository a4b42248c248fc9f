"""Tries each fault on the tests that reach it.

A failure counts only if the fault caused it, so the work goes in waves. First all cores try faults. Then, with
nothing else running, `Blame` looks into each failure.
"""

import os
import sys
import threading
import time
from collections import Counter, deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from typing import NamedTuple

from covbot.model.mutant import MutantStatus
from covbot.mutation.guest.serving import NO_FAULT
from covbot.mutation.operators import Fault
from covbot.mutation.survey import Survey, Tests
from covbot.mutation.workers import OutOfTime, Result, Workers, all_passed

# A wave takes up new faults for this share of the time, so that little is lost when the time runs out.
_WAVE_SHARE = 0.1
_SLOW_TEST_SECONDS = 0.1
# A control is a run with no fault. Tests get this many when they are first needed, and one in each later wave.
_FIRST_CONTROLS = 3
# Tests that sometimes fail their controls must fail this many times in a row with the fault.
_FAILURES_IF_UNSTEADY = 6


class _Attempt(NamedTuple):
    number: int  # of the fault
    tests: Tests  # those that are still to run
    from_import: bool = False


class _Failure(NamedTuple):
    attempt: _Attempt
    ran: Tests  # the last of these failed; none if the tests could not be collected


def _cores() -> int:
    if sys.platform == "linux":  # a container may have only some of the machine's
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


class Trials:
    """`thorough` goes on with a statement that has a survivor, which another job's tests may kill."""

    def __init__(self, faults: Sequence[Fault], workers: Workers, survey: Survey, thorough: bool) -> None:
        self._faults, self._workers, self._survey, self._thorough = faults, workers, survey, thorough
        self.status: dict[int, MutantStatus] = {}
        self._unchecked: set[tuple[str, int]] = set()
        self._killers: dict[int, _Failure] = {}
        self._kills: Counter[str] = Counter()
        self._passed_with: set[int] = set()  # the faults that some test has run, and passed
        self.blame = Blame(workers, survey)
        self._queue = deque(self._first_attempts())
        self._planned = len(self._queue)

    def run(self, seconds: float, progress: Callable[[str], None]) -> None:
        cores = _cores()
        pool = ThreadPoolExecutor(cores)
        try:
            # Further processes are worth starting only if there is still work after the time that this takes.
            delay = self._workers.startup_seconds
            while self._queue:
                progress(f"Trying mutants: {len(self.status):,} of {self._planned:,}")
                end, is_over = time.monotonic() + seconds * _WAVE_SHARE, threading.Event()
                shares = [pool.submit(self._work, wait, end, is_over) for wait in [0, *[delay] * (cores - 1)]]
                failures = [failure for share in shares for failure in share.result()]
                if self._queue:
                    delay = 0
                self._weigh(failures)
        except OutOfTime:
            pass
        finally:
            self._queue.clear()
            self._workers.close()
            pool.shutdown()

    def _first_attempts(self) -> Iterator[_Attempt]:
        """Every file's first statement comes before any file's second, and every statement before a second fault."""
        turns = []
        statements: dict[str, dict[int, int]] = {}
        rank: Counter[tuple[str, int]] = Counter()
        for number, fault in enumerate(self._faults):
            if attempt := self._first_attempt(number):
                of_file = statements.setdefault(fault.path, {})
                turns.append((rank[fault.place], of_file.setdefault(fault.statement, len(of_file)), attempt))
                rank[fault.place] += 1
        return (attempt for *_, attempt in sorted(turns))

    def _first_attempt(self, number: int) -> _Attempt | None:
        reaching = self._survey.reaching(number)
        if reaching and self._faults[number].lasts:
            return _Attempt(number, self._survey.all_tests(reaching))
        if reaching:
            return _Attempt(number, reaching)
        if str(number) in self._survey.at_import and (tests := self._survey.all_tests()):
            return _Attempt(number, tests, from_import=True)
        return None

    def _work(self, delay: float, end: float, is_over: threading.Event) -> list[_Failure]:
        failures = []
        try:
            is_over.wait(delay)
            while not is_over.is_set() and (attempt := self._next()):
                if failure := self._try(attempt):
                    failures.append(failure)
                if time.monotonic() > end:
                    break
        finally:
            is_over.set()
        return failures

    def _next(self) -> _Attempt | None:
        with suppress(IndexError):  # another thread may take the last one
            while True:
                attempt = self._queue.popleft()
                if not self.is_moot(attempt.number):
                    return attempt
        return None

    def is_moot(self, number: int) -> bool:
        return not self._thorough and self._faults[number].place in self._unchecked

    def _try(self, attempt: _Attempt) -> _Failure | None:
        number = attempt.number
        results = self._run(attempt, sorted(attempt.tests, key=self._turn))
        if results is None:
            return _Failure(attempt, ())
        if results and not results[-1].passed:
            self._kills[results[-1].test] += 1
            return _Failure(attempt, tuple(result.test for result in results))
        if str(number) in self._survey.at_import and not attempt.from_import:
            return self._try(_Attempt(number, self._survey.all_tests(), from_import=True))
        if number in self._passed_with:
            self.status[number] = "survived"
            self._unchecked.add(self._faults[number].place)
        return None

    def _turn(self, test: str) -> tuple[bool, int, bool]:
        """A test that has noticed other faults is likely to notice this one."""
        is_slow = self._survey.seconds.get(test, 0) > _SLOW_TEST_SECONDS
        return test in self.blame.unsteady, -self._kills[test], is_slow

    def _run(self, attempt: _Attempt, tests: Sequence[str]) -> list[Result] | None:
        run = self._workers.run_from_import if attempt.from_import else self._workers.run
        results = run(attempt.number, tests, self._survey.limit)
        passed = [result for result in results or () if result.passed]
        if any(attempt.from_import or result.reached.get(str(attempt.number)) for result in passed):
            self._passed_with.add(attempt.number)
        return results

    def _weigh(self, failures: Sequence[_Failure]) -> None:
        self.blame.start_wave()
        known = set(self.blame.unsteady)
        for failure in failures:
            self._judge(failure)
        # A test that has only now turned out to be unsteady was believed too easily before.
        doubtful = self.blame.unsteady - known
        for failure in [each for each in self._killers.values() if not doubtful.isdisjoint(each.ran[-1:])]:
            del self.status[failure.attempt.number], self._killers[failure.attempt.number]
            self._judge(failure)

    def _judge(self, failure: _Failure) -> None:
        attempt, ran = failure
        if ran:
            is_killed = self.blame.is_faults_doing(ran, lambda tests: all_passed(self._run(attempt, tests)))
        else:
            fails_again = self._run(attempt, attempt.tests) is None
            is_killed = fails_again and self._workers.run_from_import(NO_FAULT, [], self._survey.limit) is not None
        if is_killed:
            self.status[attempt.number], self._killers[attempt.number] = "killed", failure
        elif done := set(ran):
            self._queue.appendleft(attempt._replace(tests=tuple(test for test in attempt.tests if test not in done)))


class Blame:
    """Whether a test failed because of the fault, and not by chance, out of its order, or beside another process.

    Nothing else may run while it is asked.
    """

    def __init__(self, workers: Workers, survey: Survey) -> None:
        self._workers, self._survey = workers, survey
        self._outcomes: dict[Tests, set[bool]] = {}  # of all controls so far
        self._controlled: dict[Tests, bool] = {}  # whether they passed any in this wave
        self.unsteady: set[str] = set()

    def start_wave(self) -> None:
        """A fault may have left something behind that makes tests fail from now on."""
        self._controlled.clear()

    def is_faults_doing(self, ran: Tests, pass_with_fault: Callable[[Tests], bool]) -> bool:
        """The last of `ran` failed. It is tried alone, after the rest of `ran`, and after its file's earlier tests."""
        test = ran[-1]
        orders = dict.fromkeys([(test,), ran, self._survey.in_its_file(test)])
        for tests in filter(self._can_pass, orders):
            times = _FAILURES_IF_UNSTEADY if test in self.unsteady else 1
            if not any(pass_with_fault(tests) for _ in range(times)):
                return True
        if not any(map(self._can_pass, orders)):
            self.unsteady.add(test)
        return False

    def _can_pass(self, tests: Tests) -> bool:
        if tests not in self._controlled:
            times = 1 if self._outcomes.get(tests) == {True} else _FIRST_CONTROLS
            passed = {all_passed(self._workers.run(NO_FAULT, tests, self._survey.limit)) for _ in range(times)}
            self._controlled[tests] = True in passed
            self._outcomes[tests] = self._outcomes.get(tests, set()) | passed
            if self._outcomes[tests] == {True, False}:
                self.unsteady.add(tests[-1])
        return self._controlled[tests]
