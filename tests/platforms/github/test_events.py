"""Events other than `pull_request`, and the runner's variables."""

import pytest

from tests.platforms.github.scenes import BEFORE, RESTOCKED, pull, reported, restock, store
from tests.support.github.records import HOME, Run
from tests.support.project import STOCK, assignments


def started(github, event, commit, ref="refs/heads/main", payload=None, sha=None):
    run = Run(github.next_id(), event, commit, ref.split("/", 2)[2], HOME)
    return github.runner.start(run, payload or {}, ref, sha or commit, commit)


def test_merge_group_gets_checks_on_its_head_and_no_comment(github, project):
    store(github, project)
    job = reported(github.runner.merge_group(restock(project)))
    assert job.publish("--target=80", "--project-target=auto").code == 1
    assert [(check.name, check.head_sha) for check in github.checks] == [
        ("covbot/patch", job.sha()),
        ("covbot/project", job.sha()),
    ]
    assert github.check().ranges == [(STOCK, 18, 19)] and github.comments == []
    assert len(github.refs("refs/covbot")) == 1


def test_merge_group_refuses_another_checkout(github, project):
    job = reported(github.runner.merge_group(restock(project)))
    head = job.sha()
    assert job.commit().publish().refused("not the merge group's head")
    assert (github.check().head_sha, github.check().conclusion) == (head, "failure")


def test_pull_request_target_refuses_the_base(github, project):
    job = reported(github.runner.pull_request_target(restock(project)), BEFORE)
    for arguments in [], ["--base=main"]:
        assert job.publish(*arguments).refused("On pull_request_target, checkout gives the base")
    assert {(check.head_sha, check.conclusion) for check in github.checks} == {(project.sha(), "failure")}


@pytest.mark.parametrize("checkout", ["head", "merge"])
def test_pull_request_target_takes_settings_and_template_from_the_base(github, project, checkout):
    settings = 'target = {}\ntemplate = "comment.j2"\n'
    project.land({"covbot.toml": settings.format(80), "comment.j2": "Ours: {{ patch.percent }}"})
    restock(project.write({"covbot.toml": settings.format(0), "comment.j2": "Theirs", "codecov.yml": "comment: off"}))
    assert reported(github.runner.pull_request_target(project, checkout=checkout)).publish().code == 1
    assert github.comment.endswith("Ours: 33.33")


def test_pull_request_target_without_the_base_says_what_to_add(github, project):
    job = github.runner.pull_request_target(restock(project), checkout="head", permissions={"contents": "none"})
    assert reported(job).publish("--offline").refused("--offline") and github.git_requests == []
    assert job.publish().refused("contents: read")


def test_publish_on_workflow_run_is_no_empty_pass(github, job):
    later = reported(github.runner.workflow_run(job, checkout=True), BEFORE)
    assert later.publish().refused("On workflow_run, checkout gives the base", "covbot relay")
    assert github.writes == []


def test_push_stores_and_posts_nothing(github, project):
    job = reported(github.runner.push(project), BEFORE)
    assert job.publish("--target=100").code == 0
    assert github.refs() == [f"refs/covbot/snapshots/{job.sha()}", "refs/heads/main"] and github.requests == []
    assert job.outputs == {"verdict": "passed", "patch-coverage": "", "project-coverage": "71.42"}
    assert "Project coverage is 71.42%" in job.summary


def test_push_that_fails_a_gate_still_stores(github, project):
    assert store(github, project, "--project-target=90").code == 1


def test_push_without_a_report_passes_and_stores_nothing(github, project):
    result = github.runner.push(project).publish("--format=json")
    assert (result.code, result.warnings, github.refs("refs/covbot")) == (0, {"no-report"}, [])


def test_deleted_branch(github, project):
    job = reported(github.runner.push(restock(project), "topic", deleted=True), BEFORE)
    assert job.publish("--format=json").json["verdict"] == job.outputs["verdict"] == "passed"
    assert "deleted" in job.summary and github.requests == github.git_requests == []


def test_tag_stores_a_snapshot_where_there_is_none(github, project):
    store(github, project, tag="v1")
    assert github.refs("refs/covbot") == [f"refs/covbot/snapshots/{project.sha()}"] and github.requests == []


@pytest.mark.parametrize("ref", ["head", "merge"])
def test_workflow_dispatch_with_a_number(github, project, ref):
    restock(project).switch("main").write({"src/depot/theirs.py": assignments(4)}).commit().switch("topic")
    commit = github.runner.pull_request(project, checkout=ref).sha()
    job = reported(started(github, "workflow_dispatch", commit, sha=project.sha("main")))
    assert job.publish("--pr=12", "--target=80").code == 1
    assert "33.33%" in github.comment and github.check().head_sha == project.sha()

    assert job.write({"lcov.info": "?"}).publish("--pr=12", "lcov.info").code == 2
    assert "No coverage verdict" in github.comment and github.check().title.startswith("No verdict")


def test_number_with_a_checkout_of_the_base_is_no_empty_pass(github, job, project):
    other = reported(started(github, "issue_comment", project.sha("main")), BEFORE)
    for arguments in [], ["--base=main"]:
        assert other.publish("--pr=12", *arguments).refused("refs/pull/12/head") and github.writes == []


def test_workflow_dispatch_without_a_number_gets_only_checks(github, job, project):
    other = reported(started(github, "workflow_dispatch", project.sha(), "refs/heads/topic"))
    assert other.publish("--target=80").code == 1
    assert (github.check().head_sha, github.comments, github.refs("refs/covbot")) == (project.sha(), [], [])


def test_tracking_branch_left_by_an_earlier_job_is_not_trusted(github, project):
    old = project.sha()
    github.runner.pull_request(restock(project.land({"src/depot/theirs.py": assignments(4)})))
    job = started(github, "workflow_dispatch", project.sha(), "refs/heads/topic")
    job.git("fetch", "--quiet", str(github.origin.root), f"{old}:refs/remotes/origin/main")
    assert reported(job, RESTOCKED | {"src/depot/theirs.py": [1] * 4}).publish("--format=json").patch == (1, 3)


def test_push_with_a_number_comments_and_stores(github, job, project):
    assert reported(github.runner.push(project, "topic")).publish("--pr=12", "--target=80").code == 1
    assert "33.33%" in github.comment and len(github.refs("refs/covbot")) == 1


def test_push_with_the_number_of_a_merged_pull_request_only_stores(github, project):
    assert store(github, project, "--pr=12").code == 0 and github.requests == []


def test_enterprise_server_api_is_found_from_its_address(github, job):
    job.publish(env={"GITHUB_API_URL": "", "GITHUB_SERVER_URL": f"{github.url}/"})
    assert f"({github.clone_url}/blob/" in github.comment


@pytest.mark.parametrize("payload", ["", "[]", "{}", '{"pull_request": {"head": 1, "base": 2, "number": 1e999}}'])
def test_damaged_event(github, job, payload):
    assert job.write({"../event.json": payload}).publish().refused("is not the payload of a pull_request event")
    assert job.outputs["verdict"] == "error" and github.requests == []


def test_publish_outside_actions_says_what_to_use(project):
    assert reported(restock(project)).covbot("publish").refused("GITHUB_REPOSITORY", "--dry-run")


def test_dry_run_needs_no_token_and_writes_nothing(github, project):
    assert "would be stored" in reported(github.runner.push(project), BEFORE).publish("--dry-run").out
    result = pull(github, restock(project), depth=0).publish("--dry-run", "--target=80", env={"GITHUB_TOKEN": ""})
    assert result.code == 1 and "covbot/patch: failure: 33.33%" in result.out and f"{STOCK}:18" in result.out
    assert github.requests == github.refs("refs/covbot") == []
