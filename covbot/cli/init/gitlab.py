"""The plan for GitLab: the test jobs keep their reports or packs as artifacts, and one more job judges them."""

import re
import shlex
from collections.abc import Iterator
from typing import Any

from covbot.cli.init.document import Document, commented, table_in, text_in, texts
from covbot.cli.init.existing import MEASURES, runs_tests
from covbot.cli.init.plan import Facts, Plan, edited_texts
from covbot.cli.init.steps import named_reports, with_coverpkg

GITLAB = ".gitlab-ci.yml"
_MERGE_REQUEST = {"if": '$CI_PIPELINE_SOURCE == "merge_request_event"'}
_RULES = [_MERGE_REQUEST, {"if": commented("$CI_COMMIT_BRANCH == $CI_DEFAULT_BRANCH", "stores the baseline")}]
# https://docs.gitlab.com/ci/yaml/workflow/#switch-between-branch-pipelines-and-merge-request-pipelines
_ONE_PIPELINE = [
    _MERGE_REQUEST,
    {"if": '$CI_COMMIT_BRANCH && $CI_OPEN_MERGE_REQUESTS && $CI_PIPELINE_SOURCE == "push"', "when": "never"},
    {"when": "always"},
]
_NOT_JOBS = ("default", "include", "stages", "variables", "workflow")
_SETUP = (
    "For a note on each merge request, set the variable GITLAB_TOKEN to an access token with the scope api.",
    "For baselines, allow job tokens to push, under Settings > CI/CD > Job token permissions.",
)

Table = dict[str, Any]


def for_gitlab(facts: Facts, document: Document) -> Plan:
    pipeline = document.data
    names = [name for name, job in pipeline.items() if isinstance(job, dict) and name not in _NOT_JOBS]
    scripts = {name: "\n".join(texts(_value(pipeline, name, "script"))) for name in names if not name.startswith(".")}
    if "covbot" in pipeline or any("covbot publish" in script for script in scripts.values()):
        return Plan(remark=f"{GITLAB} already runs covbot.")
    running = [name for name, script in scripts.items() if runs_tests(script)]
    measuring = [name for name in running if MEASURES.search(scripts[name]) or _value(pipeline, name, "coverage")]
    jobs = measuring or [name for name in running if name == running[0] or "test" in name]
    repository, _, ref = facts.action.partition("@")
    package = f"git+https://github.com/{repository}@{ref}"
    report = facts.recipe.reports if facts.recipe else "coverage.xml"
    if not jobs:
        pipeline["covbot-tests"] = _test_job(facts, report)
        pipeline["covbot"] = _judge(["covbot-tests"], package, _arguments(facts, report))
        return Plan(edited_texts({GITLAB: document}), steps=[*facts.about_recipe(GITLAB), *_SETUP])

    todo = _start_on_merge_requests(pipeline, jobs)
    for name in jobs:
        owner = _owner(pipeline, name, "script")
        owner["script"] = _with_coverpkg(owner["script"])
    todo += facts.about_measuring([name for name in jobs if name not in measuring])
    conditions = {name: [_value(pipeline, name, key) for key in ("rules", "only", "except")] for name in jobs}
    skippable = [name for name in jobs if "'changes'" in str(conditions[name])]
    if len(jobs) > 1 or skippable or _value(pipeline, jobs[0], "parallel"):
        _add_packing(pipeline, jobs, skippable, package, facts.only_flag)
        arguments = _arguments(facts, "") + (["--carryforward"] if skippable else [])
        todo.append(
            "The test jobs install covbot with pipx, which needs Python 3.11. Check that their images allow it."
        )
    else:
        report = _report_of(scripts[jobs[0]], _value(pipeline, jobs[0], "artifacts")) or report
        _keep(pipeline, jobs[0], report)
        arguments = _arguments(facts, report)
        todo.append(f"Check that the job {jobs[0]} writes {report}.")
    needs = [{"job": name, "optional": "true"} if any(conditions[name]) else name for name in jobs]
    pipeline["covbot"] = _judge(needs, package, arguments)
    return Plan(edited_texts({GITLAB: document}), steps=[*todo, *facts.about_flags([facts.only_flag]), *_SETUP])


def new_pipeline(facts: Facts) -> Plan:
    plan = for_gitlab(facts, Document("stages: [test]\n"))
    return Plan(created=plan.edited, steps=plan.steps)


def _inherited(pipeline: Table, name: str) -> Iterator[Table]:
    """The job, and then each table that it takes keys from."""
    waiting, seen = [pipeline[name]], set()
    while waiting:
        table = waiting.pop()
        if isinstance(table, list):
            waiting += reversed(table)
        elif isinstance(table, dict) and id(table) not in seen:
            seen.add(id(table))
            yield table
            waiting += [pipeline.get(parent) for parent in texts(table.get("extends"))]
            waiting += [value for key, value in table.items() if key.startswith("<<")]


def _owner(pipeline: Table, name: str, key: str) -> Table:
    """The table that gives the job this key, or else the job."""
    return next((table for table in _inherited(pipeline, name) if key in table), pipeline[name])


def _value(pipeline: Table, name: str, key: str) -> Any:
    return _owner(pipeline, name, key).get(key)


def _report_of(script: str, artifacts: object) -> str:
    """The report that a job writes, if it says so."""
    if named := next(filter(None, named_reports(script)), None):
        return named
    if usual := re.search(r"(?:cov-report[= ]|coverage )(xml|json)\b", script):
        return f"coverage.{usual[1]}"
    return text_in(artifacts, "reports", "coverage_report", "path")


def _with_coverpkg(script: Any) -> Any:
    if isinstance(script, list):
        return [_with_coverpkg(command) for command in script]
    return with_coverpkg(script) if isinstance(script, str) else script


def _start_on_merge_requests(pipeline: Table, jobs: list[str]) -> list[str]:
    """A job without rules runs in a merge request's pipeline only if the workflow's rules ask for one."""
    if "merge_request" in str(pipeline.get("workflow")):
        return []
    if "merge_request" not in str(pipeline) and not {"workflow", "include"} & pipeline.keys():
        pipeline["workflow"] = {"rules": _ONE_PIPELINE}
        jobs = [name for name in jobs if _value(pipeline, name, "rules") or _value(pipeline, name, "only")]
    lacking = [name for name in jobs if "merge_request" not in str(list(_inherited(pipeline, name)))]
    return [f"Check that the job {name} runs in merge request pipelines." for name in lacking]


def _add_packing(pipeline: Table, jobs: list[str], skippable: list[str], package: str, flag: str) -> None:
    """`covbot pack` takes its shard from `parallel` by itself. Jobs that share a script get it once."""
    for name in jobs:
        _keep(pipeline, name, "covbot-packs/")
        owner = _owner(pipeline, name, "script")
        if "covbot pack" in str(owner["script"]):
            continue
        command = f"pipx run --spec {package} covbot pack" + (f" --flag {flag}" if flag else "")
        sharing = [other for other in jobs if _owner(pipeline, other, "script") is owner]
        if set(sharing) & set(skippable):
            # Only a flag is carried forward. Unlike the job's name, its group's is the same in every shard.
            command += f" --flag {shlex.quote(name)}" if sharing == [name] else ' --flag "$CI_JOB_GROUP_NAME"'
        before = owner["script"] if isinstance(owner["script"], list) else [owner["script"]]
        owner["script"] = [*before, "command -v pipx || (apt-get update && apt-get install -y git pipx)", command]


def _keep(pipeline: Table, name: str, path: str) -> None:
    """Adds to the job's artifacts. `extends` merges tables, but replaces lists."""
    tables = [table_in(table, "artifacts") for table in _inherited(pipeline, name)]
    default = {} if any(tables) else table_in(pipeline, "default", "artifacts")
    paths = next((texts(table["paths"]) for table in (*tables, default) if "paths" in table), [])
    if path not in paths:
        owner = _owner(pipeline, name, "artifacts")
        owner["artifacts"] = {**default, **table_in(owner, "artifacts"), "paths": [*paths, path]}


def _test_job(facts: Facts, report: str) -> Table:
    recipe = facts.recipe
    commands = [f"# EDIT THIS STEP: replace its commands with those that run the tests and write {report}.", "exit 1"]
    if recipe:
        commands = [f"cd ./{recipe.folder}"] if recipe.folder else []
        commands += ["RUNNER_TEMP=$(mktemp -d)"] if "RUNNER_TEMP" in str(recipe.commands) else []
        commands += recipe.commands
    image = {"image": recipe.image} if recipe and recipe.image else {}
    return {**image, "rules": _RULES, "script": ["\n".join([*commands, ""])], "artifacts": {"paths": [report]}}


def _arguments(facts: Facts, report: str) -> list[str]:
    reports = ["--flag", f"{facts.only_flag}={report}"] if facts.only_flag else [report]
    return [*(reports if report else []), *(["--target", facts.target] if facts.target else [])]


def _judge(needs: list[Any], package: str, arguments: list[str]) -> Table:
    marks = "covbot-cobertura.xml"
    return {
        "stage": ".post",
        "image": "python:3.15",
        "needs": needs,
        "rules": _RULES,
        "before_script": [],
        "script": [f"pip install {package}", shlex.join(["covbot", "publish", *arguments, "--cobertura", marks])],
        "coverage": r"/Project coverage \d+\.\d+%/",
        "artifacts": {
            "when": "always",
            "reports": {"coverage_report": {"coverage_format": "cobertura", "path": marks}},
        },
    }
