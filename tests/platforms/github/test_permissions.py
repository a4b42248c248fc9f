"""A missing permission costs its own part, and the log names it."""

import pytest

from tests.platforms.github.scenes import BEFORE, add_striped, commands, pull, reported, restock
from tests.support.github import PERSON, READ_ONLY
from tests.support.project import STOCK


@pytest.mark.parametrize(
    ("lacking", "checks", "statuses", "comments"),
    [
        (["checks"], 0, 1, 1),
        (["checks", "statuses"], 0, 0, 1),
        (["pull-requests"], 1, 0, 0),
        (["checks", "pull-requests"], 0, 1, 0),
    ],
)
@pytest.mark.parametrize("level", ["read", "none"])
def test_each_missing_permission(github, project, lacking, checks, statuses, comments, level):
    job = pull(github, restock(project), permissions=dict.fromkeys(lacking, level))
    result = job.publish("--target=10")
    assert (len(github.checks), len(github.statuses), len(github.comments)) == (checks, statuses, comments)
    assert result.code == 0 and len(commands(result, "warning")) == 1 - checks and "result-file" not in job.outputs
    assert [scope for scope in READ_ONLY if f"{scope}: write" in result.err] == lacking
    refused = [(request.method, request.path) for request in github.requests if request.status == 403]
    assert len(refused) == len(set(refused))


def test_least_permissions_suffice(github, project):
    least = {"actions": "none", "statuses": "none", "contents": "read"}
    assert commands(pull(github, restock(project), permissions=least).publish(), "notice") == []
    only_contents = dict.fromkeys(READ_ONLY, "none") | {"contents": "write"}
    assert "Stored" in reported(github.runner.push(project, permissions=only_contents), BEFORE).publish().err


@pytest.mark.parametrize("level", ["read", "none"])
def test_push_that_cannot_store_passes_and_names_the_permission(github, project, level):
    result = reported(github.runner.push(project, permissions={"contents": level}), BEFORE).publish()
    assert result.code == 0 and "Add contents: write" in result.err and github.refs("refs/covbot") == []


def test_statuses_carry_each_gate(github, project, job):
    job.publish("--gates-as=statuses", "--target=80", "--project-target=50")
    assert [(status.context, status.state, status.sha) for status in github.statuses] == [
        ("covbot/patch", "failure", project.sha()),
        ("covbot/project", "success", project.sha()),
    ]
    assert github.checks == [] and github.statuses[0].target_url.endswith(f"/actions/runs/{job.run.id}")


def test_status_description_fits(github, job):
    assert job.publish("--gates-as=statuses", "🐍" * 20 + "x" * 150).code == 2
    assert len(github.statuses[0].description) == 140


def test_informational_and_skipped_gates_do_not_block(github, job):
    assert job.publish("--target=80", "--informational", "--project-target=auto").code == 0
    assert [check.conclusion for check in github.checks] == ["neutral", "neutral"]


def test_personal_token_falls_back_on_statuses(github, project):
    result = pull(github, restock(project), identity=PERSON).publish()
    assert len(github.statuses) == len(github.comments) == 1 and "A personal token cannot make checks" in result.err


@pytest.mark.parametrize(("token", "said"), [("", "is not set"), ("an-expired-token", "is wrong or has expired")])
def test_without_a_usable_token_the_verdict_stands(github, project, token, said):
    result = pull(github, restock(project), depth=0).publish("--target=80", env={"GITHUB_TOKEN": token})
    assert result.code == 1 and f"GITHUB_TOKEN {said}" in result.err and ": write" not in result.err


def test_fork_gets_summary_warnings_exit_code_and_a_saved_result(github, project):
    job = pull(github, restock(project), fork=True)
    result = job.publish("--target=80")
    (warning,) = commands(result, "warning")
    assert warning.startswith(f"::warning file={STOCK},line=18,endLine=19,")
    assert (result.code, job.outputs["result-artifact"]) == (1, "covbot-result") and "33.33%" in job.summary
    assert commands(result, "notice") == [] and "checks: write" in result.err


def test_dependabot_is_told_that_permissions_would_help(github, project):
    job = pull(github, restock(project), permissions=READ_ONLY)
    assert "Add pull-requests: write" in commands(job.publish(), "notice")[-1] and "result-file" in job.outputs


def test_the_ten_warnings_are_the_largest_ranges(github, project):
    hits = add_striped(project, ["src/depot/a.py"], 60)
    hits["src/depot/a.py"][-4:] = [0] * 4
    result = reported(github.runner.pull_request(project, fork=True), hits).publish()
    assert len(commands(result, "warning")) == 10 and "line=56,endLine=60" in commands(result, "warning")[0]
    assert "10 of the 28 annotations" in result.err
