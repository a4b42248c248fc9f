"""The project's pytest processes: starting them, giving them tests, and ending them with all their children."""

import contextlib
import json
import os
import queue
import shutil
import signal
import subprocess
import sys
import threading
import time
from collections import deque
from collections.abc import Callable, Mapping, Sequence
from itertools import count
from pathlib import Path
from typing import Any, NamedTuple

from covbot.mutation.guest.serving import ACTIVE, LOG, MARK, NO_FAULT, PLAN

_SITECUSTOMIZE = """\
from covbot_guest import serving
serving.run_hidden_sitecustomize({folder!r})
serving.install()
"""
_LINES_KEPT = 8
# A test hangs once it has taken this many times as long as without a fault, and these seconds more.
_SLOWDOWN, _GRACE_SECONDS = 5, 2


class OutOfTime(Exception):
    """`--mutate-seconds` have passed."""


class NoStart(Exception):
    """The command ended before it had collected any tests. The message is the end of what it printed."""


class Collected(NamedTuple):
    tests: list[str]
    broken: list[str]  # the test files that could not be imported
    reached: dict[str, str]  # see `Switches.take`
    forks: bool


class Result(NamedTuple):
    """Of one test. One that hangs, or takes its process down, has not passed."""

    test: str
    passed: bool = False
    seconds: float = 0
    reached: Mapping[str, str] = {}
    shared: Mapping[str, list[str]] = {}  # for each fault in a long-lived fixture, the tests that use that


def all_passed(results: Sequence[Result] | None) -> bool:
    return bool(results) and all(result.passed for result in results or ())


def patience(usual_seconds: float) -> float:
    return _GRACE_SECONDS + _SLOWDOWN * usual_seconds


class Workers:
    """Any thread may ask for a run. It gets a process that has finished an earlier one, or else a new one."""

    def __init__(self, command: str, cwd: Path, env: Mapping[str, str], folder: Path, plan: Any, deadline: float):
        """`folder` is an empty one of our own."""
        shutil.copytree(Path(__file__).with_name("guest"), folder / "covbot_guest")
        (folder / "sitecustomize.py").write_text(_SITECUSTOMIZE.format(folder=str(folder)), encoding="utf-8")
        (folder / "plan.json").write_text(json.dumps(plan), encoding="utf-8")
        # `PYTHONPATH=src pytest` would otherwise hide the guest.
        self._command = command.replace("PYTHONPATH=", f"PYTHONPATH={folder}{os.pathsep}")
        self._env = _environment(env, folder)
        self._cwd, self._folder, self._deadline = cwd, folder, deadline
        self._numbers = count()
        self._all: list[_Worker] = []
        self._idle: queue.SimpleQueue[_Worker] = queue.SimpleQueue()
        self._is_crowded = False
        self.startup_seconds = 0.0

    def collect(self) -> Collected:
        start = time.monotonic()
        worker = self._start(NO_FAULT)
        self.startup_seconds = time.monotonic() - start
        self._idle.put(worker)
        return worker.collected

    def run(
        self, fault: int, tests: Sequence[str], limit: Callable[[str], float], *, keep_going: bool = False
    ) -> list[Result]:
        """Turns the fault on once the tests are collected. It stops after the first failure, unless `keep_going`."""
        worker = self._free_worker()
        results = worker.run(fault, tests, limit, keep_going)
        if worker.is_alive:
            self._idle.put(worker)
        return results

    def run_from_import(self, fault: int, tests: Sequence[str], limit: Callable[[str], float]) -> list[Result] | None:
        """Has the fault on from the start. None if the tests can then no longer be collected."""
        try:
            worker = self._start(fault, patience(self.startup_seconds))
        except NoStart:
            return None
        with contextlib.closing(worker):
            if not set(tests) <= set(worker.collected.tests) and worker.collected.broken:
                return None
            return worker.run(fault, tests, limit, keep_going=False)

    def close(self) -> None:
        self._deadline = 0
        for worker in self._all:
            worker.close()

    def _free_worker(self) -> "_Worker":
        """Where a second process cannot start beside the first, as when it needs the same port, they share one."""
        while True:
            must_share = self._is_crowded and any(worker.is_alive for worker in self._all)
            with contextlib.suppress(queue.Empty):
                return self._idle.get(block=must_share, timeout=_GRACE_SECONDS)
            try:
                if not must_share:
                    return self._start(NO_FAULT)
            except NoStart:
                if self._is_crowded:
                    raise
                self._is_crowded = True

    def _start(self, fault: int, seconds: float = float("inf")) -> "_Worker":
        if time.monotonic() >= self._deadline:
            raise OutOfTime
        own = {LOG: str(self._folder / f"{next(self._numbers)}.log"), ACTIVE: str(fault)}
        worker = _Worker(self._command, self._cwd, self._env | own, self._deadline)
        self._all.append(worker)
        worker.wait_for_collection(seconds)
        return worker


def _environment(env: Mapping[str, str], folder: Path) -> dict[str, str]:
    # All processes must give the tests the same names, and the threads of NumPy's library would rule out a fork.
    defaults = {"PYTHONHASHSEED": "0", "OPENBLAS_NUM_THREADS": "1"}
    ours = {
        PLAN: str(folder / "plan.json"),
        "PYTHONPATH": os.pathsep.join(filter(None, [str(folder), env.get("PYTHONPATH")])),
        "PYTEST_PLUGINS": ",".join(filter(None, [env.get("PYTEST_PLUGINS"), "covbot_guest.plugin"])),
        "PYTEST_DEBUG_TEMPROOT": str(folder),
        "COVERAGE_FILE": str(folder / "coverage"),
    }
    return {**defaults, **env, **ours}


class _Worker:
    collected: Collected

    def __init__(self, command: str, cwd: Path, env: Mapping[str, str], deadline: float) -> None:
        self._deadline = deadline
        self._process = subprocess.Popen(
            command,
            shell=True,
            cwd=cwd,
            env=env,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            start_new_session=True,
        )
        self._guard = _guard(self._process.pid)
        self._answers: queue.SimpleQueue[dict[str, Any] | None] = queue.SimpleQueue()
        self._printed: deque[bytes] = deque(maxlen=_LINES_KEPT)
        self._closing = threading.Lock()
        self.is_alive = True
        threading.Thread(target=self._listen, daemon=True).start()

    def wait_for_collection(self, seconds: float) -> None:
        answer = self._answer(seconds)
        if answer is None:
            raise NoStart(" ".join(b"".join(self._printed).decode(errors="replace").split()))
        self.collected = Collected(**answer)

    def run(self, fault: int, tests: Sequence[str], limit: Callable[[str], float], keep_going: bool) -> list[Result]:
        known = set(self.collected.tests)  # a fault at import may change which cases there are
        tests = [test for test in tests if test in known]
        job = json.dumps({"fault": fault, "tests": tests, "keep_going": keep_going})
        assert self._process.stdin
        with contextlib.suppress(OSError, ValueError):  # it has ended, which the lack of an answer shows
            self._process.stdin.write(f"{job}\n".encode())
            self._process.stdin.flush()
        results: list[Result] = []
        for test in tests:
            answer = self._answer(limit(test))
            if answer is None or "done" in answer:
                return [*results, Result(test)]
            results.append(Result(test, **answer))
            if not answer["passed"] and not keep_going:
                break
        self._answer(patience(sum(result.seconds for result in results)))  # once its fixtures are torn down
        if not self.collected.forks:
            self.close()
        return results

    def close(self) -> None:
        with self._closing:
            if not self.is_alive:
                return
            self.is_alive = False
            _kill_tree(self._process.pid)
            if self._guard:
                self._guard.kill()
                self._guard.communicate()
            assert self._process.stdin
            with contextlib.suppress(OSError):
                self._process.stdin.close()
            self._process.wait()

    def _answer(self, seconds: float) -> dict[str, Any] | None:
        """None if the process has ended or hangs. It is closed then."""
        left = self._deadline - time.monotonic()
        try:
            answer = self._answers.get(timeout=max(0, min(seconds, left)))
        except queue.Empty:
            answer = None
        if answer is None or left <= 0:
            self.close()
            if time.monotonic() >= self._deadline:
                raise OutOfTime
        return answer

    def _listen(self) -> None:
        assert self._process.stdout
        with self._process.stdout as lines:
            for line in lines:
                if line.startswith(MARK.encode()) and line.endswith(b"\n"):
                    self._answers.put(json.loads(line[len(MARK) :]))
                elif line.strip():
                    self._printed.append(line[:300])
        self._answers.put(None)


def _guard(group: int) -> "subprocess.Popen[bytes] | None":
    """A shell that ends the group when its input closes, as it does if covbot is killed."""
    if sys.platform == "win32":
        return None
    script = f"read line; kill -s KILL -- -{group}"
    quiet = subprocess.DEVNULL
    return subprocess.Popen(
        script, shell=True, env={}, stdin=subprocess.PIPE, stdout=quiet, stderr=quiet, start_new_session=True
    )


def _kill_tree(leader: int) -> None:
    if sys.platform == "win32":
        subprocess.run(["taskkill", "/T", "/F", "/PID", str(leader)], capture_output=True, check=False)
        return
    strays = _descendants(leader)
    with contextlib.suppress(OSError):
        os.killpg(leader, signal.SIGKILL)
    for process in strays:
        with contextlib.suppress(OSError):
            os.kill(process, signal.SIGKILL)


def _descendants(parent: int) -> list[int]:
    """A test may start a server in a group of its own. Linux lists each thread's children."""
    found = []
    with contextlib.suppress(OSError):
        for listing in Path(f"/proc/{parent}/task").glob("*/children"):
            for child in map(int, listing.read_text().split()):
                found += [child, *_descendants(child)]
    return found
