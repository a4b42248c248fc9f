"""The jobs in a repository's workflows that already run its tests. covbot joins those instead of running them twice."""

import re
from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

import yaml

from covbot.cli.init.recipe import table_in

_TEST_COMMAND = re.compile(
    r"\b(?:py\.?test|tox|nox|unittest|jest|vitest|mocha|rspec|phpunit|pest|ctest|coverage run|llvm-cov|nextest"
    r"|(?:manage\.py|hatch|go|cargo|dotnet|meson|rake|rails|swift) test"
    r"|(?:npm|pnpm|yarn|bun|make|just|hatch)(?: run)? (?:test\w*|cov\w*)"
    r"|(?:mvnw?|gradlew?)\b.{0,200}\b(?:test|verify|check|build|install|package))\b(?![-.])"
)
_NOT_A_TEST = re.compile(
    r"^\s*(?:#|echo\b)|\b(?:pip3?|pipx|tool|npm|gem|cargo|conda|apt-get) (?:install|add)\b|-DskipTests|--notest|-x test"
    r"|\b(?:tox|nox)\b.*\s(?:-e|-s|--session)\s*(?:lint|docs?|typ|mypy|style|flake8|pre-commit|format|build)"
)
_JOB_ID = re.compile(r"[A-Za-z_][\w-]*", re.ASCII)


class CodecovStep(NamedTuple):
    files: tuple[str, ...]
    flags: tuple[str, ...]
    condition: str


class Job(NamedTuple):
    name: str
    commands: str  # all of its shell text
    has_matrix: bool
    permissions: Mapping[str, str]
    codecov: tuple[CodecovStep, ...]


class Workflow(NamedTuple):
    path: str
    name: str
    events: frozenset[str]
    jobs: tuple[Job, ...]  # those that upload to Codecov, or else the first that runs tests
    job_names: frozenset[str]
    runs_on: str
    runs_covbot: bool

    @property
    def is_split(self) -> bool:
        """Whether several jobs, or a matrix, each hold a part of the coverage."""
        return len(self.jobs) > 1 or any(job.has_matrix for job in self.jobs)


def read_workflows(texts: Mapping[str, str]) -> list[Workflow]:
    """By path. The one that is best for covbot to join comes first."""
    found = [_workflow(path, _parse(text)) for path, text in sorted(texts.items()) if path.isprintable()]
    return sorted(
        found,
        key=lambda workflow: (
            not workflow.runs_covbot,
            not workflow.jobs,
            "pull_request" not in workflow.events,
            not any(job.codecov for job in workflow.jobs),
        ),
    )


def gitlab_test_job(text: str) -> str:
    """The name of the first job in a `.gitlab-ci.yml` that runs tests, or an empty string."""
    document = _parse(text)
    for name in document:
        script = table_in(document, name).get("script")
        lines = script if isinstance(script, list) else [script]
        if name.isprintable() and not name.startswith(".") and _runs_tests("\n".join(map(_text, lines))):
            return name
    return ""


def _parse(text: str) -> Mapping[str, Any]:
    """Every scalar stays text, the key `on` included. A file that cannot be parsed counts as empty."""
    try:
        return table_in(yaml.load(text, yaml.BaseLoader))
    except (yaml.YAMLError, RecursionError):
        return {}


def _workflow(path: str, document: Mapping[str, Any]) -> Workflow:
    on = document.get("on")
    events = frozenset(map(_text, on if isinstance(on, list | dict) else [on]))
    tables = {name: table_in(document, "jobs", name) for name in table_in(document, "jobs") if _JOB_ID.fullmatch(name)}
    jobs = [_job(name, table, document) for name, table in tables.items()]
    testing = [job for job in jobs if job.codecov] or [job for job in jobs if _runs_tests(job.commands)][:1]
    # A workflow for releases, or one on a schedule, says nothing about a pull request.
    push = table_in(document, "on", "push")
    on_changes = "pull_request" in events or ("push" in events and ("branches" in push or "tags" not in push))
    labels = (_text(table.get("runs-on")) for table in tables.values())
    return Workflow(
        path,
        _text(document.get("name")),
        events,
        tuple(testing) if on_changes else (),
        frozenset(tables),
        next((label for label in labels if re.fullmatch(r"[\w.-]+", label, re.ASCII)), ""),
        any(_is_covbot(step) for table in tables.values() for step in _steps(table)),
    )


def _job(name: str, table: Mapping[str, Any], document: Mapping[str, Any]) -> Job:
    permissions = table_in(table if "permissions" in table else document, "permissions")
    return Job(
        name,
        "\n".join(_text(step.get("run")) for step in _steps(table)),
        "matrix" in table_in(table, "strategy"),
        {
            scope: level
            for scope, level in permissions.items()
            if _JOB_ID.fullmatch(scope) and level in ("read", "write")
        },
        tuple(
            _codecov(step) for step in _steps(table) if _text(step.get("uses")).startswith("codecov/codecov-action@")
        ),
    )


def _codecov(step: Mapping[str, Any]) -> CodecovStep:
    def listed(*keys: str) -> tuple[str, ...]:
        text = ",".join(_text(table_in(step, "with").get(key)) for key in keys)
        items = (item.strip().removeprefix("./") for item in re.findall(r"(?:\$\{\{.*?\}\}|[^,\n])+", text))
        return tuple(item for item in items if item and item.isprintable())

    return CodecovStep(listed("file", "files"), listed("flags"), " ".join(_text(step.get("if")).split()))


def _is_covbot(step: Mapping[str, Any]) -> bool:
    is_relay = table_in(step, "with").get("command") == "relay"
    return ("/covbot@" in _text(step.get("uses")) and not is_relay) or "covbot publish" in _text(step.get("run"))


def _runs_tests(commands: str) -> bool:
    parts = (part for part in re.split(r"\n|&&|;", commands.replace("\\\n", " ")) if len(part) < 2000)
    return any(_TEST_COMMAND.search(part) and not _NOT_A_TEST.search(part) for part in parts)


def _steps(job: Mapping[str, Any]) -> Iterator[Mapping[str, Any]]:
    steps = job.get("steps")
    return map(table_in, steps if isinstance(steps, list) else ())


def _text(value: object) -> str:
    return value if isinstance(value, str) else ""
