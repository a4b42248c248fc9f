"""The plan for GitHub Actions, and for Gitea's and Forgejo's.

| The tests run in                              | Each test job gets | The verdict comes from |
| No workflow                                   |                    | A new workflow         |
| One job                                       | The plain step     | That step              |
| Several jobs, or one that may be skipped      | A step that packs  | One more job           |
| Several workflows, or one that may be skipped | A step that packs  | The relay              |
"""

import re
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from covbot.cli.init import existing, steps
from covbot.cli.init.document import Document, commented, put_before, table_in, text_in, texts
from covbot.cli.init.existing import Job, Suite, Workflow
from covbot.cli.init.plan import GITHUB, Facts, Plan, edited_texts, pinned_actions, render
from covbot.cli.init.steps import Upload
from covbot.errors import SettingsError

RELAY = f"{GITHUB}/covbot-relay.yml"
# The inputs about a job's own reports and tests. The others say how to judge.
_PACK_INPUTS = ("working-directory", "reports", "flag", "path-map", "python", "mutate", "mutate-seconds", "mutants")
_MAY_SKIP_PULL_REQUESTS = re.compile(r"github\.(?:event_name|ref|actor)|head\.repo|CODECOV")
_MAY_DEPLOY = re.compile(r"secrets\.(?!CODECOV|GITHUB_TOKEN)|'environment':|deploy|publish|release[ '-]")
_INSTALLS_A_COPY = re.compile(r"pip install (?!.*(?:-e|--editable))(?:.* )?[\"']?\.(?:\[|[\"']|\s|$)", re.MULTILINE)
_FORKS = "A fork's pull request gets no comment and no check this way. If you take any, run covbot init --relay."


def for_actions(facts: Facts, folder: str, documents: Mapping[str, Document], *, standalone: bool, relay: bool) -> Plan:
    if folder != GITHUB:
        # Forgejo looks for a short name on a server of its own, and GitHub's nested actions refuse to run there.
        facts = facts._replace(action="https://github.com/" + facts.action.replace("@", "/action/standalone@"))
    workflows = [Workflow(path, documents[path].data) for path in documents if path.rpartition("/")[0] == folder]
    if standalone:
        return _new_workflow(facts, folder, workflows, relay)
    inputs, todo = facts.inputs, []
    reached = existing.suites_on_changes(workflows, documents)
    if judges := [suite for suite in reached if suite.job.covbot_steps("publish")]:
        if not relay:
            return Plan(remark=f"{judges[0].workflow.path} already runs covbot.")
        inputs = _hand_over(judges) | (inputs if facts.is_target_given else {})
        reached = existing.suites_on_changes(workflows, documents)
        todo.append("The test jobs now only pack. Take away any permission to write that they had for covbot.")
    suites = existing.testing(reached, facts.test_settings)
    # Outside GitHub, the current actions that carry reports from job to job refuse to run.
    if not suites or (folder != GITHUB and not _is_one_job(suites)):
        return _new_workflow(facts, folder, workflows, relay)

    tested = list({suite.workflow.path: suite.workflow for suite in suites}.values())
    old_relay = next((flow for flow in workflows if any(job.covbot_steps("relay") for job in flow.jobs)), None)
    has_queue = any(workflow.runs_on("merge_group") for workflow in workflows if workflow is not old_relay)
    todo += _add_events(tested, facts.branch, has_queue)
    fresh = [suite for suite in suites if not suite.job.covbot_steps("pack")]
    skippable = [suite for suite in fresh if folder == GITHUB and existing.may_be_skipped(suite, tested)]
    if skippable and not facts.settings.other_flags.carryforward:
        inputs["carryforward"] = "true"
    if skippable:
        todo.append(f"A skipped job's data is carried forward once it has run on a push to {facts.branch}.")
    groups = _uploads(fresh, skippable, facts)
    if groups:
        todo += _advice(fresh, facts)
        todo += facts.about_flags([flag for _, group in groups for upload in group for flag in upload.flags])
    for suite in fresh:
        _prepare(suite.job)
        steps.skip_if_empty(suite.top)

    # A workflow that a path filter skips posts nothing, so a required check would never arrive.
    needs_relay = relay or old_relay or len(tested) > 1 or tested[0].filters_paths("pull_request")
    is_plain = folder != GITHUB or (_is_one_job(suites) and len(groups) == 1 and not needs_relay and not skippable)
    for job, group in groups:
        own = steps.inputs_for(group)
        given = own | inputs if is_plain else {"command": "pack", **own, **steps.shard_of(job)}
        steps.put_step(job, group, facts.action, given)
    if folder != GITHUB:
        return Plan(edited_texts(documents), steps=todo)
    if needs_relay:
        return _with_relay(facts, documents, tested, old_relay, inputs)._replace(steps=todo)
    if is_plain:
        _allow(suites[0].job, tested[0], facts)
        todo.append(f"{_FORKS} That also keeps the tests from running with a token that can write.")
    else:
        _add_collector(tested[0], suites, facts, inputs)
        todo.append(_FORKS)
    return Plan(edited_texts(documents), steps=todo)


def _is_one_job(suites: Sequence[Suite]) -> bool:
    return len(suites) == 1 and suites[0].job is suites[0].top and not suites[0].has_matrix


def _new_workflow(facts: Facts, folder: str, others: Sequence[Workflow], relay: bool) -> Plan:
    path = f"{folder}/covbot.yml"
    labels = (text_in(job.table, "runs-on") for workflow in others for job in workflow.jobs if folder != GITHUB)
    runs_on = next((label for label in labels if re.fullmatch(r"[\w.-]+", label, re.ASCII)), "ubuntu-latest")
    files = {path: new_workflow(facts, path, runs_on=runs_on, packs=relay)}
    if relay:
        files[RELAY] = relay_workflow(facts, ["covbot"], facts.inputs)
    forks = [_FORKS] if folder == GITHUB and not relay else []
    return Plan(created=files, steps=[*facts.about_recipe(path), *forks])


def new_workflow(facts: Facts, path: str, *, runs_on: str = "ubuntu-latest", packs: bool = False) -> str:
    """Without a recipe, the test step fails until it is edited."""
    variables = {"branch_filter": _as_pattern(facts.branch), "path": path, "runs_on": runs_on, "packs": packs}
    return render("workflow.yml.j2", facts=facts, recipe=facts.recipe, on_github=path.startswith(GITHUB), **variables)


def _add_events(tested: Sequence[Workflow], branch: str, has_queue: bool) -> Iterator[str]:
    """Starts the tests on each event that covbot needs, and says what it leaves to the user."""
    wanted: dict[str, tuple[Any, str]] = {
        "pull_request": ("", "or no pull request is judged"),
        "push": ({"branches": [_as_pattern(branch)]}, f"for {branch}, or no baseline is stored"),
    }
    if has_queue:
        wanted["merge_group"] = ("", "or the merge queue waits for covbot's check")
    for event, (filters, reason) in wanted.items():
        asked = [flow for flow in tested if event != "merge_group" or flow.runs_on("pull_request")]
        lacking = [flow for flow in asked if not flow.runs_on(event)]
        if len(lacking) < len(asked):
            # Another workflow may run the same tests on that event.
            if lacking:
                paths = ", ".join(workflow.path for workflow in lacking)
                yield f"Add {event} under `on` in {paths}, unless another workflow runs those tests then."
            continue
        for workflow in lacking:
            on = workflow.data["on"]
            if event in workflow.events or _MAY_DEPLOY.search(str(workflow.data["jobs"])):
                yield f"Add {event} under `on` in {workflow.path}, {reason}. Keep it from jobs that deploy."
            elif isinstance(on, dict) or filters:
                events = on if isinstance(on, dict) else dict.fromkeys(workflow.events, "")
                workflow.data["on"] = events | {event: filters}
            else:
                workflow.data["on"] = [*workflow.events, event]


def _uploads(suites: Sequence[Suite], skippable: Sequence[Suite], facts: Facts) -> list[tuple[Job, list[Upload]]]:
    """What each new step hands over. A job that several others call gets its steps once."""
    once = {id(suite.job.table): suite for suite in (*suites, *skippable)}.values()
    found = [(suite, upload) for suite in once for upload in steps.uploads_of(suite, facts.paths)]
    if facts.only_flag and not any(upload.flags for _, upload in found):
        found = [(suite, upload._replace(flags=(facts.only_flag,))) for suite, upload in found]
    groups = []
    for suite in once:
        uploads = [upload for other, upload in found if other is suite]
        if any(other is suite for other in skippable):
            uploads = [steps.with_own_flag(upload, suite, found) for upload in uploads]
        groups += [(suite.job, group) for group in steps.grouped(uploads)]
    return groups


def _advice(suites: Sequence[Suite], facts: Facts) -> Iterator[str]:
    settings = facts.test_settings
    if "-coverprofile" in settings and "-coverpkg" not in settings:
        yield "Give `go test` in the Makefile `-coverpkg=./...`, or code that other packages test counts as missed."
    for suite in suites:
        if any(map(_MAY_SKIP_PULL_REQUESTS.search, existing.conditions(suite))):
            yield f"Check the conditions of {suite.job}: a pull request that changes its code needs its report."
    new = [suite.job for suite in suites if not suite.job.codecov_steps]
    yield from facts.about_measuring([str(job) for job in new if not existing.measures(job, settings)])
    for job in new:
        if _INSTALLS_A_COPY.search(job.commands):
            yield f"In the job {job}, install with `pip install -e .`, or the tests run a copy that is not measured."
    if new:
        yield "If a job writes its report to an unusual place, name it in the input `reports`."


def _prepare(job: Job) -> None:
    steps.measure_go(job)
    # A job that only combines others' reports may have no checkout. The repository's own action implies one.
    if "runs-on" in job.table and not re.search(r"checkout|git clone|'uses': '\./", str(job.steps)):
        job.table["steps"] = [_checkout(), *job.steps]


def _checkout() -> dict[str, Any]:
    uses, _, version = pinned_actions()["checkout"].partition(" # ")
    return {"uses": commented(uses, version), "with": {"persist-credentials": "false"}}


def _permissions(workflow: Workflow, facts: Facts) -> dict[str, str]:
    storing = commented("write", "a push stores its snapshot under refs/covbot/")
    contents = storing if workflow.runs_on("push") else "read"
    return {"contents": contents, "pull-requests": "write", facts.settings.gates_as: "write"}


def _allow(job: Job, workflow: Workflow, facts: Facts) -> None:
    """A job's permissions replace the workflow's, so those that it had are repeated."""
    before = job.table.get("permissions", workflow.data.get("permissions"))
    if before != "write-all":
        needed = {scope: level for scope, level in _permissions(workflow, facts).items() if level == "write"}
        put_before(job.table, "steps", "permissions", {"contents": "read", **table_in(before), **needed})


def _add_collector(workflow: Workflow, suites: Sequence[Suite], facts: Facts, inputs: dict[str, str]) -> None:
    is_hosted = re.search(r"\b(?:ubuntu|windows|macos)-(?:latest|\d)|-latest", str(workflow.data["jobs"]))
    own_runner = suites[0].top.table.get("runs-on", "")
    name = "covbot"
    while name in workflow.data["jobs"]:
        name += "-verdict"
    workflow.data["jobs"][name] = {
        "needs": list(dict.fromkeys(suite.top.name for suite in suites)),
        "if": commented("${{ !cancelled() }}", "also after a failed or skipped test job"),
        "runs-on": own_runner if own_runner and not is_hosted and "matrix." not in str(own_runner) else "ubuntu-latest",
        "permissions": {"actions": "read", **_permissions(workflow, facts)},
        "steps": [_checkout(), {"uses": facts.action, **({"with": inputs} if inputs else {})}],
    }


def relay_workflow(facts: Facts, follows: Sequence[str], inputs: Mapping[str, str]) -> str:
    choices = {"action": facts.action, "gates_as": inputs.get("gates-as", facts.settings.gates_as), "inputs": inputs}
    return render("workflow-relay.yml.j2", choices=choices, follows=follows)


def _with_relay(
    facts: Facts,
    documents: Mapping[str, Document],
    tested: list[Workflow],
    old: Workflow | None,
    inputs: dict[str, str],
) -> Plan:
    # A workflow without a name goes by its path.
    names = [_as_pattern(text_in(workflow.data, "name") or workflow.path) for workflow in tested]
    text = relay_workflow(facts, list(dict.fromkeys(names)), inputs)
    if not old:
        return Plan(edited_texts(documents), {RELAY: text})
    if not any(job.covbot_steps("publish") for job in old.jobs):
        # It only posts what a fork saved.
        return Plan(edited_texts(documents) | {old.path: text})
    trigger = table_in(old.data, "on", "workflow_run")
    followed = texts(trigger.get("workflows"))
    if isinstance(trigger, dict) and not set(names) <= set(followed):
        trigger["workflows"] = list(dict.fromkeys([*followed, *names]))
    return Plan(edited_texts(documents), remark=f"{old.path} already judges the packs, with the inputs that it has.")


def _hand_over(judges: Sequence[Suite]) -> dict[str, str]:
    """Turns the steps that judge into steps that pack, and returns their inputs for the relay."""
    inputs: dict[str, str] = {}
    for suite in judges:
        job, jobs = suite.job, suite.workflow.jobs
        for step in job.covbot_steps("publish"):
            given = {name: text_in(step, "with", name) for name in table_in(step, "with") if name != "command"}
            if "uses" not in step or "name" in given:
                raise SettingsError(f"The job {job} runs covbot in its own way. Give it `command: pack` by hand.")
            inputs |= {name: value for name, value in given.items() if name not in _PACK_INPUTS}
            own = {name: value for name, value in given.items() if name in _PACK_INPUTS}
            steps.put_step(job, [Upload(step)], step["uses"], {"command": "pack", **own})
        only_collects = job.needs and not job.commands.strip() and "download-artifact" not in str(job.steps)
        if only_collects and job is suite.top and not any(job.name in other.needs for other in jobs):
            del suite.workflow.data["jobs"][job.name]
    return inputs


def _as_pattern(name: str) -> str:
    """The filters `branches` and `workflows` take patterns, in which these characters have a meaning."""
    return re.sub(r"[*?+!\[\]]", r"\\\g<0>", name)
