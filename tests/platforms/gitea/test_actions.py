"""Gitea Actions, against a real server. Each repository costs seconds, so a test goes through several steps."""

import re

from tests.support.gitea.server import URL
from tests.support.project import RESTOCK, STOCK, SUITE

TESTED = "stock.restock({'count': 1}, 2)\n"


def test_a_push_a_pull_request_and_a_second_push(gitea):
    gitea.work.append(STOCK, RESTOCK).commit()
    gitea.open_pull_request()
    job = gitea.next_job()
    assert "Stored the snapshot" in gitea.first_job.publish().err

    first = job.publish()
    (comment,), status = gitea.comments(), gitea.statuses()["covbot/patch"]
    assert (first.code, status["status"], comment["user"]["login"]) == (1, "failure", "gitea-actions")
    assert first.err.splitlines() == [
        f"Posted the gates as commit statuses on {gitea.work.sha()[:7]}.",
        "Commented on pull request 1.",
    ]
    assert "Coverage Diff" in comment["body"]
    assert gitea.line_comments() == []
    links = set(re.findall(rf"\(({URL}[^)]*)\)", comment["body"]))
    assert any(STOCK in link for link in links)
    assert all(gitea.visit(link).status_code == 200 for link in {status["target_url"], *links})

    # The job is run again, with its first payload.
    label = gitea.api("POST", "/labels", {"name": "coverage-waived", "color": "#00aabb"})
    gitea.api("POST", "/issues/1/labels", {"labels": [label["id"]]})
    assert job.publish().code == 0
    assert gitea.statuses()["covbot/patch"]["description"].startswith("Waived (label coverage-waived)")
    gitea.api("DELETE", "/issues/1/labels")

    gitea.work.append(SUITE, TESTED).commit()
    gitea.push()
    assert gitea.next_job().publish().code == 0
    (edited,) = gitea.comments()
    assert (edited["id"], gitea.statuses()["covbot/patch"]["status"]) == (comment["id"], "success")

    late = job.publish("--annotations", "missed")
    assert "Left the comment alone" in late.err and "Left the line marks alone" in late.err
    assert (gitea.comments(), gitea.line_comments()) == ([edited], [])


def test_a_fork_gets_its_comment_and_is_told_what_to_require(gitea, tmp_path):
    gitea.first_job.publish()
    gitea.work.append(STOCK, RESTOCK).commit()
    gitea.open_pull_request(gitea.add_member("read"))

    result = gitea.next_job().publish("--annotations", "missed", GITHUB_OUTPUT=str(tmp_path / "outputs"))

    assert (result.code, gitea.statuses(), len(gitea.line_comments())) == (1, {}, 1)
    assert "Coverage Diff" in gitea.comments()[0]["body"]
    assert "require the job's own status" in result.err and "read-only" not in result.err
    outputs = (tmp_path / "outputs").read_text()
    assert "verdict=failed" in outputs and "result-file" not in outputs


def test_links_work_when_the_runner_knows_the_server_by_another_name(gitea):
    gitea.work.append(STOCK, RESTOCK).commit()
    gitea.open_pull_request()
    job, private = gitea.next_job(), URL.replace("127.0.0.1", "localhost")
    job.prepared().git("remote", "set-url", "origin", f"{private}/{gitea.full_name}")
    runner = {"GITHUB_SERVER_URL": private, "GITHUB_API_URL": f"{private}/api/v1", "GITEA_ACTIONS": ""}
    page = f"{gitea.url}/actions/runs/2"

    # The server's word on the run's page comes first, and the run's number serves where it gives none.
    for wrong in {"GITHUB_RUN_NUMBER": "77"}, {"GITHUB_RUN_ID": "7777"}:
        assert job.publish(**runner, **wrong).code == 1
        assert gitea.statuses()["covbot/patch"]["target_url"] == page
    (comment,) = gitea.comments()
    assert f"{gitea.url}/src/commit/" in comment["body"] and private not in comment["body"]


def test_advice_about_snapshots_is_true_here(gitea):
    reader = gitea.token(gitea.add_member("read"))
    refused = gitea.first_job.publish(GITHUB_TOKEN=reader)
    assert refused.code == 0 and "permission denied" in refused.err and "write:repository" in refused.err

    # The branch starts before the first snapshot, and Gitea makes no test merge that would bring it in.
    gitea.work.append(STOCK, RESTOCK).commit().switch("main").append("README.md", "More.\n").commit().switch("topic")
    gitea.push("main")
    gitea.next_job().publish()
    gitea.open_pull_request()
    gitea.next_job().publish()
    assert "rebase" in gitea.comments()[0]["body"].lower()
