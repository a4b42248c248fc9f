"""A stale green never stands, a closed pull request is left alone, and a fork cannot spend the quota."""

import copy
import io
import json

import pytest

from covbot.host import Host
from covbot.model.outcome import Annotation, Gate, Outcome
from covbot.model.posting import Posting
from covbot.platforms.github.actions import GitHubActions
from covbot.platforms.relay_limit import fit
from tests.platforms.github.scenes import BEFORE, commands, pull, reported, restock
from tests.platforms.github.test_relay import relay_document, saved


@pytest.mark.parametrize(("method", "path"), [("GET", "/pulls/12"), ("PATCH", "/comments")])
def test_green_comment_does_not_stand_on_a_red_commit(github, job, method, path):
    job.publish("--target=10")
    github.fail(method, path, always=True)
    assert job.publish("--target=80").code == 1 and "target 80.00%" in github.comment


def test_green_run_that_cannot_see_the_head_leaves_a_red_comment(github, job):
    job.publish("--target=80")
    github.fail("GET", "/pulls/12", always=True)
    result = job.publish("--target=10")
    assert result.code == 0 and "target 80.00%" in github.comment and "out of date" in commands(result, "notice")[0]


def test_label_on_a_merged_pull_request_changes_nothing(github, project):
    job = reported(github.runner.pull_request(restock(project), checkout="base"), BEFORE)
    event = job.event | {"action": "labeled"}
    event["pull_request"]["state"] = "closed"
    result = job.write({"../event.json": json.dumps(event)}).publish()
    assert result.code == 0 and github.requests == [] and "last verdict stands" in job.summary
    assert job.check().json["context"]["has_patch"] is False


def test_rejected_snapshot_is_in_the_summary_with_gits_reason(github, project):
    job = reported(github.runner.push(project), BEFORE)
    github.origin.git("config", "receive.hideRefs", "refs/covbot")
    result = job.publish()
    assert result.code == 0 and "No snapshot was stored" in job.summary and "hidden ref" in job.summary
    assert "contents: write" not in job.summary + result.err


def test_outage_is_not_blamed_on_permissions(github, job):
    github.fail(service="git", always=True)
    result = job.publish()
    assert result.refused("502", "Run this job again") and "contents:" not in result.err


def test_locked_conversation_is_not_blamed_on_permissions(github, job):
    github.fail("POST", "/comments", status=403, message="Unable to create comment because issue is locked.")
    (notice,) = commands(job.publish(), "notice")
    assert "issue is locked" in notice and ": write" not in notice


def test_advice_reaches_the_check_and_the_log(github, project):
    fork = pull(github, restock(project), fork=True)
    fork.publish()
    document = saved(fork)
    note = document["outcome"]["annotations"][0]
    note["advice"] = "No test calls `restock`"
    relay_document(github, fork, document)
    assert github.check().annotations[0]["raw_details"] == note["advice"]

    log = io.StringIO()
    GitHubActions(Host(fork.root, {}, None, None, log)).annotate([Annotation(**note)])
    assert log.getvalue().endswith("covered by tests%0ANo test calls `restock`\n")


def test_one_relay_posts_about_a_hundred_requests(github, project):
    fork = pull(github, restock(project), fork=True)
    fork.publish("--target=80")
    document = saved(fork)
    failed = document["outcome"]["gates"][0]
    gates = [failed | {"name": f"patch/{number}", "status": "passed"} for number in range(59)]
    for name in "abcdefghijklmnopqrst":
        named = copy.deepcopy(document) | {"name": name}
        named["outcome"]["context"]["name"], named["outcome"]["gates"] = name, [*gates, failed]
        fork.upload(f"covbot-result-{name}", {"result.json": json.dumps(named)})
    github.requests.clear()
    later = github.runner.workflow_run(fork)
    assert later.covbot("relay").code == 0 and len(github.requests) <= 100
    assert sum(check.conclusion == "failure" for check in github.checks) == 20
    said = f"left out {1200 - len(github.checks):,} checks, 1 comment"
    assert said in later.summary and said in github.comments[0].body and said in github.checks[0].summary


def test_long_conversation_cannot_lift_the_relays_limit(github, project):
    fork = pull(github, restock(project), fork=True)
    fork.publish()
    for _ in range(7000):
        github.add_comment("Noise")
    github.fail("POST", "/comments", always=True)  # each further attempt reads all 70 pages again
    github.requests.clear()
    assert "has made its 130 requests" in relay_document(github, fork, saved(fork)).err and len(github.requests) == 130


def test_annotations_are_the_first_to_be_left_out():
    gates = tuple(Gate(name, "passed", False, 90, 80, "Fine") for name in ("patch", "project"))
    outcome = Outcome(gates=gates, annotations=(Annotation("a.py", 1, 1, "missed", "Missed", "Title"),) * 170)
    postings = [Posting("0" * 40, 1, None, "start", outcome)]
    assert fit(postings, 8) == (postings, "")
    (cut,), said = fit(postings, 6)
    assert (len(cut.checks), cut.commenting, len(cut.outcome.annotations)) == (2, "start", 100)
    assert said.endswith("left out 70 annotations.")
