"""From a fork's read-only run to the comment. Whatever the fork saved is untrusted."""

import io
import json
import random
import zipfile
from pathlib import Path

import pytest

from covbot.errors import ResultError
from covbot.platforms.github.artifacts import LARGEST_ARCHIVE, LARGEST_RESULT
from covbot.platforms.relay import open_result
from covbot.render.comment import COMMENT, Links, render_markdown
from tests.platforms.github.scenes import BEFORE, pull, reported, restock, store
from tests.platforms.github.test_hostile_names import links, obeyed, rendered
from tests.platforms.github.test_stored_result import RESULT
from tests.support.github import READ_ONLY
from tests.support.github.records import Repository, Run
from tests.support.github.wire import Response, Server
from tests.support.project import ROUTES, STOCK

LEAST = {"actions": "read", "contents": "none", "statuses": "none"}


@pytest.fixture
def fork(github, project):
    job = pull(github, restock(project), fork=True)
    job.publish("--target=80")
    github.requests.clear()
    return job


def saved(job):
    return json.loads(Path(job.outputs["result-file"]).read_bytes())


def relay(github, job, *arguments, **options):
    return github.runner.workflow_run(job, **{"permissions": LEAST} | options).covbot("relay", *arguments)


def relay_document(github, job, document):
    github.artifacts.clear()
    job.upload("covbot-result", {"result.json": json.dumps(document)})
    return relay(github, job)


def places(value, path=()):
    yield path
    for key, item in value.items() if isinstance(value, dict) else enumerate(value) if isinstance(value, list) else ():
        yield from places(item, (*path, key))


def changed(document, path, value):
    holder = document = json.loads(json.dumps(document))
    for key in path[:-1]:
        holder = holder[key]
    holder[path[-1]] = value
    return document


def test_fork_gets_what_a_branch_would(github, project):
    store(github, project)
    arguments = "--target=80", "--project-target=auto"
    pull(github, restock(project)).publish(*arguments)
    direct = github.comments.pop().body
    fork = pull(github, project, fork=True)
    fork.publish(*arguments)
    fork.upload_result()
    later = github.runner.workflow_run(fork, conclusion="failure", permissions=LEAST)
    assert later.covbot("relay").code == 0 and later.outputs["verdict"] == "failed"
    shown = [(c.name, c.head_sha, c.conclusion, c.title, c.summary, c.annotations) for c in github.checks]
    assert github.comment == direct and "Coverage Diff" in direct and shown[:2] == shown[2:]
    assert list(later.root.iterdir()) == list((later.home / "temp").iterdir()) == []
    assert [request.headers["Authorization"] for request in github.downloads] == [None]


def test_dependabot_and_several_names(github, project):
    job = pull(github, restock(project), permissions=READ_ONLY)
    for name in "api", "web ui":
        job.publish(f"--name={name}")
        job.upload_result()
    job.upload("covbot-report", {"report.html": "<html/>"})
    assert [relay(github, job).code, relay(github, job).code, len(github.comments)] == [0, 0, 2]
    assert {check.name for check in github.checks} == {"covbot/api/patch", "covbot/web ui/patch"}


def test_branch_name_with_url_characters(github, project):
    restock(project).git("branch", "a&b#c+d%2F/é")
    fork = pull(github, project, branch="a&b#c+d%2F/é", fork=True)
    fork.publish()
    fork.upload_result()
    assert relay(github, fork).code == 0 and "33.33%" in github.comment


def test_no_verdict_is_relayed(github, fork):
    fork.upload_result()
    relay(github, fork)
    github.artifacts.clear()
    assert fork.write({"lcov.info": None}).publish().code == 2
    fork.upload_result()
    assert relay(github, fork).code == 0
    assert "No coverage verdict" in github.comment and github.check().title.startswith("No verdict")


def test_newest_result_is_relayed_whatever_its_id(github, fork):
    older = fork.upload_result()
    github.runner.rerun(fork.run, ["test"])
    fork.publish("--target=10")
    assert fork.upload_result().id < older.id
    assert relay(github, fork).code == 0 and github.check().conclusion == "success"


def test_fork_saves_its_result_during_a_rate_limit(github, fork):
    github.fail(status=429)
    fork.publish()
    assert saved(fork)["pr"] == 12


def test_template_is_the_trusted_sides(github, project):
    project.land({"covbot.toml": 'template = "comment.j2"', "comment.j2": "Ours: {{ patch.percent }}"})
    fork = pull(github, restock(project.write({"comment.j2": "Theirs"})), fork=True)
    fork.publish()
    assert b"Theirs" not in json.dumps(saved(fork)).encode()
    fork.upload_result()
    relay(github, fork, checkout=True)
    assert github.comment.endswith("Ours: 33.33")


def test_either_side_can_turn_the_comment_off(github, fork):
    fork.upload_result()
    relay(github, fork, "--comment=never")
    relay_document(github, fork, saved(fork) | {"commenting": "none"})
    assert (len(github.checks), github.comments) == (2, [])


def test_nothing_to_relay(github, project, fork):
    assert "it saved no result" in relay(github, fork).out
    assert "not for a pull request" in relay(github, reported(github.runner.push(project), BEFORE)).out
    fork.upload_result()
    github.pulls[12].state = "closed"
    assert "no open pull request's head" in relay(github, fork).out
    github.runner.pull_request(project.edit(ROUTES, "50", "60").commit(), fork=True)
    result = relay(github, fork)
    assert result.code == 0 and "no open pull request's head" in result.out and github.writes == github.downloads == []


def test_same_commit_from_another_repository_is_not_that_pull_request(github, fork):
    run = fork.run
    fork.run = Run(run.id, run.event, run.head_sha, run.head_branch, Repository("visitor/other", 300))
    fork.upload_result()
    assert "no open pull request's head" in relay(github, fork).out and github.writes == []


def test_result_that_names_another_pull_request_or_commit(github, project, fork):
    github.runner.pull_request(project, number=13)
    document, other = saved(fork), project.sha("main")
    for forged in (
        changed(document | {"pr": 13}, ("outcome", "context", "pr"), 13),
        changed(document | {"pr": None}, ("outcome", "context", "pr"), None),
        changed(document | {"head": other}, ("outcome", "commits", "head"), other),
    ):
        assert relay_document(github, fork, forged).refused("names another pull request or commit")
    forged = changed(document | {"name": "api"}, ("outcome", "context", "name"), "api")
    assert relay_document(github, fork, forged).refused("another name") and github.writes == []


def test_wrong_types_and_bounds(github, fork):
    document = saved(fork)
    for path, value in [
        (("format",), "1"),
        (("pr",), "12"),
        (("commenting",), ["start"]),
        (("outcome",), None),
        (("outcome", "patch", "hits"), -1),
        (("outcome", "patch", "hits"), True),
        (("outcome", "patch", "hits"), 10**40),
        (("outcome", "gates", 0, "actual"), float("nan")),
        (("outcome", "gates", 0, "name"), "../build"),
        (("outcome", "gates", 0, "description"), "x" * 10_001),
        (("outcome", "gates"), document["outcome"]["gates"] * 2),
        (("outcome", "annotations"), document["outcome"]["annotations"] * 1001),
        (("outcome", "annotations", 0, "start_line"), 0),
        (("outcome", "commits", "base"), "main)](x"),
        (("outcome", "rounding", "precision"), 10**9),
    ]:
        assert relay_document(github, fork, changed(document, path, value)).refused("is not a result of covbot's"), path
    assert relay_document(github, fork, document | {"format": 2}).refused("newer covbot") and github.writes == []


def test_hostile_text_stays_text(github, fork):
    hostile = "</details><img src=x> [a](//127.0.0.1/b) @acme #1 {{ 7 * 7 }} ```\n::error::x ##[error] \ud800"
    stored = RESULT.read_text(encoding="utf-8")
    document = json.loads(stored.replace(json.loads(stored)["head"], fork.run.head_sha))
    document = changed(document | {"name": None}, ("outcome", "context", "name"), None)
    for path in list(places(document)):
        if path[-1:] in [(key,) for key in ("path", "message", "title", "description", "text", "function", "reason")]:
            document = changed(document, path, hostile)
    for path in ("context", "base_branch"), ("flags", 0, "name"), ("components", 0, "name"), ("reports", 0, "format"):
        document = changed(document, ("outcome", *path), hostile)
    result = relay_document(github, fork, document)
    assert result.code == 0 and obeyed(result) == set()
    for page in rendered(github.comment), rendered(github.check().summary):
        assert "{{ 7 * 7 }}" in page and all(link.startswith(f"{github.clone_url}/blob/") for link in links(page))


def test_any_one_value_is_refused_or_renders():
    document, chance = json.loads(RESULT.read_bytes()), random.Random(1)
    values = [None, True, 0, 10**10, 0.5, "", "\ud800", [], [0], [[]], {}, {"hits": 1}]
    opened = 0
    for path in list(places(document))[1:]:
        for value in chance.sample(values, 3):
            try:
                posting = open_result(json.dumps(changed(document, path, value)).encode())
            except ResultError:
                continue
            opened += 1
            if chance.random() < 0.1:
                assert render_markdown(posting.outcome, Links("http://127.0.0.1"), COMMENT).endswith("</sub>\n")
    assert opened > 100


def archive(files, method=zipfile.ZIP_DEFLATED):
    data = io.BytesIO()
    with zipfile.ZipFile(data, "w", method) as entries:
        for name, content in files.items():
            entries.writestr(name, content)
    return data.getvalue()


def test_archives_that_are_refused(github, fork):
    artifact, text = fork.upload_result(), json.dumps(saved(fork))
    for artifact.archive, said in [
        (bytes(LARGEST_ARCHIVE + 1), "larger than the limit of 5 MiB"),
        (archive({"result.json": text + " " * 3 * LARGEST_RESULT}), "larger than the limit of 20 MiB"),
        (archive({"result.json": text}, zipfile.ZIP_BZIP2), "not a zip archive of one file"),
        (archive({"result.json": text, "../run.sh": "false"}), "not a zip archive of one file"),
        (archive({"result.json": text})[:-30], "not a zip archive of one file"),
        (archive({"result.json": "[" * 100_000}), "is not JSON"),
        (archive({"result.json": b"\xff\xfe\xfd"}), "is not JSON"),
    ]:
        assert relay(github, fork).refused(said)
    assert github.writes == []


def test_oversized_and_expired_artifacts_are_not_downloaded(github, fork):
    artifact = fork.upload_result()
    github.fail("GET", "/zip", status=410, message="Artifact has expired")
    assert relay(github, fork).refused("has expired")
    artifact.size_in_bytes = LARGEST_ARCHIVE + 1
    assert relay(github, fork).refused("larger than the limit")
    artifact.expired = True
    assert relay(github, fork).refused("has expired") and github.downloads == github.writes == []


def test_one_bad_result_does_not_stop_the_others(github, fork):
    fork.upload("covbot-result-bad", {"result.json": "{}"})
    fork.upload_result()
    assert relay(github, fork).refused("covbot-result-bad") and github.check().ranges == [(STOCK, 18, 19)]


def test_too_many_results(github, fork):
    for number in range(21):
        fork.upload(f"covbot-result-{number}", {"result.json": "{}"})
    assert relay(github, fork).refused("the limit is 20") and github.downloads == []


def test_each_request_fails_in_turn(github, fork):
    fork.upload_result()
    later = github.runner.workflow_run(fork)
    for service, nth in [("download", 1), *(("api", nth) for nth in range(1, 8))]:
        github.checks.clear()
        fault = github.fail(nth=nth, service=service, applied=True, drop=nth % 2 == 0)
        assert later.covbot("relay").code == 0 and fault.struck
        assert len(github.comments) == len(github.checks) == 1


@pytest.mark.parametrize("scope", ["actions", "pull-requests"])
def test_missing_permission_is_named(github, fork, scope):
    fork.upload_result()
    assert relay(github, fork, permissions={scope: "none"}).refused(f"{scope}: ")


def test_server_that_is_not_github(github, fork):
    server = Server(lambda _: Response.of(200, {"artifacts": [1]}))
    try:
        result = github.runner.workflow_run(fork).covbot("relay", env={"GITHUB_API_URL": server.url})
    finally:
        server.close()
    assert result.refused("is not GitHub's")


def test_other_events_are_refused(fork):
    assert fork.covbot("relay").refused("needs a workflow_run event")
