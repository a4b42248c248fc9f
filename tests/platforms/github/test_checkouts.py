"""Which commits a pull request's job compares, however it was checked out."""

import pytest

from tests.platforms.github.scenes import BEFORE, RESTOCKED, add_commits, lower, pull, reported, restock, store
from tests.support.project import RESTOCK, ROUTES, STOCK, SUITE, assignments

THEIRS = {"src/depot/theirs.py": assignments(4)}
WITH_THEIRS = RESTOCKED | {"src/depot/theirs.py": [0] * 4}


def on_main(project, files):
    return project.switch("main").write(files).commit().switch("topic")


def judged(job, *arguments):
    return job.publish("--format=json", "--target=80", *arguments)


def test_default_checkout_with_a_real_coverage_run(github, project):
    job = github.runner.pull_request(restock(project)).measure()
    result = job.publish("--target=80")
    check = github.check()
    assert (result.code, check.head_sha, check.conclusion) == (1, project.sha(), "failure")
    assert check.title == "33.33% of diff hit (target 80.00%)" and check.title in github.comment
    assert [note["message"] for note in check.annotations] == ["Added lines #L18 - L19 were not covered by tests"]
    assert job.outputs == {"verdict": "failed", "patch-coverage": "33.33", "project-coverage": "64.70"}
    assert "33.33%" in job.summary and "::warning" not in result.err


def test_what_the_base_gained_since_the_payload_is_not_the_patch(github, project):
    job = github.runner.pull_request(on_main(restock(project), THEIRS))
    result = judged(reported(job, WITH_THEIRS))
    assert job.event["pull_request"]["base"]["sha"] != project.sha("main")
    assert (result.patch, result.json["commits"]["base"]) == ((1, 3), project.sha("main"))


def test_lines_and_paths_are_posted_as_the_head_has_them(github, project):
    moved = "src/depot/shelves.py"
    on_main(restock(project), {STOCK: None, moved: "# One.\n# Two.\n" + project.git("show", f"main:{STOCK}") + "\n"})
    job = reported(github.runner.pull_request(project), {moved: lower(RESTOCKED[STOCK], 2)})
    assert judged(job).file(moved)["missed_lines"] == [20, 21]
    assert github.check().ranges == [(STOCK, 18, 19)]
    assert "#L18 - L19" in github.check().annotations[0]["message"]
    assert f"/blob/{project.sha()}/{STOCK}#L18-L19" in github.comment and moved not in github.comment


def test_files_that_the_job_wrote_are_not_the_patch(job):
    assert judged(reported(job.write(THEIRS), WITH_THEIRS)).patch == (1, 3)


@pytest.mark.parametrize("commits", [3, 120, 1100])
def test_head_checkout_is_deepened_to_the_merge_base(github, project, commits):
    fork_point = project.sha()
    add_commits(restock(project), "topic", commits)
    add_commits(on_main(project, THEIRS), "main", 60)
    result = judged(pull(github, project, checkout="head"))
    assert (result.patch, result.json["commits"]["base"]) == ((1, 3), fork_point)


def test_base_merged_into_the_branch_is_not_the_patch(github, project):
    lagging = project.sha()
    add_commits(on_main(restock(project), THEIRS), "main", 70).git("merge", "--quiet", "--no-edit", "main")
    job = github.runner.pull_request(add_commits(project, "topic", 2), checkout="head")
    job.write({"../event.json": job.read("../event.json").replace(project.sha("main"), lagging)})
    result = judged(reported(job, WITH_THEIRS))
    assert (result.patch, result.json["commits"]["base"]) == ((1, 3), project.sha("main"))


def test_head_checkout_still_has_a_patch_after_the_merge(github, project):
    job = pull(github, restock(project), checkout="head")
    github.origin.git("update-ref", "refs/heads/main", project.sha())
    assert judged(job).patch == (1, 3)


@pytest.mark.parametrize("checkout", ["merge", "head"])
def test_job_that_commits_on_top(github, project, checkout):
    job = github.runner.pull_request(on_main(restock(project), {"NOTES.md": "Notes\n"}), checkout=checkout)
    job.write({STOCK: "# Generated header.\n" + job.read(STOCK)}).commit()
    assert judged(reported(job, {STOCK: lower(RESTOCKED[STOCK], 1)})).patch == (1, 3)
    assert (github.check().head_sha, github.check().ranges) == (project.sha(), [(STOCK, 18, 19)])
    assert "33.33%" in github.comment


@pytest.mark.parametrize("base", ["main", "origin/main", "v1", "HEAD^", "HEAD~1", "{main}"])
def test_named_base_in_a_shallow_checkout(github, project, base):
    job = github.runner.pull_request(on_main(restock(project), THEIRS))
    github.origin.git("tag", "--message=Release", "v1", "main")
    result = judged(reported(job, WITH_THEIRS), "--base", base.format(main=project.sha("main")))
    assert (result.patch, github.check().head_sha) == ((1, 3), project.sha())


@pytest.mark.parametrize("base", ["nowhere", "0" * 40, "HEAD~9", "--upload-pack=false"])
def test_unknown_base(github, job, base):
    assert job.publish(f"--base={base}").refused("no branch, tag or commit")
    assert github.check().conclusion == "failure"


def test_linked_work_tree_of_a_shallow_checkout(github, project):
    job = github.runner.pull_request(add_commits(restock(project), "topic", 3), checkout="head")
    job.git("worktree", "add", "--quiet", "--detach", "../linked")
    job.root = job.home / "linked"
    assert judged(reported(job)).patch == (1, 3)


@pytest.mark.parametrize("persist", [False, True])
def test_git_sends_one_token_and_leaves_no_setting_behind(github, project, persist):
    store(github, project, persist_credentials=persist)
    job = pull(github, restock(project), persist_credentials=persist)
    settings = job.read(".git/config")
    assert judged(job).json["project"]["base"]["hits"] == 10
    assert {request.status for request in github.git_requests} == {200} and job.read(".git/config") == settings


def test_persisted_credentials_serve_without_a_token(github, project):
    store(github, project)
    job = pull(github, restock(project), persist_credentials=True)
    result = job.covbot("check", "--format=json", env={"GITHUB_TOKEN": ""})
    assert (result.patch, result.json["project"]["base"]["hits"]) == ((1, 3), 10)


def test_token_goes_to_no_other_git_host(github, job):
    result = job.publish(env={"GITHUB_SERVER_URL": github.download_url})
    assert result.refused("is not in this checkout")
    assert github.git_requests and not any("Authorization" in request.headers for request in github.git_requests)


def test_filtered_checkout_fetches_files_with_the_token(github, project):
    job = pull(github, restock(project))
    job.git("config", "remote.origin.promisor", "true")
    job.git("config", "remote.origin.partialCloneFilter", "blob:none")
    assert judged(job).patch == (1, 3)


@pytest.mark.parametrize("checkout", ["merge", "head"])
def test_full_clone_is_never_made_shallow(github, project, checkout):
    store(github, project)
    job = pull(github, on_main(restock(project), {"NOTES.md": "Notes\n"}), checkout=checkout, depth=0)
    github.runner.push(on_main(project, {"NOTES.md": "Later\n"}))
    refs = job.git("for-each-ref")
    assert judged(job).json["project"]["base"]["hits"] == 10
    assert (job.git("rev-parse", "--is-shallow-repository"), job.git("for-each-ref")) == ("false", refs)


@pytest.mark.parametrize("checkout", ["merge", "head"])
def test_full_clone_needs_no_remote(github, project, checkout):
    result = judged(pull(github, restock(project), checkout=checkout, depth=0, permissions={"contents": "none"}))
    assert (result.patch, result.warnings) == ((1, 3), {"baseline-unavailable"})


@pytest.mark.parametrize("checkout", ["merge", "head"])
def test_shallow_checkout_without_the_remote_says_what_to_add(github, project, checkout):
    job = pull(github, restock(project), checkout=checkout, permissions={"contents": "none"})
    assert job.publish().refused("contents: read", "fetch-depth: 0")
    asked = len(github.git_requests)
    assert job.publish("--offline").refused("--offline", "fetch-depth: 0") and len(github.git_requests) == asked


def test_checkout_of_the_base_is_no_empty_pass(github, project):
    job = reported(github.runner.pull_request(on_main(restock(project), THEIRS), checkout="base"), BEFORE)
    assert job.publish().refused("not the pull request's head or its test merge")
    assert [(check.head_sha, check.conclusion) for check in github.checks] == [(project.sha(), "failure")]


def test_laptop_and_pull_request_agree(github, project):
    project.append(STOCK, RESTOCK).edit(ROUTES, "50", "60").append(SUITE, "# More.\n").commit()
    local, posted = reported(project).check("--target=80").json, judged(pull(github, project)).json
    assert [local[key] == posted[key] for key in ("patch", "files", "gates", "annotations")] == [True] * 4
