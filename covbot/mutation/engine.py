"""From the statements to break to their mutants."""

import tempfile
import time
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from contextlib import closing
from importlib.util import decode_source
from pathlib import Path
from typing import Any, NamedTuple

from covbot.model.mutant import TESTS_NAMED, Mutant, Trial
from covbot.model.notice import Notice, counted, some
from covbot.mutation.operators import Fault, Lines, find_faults
from covbot.mutation.survey import Survey, Tests, tests_to_survey, without_case
from covbot.mutation.trial import Trials
from covbot.mutation.workers import NoStart, OutOfTime, Workers


class Job(NamedTuple):
    command: str
    cwd: Path
    env: Mapping[str, str]
    root: Path
    files: Mapping[str, Lines]
    seconds: float
    # The tests that coverage.py saw on these lines of these files. None at all, where that is not known.
    contexts: Callable[[Mapping[str, Collection[int]]], Collection[str]]
    progress: Callable[[str], None]
    thorough: bool = False  # see `Trials`


def mutate(job: Job) -> Trial:
    deadline = time.monotonic() + job.seconds
    faults, unparsed = _find_faults(job)
    trial = _try_faults(job, faults, deadline) if faults else Trial()
    return trial._replace(faults=(*trial.faults, *unparsed))


def _try_faults(job: Job, faults: Sequence[Fault], deadline: float) -> Trial:
    untried = tuple(fault.mutant("untried", "") for fault in faults)
    with (
        tempfile.TemporaryDirectory(prefix="covbot-", ignore_cleanup_errors=True) as folder,
        closing(Workers(job.command, job.cwd, job.env, Path(folder), _plan(faults, job.root), deadline)) as workers,
    ):
        try:
            survey = _survey(job, faults, workers)
            trials = Trials(faults, workers, survey, job.thorough)
            trials.run(job.seconds, job.progress)
        except NoStart as printed:
            cause = "The command of --mutate failed before pytest had collected the tests, so no mutant was tried"
            cure = "It must start pytest, on Python 3.8 or newer, and pass the environment on"
            notice = Notice("mutants-not-loaded", f"{cause}. {cure}. It printed: {str(printed) or 'nothing'}")
            return Trial(untried, (notice,))
        except OutOfTime:
            cause = f"The tests did not finish once in {counted(round(job.seconds), 'second')}, so no mutant was tried"
            cure = "Raise --mutate-seconds, or measure with --cov-context=test, so that fewer tests need to run"
            return Trial(untried, (Notice("mutants-untried", f"{cause}. {cure}."),))
    return _conclude(faults, survey, trials)


def _find_faults(job: Job) -> tuple[list[Fault], list[Notice]]:
    faults, unparsed = [], []
    for path, lines in job.files.items():
        try:
            faults += find_faults(path, decode_source((job.root / path).read_bytes()), lines)
        except (SyntaxError, ValueError, RecursionError):
            cause = f"covbot's own Python cannot parse {path}, so no mutant was tried there"
            unparsed.append(Notice("mutants-not-loaded", f"{cause}. Run covbot on the project's version.", path))
    return faults, unparsed


def _plan(faults: Sequence[Fault], root: Path) -> list[dict[str, Any]]:
    """What `guest.serving` needs to know."""
    files: dict[str, list[dict[str, Any]]] = {}
    for number, fault in enumerate(faults):
        entry = {"number": number, "span": fault.span, "kind": fault.kind, "replacement": fault.replacement}
        files.setdefault(fault.path, []).append(entry)
    return [
        {"path": path, "name": Path(path).name, "location": str(root / path), "faults": entries}
        for path, entries in files.items()
    ]


def _survey(job: Job, faults: Sequence[Fault], workers: Workers) -> Survey:
    job.progress("Finding the tests that reach the change")
    survey = Survey(workers.collect())
    lines: dict[str, set[int]] = {}
    for fault in faults:
        if fault.function:
            lines.setdefault(fault.path, set()).add(fault.statement)
    survey.run(workers, tests_to_survey(survey.tests, job.contexts(lines)))
    if _unreached(faults, survey):  # the contexts left a test out
        survey.run(workers, [test for test in survey.tests if test not in survey.seconds])
    return survey


def _unreached(faults: Sequence[Fault], survey: Survey) -> set[tuple[str, int]]:
    reached = {fault.place for number, fault in enumerate(faults) if str(number) in survey.words}
    return {fault.place for fault in faults} - reached


def _conclude(faults: Sequence[Fault], survey: Survey, trials: Trials) -> Trial:
    """Leaves out the mutants that would change nothing, and the untried ones of a statement that has a survivor."""
    unreached = _unreached(faults, survey)
    mutants: list[Mutant] = []
    failing: set[str] = set()
    of_file: dict[str, dict[str, None]] = {}
    for number, fault in enumerate(faults):
        of_file.setdefault(fault.path, {}).update(dict.fromkeys(survey.reaching(number)))
    for number, fault in enumerate(faults):
        words = survey.words.get(str(number), "")
        if not words and fault.place not in unreached:
            continue
        failing.update(map(without_case, survey.failing_at(number)))
        if number in trials.status or not trials.is_moot(number):
            mutant = fault.mutant(trials.status.get(number, "untried"), words)
            tests = survey.reaching(number) or tuple(of_file[fault.path])  # no one test runs an import
            mutants.append(mutant._replace(tests=_closest(tests, fault, trials.blame.unsteady)))
    unloaded = sorted({fault.path for fault in faults} - survey.words.keys())
    missed = sorted((path, line) for path, line in unreached if path not in unloaded)
    return Trial(
        tuple(mutants),
        faults=tuple(_faults([*survey.broken, *sorted(failing)], unloaded)),
        remarks=tuple(_remarks(missed, trials.blame.unsteady)),
    )


def _closest(tests: Tests, fault: Fault, unsteady: Collection[str]) -> Tests:
    """Those that are named after the function come first."""
    function = fault.function.strip("_").lower()
    ranked = sorted(tests, key=lambda test: (test in unsteady, function not in test.lower()))
    return tuple(dict.fromkeys(map(without_case, ranked)))[:TESTS_NAMED]


def _faults(failing: Sequence[str], unloaded: Sequence[str]) -> Iterator[Notice]:
    if failing:
        cause = f"These tests fail without any mutant, so they prove nothing: {some(failing)}"
        yield Notice("failing-tests", f"{cause}. Make them pass under the command of --mutate.")
    for path in unloaded:
        cause = f"The tests that --mutate ran did not import {path}, so no mutant was tried there"
        cure = "If they import another copy, install the project with `pip install -e .`"
        yield Notice("mutants-not-loaded", f"{cause}. {cure}.", path)


def _remarks(unreached: Sequence[tuple[str, int]], unsteady: Collection[str]) -> Iterator[Notice]:
    if unreached:
        places = some([f"{path}:{line}" for path, line in unreached])
        cause = f"The tests that --mutate ran did not reach {counted(len(unreached), 'covered statement')} ({places})"
        yield Notice("mutants-untried", f"{cause}. Give it the command that made the coverage report.")
    if unsteady:
        names = some(sorted(set(map(without_case, unsteady))))
        cause = f"These tests sometimes fail without any mutant, so they prove less: {names}"
        cure = "If one leaves files behind when it fails, delete them, and let it use tmp_path"
        yield Notice("failing-tests", f"{cause}. {cure}.")
