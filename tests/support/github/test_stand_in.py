"""The stand-in refuses what GitHub refuses. If it did not, the tests that rely on it would pass for nothing."""

import io
import random
import subprocess
import zipfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
import requests

from tests.support.github import APP_BOT, PERSON
from tests.support.project import RESTOCK, STOCK, clean_environment

NOTE = {"path": STOCK, "start_line": 1, "end_line": 2, "annotation_level": "warning", "message": "Missed"}


@pytest.fixture
def job(github, project):
    return github.runner.pull_request(project.append(STOCK, RESTOCK).commit())


def call(job, method, path, body=None, **options):
    url = path if "://" in path else job.hub.repository_url + path
    with requests.Session() as session:
        session.trust_env = False
        return session.request(
            method, url, json=body, headers={"Authorization": f"Bearer {job.token.value}"}, **options
        )


def check_body(job, **output):
    fields = {"name": "lint", "head_sha": job.run.head_sha, "conclusion": "success"}
    return fields | {"output": {"title": "Fine", "summary": ""} | output}


def git(job, *arguments, token=True):
    key = f"http.{job.hub.url}/.extraheader"
    header = {"COUNT": "1", "KEY_0": key, "VALUE_0": f"Authorization: Basic {job.token.basic}"}
    settings = {f"GIT_CONFIG_{name}": value for name, value in header.items() if token}
    env = clean_environment(GIT_TERMINAL_PROMPT="0", **settings)
    return subprocess.run(["git", *arguments], cwd=job.root, env=env, capture_output=True, text=True)


def test_comments_are_paged_and_bounded(github, job):
    for number in range(130):
        github.add_comment(f"Remark {number}", None)
    first = call(job, "GET", "/issues/12/comments?per_page=500")
    second = call(job, "GET", first.links["next"]["url"])
    assert (len(first.json()), len(second.json()), "next" in second.links) == (100, 30, False)
    posted = [call(job, "POST", "/issues/12/comments", {"body": "x" * size}) for size in (65_536, 65_537, 0)]
    assert [response.status_code for response in posted] == [201, 422, 422]
    call(job, "PATCH", posted[0].json()["url"], {"body": "Edited"})
    assert github.comment == "Edited"
    assert call(job, "DELETE", posted[0].json()["url"]).status_code == 204 and not github.bot_comments


def test_an_update_appends_annotations(github, job):
    body = check_body(job, annotations=[NOTE] * 50)
    url = call(job, "POST", "/check-runs", body | {"external_id": "a"}).json()["url"]
    call(job, "PATCH", url, {"output": body["output"]})
    assert call(job, "GET", url).json()["output"]["annotations_count"] == 100
    call(job, "POST", "/check-runs", body | {"external_id": "b"})
    for query, expected in (("check_name=lint", ["b"]), ("filter=all", ["b", "a"]), ("check_name=other", [])):
        listed = call(job, "GET", f"/commits/{job.run.head_sha}/check-runs?{query}").json()["check_runs"]
        assert [check["external_id"] for check in listed] == expected
    job.token.identity = APP_BOT
    assert call(job, "PATCH", url, {"name": "mine"}).status_code == 403


def test_invalid_checks_and_statuses_are_refused(github, job):
    changes = ({"start_line": 0}, {"title": "x" * 256}, {"annotation_level": "error"}, {"line": 1}, {"end_column": 1})
    checks = [check_body(job, annotations=[NOTE | change]) for change in changes]
    checks += [check_body(job, annotations=[NOTE] * 51), check_body(job, summary="é" * 32_768)]
    checks += [check_body(job) | {"head_sha": "1" * 40}, check_body(job) | {"conclusion": "stale"}]
    assert {call(job, "POST", "/check-runs", body).status_code for body in checks} == {422}
    statuses = [{"state": "success", "description": text} for text in ("é" * 140, "x" * 141, "\U0001f389")]
    path = f"/statuses/{job.run.head_sha}"
    assert [call(job, "POST", path, body).status_code for body in statuses] == [201, 422, 422]
    with pytest.raises(AssertionError, match="422"):
        job.audit("", github.requests)


def test_only_a_person_has_a_user_and_only_an_app_has_checks(github, job):
    assert call(job, "GET", f"{github.api_url}/user").status_code == 403
    job.token.identity = PERSON
    assert call(job, "GET", f"{github.api_url}/user").json() == PERSON
    assert call(job, "POST", "/check-runs", check_body(job)).status_code == 403


def test_a_fork_reads_and_uploads_but_cannot_write(github, project, job):
    fork = github.runner.pull_request(project, number=13, fork=True)
    assert call(fork, "POST", "/issues/13/comments", {"body": "Hello"}).status_code == 403
    assert "403" in git(fork, "push", "origin", "HEAD:refs/covbot/x").stderr
    assert [pull["number"] for pull in call(fork, "GET", "/pulls?head=visitor:topic").json()] == [13]
    artifact = fork.upload("result", {"result.json": "{}"})
    relay = github.runner.workflow_run(fork)
    assert relay.event["workflow_run"]["pull_requests"] == [] and not list(relay.root.iterdir())
    (listed,) = call(relay, "GET", relay.event["workflow_run"]["artifacts_url"]).json()["artifacts"]
    assert zipfile.ZipFile(io.BytesIO(call(relay, "GET", listed["archive_download_url"]).content)).namelist()
    assert len(github.downloads) == 1
    artifact.expired = True
    assert call(relay, "GET", listed["archive_download_url"]).status_code == 410


def test_faults_strike_before_or_after_the_effect(github, job):
    github.fail("POST", "/comments", status=429, headers={"Retry-After": "1"})
    github.fail(nth=2, drop=True, applied=True)
    github.fail("GET", always=True)
    assert call(job, "POST", "/issues/12/comments", {"body": "One"}).headers["Retry-After"] == "1"
    with pytest.raises(requests.ConnectionError):
        call(job, "POST", "/issues/12/comments", {"body": "Two"})
    for _ in range(2):
        call(job, "GET", "/pulls/12")
    assert github.comment == "Two"
    assert [request.status for request in github.requests] == [429, None, 502, 502]


def test_git_demands_the_token_exactly_once(github, project, job):
    fetch = ("fetch", "--depth=1", "--filter=blob:none", "origin", project.sha("main"))
    assert git(job, *fetch, token=False).returncode and github.git_requests[-1].status == 401
    assert not git(job, *fetch).returncode and github.git_bytes
    persisted = github.runner.pull_request(project, persist_credentials=True)
    assert not git(persisted, *fetch, token=False).returncode
    assert git(persisted, "ls-remote").returncode and github.git_requests[-1].status == 400


def test_simultaneous_large_pushes_all_arrive(github, project):
    job = github.runner.push(project)
    job.write({"noise": random.Random(1).randbytes(2_000_000)}).commit()
    with ThreadPoolExecutor() as pool:
        pushes = list(pool.map(lambda name: git(job, "push", "origin", f"HEAD:refs/covbot/{name}"), "abc"))
    assert github.refs("refs/covbot/") == [f"refs/covbot/{name}" for name in "abc"], pushes
    assert "hidden ref" in git(job, "push", "origin", "HEAD:refs/pull/1/head").stderr


def test_a_pull_request_gets_a_shallow_test_merge_and_a_lagging_base(github, project):
    project.append(STOCK, RESTOCK).commit().switch("main").append("README.md", "More\n").commit()
    job = github.runner.pull_request(project)
    assert job.git("rev-list", "HEAD") == job.env["GITHUB_SHA"]
    assert f"parent {project.sha('main')}\nparent {project.sha('topic')}" in job.git("cat-file", "-p", "HEAD")
    assert job.event["pull_request"]["base"]["sha"] == project.sha("main~")
    assert github.runner.pull_request(project, checkout="head", depth=0).sha("HEAD~") == project.sha("main~")
    assert github.runner.pull_request_target(project).sha() == project.sha("main")
    queued = github.runner.merge_group(project)
    assert queued.sha() == queued.event["merge_group"]["head_sha"] != project.sha("topic")


def test_pushes_of_tags_and_deletions(github, project):
    assert github.runner.push(project, tag="v1").env["GITHUB_REF_TYPE"] == "tag"
    assert github.runner.push(project, "topic", deleted=True).event["head_commit"] is None
    assert github.runner.push(project, depth=0).git("branch", "--show-current") == "main"
    assert github.refs() == ["refs/heads/main", "refs/tags/v1"]


def test_outputs_are_read_as_the_runner_reads_them(job):
    Path(job.env["GITHUB_OUTPUT"]).write_text("a=1\nb=\nc<<END\nx\ny\nEND\nd<<END\n\nEND\ne<<END\nEND\n")
    assert job.outputs == {"a": "1", "b": "", "c": "x\ny", "d": "", "e": ""}


def test_a_leak_of_the_token_fails_the_test(job):
    job.audit("", [])
    with pytest.raises(AssertionError, match="leaked"):
        job.audit(job.token.value, [])
    with pytest.raises(AssertionError, match="leaked"):
        job.append(".git/config", f"# {job.token.basic}\n").audit("", [])
