"""The jobs that already run a repository's tests. covbot joins those instead of running them twice."""

import re
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from covbot.cli.init.document import Document, table_in, text_in, texts

Step = Mapping[str, Any]

_TEST_COMMAND = re.compile(
    r"\b(?:py\.?test|tox|nox|unittest|jest|vitest|mocha|rspec|phpunit|pest|ctest|coverage run|llvm-cov|nextest"
    r"|gotestsum|(?:manage\.py|hatch|go|cargo(?: \+\S+)?|dotnet|meson|rake|rails|swift|dart|flutter|mix) test"
    r"|(?:npm|pnpm|yarn|bun|make(?: [\w-]+){0,5}|just|hatch|poe)(?: run)? (?:test\w*|cov\w*)"
    r"|(?:mvnw?|gradlew?)\b.{0,200}\b(?:test|verify|check|build|install|package))\b(?![-.])"
)
_NOT_A_TEST = re.compile(
    r"^\s*(?:#|echo\b)|\b(?:pip3?|pipx|tool|npm|gem|go|cargo|conda|apt-get) (?:install|add)\b"
    r"|-DskipTests|--notest|-x test"
    r"|\b(?:tox|nox)\b.*\s(?:-e|-s|--session)\s*(?:lint|docs?|typ|mypy|style|flake8|pre-commit|format|build)"
)
_RUNNER = re.compile(r"\b[nt]ox\b")
_OTHER_JOB = re.compile(r"release|publish|deploy|lint|docs|bench|fuzz")
_LONGEST_COMMAND = 2000
MEASURES = re.compile(r"--cov\b|coverage|-cover|llvm-cov|tarpaulin|jacoco|\b(?:c8|nyc|gcovr|lcov)\b|[: ]cov\b", re.I)
_CODECOV_COMMAND = re.compile(
    r"codecov\.io/bash|^\s*(?:npx |python3? -m |\./)?codecov(?:cli)?(?:\s+(?:-|upload-process|do-upload)|\s*$)", re.M
)
_DEPENDS_ON_THE_CHANGE = re.compile(r"\.outputs\b|github\.(?:event(?!\.repository)|ref|head_ref)")


class Job(NamedTuple):
    """A job of a workflow, or a composite action."""

    path: str
    name: str
    table: dict[str, Any]

    def __str__(self) -> str:
        return f"{self.name} in {self.path}"

    @property
    def steps(self) -> list[Step]:
        steps = self.table.get("steps")
        return steps if isinstance(steps, list) and all(isinstance(step, dict) for step in steps) else []

    @property
    def commands(self) -> str:
        return "\n".join(text_in(step, "run") for step in self.steps)

    @property
    def needs(self) -> list[str]:
        return texts(self.table.get("needs"))

    @property
    def test_steps(self) -> list[Step]:
        return [step for step in self.steps if runs_tests(text_in(step, "run"))]

    @property
    def codecov_steps(self) -> list[Step]:
        return [step for step in self.steps if _is_codecov(step)]

    @property
    def matrix(self) -> Mapping[str, Any]:
        return table_in(self.table, "strategy", "matrix")

    def covbot_steps(self, command: str) -> list[Step]:
        return [step for step in self.steps if _covbot_command(step) == command]


class Workflow(NamedTuple):
    path: str
    data: dict[str, Any]

    @property
    def events(self) -> list[str]:
        on = self.data.get("on")
        return list(on) if isinstance(on, dict) else texts(on)

    @property
    def jobs(self) -> list[Job]:
        tables = table_in(self.data, "jobs").items()
        return [Job(self.path, name, table) for name, table in tables if isinstance(table, dict)]

    def runs_on(self, event: str) -> bool:
        """A push counts if it is to a branch, and not just of a tag."""
        filters = table_in(self.data, "on", event)
        only_tags = event == "push" and "tags" in filters and not {"branches", "branches-ignore"} & filters.keys()
        return event in self.events and not only_tags

    def filters_paths(self, event: str) -> bool:
        return bool({"paths", "paths-ignore"} & table_in(self.data, "on", event).keys())


class Suite(NamedTuple):
    """A job that holds steps, and how a workflow reaches it."""

    workflow: Workflow
    callers: tuple[Job, ...]  # from the workflow's own job to this one, which is the last

    @property
    def top(self) -> Job:
        return self.callers[0]

    @property
    def job(self) -> Job:
        return self.callers[-1]

    @property
    def has_matrix(self) -> bool:
        return any("matrix" in table_in(job.table, "strategy") for job in self.callers)


def suites_on_changes(workflows: Sequence[Workflow], documents: Mapping[str, Document]) -> list[Suite]:
    """A workflow for releases, or one on a schedule, says nothing about a pull request."""
    on_changes = [workflow for workflow in workflows if workflow.runs_on("pull_request") or workflow.runs_on("push")]
    return [suite for workflow in on_changes for suite in _suites_of(workflow, documents)]


def _suites_of(workflow: Workflow, documents: Mapping[str, Document]) -> Iterator[Suite]:
    """Its jobs, and the repository's own reusable workflows and composite actions that they call."""
    for top in workflow.jobs:
        waiting, seen = [Suite(workflow, (top,))], {workflow.path}
        for suite in waiting:
            yield suite
            for caller in suite.job.table, *suite.job.steps:
                uses = text_in(caller, "uses")
                if not uses.startswith("./"):
                    continue
                place = uses.removeprefix("./").rstrip("/")
                for path in {place, f"{place}/action.yml", f"{place}/action.yaml"} & documents.keys() - seen:
                    seen.add(path)
                    waiting += [Suite(workflow, (*suite.callers, job)) for job in _jobs_in(path, documents[path].data)]


def _jobs_in(path: str, data: dict[str, Any]) -> list[Job]:
    runs = data.get("runs")
    return [Job(path, path.split("/")[-2], runs)] if isinstance(runs, dict) else Workflow(path, data).jobs


def testing(suites: Sequence[Suite], test_settings: str) -> list[Suite]:
    """The suites whose coverage is wanted. `test_settings` is the text of the files that the test commands read."""
    running: list[Suite] = []
    for suite in suites:
        # Once tox or nox runs the tests, a later job mostly has it run something else.
        earlier = "\n".join(other.job.commands for other in running if other.workflow is suite.workflow)
        commands = suite.job.commands
        if _RUNNER.search(earlier) and "test" not in suite.top.name:
            commands = _RUNNER.sub("", commands)
        if runs_tests(commands) and not _OTHER_JOB.match(suite.top.name):
            running.append(suite)
    uploading = [suite for suite in suites if suite.job.codecov_steps or suite.job.covbot_steps("pack")]
    if uploading:
        # A workflow that uploads has chosen its jobs. In another, a job counts if it measures in so many words.
        decided = {suite.workflow.path for suite in uploading}
        others = [suite for suite in running if suite.workflow.path not in decided]
        return uploading + [suite for suite in others if measures(suite.job, "")]
    return [suite for suite in running if measures(suite.job, test_settings)] or running


def may_be_skipped(suite: Suite, tested: Sequence[Workflow]) -> bool:
    """Whether some changes run covbot without these tests."""
    workflow = suite.workflow
    on_both = [other.path for other in tested if other.runs_on("pull_request") and other.runs_on("push")]
    has_path_filter = len(tested) > 1 and any(map(workflow.filters_paths, ("pull_request", "push")))
    lacks_an_event = bool(on_both) and workflow.path not in on_both
    has_chosen_matrix = any(".outputs" in str(job.table.get("strategy")) for job in suite.callers)
    has_condition = any(map(_DEPENDS_ON_THE_CHANGE.search, conditions(suite)))
    return has_path_filter or lacks_an_event or has_chosen_matrix or has_condition


def conditions(suite: Suite) -> list[str]:
    """Each `if` that can keep the upload from running. A job is skipped with any that it needs."""
    jobs, by_name = list(suite.callers), {job.name: job for job in suite.workflow.jobs}
    for job in jobs:
        jobs += [by_name.pop(name) for name in job.needs if name in by_name]
    tables = [*(job.table for job in jobs), *suite.job.codecov_steps]
    return [text_in(table, "if") for table in tables]


def measures(job: Job, test_settings: str) -> bool:
    uses_settings = re.search(r"\b(?:tox|nox|hatch|pytest|npm|pnpm|yarn|make)\b", job.commands)
    in_settings = re.search(r"--cov\b|--coverage\b|coverage[\"', ]+run\b|-coverprofile", test_settings)
    return bool(MEASURES.search(job.commands) or (uses_settings and in_settings))


def split_commands(script: str) -> list[str]:
    return re.split(r"\n|&&|;", script.replace("\\\n", " "))


def runs_tests(commands: str) -> bool:
    parts = (part for part in split_commands(commands) if len(part) < _LONGEST_COMMAND)
    return any(_TEST_COMMAND.search(part) and not _NOT_A_TEST.search(part) for part in parts)


def _is_codecov(step: Step) -> bool:
    """Whether the step uploads coverage. Codecov's action has other uses too."""
    if not text_in(step, "uses").lower().startswith("codecov/codecov-action@"):
        return bool(_CODECOV_COMMAND.search(text_in(step, "run")))
    sends_results = "test" in text_in(step, "with", "report_type") + text_in(step, "with", "report-type")
    return not sends_results and text_in(step, "with", "run_command") in ("", "upload-coverage")


def _covbot_command(step: Step) -> str:
    """What the step has covbot do, or nothing."""
    if re.search(r"/covbot(?:/action/standalone)?@", text_in(step, "uses")):
        return text_in(step, "with", "command") or "publish"
    return "publish" if "covbot publish" in text_in(step, "run") else ""
