"""The lines to add to a workflow that already runs the tests."""

import re
from collections.abc import Collection, Iterator
from typing import NamedTuple

from covbot.cli.init.existing import CodecovStep, Job, Workflow
from covbot.cli.init.recipe import Recipe
from covbot.cli.init.workflows import Choices, render

_MEASURES = re.compile(r"--cov\b|coverage|-cover|llvm-cov|tarpaulin|jacoco|\b(?:c8|nyc|gcovr|lcov)\b|:cov\b", re.I)
PLAIN_FLAG = re.compile(r"[\w.-]+", re.ASCII)  # no expression, and nothing that YAML or a shell reads
# The reports that a job's commands name, the richer formats first.
_NAMED_REPORTS = (
    (r"coverage json\b(?!.* -o)|cov-report[= ]json(?!:)", "coverage.json"),
    (r"coverage xml\b(?!.* -o)|cov-report[= ]xml(?!:)", "coverage.xml"),
    (r"(?:cov-report[= ](?:xml|json|lcov):|-coverprofile[= ]|--output-path[= ])([\w./-]+)(?!\S)", r"\1"),
    (r"coverage (?:xml|json|lcov)\b.* -o ([\w./-]+)(?!\S)", r"\1"),
)


class Upload(NamedTuple):
    """The reports of one job, or of one of its Codecov steps."""

    job: Job
    name: str
    files: tuple[str, ...]  # empty leaves them to discovery
    flags: tuple[str, ...]
    condition: str


def additions(
    workflow: Workflow, recipe: Recipe | None, choices: Choices, test_settings: str, needed_flags: Collection[str]
) -> tuple[str, list[str]]:
    """The lines, and what else there is to do. `test_settings` is the text of the files that the test commands read."""
    # Each part of the coverage is uploaded, and they meet in a job of covbot's own.
    collects = workflow.is_split
    uploads: list[Upload] = []
    steps: list[str] = []
    for job in workflow.jobs:
        measures = bool(job.codecov or _MEASURES.search(job.commands) or _runner_measures(job, test_settings))
        steps += _about_job(job, recipe, measures)
        usual = _report(job, recipe, test_settings) if measures else recipe.reports if recipe else "coverage.xml"
        for number, step in enumerate(job.codecov or [CodecovStep((), (), "")], 1):
            flags = tuple(filter(PLAIN_FLAG.fullmatch, step.flags)) or ((choices.flag,) if choices.flag else ())
            files = step.files or ((usual,) if collects or flags or not measures else ())
            name = job.name if len(job.codecov) < 2 else f"{job.name}-{number}"
            uploads.append(Upload(job, name, files, flags, step.condition))
    if set(needed_flags).difference(*(upload.flags for upload in uploads)):
        # With some flags given, a gate on another would be skipped. With none, each is judged on all reports.
        uploads = [upload._replace(flags=()) for upload in uploads]
        steps.append(about_flags(needed_flags))

    reports = [
        (upload.flags, _collected(upload, file) if collects else file) for upload in uploads for file in upload.files
    ]
    on_github = workflow.path.startswith(".github/")
    writes = {"contents": "write", "pull-requests": "write", choices.gates_as: "write"}
    text = render(
        "workflow-additions.yml.j2",
        workflow=workflow,
        uploads=uploads,
        choices=choices,
        collector=("covbot" if "covbot" not in workflow.job_names else "covbot-report") if collects else "",
        permissions=(writes if collects else {**workflow.jobs[0].permissions, **writes}) if on_github else {},
        reports=[path for flags, path in reports if not flags],
        flagged=[f"{flag}={path}" for flags, path in reports for flag in flags],
    )
    if "pull_request" not in workflow.events:
        steps.append(f"Add pull_request under `on` in {workflow.path}.")
    if "push" not in workflow.events:
        steps.append(f"Add push, for the default branch, under `on` in {workflow.path}: that run stores the baseline.")
    if collects:
        steps.append("Check that each `path` names the report that the tests write.")
    return text, steps


def about_flags(names: Collection[str]) -> str:
    return (
        f"Your settings have gates for the flags {', '.join(sorted(names))}. Give each its report, "
        "with one NAME=REPORT a line in the input `flag`. Until then each of those gates is judged on all reports."
    )


def _about_job(job: Job, recipe: Recipe | None, measures: bool) -> Iterator[str]:
    if not measures:
        how = (
            (recipe.how_to_measure or f"run `{recipe.commands[-1]}`") if recipe else "make the tests write coverage.xml"
        )
        yield f"The job {job.name} seems to measure no coverage yet. To measure, {how}."
        if recipe and recipe.advice:
            yield recipe.advice
    if re.search(r"pip install (?!.*(?:-e|--editable))(?:.* )?[\"']?\.(?:\[|[\"']|\s|$)", job.commands, re.MULTILINE):
        yield f"In the job {job.name}, install with `pip install -e .`, or the tests run a copy that is not measured."


def _runner_measures(job: Job, test_settings: str) -> bool:
    uses_settings = re.search(r"\b(?:tox|nox|hatch|pytest|npm|pnpm|yarn)\b", job.commands)
    return bool(uses_settings and re.search(r"--cov\b|--coverage\b|coverage[\"\', ]+run\b", test_settings))


def _report(job: Job, recipe: Recipe | None, test_settings: str) -> str:
    """The report that a job which measures most likely writes."""
    prefix = f"{recipe.folder}/" if recipe and recipe.folder else ""
    for text in job.commands, test_settings:
        for pattern, name in _NAMED_REPORTS:
            if match := re.search(pattern, text):
                return prefix + match.expand(name).removeprefix("./")
    if recipe and recipe.language == "Python":
        return f"{prefix}.coverage"
    return recipe.reports if recipe else "coverage.xml"


def _collected(upload: Upload, file: str) -> str:
    """Where a report lies after the download. An artifact drops the folders that all of its files share."""
    name = re.sub(r"\$\{\{.*?\}\}", "*", file).rpartition("/")[2]
    return f"covbot-reports/{upload.name}/**/{name or '*'}"
