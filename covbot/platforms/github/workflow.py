"""What a workflow's file says about its jobs. The file may be a stranger's, so it is only read, and within limits.

The jobs API shows a job's display name and its steps' names. It has no job id, no inputs, no `needs` and no
`continue-on-error`, and no steps for a job that never started: https://docs.github.com/rest/actions/workflow-jobs
"""

import glob
import itertools
import math
import posixpath
import re
from collections.abc import Callable, Iterator
from functools import cache
from typing import Any, NamedTuple

from covbot.errors import EventError, SettingsError
from covbot.git.repository import Repository
from covbot.model.naming import is_covbots_action
from covbot.platforms.github.expressions import Matrix, as_pattern, holds

Reader = Callable[[str], str]  # of the repository's files, by path; one that is missing is empty

_LARGEST_MATRIX = 256  # GitHub's own limit
_MOST_LEGS = 5000
_DEEPEST_CALL = 10  # of reusable workflows; GitHub's own limit
_PACK_COMMAND = re.compile(r"\bcovbot\s+pack\b")


class Step(NamedTuple):
    name: str  # a pattern for `fnmatch`
    uploads_pack: bool  # it is the Action, with `command: pack`
    runs: bool | None  # in a job that goes well; None if the file does not tell


class Leg(NamedTuple):
    """A job with one set of matrix values, or with any."""

    key: str  # the job's id, after those of the jobs that call its workflow: `ci/test`
    names: tuple[str, ...]  # patterns for `fnmatch`, of which its display name fits one
    needs: tuple[str, ...]  # keys
    steps: tuple[Step, ...]
    packs: bool
    may_fail: bool

    @property
    def id(self) -> str:
        return self.key.rpartition("/")[2]


def committed(repository: Repository, commit: str) -> Reader:
    @cache
    def read(path: str) -> str:
        return (repository.git.answer("cat-file", "blob", f"{commit}:{path}") or "").removeprefix("\N{BOM}")

    return read


def read_workflow(path: str, read: Reader) -> dict[str, Any]:
    """Empty if there is no such file, or if it is no YAML within the limits."""
    from covbot import yaml_tree

    try:
        return _table(yaml_tree.parse(read(path), path).plain())
    except SettingsError:
        return {}


def may_pack(path: str, read: Reader) -> bool:
    """Spares most workflows the time to load a parser."""
    return bool(re.search(r"\bpack\b|uses:\W+\./", read(path)))


def is_called(job: str, text: str) -> bool:
    """Whether the job that packs belongs to a workflow that this one calls. Packing loads no parser."""
    may_be_its_own = re.search(rf"^\W+{re.escape(job)}\W?:", text, re.MULTILINE) and re.search(r"\bpack\b", text)
    return bool(re.search(r"uses:.*\.github/workflows/", text)) and not may_be_its_own


def read_legs(path: str, read: Reader) -> list[Leg]:
    """Every job of the workflow, and of the repository's own workflows that it calls."""
    found = list(itertools.islice(_legs(path, cache(lambda file: read_workflow(file, read)), 0), _MOST_LEGS + 1))
    if len(found) > _MOST_LEGS:
        raise EventError(f"{path} has more than {_MOST_LEGS:,} jobs, counting each leg of a matrix. Split it.")
    return found


def followed_by_relay(path: str, read: Reader) -> list[str]:
    """The workflows that a relay lists, if it has one step that judges and another that posts. Otherwise empty."""
    workflow = read_workflow(path, read) if "workflow_run" in read(path) else {}
    commands = {_command(step) for job in _table(workflow.get("jobs")).values() for step in _steps(job)}
    trigger = _table(_table(workflow.get("on")).get("workflow_run"))
    return _texts(trigger.get("workflows")) if {"publish", "relay"} <= commands else []


def _legs(path: str, load: Callable[[str], dict[str, Any]], depth: int) -> Iterator[Leg]:
    for key, job in _table(load(path).get("jobs")).items():
        job = _table(job)
        called = _text(job.get("uses"))
        if not called:
            yield from (_leg(key, job, shown, matrix, load) for shown, matrix in _matrices(job))
            continue
        caller = _leg(key, job, [], None, load)
        yield caller
        if called.startswith("./") and depth < _DEEPEST_CALL:
            for inner in _legs(posixpath.normpath(called), load, depth + 1):
                yield inner._replace(
                    key=f"{key}/{inner.key}",
                    names=tuple(f"{caller.names[0]}* / {name}" for name in inner.names),
                    needs=(*caller.needs, *(f"{key}/{need}" for need in inner.needs)),
                )


def _leg(key: str, job: dict[str, Any], shown: list[str], matrix: Matrix, load: Callable[[str], Any]) -> Leg:
    """GitHub adds the matrix values that are `shown` to the job's name, unless the name uses the matrix."""
    title = _text(job.get("name")) or key
    name, values = as_pattern(title, matrix), glob.escape(", ".join(shown))
    names: tuple[str, ...] = name, f"{name} (*"
    if matrix is not None:
        names = (name,) if "matrix." in title else (f"{name} ({values})", f"{name} ({values}, *")
    steps, packs = [], False
    for step in _steps(job):
        runs = holds(_text(step.get("if")) or "true", matrix)
        default_name = f"Run {_text(step.get('uses')) or _text(step.get('run')).strip()}".partition("\n")[0]
        steps.append(Step(as_pattern(_text(step.get("name")) or default_name, matrix), _command(step) == "pack", runs))
        packs |= runs is not False and any(map(_packs, [step, *_inner_steps(step, load)]))
    may_fail = holds(_text(job.get("continue-on-error")) or "false", matrix) is True
    return Leg(key, names, tuple(_texts(job.get("needs"))), tuple(steps), packs, may_fail)


def _matrices(job: dict[str, Any]) -> list[tuple[list[str], Matrix]]:
    """The values that each leg's name shows, and all that it has. The first stands for a leg that is not foreseen.

    https://docs.github.com/actions/reference/workflows-and-actions/workflow-syntax#jobsjob_idstrategymatrixinclude
    """
    found: list[tuple[list[str], Matrix]] = [([], None)]
    axes = dict(_table(_table(job.get("strategy")).get("matrix")))
    if not all(isinstance(values, list) for values in axes.values()):  # an expression
        return found
    added = [_table(values) for values in axes.pop("include", [])]
    excluded = [_table(values) for values in axes.pop("exclude", [])]
    if max(math.prod(map(len, axes.values())), len(added), len(excluded)) > _LARGEST_MATRIX:
        return found
    product = [dict(zip(axes, values, strict=True)) for values in itertools.product(*axes.values()) if values]
    originals = [leg for leg in product if not any(_agrees(leg, values) for values in excluded)]
    found += [(_flattened(leg), leg) for leg in originals]
    for values in added:
        on_axes = {key: value for key, value in values.items() if key in axes}
        extended = [leg for leg in originals if _agrees(leg, on_axes)]
        for leg in extended:
            leg.update(values)
        if not extended:
            found.append((_flattened(values), values))
    return found


def _agrees(leg: dict[str, Any], values: dict[str, Any]) -> bool:
    return all(leg.get(key) == value for key, value in values.items())


def _flattened(value: Any) -> list[str]:
    if isinstance(value, str):
        return [value] if value else []
    return [text for item in (value.values() if isinstance(value, dict) else value) for text in _flattened(item)]


def _inner_steps(step: dict[str, Any], load: Callable[[str], Any]) -> list[dict[str, Any]]:
    """Those of a composite action in this repository."""
    folder = _text(step.get("uses"))
    if not folder.startswith("./"):
        return []
    files = (posixpath.normpath(f"{folder}/{name}") for name in ("action.yml", "action.yaml"))
    return [inner for file in files for inner in _steps(load(file).get("runs"))]


def _packs(step: dict[str, Any]) -> bool:
    return _command(step) == "pack" or bool(_PACK_COMMAND.search(_text(step.get("run"))))


def _command(step: dict[str, Any]) -> str | None:
    """The Action's, if this step uses it."""
    if not is_covbots_action(_text(step.get("uses"))):
        return None
    return _text(_table(step.get("with")).get("command")).strip() or "publish"


def _steps(job: Any) -> list[dict[str, Any]]:
    steps = _table(job).get("steps")
    return [_table(step) for step in steps] if isinstance(steps, list) else []


def _table(value: Any) -> dict[str, Any]:
    return value if isinstance(value, dict) else {}


def _text(value: Any) -> str:
    return value if isinstance(value, str) else ""


def _texts(value: Any) -> list[str]:
    """One name, or a list of them."""
    return [text for text in map(_text, value if isinstance(value, list) else [value]) if text]
