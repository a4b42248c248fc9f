"""Outages and rate limits never change the verdict, and repeat nothing."""

import random
import socket
import threading

import pytest

from covbot.host import Host
from covbot.platforms.api import ApiError
from covbot.platforms.github.forge import GitHub, GitHubApi
from tests.platforms.github.scenes import BEFORE, add_striped, commands, pull, reported, restock, store
from tests.support.github import ACTIONS_BOT
from tests.support.github.wire import Response, Server

WAYS = pytest.mark.parametrize(
    "way",
    [{}, {"applied": True}, {"drop": True}, {"applied": True, "drop": True}],
    ids=lambda way: "+".join(way) or "status",
)


@pytest.fixture
def striped(github, project):
    """Its 110 annotations take three requests."""
    hits = add_striped(project, ["src/depot/a.py"], 220)
    return reported(github.runner.pull_request(project), hits)


def publish_striped(job, target=80):
    return job.publish(
        f"--target={target}", "--project-target=10", "--max-annotations=500", "--waiver-label=", "--offline"
    )


@WAYS
@pytest.mark.parametrize("earlier", [0, 2], ids=["first run", "duplicates"])
def test_each_api_request_fails_in_turn(github, striped, way, earlier):
    chance = random.Random(f"{way}{earlier}")
    striped.covbot("check")  # fetches the parents
    for nth in range(1, 20):
        github.comments.clear()
        github.checks.clear()
        for _ in range(earlier):
            github.add_comment("<!-- covbot -->\nOld", ACTIONS_BOT)
        fault, target = github.fail(nth=nth, status=chance.choice([500, 502, 503, 504]), **way), chance.choice([10, 80])
        result = publish_striped(striped, target)
        assert result.code == (target == 80) and f"target {target}.00%" in github.comment
        assert [check.name for check in github.checks] == ["covbot/patch", "covbot/project"]
        assert len(set(github.check().ranges)) == len(github.check().ranges) == 110
        assert commands(result, "warning") == commands(result, "notice") == []
        if not fault.struck:
            break
    assert nth == (9 if earlier else 8)


@WAYS
def test_outage_begins_at_each_write_in_turn(github, striped, way):
    striped.covbot("check")
    for method, path in ("POST", "/check-runs"), ("PATCH", "/check-runs"), ("POST", "/comments"):
        for state in github.comments, github.checks, github.faults:
            state.clear()
        github.fail(method, path, **way)
        # Whether the write landed cannot be found out.
        github.fail("GET", path, nth=2 if path == "/comments" else 1, always=True, status=403, message="Forbidden")
        result = publish_striped(striped)
        ranges = [found for check in github.checks for found in check.ranges]
        assert result.code == 1 and len(github.comments) <= 1 and len(set(ranges)) == len(ranges)
        assert "Could not post" in result.err
        if method == "PATCH":
            assert commands(result, "warning") == [] and github.check("covbot/project").conclusion == "success"


def test_each_git_request_of_a_pull_request_fails_in_turn(github, project):
    chance = random.Random(1)
    store(github, project)
    restock(project.land({"NOTES.md": "Notes\n"}))
    for nth in range(1, 30):
        fault = github.fail(nth=nth, service="git", drop=chance.random() < 0.5)
        result = pull(github, project).publish("--format=json", "--target=80")
        assert (result.code, result.patch, result.warnings) == (1, (1, 3), {"baseline-behind"})
        if not fault.struck:
            break
    assert 5 < nth < 29 and len(github.comments) == 1


@pytest.mark.parametrize("way", [{}, {"applied": True, "drop": True}], ids=["before", "after"])
def test_each_git_request_of_a_push_fails_in_turn(github, project, way):
    job = reported(github.runner.push(project, "topic"), BEFORE)
    ref = f"refs/covbot/snapshots/{job.sha()}"
    for nth in range(1, 30):
        fault = github.fail(nth=nth, service="git", **way)
        assert job.publish().code == 0 and github.refs("refs/covbot") == [ref]
        github.origin.git("update-ref", "-d", ref)
        if not fault.struck:
            break
    assert 5 < nth < 29


def test_lasting_outage_costs_only_the_posting(github, job):
    github.fail(always=True, drop=True)
    result = job.publish("--target=10", "--comment=never")
    assert (result.code, job.outputs["verdict"], len(commands(result, "warning"))) == (0, "passed", 1)
    assert "no usable answer" in result.err and len(github.writes) == 1


@pytest.mark.parametrize("status", [502, 403, 404, 200])
@pytest.mark.parametrize(("red", "said"), [("--target=80", "target 80.00%"), ("absent.xml", "No coverage verdict")])
def test_green_comment_that_cannot_be_found_is_followed_by_the_red(github, job, status, red, said):
    job.publish("--target=10")
    github.fail("GET", "/comments", always=True, status=status)
    assert job.publish(red).code and said in github.comments[-1].body
    github.faults.clear()
    job.publish(red)
    assert said in github.comment


@pytest.mark.parametrize("status", [502, 429, 403, 404, 200])
def test_red_comment_that_cannot_be_found_is_said_to_be_out_of_date(github, job, status):
    assert job.publish("--target=80").code == 1 and "out of date" not in job.summary
    github.fail("GET", "/comments", always=True, status=status)
    result = job.publish("--target=10")
    assert (result.code, github.check().conclusion) == (0, "success") and "target 80.00%" in github.comment
    (notice,) = commands(result, "notice")
    assert "Could not post the comment" in notice and "out of date" in notice
    assert "out of date" in job.summary


def test_renamed_repository_is_followed(github, job):
    github.old_name = "acme/shed"
    for target in 10, 80:
        result = job.publish(f"--target={target}", env={"GITHUB_REPOSITORY": github.old_name})
    assert "Could not" not in result.err and "target 80.00%" in github.comment
    assert [check.conclusion for check in github.checks] == ["success", "failure"]


@pytest.mark.parametrize("status", [301, 302, 303, 307, 308])
def test_token_follows_no_redirect_to_another_server(github, job, status):
    elsewhere = f"{github.download_url}/api/v3/repos/acme/depot/issues/12/comments"
    github.fail(path="/comments", always=True, status=status, headers={"Location": elsewhere})
    result = job.publish("--target=80")
    assert result.code == 1 and "Could not post" in result.err and github.downloads == []


def test_rejected_annotations_do_not_cost_the_check(github, job):
    github.fail("POST", "/check-runs", status=422, message="Invalid path")
    result = job.publish("--target=80")
    assert (github.check().conclusion, github.check().ranges) == ("failure", [])
    assert len(commands(result, "warning")) == 1


@pytest.mark.parametrize(
    "limit",
    [
        {"status": 429, "headers": {"Retry-After": "1"}},
        {"status": 403, "headers": {"Retry-After": "0"}, "message": "You have exceeded a secondary rate limit"},
        {"status": 403, "headers": {"X-RateLimit-Remaining": "0", "X-RateLimit-Reset": "1"}},
    ],
)
def test_short_rate_limit_is_waited_out(github, job, limit):
    github.fail("POST", "/comments", **limit)
    assert commands(job.publish(), "notice") == [] and "33.33%" in github.comment


@pytest.mark.parametrize(
    "limit",
    [
        {"status": 429, "headers": {"Retry-After": "900"}},
        {"status": 429},
        {"status": 403, "message": "You have exceeded a secondary rate limit"},
        {"status": 403, "headers": {"X-RateLimit-Remaining": "0", "X-RateLimit-Reset": "99999999999"}},
    ],
)
def test_long_rate_limit_ends_the_requests(github, job, limit):
    github.fail(**limit)
    result = job.publish("--target=80")
    assert (result.code, len(github.requests)) == (1, 1) and "33.33%" in job.summary
    assert "rate limit holds" in result.err and ": write" not in result.err


def test_verdicts_and_comment_come_before_further_annotations(github, striped):
    striped.covbot("check")
    github.fail("PATCH", status=429, headers={"Retry-After": "900"})
    assert "Could not post all the annotations" in publish_striped(striped).err
    assert (len(github.checks), len(github.check().ranges), len(github.comments)) == (2, 50, 1)


@pytest.mark.parametrize(
    "answer",
    [Response(200, b"<html>Sign in</html>"), Response(200, b"[1]"), Response(307), Response(400, b'["no"]')],
    ids=["login page", "list", "redirect", "odd error"],
)
def test_server_that_is_not_github(job, answer):
    server = Server(lambda _: answer)
    try:
        result = job.publish("--target=80", "--gates-as=statuses", env={"GITHUB_API_URL": server.url})
    finally:
        server.close()
    assert result.code == 1 and len(commands(result, "notice")) == 2 and "Posted" not in result.err


def test_api_address_that_is_no_url(job):
    result = job.publish("--target=80", env={"GITHUB_API_URL": "ftp://127.0.0.1"})
    assert result.code == 1 and "GITHUB_API_URL" in result.err


def impatient(listener):
    url, host = (
        f"http://127.0.0.1:{listener.getsockname()[1]}",
        Host(None, {"GITHUB_TOKEN": "token"}, None, None, None, lambda _: None),
    )
    return GitHubApi(GitHub(host, url, "acme/depot", None), url, timeout=1)


def test_server_that_never_answers_is_given_up():
    with socket.create_server(("127.0.0.1", 0)) as silent:
        api = impatient(silent)
        with pytest.raises(ApiError, match="ReadTimeout"):
            api.write("POST", "/issues/1/comments", {}, landed=lambda: api.get("/issues/1/comments"))
        api.close()


def test_answer_that_never_ends_is_given_up():
    finished = threading.Event()

    def trickle():
        with listener.accept()[0] as connection:
            connection.sendall(b"HTTP/1.1 200 OK\r\n\r\n")
            while not finished.wait(0.01):
                connection.sendall(b" ")

    with socket.create_server(("127.0.0.1", 0)) as listener:
        api = impatient(listener)
        server = threading.Thread(target=trickle)
        server.start()
        try:
            for _ in range(2):
                with pytest.raises(ApiError, match="took more than"):
                    api.get("/pulls/1")
        finally:
            finished.set()
            server.join()
            api.close()


def test_unwritable_runner_files_do_not_change_the_verdict(github, job):
    result = job.publish("--target=10", env={"GITHUB_OUTPUT": "/", "GITHUB_STEP_SUMMARY": "/"})
    assert result.code == 0 and "Could not write to GITHUB_OUTPUT" in result.err and "33.33%" in github.comment


def test_a_bug_while_posting_is_not_blamed_on_the_forge():
    """No answer leads to a ValueError there, so one must reach the command, which then has no verdict."""
    with socket.create_server(("127.0.0.1", 0)) as listener:
        api = impatient(listener)
    with pytest.raises(ApiError, match="is not GitHub's"), api.checking_shape():
        {}["id"]
    with pytest.raises(UnicodeEncodeError), api.checking_shape():
        "\udc80".encode()
