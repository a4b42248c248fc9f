"""CI systems that describe a run in variables. The variables are set by hand, from each system's documentation."""

import pytest

from covbot.host import Host
from covbot.model.job import Job
from covbot.platforms.detect import detect
from covbot.platforms.detect_forge import parse_address
from tests.platforms.github.scenes import BEFORE, RESTOCKED, ROUTES_HITS, lower, reported, restock
from tests.support.github import PERSON, REPOSITORY
from tests.support.project import STOCK, Project, assignments

THEIRS, BUILT = "src/depot/theirs.py", "src/depot/built.py"
HITS = RESTOCKED | {THEIRS: [0] * 4}
# HEAD, BASE and URL stand for the head commit, the merge base and the repository's address.
PULL_REQUESTS = {
    "gitlab": "GITLAB_CI=true CI_MERGE_REQUEST_IID=12 CI_MERGE_REQUEST_EVENT_TYPE=detached CI_COMMIT_SHA=HEAD "
    "CI_MERGE_REQUEST_TARGET_BRANCH_NAME=release CI_MERGE_REQUEST_DIFF_BASE_SHA=BASE",
    "jenkins": "JENKINS_URL=x CHANGE_ID=12 CHANGE_TARGET=release CHANGE_URL=URL/pull/12 BUILD_URL=URL/build",
    "ghprb": "JENKINS_URL=x ghprbPullId=12 ghprbTargetBranch=release ghprbActualCommit=HEAD GIT_URL=URL.git "
    "BUILD_URL=URL/build",
    "buildkite": "BUILDKITE=true BUILDKITE_PULL_REQUEST=12 BUILDKITE_PULL_REQUEST_BASE_BRANCH=release "
    "BUILDKITE_COMMIT=HEAD BUILDKITE_REPO=URL.git BUILDKITE_BUILD_URL=URL/build",
    "azure": "TF_BUILD=True SYSTEM_PULLREQUEST_PULLREQUESTNUMBER=12 SYSTEM_PULLREQUEST_PULLREQUESTID=7012 "
    "SYSTEM_PULLREQUEST_TARGETBRANCH=refs/heads/release SYSTEM_PULLREQUEST_SOURCECOMMITID=HEAD "
    "BUILD_REPOSITORY_URI=URL SYSTEM_COLLECTIONURI=URL/ SYSTEM_TEAMPROJECT=build BUILD_BUILDID=3",
    "circleci": "CIRCLECI=true CIRCLE_PULL_REQUEST=URL/pull/12 CIRCLE_SHA1=HEAD CIRCLE_BUILD_URL=URL/build",
    "woodpecker": "CI=woodpecker CI_PIPELINE_EVENT=pull_request CI_COMMIT_PULL_REQUEST=12 CI_COMMIT_SHA=HEAD "
    "CI_COMMIT_TARGET_BRANCH=release CI_REPO_URL=URL CI_PIPELINE_URL=URL/build",
}
PUSHES = {
    "gitlab": "GITLAB_CI=true CI_COMMIT_BRANCH=NAME CI_DEFAULT_BRANCH=trunk",
    "jenkins": "JENKINS_URL=x BRANCH_NAME=NAME",
    "freestyle": "JENKINS_URL=x GIT_BRANCH=origin/NAME",
    "buildkite": "BUILDKITE=true BUILDKITE_PULL_REQUEST=false BUILDKITE_BRANCH=NAME",
    "azure": "TF_BUILD=True BUILD_SOURCEBRANCH=refs/heads/NAME",
    "circleci": "CIRCLECI=true CIRCLE_BRANCH=NAME",
    "woodpecker": "CI=woodpecker CI_PIPELINE_EVENT=push CI_COMMIT_BRANCH=NAME CI_REPO_DEFAULT_BRANCH=trunk",
}
# The variable that holds the commit of a branch's build.
QUEUES = {
    "jenkins": "GIT_COMMIT",
    "freestyle": "GIT_COMMIT",
    "buildkite": "BUILDKITE_COMMIT",
    "azure": "BUILD_SOURCEVERSION",
    "circleci": "CIRCLE_SHA1",
    "woodpecker": "CI_COMMIT_SHA",
}


def variables(text, **values):
    pairs = dict(pair.split("=") for pair in text.split())
    for placeholder, value in values.items():
        pairs = {name: given.replace(placeholder, value) for name, given in pairs.items()}
    return pairs


def detached(origin, folder, revision="HEAD"):
    """One commit and no branch, as most CI systems check out."""
    folder.mkdir()
    job = Project(folder)
    job.git("init", "--quiet", "--template=")
    job.git("remote", "add", "origin", origin.root.as_uri())
    job.git("fetch", "--quiet", "--depth=1", "origin", origin.sha(revision))
    return job.switch("FETCH_HEAD")


@pytest.fixture
def release(project):
    """`topic` goes into `release`, which has a colleague's untested module that `main` lacks."""
    project.write({THEIRS: assignments(4)}).commit().git("branch", "release")
    return restock(project)


def pull_request(system, project, url="unknown"):
    return variables(PULL_REQUESTS[system], HEAD=project.sha("topic"), BASE=project.sha("release"), URL=url)


def advance_release(project):
    """A colleague's three lines at the top of the changed file. Returns the hits of the merge."""
    project.switch("release").write({STOCK: assignments(3) + project.read(STOCK)}).commit()
    return HITS | {STOCK: {1: 1, 2: 1, 3: 1} | lower(HITS[STOCK], 3)}


@pytest.mark.parametrize("system", sorted(PULL_REQUESTS.keys() - {"circleci"}))
def test_only_the_authors_commits_count(release, tmp_path, system):
    job = reported(detached(release, tmp_path / "job").write({BUILT: assignments(2)}), HITS | {BUILT: [0, 0]})
    result = job.check(env=pull_request(system, release))
    assert result.patch == (1, 3) and not result.warnings
    assert (result.json["context"]["pr"], result.json["context"]["base_branch"]) == (12, "release")


@pytest.mark.parametrize("system", sorted(PULL_REQUESTS.keys() - {"gitlab"}))
def test_posting_to_github_needs_a_token(github, release, system):
    job = reported(github.runner.pull_request(release, checkout="head", identity=PERSON), HITS)
    github.origin.git("update-ref", "refs/heads/release", release.sha("release"))
    github.pulls[12].base_branch = "release"
    env = {"GITHUB_TOKEN": job.token.value, "GITHUB_SERVER_URL": github.url}
    result = Project(job.root).covbot(
        "publish", "--target=80", env=env | pull_request(system, release, github.clone_url)
    )
    job.audit(result.out + result.err, github.requests)
    (comment,), (status,) = github.comments, github.statuses
    assert result.code == 1 and "33.33%" in comment.body and f"{github.clone_url}/blob/" in comment.body
    assert (status.sha, status.state) == (release.sha(), "failure") and "/build" in status.target_url
    assert "::" not in result.err and "job's" not in result.err


def test_token_does_not_go_to_a_server_that_only_hosts_the_code(github, release, tmp_path):
    job = reported(detached(release, tmp_path / "job"), HITS)
    env = pull_request("buildkite", release, github.clone_url) | {"GITHUB_TOKEN": "meant-for-github.com"}
    result = job.covbot("publish", "--target=80", env=env)
    assert result.code == 1 and "Nothing was posted" in result.err and "GITHUB_SERVER_URL" in result.err
    assert github.requests == github.git_requests == []


def test_expired_token_does_not_cost_the_jobs_own_access(github, release):
    job = reported(github.runner.pull_request(release, checkout="head", persist_credentials=True), HITS)
    github.origin.git("update-ref", "refs/heads/release", release.sha("release"))
    env = {"GITHUB_TOKEN": "an-expired-token", "GITHUB_SERVER_URL": github.url}
    result = Project(job.root).covbot(
        "publish", "--target=10", env=env | pull_request("jenkins", release, github.clone_url)
    )
    assert result.code == 0 and "wrong or has expired" in result.err


def test_circleci_without_a_forge_says_what_to_pass(release, tmp_path):
    job, env = reported(detached(release, tmp_path / "job"), HITS), pull_request("circleci", release)
    assert job.check(env=env).refused("which branch pull request 12 goes into", "--base")
    assert job.check("--base=release", env=env).patch == (1, 3)


@pytest.mark.parametrize("branch", ["topic", "pull/12"])
def test_circleci_pull_request_that_no_variable_names(github, release, branch):
    job = reported(github.runner.pull_request(release, checkout="head", identity=PERSON), HITS)
    github.origin.git("update-ref", "refs/heads/release", release.sha("release"))
    github.pulls[12].base_branch = "release"
    env = {"GITHUB_TOKEN": job.token.value, "GITHUB_SERVER_URL": github.url}
    env |= variables(PUSHES["circleci"], NAME=branch)
    result = Project(job.root).covbot("publish", "--format=json", "--target=80", env=env)
    assert (result.code, result.patch, result.warnings) == (1, (1, 3), set())
    assert "33.33%" in github.comments[0].body and github.refs("refs/covbot") == []
    assert not any(request.violation for request in github.requests)


@pytest.mark.parametrize(("into", "patch"), [("release", (0, 0)), ("other", (1, 7))])
def test_build_of_a_branch_that_a_pull_request_was_merged_into_has_no_patch(github, release, into, patch):
    job = reported(github.runner.pull_request(release, checkout="head", identity=PERSON), HITS)
    pull = github.pulls[12]
    pull.state, pull.base_branch, pull.merged_as = "closed", into, job.sha()
    env = {"GITHUB_TOKEN": job.token.value, "GITHUB_SERVER_URL": github.url, "GITHUB_REPOSITORY": REPOSITORY}
    assert Project(job.root).check(env=env | variables(PUSHES["jenkins"], NAME="release")).patch == patch


def test_jenkins_own_merge_is_posted_with_the_heads_lines(release, tmp_path):
    hits = advance_release(release)
    release.switch(release.sha("topic")).git("merge", "--quiet", "--no-edit", release.sha("release"))
    job = reported(detached(release, tmp_path / "job"), hits)
    result = job.covbot("publish", "--dry-run", env=pull_request("jenkins", release))
    assert f"Checks on {release.sha('topic')[:7]}" in result.out and f"{STOCK}:18" in result.out
    assert "33.33%" in result.out


@pytest.mark.parametrize("system", ["azure", "ghprb", "gitlab"])
def test_forges_test_merge(release, tmp_path, system):
    hits = advance_release(release)
    release.switch(release.sha("release")).git("merge", "--quiet", "--no-edit", "topic")
    env = pull_request(system, release) | {
        "CI_MERGE_REQUEST_EVENT_TYPE": "merged_result",
        "CI_MERGE_REQUEST_SOURCE_BRANCH_SHA": release.sha("topic"),
        "CI_COMMIT_SHA": release.sha(),
    }
    result = reported(detached(release, tmp_path / "job"), hits).check(env=env)
    assert result.patch == (1, 3) and result.json["commits"]["base"] == release.sha("release")


@pytest.mark.parametrize("method", ["merge", "cherry-pick"])
def test_merge_train_does_not_charge_the_car_ahead(release, tmp_path, method):
    ahead = release.switch(release.sha("release")).write({BUILT: assignments(2)}).commit().sha()
    release.git(method, "--no-edit", "topic")
    env = pull_request("gitlab", release) | {
        "CI_MERGE_REQUEST_EVENT_TYPE": "merge_train",
        "CI_MERGE_REQUEST_TARGET_BRANCH_SHA": ahead,
        "CI_MERGE_REQUEST_LABELS": "bug,coverage-waived",
        "CI_COMMIT_SHA": release.sha(),
    }
    result = reported(detached(release, tmp_path / "job"), HITS | {BUILT: [0, 0]}).check("--target=80", env=env)
    assert (result.code, result.patch, result.gate("patch")["waived"]) == (0, (1, 3), "label coverage-waived")


@pytest.mark.parametrize("system", ["jenkins", "woodpecker"])
def test_checkout_of_the_base_is_no_empty_pass(release, tmp_path, system):
    job = reported(detached(release, tmp_path / "job", "release"), BEFORE)
    assert job.check(env=pull_request(system, release)).refused("The checkout is at", "pull request")


def queue_build(github, job, system):
    """Runs `publish` as this system would, in the checkout of a merge group."""
    group = job.event["merge_group"]
    env = {"GITHUB_TOKEN": job.token.value, "GITHUB_SERVER_URL": github.url, "GITHUB_REPOSITORY": REPOSITORY}
    env |= variables(PUSHES[system], NAME=group["head_ref"].removeprefix("refs/heads/"))
    env[QUEUES[system]] = group["head_sha"]
    return Project(job.root).covbot("publish", "--format=json", "--target=80", "--gates-as=statuses", env=env)


@pytest.mark.parametrize("system", QUEUES)
def test_merge_queues_branch_gets_a_status_for_its_own_change(github, project, system):
    before = project.sha("main")
    job = reported(github.runner.merge_group(restock(project.land({THEIRS: assignments(4)})), identity=PERSON), HITS)
    github.origin.git("update-ref", "refs/heads/main", before)  # the colleague's module is still ahead in the queue
    result = queue_build(github, job, system)
    assert [(status.sha, status.state) for status in github.statuses] == [(job.sha(), "failure")]
    assert (result.code, result.patch, result.warnings, github.comments) == (1, (1, 3), set(), [])
    github.pulls[12].labels.append("coverage-waived")
    assert queue_build(github, job, system).code == 0


@pytest.mark.parametrize("files", [{}, {"covbot.toml": "target = ["}], ids=["no report", "broken settings"])
def test_merge_queues_branch_gets_a_status_without_a_verdict(github, project, files):
    job = github.runner.merge_group(restock(project.write(files)), identity=PERSON)
    assert queue_build(github, job, "buildkite").code == 2
    assert [(status.sha, status.state) for status in github.statuses] == [(job.sha(), "failure")]


def test_bad_variables_are_named(release, tmp_path):
    job, env = reported(detached(release, tmp_path / "job"), HITS), pull_request("jenkins", release)
    assert job.check(env=env | {"CHANGE_ID": "twelve"}).refused("CHANGE_ID is 'twelve'")
    assert job.check(env=env | {"CHANGE_TARGET": "--gone"}).refused("The branch --gone is not in this checkout")


@pytest.fixture
def trunk(project):
    """The default branch has a name that nobody would guess."""
    project.git("branch", "--move", "main", "trunk")
    return restock(project).switch("trunk")


@pytest.mark.parametrize("system", PUSHES)
def test_push_to_the_default_branch_stores_under_its_name(trunk, tmp_path, system):
    job = reported(detached(trunk, tmp_path / "job"), BEFORE)
    result = job.covbot("publish", "--format=json", env=variables(PUSHES[system], NAME="trunk"))
    assert (result.code, result.json["context"]["has_patch"], result.warnings) == (0, False, set())
    assert [row["branch"] for row in job.covbot("baseline", "list", "--format=json").json["snapshots"]] == ["trunk"]


@pytest.mark.parametrize("system", ["gitlab", "circleci"])
def test_build_of_another_branch_is_judged_and_says_against_what(trunk, tmp_path, system):
    job = reported(detached(trunk, tmp_path / "job", "topic"))
    result = job.covbot("publish", "--format=json", "--target=80", env=variables(PUSHES[system], NAME="fix/a"))
    assert (result.code, result.patch, result.warnings) == (1, (1, 3), {"assumed-base"})
    assert [row["branch"] for row in job.covbot("baseline", "list", "--format=json").json["snapshots"]] == ["fix/a"]


@pytest.mark.parametrize("extra", [{"CI_COMMIT_REF_PROTECTED": "true"}, {"CI_COMMIT_TAG": "v1"}])
def test_protected_branch_and_tag_have_no_patch(trunk, tmp_path, extra):
    job = reported(detached(trunk, tmp_path / "job", "topic"))
    assert job.check("--target=80", env=variables(PUSHES["gitlab"], NAME="release") | extra).patch == (0, 0)


def test_jenkins_address_on_a_laptop_is_no_job(project):
    project.write({BUILT: assignments(2)})
    assert reported(project, {BUILT: [1, 0], "src/depot/routes.py": ROUTES_HITS}).check(
        env={"JENKINS_URL": "x"}
    ).patch == (1, 2)


def test_names_cannot_command_the_azure_agent(project):
    result = project.covbot("check", "##vso[task.complete]##[error]", env=variables(PUSHES["azure"], NAME="topic"))
    assert "## vso[task.complete]## [error]" in result.out


@pytest.mark.parametrize(
    ("url", "server"),
    [
        ("git@GitHub.com:acme/depot.git", "https://github.com"),
        ("ssh://git@forge.test:2222/acme/depot", "https://forge.test"),
        ("https://user:p@ss@forge.test:8443/acme/depot.git/", "https://forge.test:8443"),
        ("http://forge.test/git/acme/depot", "http://forge.test/git"),
        ("https://github.com@forge.test/acme/depot", "https://forge.test"),
        ("https://github.com/../depot", None),
        ("https://github.com/depot", None),
        ("/srv/git/acme/depot", None),
    ],
)
def test_addresses(url, server):
    address = parse_address(url)
    assert (address and (address.server_url, address.repository)) == (server and (server, REPOSITORY))


@pytest.mark.parametrize("system", ["JENKINS_URL=x BUILD_NUMBER=3", "TF_BUILD=True", "CIRCLECI=true", "GITLAB_CI=true"])
def test_build_that_names_no_branch_is_not_taken_for_the_default_branch(trunk, tmp_path, system):
    result = reported(detached(trunk, tmp_path / "job", "topic")).check("--target=80", env=variables(system))
    assert (result.code, result.patch, result.warnings) == (1, (1, 3), {"assumed-base"})


@pytest.mark.parametrize("system", ["gitlab", "woodpecker"])
def test_job_that_merges_the_target_itself_is_not_charged_for_it(release, tmp_path, system):
    env, hits = pull_request(system, release), advance_release(release)
    release.switch(release.sha("topic")).git("merge", "--quiet", "--no-edit", "release")
    assert reported(detached(release, tmp_path / "job"), hits).check(env=env).patch == (1, 3)


def test_branch_build_without_a_verdict_posts_nothing_that_a_second_run_would_leave_standing(github, release):
    job = github.runner.pull_request(release, checkout="head", identity=PERSON)
    env = {"GITHUB_TOKEN": job.token.value, "GITHUB_SERVER_URL": github.url, "GITHUB_REPOSITORY": REPOSITORY}
    result = Project(job.root).covbot("publish", env=env | variables(PUSHES["jenkins"], NAME="topic"))
    assert result.refused("No coverage report") and not github.statuses


@pytest.mark.parametrize(
    ("change", "merged"),
    [
        ("gitlabMergeRequestIid=12 gitlabTargetBranch=trunk", "gitlabMergeRequestState=merged"),
        ("GERRIT_CHANGE_NUMBER=12 GERRIT_BRANCH=trunk", "GERRIT_EVENT_TYPE=change-merged"),
    ],
)
def test_change_from_a_jenkins_plugin_is_judged_although_the_branch_is_its_target(trunk, tmp_path, change, merged):
    env = variables(f"JENKINS_URL=x GIT_BRANCH=origin/trunk {change}")
    result = reported(detached(trunk, tmp_path / "review", "topic")).check("--target=80", env=env)
    assert (result.code, result.patch) == (1, (1, 3))
    after = reported(detached(trunk, tmp_path / "merged"), BEFORE).check("--target=80", env=env | variables(merged))
    assert after.code == 0 and not after.json["context"]["has_patch"]


@pytest.mark.parametrize(
    ("env", "job"),
    [
        (
            "GITHUB_ACTIONS=1 GITHUB_WORKFLOW=CI GITHUB_JOB=a COVBOT_MATRIX={} GITHUB_RUN_ATTEMPT=2",
            ("CI", "a", "{}", 2),
        ),
        ("GITLAB_CI=1 CI_JOB_NAME=a~2/3 CI_NODE_INDEX=2 CI_NODE_TOTAL=3 CI_JOB_ID=70", ("", "a", "", 70, (2, 3))),
        ("GITLAB_CI=1 CI_JOB_NAME=a:~[arm] CI_NODE_INDEX=2 CI_NODE_TOTAL=3 CI_JOB_ID=70", ("", "a: [arm]", "", 70)),
        ("CIRCLECI=1 CIRCLE_JOB=a CIRCLE_NODE_INDEX=0 CIRCLE_NODE_TOTAL=1", ("", "a")),
        ("CIRCLECI=1 CIRCLE_JOB=a CIRCLE_NODE_INDEX=0 CIRCLE_NODE_TOTAL=2", ("", "a", "", 1, (1, 2))),
        ("BUILDKITE=1 BUILDKITE_STEP_KEY=a BUILDKITE_RETRY_COUNT=1", ("", "a", "", 2)),
    ],
)
def test_what_names_a_job(env, job):
    host = Host(None, {name: value.replace("~", " ") for name, value in variables(env).items()}, None, None, None)
    assert detect(host).job() == Job(*job)
