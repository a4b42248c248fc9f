"""Decides which files `init` writes and which lines it prints."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import NamedTuple

from covbot.cli.init import workflows
from covbot.cli.init.additions import about_flags, additions
from covbot.cli.init.existing import Workflow, gitlab_test_job
from covbot.cli.init.recipe import Recipe
from covbot.cli.init.workflows import Choices
from covbot.errors import SettingsError

GITHUB = ".github/workflows"
RELAY = f"{GITHUB}/covbot-relay.yml"
GITLAB = ".gitlab-ci.yml"
_TEST_SETTINGS = ("tox.ini", "tox.toml", "noxfile.py", "pytest.ini", "setup.cfg", "pyproject.toml", "package.json")


class Plan(NamedTuple):
    """What `init` will do. Nothing is written until all of it is known."""

    files: dict[str, str]
    to_paste: str = ""
    steps: tuple[str, ...] = ()  # what is left to do once the workflow is written or pasted
    remark: str = ""


class Facts(NamedTuple):
    read: Callable[[str], str]  # the text of a file in the repository
    branch: str
    recipe: Recipe | None
    choices: Choices
    needed_flags: frozenset[str]  # those that a gate is limited to


def for_actions(facts: Facts, folder: str, existing: Sequence[Workflow], *, standalone: bool, relay: bool) -> Plan:
    path, choices = f"{folder}/covbot.yml", facts.choices
    if folder != GITHUB:
        # Forgejo looks for a short name on a server of its own.
        choices = choices._replace(action=f"https://github.com/{choices.action}")
    # Outside GitHub, the current actions that carry reports from job to job refuse to run.
    joinable = (
        flow for flow in existing if flow.runs_covbot or (flow.jobs and (folder == GITHUB or not flow.is_split))
    )
    joined = next(joinable, None)
    if not joined or standalone or Path(joined.path).stem == "covbot":
        runs_on = "" if folder == GITHUB else next((flow.runs_on for flow in existing if flow.runs_on), "")
        text = workflows.workflow(facts.recipe, choices, branch=facts.branch, path=path, runs_on=runs_on)
        plan, follows = Plan({path: text}, steps=_about_recipe(facts, path)), "covbot"
    elif joined.runs_covbot:
        plan, follows = Plan({}, remark=f"{joined.path} already runs covbot."), joined.name
    else:
        prefix = f"{facts.recipe.folder}/" if facts.recipe and facts.recipe.folder else ""
        settings = "\n".join(facts.read(prefix + name) for name in _TEST_SETTINGS)
        lines, steps = additions(joined, facts.recipe, choices, settings, facts.needed_flags)
        steps.append("Or, for a workflow of its own that runs the tests again: covbot init --standalone")
        intro = f"{joined.path} already runs the tests. Add these lines to it:"
        plan, follows = Plan({}, f"{intro}\n\n{lines}\n", tuple(steps)), joined.name
    if relay:
        if not follows.isprintable() or not follows:
            raise SettingsError(f"The relay finds {joined and joined.path} by its `name`. Give it one, on one line.")
        plan.files[RELAY] = workflows.relay_workflow(choices, follows=follows)
    return plan


def for_gitlab(facts: Facts) -> Plan:
    test_job = gitlab_test_job(facts.read(GITLAB))
    text = workflows.gitlab_jobs(facts.recipe, facts.choices, test_job=test_job)
    if test_job:
        report = facts.recipe.reports if facts.recipe else "coverage.xml"
        how = f" To measure, {facts.recipe.how_to_measure}." if facts.recipe and facts.recipe.how_to_measure else ""
        steps: tuple[str, ...] = (
            f"Make the job {test_job} run in merge request pipelines, and keep {report} under artifacts:paths.{how}",
            *([about_flags(facts.needed_flags)] if facts.needed_flags and not facts.choices.flag else []),
        )
    else:
        steps = _about_recipe(facts, GITLAB)
    token = "For a note on each merge request, set the variable GITLAB_TOKEN to an access token with the scope api."
    push = "For baselines, allow job tokens to push, under Settings > CI/CD > Job token permissions."
    return Plan({}, f"Add this to {GITLAB}:\n\n{text}\n", (*steps, token, push))


def _about_recipe(facts: Facts, path: str) -> tuple[str, ...]:
    recipe = facts.recipe
    if not recipe:
        steps = [f"Fill in the commands marked EDIT THIS STEP in {path}: they fail until they run your tests."]
    else:
        steps = [f"Check that the commands that run the tests suit this {recipe.language} project.", recipe.advice]
    if facts.needed_flags and not facts.choices.flag:
        steps.append(about_flags(facts.needed_flags))
    return tuple(filter(None, steps))
