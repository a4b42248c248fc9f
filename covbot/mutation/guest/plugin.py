"""The pytest plugin. It collects the tests once, and then runs those that covbot asks for. PYTEST_DONT_REWRITE

Each job is a line of JSON on standard input. Each answer is a line of standard output that starts with `serving.MARK`.
"""

from __future__ import annotations

import gc
import json
import os
import sys
from collections import Counter
from collections.abc import Generator
from pathlib import Path
from time import monotonic
from typing import Any

import pytest

from . import serving

# pytest is about to capture both streams.
_jobs = os.fdopen(os.dup(0), "rb")
_answers = os.fdopen(os.dup(1), "wb")
# A pytest that a test starts is not ours to drive.
os.environ["PYTEST_PLUGINS"] = os.environ["PYTEST_PLUGINS"].replace(__name__, "").strip(",")

_failures: list[str] = []
# For each fault in a fixture that outlives its test, all the tests that use the fixture.
_shared: dict[str, list[str]] = {}
_reached: dict[str, str] = {}
_names: dict[Any, str] = {}
_cases: Counter[str] = Counter()


@pytest.hookimpl(hookwrapper=True)
def pytest_load_initial_conftests(early_config: Any) -> Generator[None, Any, None]:
    early_config.known_args_namespace.cov_source = []  # pytest-cov would erase the user's data
    yield


@pytest.hookimpl(hookwrapper=True)
def pytest_cmdline_main(config: Any) -> Generator[None, Any, None]:
    """No xdist, since covbot shares out the work itself; no debugger; and the kind of traceback that costs least."""
    vars(config.option).update(numprocesses=0, dist="no", tx=[], usepdb=False, tbstyle="native", maxfail=0)
    yield


def pytest_itemcollected(item: Any) -> None:
    """Numbers the cases of a test, since their own names may hold the time or an address, and differ by process."""
    file, separator, test = item.nodeid.partition("::")
    name = file + separator + test.partition("[")[0]
    _cases[name] += 1
    _names[item] = f"{name}[{_cases[name]}]"


def pytest_collectreport(report: Any) -> None:
    if report.failed:
        _failures.append(report.nodeid)


def pytest_runtest_logreport(report: Any) -> None:
    if report.failed:
        _failures.append(report.nodeid)


@pytest.hookimpl(hookwrapper=True)
def pytest_fixture_setup(fixturedef: Any, request: Any) -> Generator[None, Any, None]:
    _take_log()
    yield
    reached = _take_log()
    if reached and fixturedef.scope != "function":
        items = request.session.items
        users = [_name(item) for item in items if fixturedef.argname in getattr(item, "fixturenames", ())]
        _shared.update(dict.fromkeys(reached, users))


@pytest.hookimpl(tryfirst=True)
def pytest_runtestloop(session: Any) -> None:
    """Where it may, it runs each job in a fork, and so pays for the imports once. Elsewhere it serves a single job."""
    items = {_name(item): item for item in session.items}
    forks = _may_fork()
    _answer(tests=list(items), broken=_failures, reached=serving.switches.take(), forks=forks)
    for line in _jobs:
        if forks and (child := os.fork()):
            os.waitpid(child, 0)
            _answer(done=True)
            continue
        try:
            _run(json.loads(line), items, session)
        finally:
            os._exit(0)  # before any plugin writes a report over the user's own
    os._exit(0)


def _may_fork() -> bool:
    """Only on Linux, with no other thread: https://docs.python.org/3/library/os.html#os.fork"""
    threads = Path("/proc/self/task")
    return sys.platform == "linux" and hasattr(os, "fork") and threads.is_dir() and len(list(threads.iterdir())) == 1


def _run(job: dict[str, Any], items: dict[str, Any], session: Any) -> None:
    if hasattr(gc, "freeze"):
        gc.freeze()  # a collection would touch, and so copy, all of the parent's memory
    serving.switches.take()
    serving.switches.activate(job["fault"])
    chosen = [items[name] for name in job["tests"]]
    for index, item in enumerate(chosen, 1):
        for record in _failures, _reached, _shared:
            record.clear()
        start = monotonic()
        item.ihook.pytest_runtest_protocol(item=item, nextitem=chosen[index] if index < len(chosen) else None)
        _take_log()
        _answer(passed=not _failures, seconds=monotonic() - start, reached=_reached, shared=_shared)
        if _failures and not job["keep_going"]:
            session.config.pluginmanager.get_plugin("runner").pytest_sessionfinish(session)  # tears fixtures down
            return


def _name(item: Any) -> str:
    return _names.get(item) or item.nodeid


def _take_log() -> dict[str, str]:
    new = serving.switches.take()
    for key, words in new.items():
        _reached[key] = _reached.get(key) or words
    return new


def _answer(_dumps: Any = json.dumps, **fields: Any) -> None:
    _answers.write(f"\n{serving.MARK}{_dumps(fields)}\n".encode())
    _answers.flush()
