"""`covbot init` where CI already runs the tests. Each patch goes through `git apply`."""

import pytest
import yaml

from covbot import __version__
from covbot.cli.init.actions import RELAY
from covbot.cli.init.existing import runs_tests
from tests.action.parser import parser_errors
from tests.support.project import WORKFLOW

CI, OTHER, GITLAB = ".github/workflows/ci.yml", ".github/workflows/other.yml", ".gitlab-ci.yml"
COVBOT = f"OWNER/covbot@v{__version__}"
MATRIX = {"strategy": {"matrix": {"python": ["3.12", "3.13"]}}}
MEASURE = {"run": "pytest --cov --cov-report=xml"}
CHECKOUT = {"uses": "actions/checkout@v7"}
WRITES = {"contents": "write", "pull-requests": "write", "checks": "write"}


def codecov(**inputs):
    return {"uses": "codecov/codecov-action@v5", "with": {name.replace("_", "-"): inputs[name] for name in inputs}}


def job(*steps, **keys):
    return {"runs-on": "ubuntu-latest", **keys, "steps": [dict(CHECKOUT), *steps]}


def ci(on=("push", "pull_request"), name="CI", **jobs):
    return yaml.safe_dump({"name": name, "on": on, "jobs": jobs}, sort_keys=False)


def moved(project, files, *options):
    """Applies the patch, and returns what `init` said beside it."""
    result = project.write(files).covbot("init", *options)
    assert result.code == 0 and result.out.startswith("--- a/"), result.out + result.err
    project.git("apply", stdin=result.out)
    assert "--- a/" not in project.covbot("init", *options).out, "a second run has nothing to add"
    return result.err


def read(project, path=CI):
    return yaml.load(project.read(path), yaml.BaseLoader)


def last_inputs(project, name="test", path=CI):
    step = read(project, path)["jobs"][name]["steps"][-1]
    assert step["uses"] == COVBOT
    return step.get("with", {})


@pytest.mark.parametrize(
    ("command", "is_test"),
    [
        ("pip install -e . && pytest -q", True),
        ("uv run --locked tox run -e ${{ matrix.tox }}", True),
        ("npm run test:unit", True),
        ("./gradlew --no-daemon \\\n  check", True),
        ("go test ./...", True),
        ("cargo +stable test", True),
        ("pip install pytest tox", False),
        ("tox -e lint", False),
        ("# pytest\necho pytest", False),
        ("mvn -DskipTests package", False),
        ("cat tox.ini", False),
    ],
)
def test_which_commands_run_tests(command, is_test):
    assert runs_tests(command) == is_test


def test_one_job_gets_one_step_and_keeps_its_permissions(project):
    theirs = ci(lint=job({"run": "ruff check"}), test=job(MEASURE, permissions={"id-token": "write"}))
    said = moved(project, {CI: theirs})
    jobs = read(project)["jobs"]
    assert (list(jobs), jobs["test"]["permissions"]) == (["lint", "test"], {"id-token": "write", **WRITES})
    assert last_inputs(project) == {"target": "80"}
    assert "covbot init --relay" in said and "git apply" in said


def test_until_the_patch_is_applied_nothing_changes(project):
    project.write({CI: ci(test=job(MEASURE))}).commit().covbot("init", "--relay")
    assert project.git("status", "--porcelain", "--untracked-files=all") == ""


THEIRS = """\
# Our tests
on: [push, pull_request]
jobs:
  old: # the oldest that we support
    runs-on: ubuntu-latest
    steps: &steps
    - uses: actions/checkout@v7   # kept
    - run: |
        pytest --cov

    # Sends it on
    - name: Upload to Codecov
      if: >-
        !cancelled()
      uses: codecov/codecov-action@0123abc # v5
      env: {CODECOV_TOKEN: x}
      with: {flags: 'a,b', verbose: true}

  new: {runs-on: ubuntu-latest, steps: *steps}"""


@pytest.mark.parametrize("newline", ["\n", "\r\n"], ids=["LF", "CRLF"])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig"])
def test_the_users_text_stays_as_it_is(project, newline, encoding):
    moved(project, {CI: THEIRS.replace("\n", newline).encode(encoding)})
    expected = THEIRS.replace("name: Upload to Codecov\n      ", "").replace("      env: {CODECOV_TOKEN: x}\n", "")
    expected = expected.replace("codecov/codecov-action@0123abc # v5", COVBOT)
    expected = expected.replace("{flags: 'a,b', verbose: true}", '{command: pack, flag: "a\\nb\\n"}')
    start = f"{expected}\n\n  covbot:\n    needs: [old, new]\n".replace("\n", newline).encode(encoding)
    assert (project.root / CI).read_bytes().startswith(start)


@pytest.mark.parametrize(
    ("tests", "uploads", "inputs"),
    [
        (MEASURE, [codecov(files="./a.xml, b.xml")], {"reports": "a.xml\nb.xml\n"}),
        (MEASURE, [codecov(directory="./coverage")], {"reports": "coverage"}),
        (MEASURE, [codecov(directory="src/")], {"working-directory": "src"}),
        (MEASURE, [codecov(working_directory="api", file="a.xml")], {"working-directory": "api", "reports": "a.xml"}),
        (
            MEASURE | {"working-directory": "./api"},
            [codecov(files="api/a")],
            {"working-directory": "api", "reports": "a"},
        ),
        (MEASURE | {"working-directory": "api"}, [codecov(files="${{ github.workspace }}/a")], {"reports": "a"}),
        (MEASURE, [codecov(files="a", flags="x"), codecov(files="b", flags="y")], {"flag": "x=a\ny=b\n"}),
        (MEASURE, [{"run": "bash <(curl -s https://codecov.io/bash) -f a -F x"}], {"reports": "a", "flag": "x"}),
    ],
)
def test_a_codecov_step_gives_its_inputs_and_its_default_target(project, tests, uploads, inputs):
    moved(project, {CI: ci(test=job(tests, *uploads))})
    assert read(project)["jobs"]["test"]["steps"] == [CHECKOUT, tests, {"uses": COVBOT, "with": inputs}]


def test_what_is_not_just_an_upload_stays_and_is_named(project):
    both, results = (
        {"run": "pytest --cov\ncodecov"},
        {"uses": "codecov/codecov-action@v5", "with": {"report_type": "test_results"}},
    )
    said = moved(project, {CI: ci(test=job(both, results))})
    assert read(project)["jobs"]["test"]["steps"] == [CHECKOUT, both, {"uses": COVBOT}, results]
    assert f"left of Codecov from {CI}" in said


def test_a_matrix_packs_with_its_flags_and_its_condition_and_one_job_judges(project):
    upload = codecov(flags="api,py-${{ matrix.python }}") | {"if": "matrix.python == '3.13'"}
    moved(project, {CI: ci(test=job(MEASURE, upload, **MATRIX), covbot=job({"run": "pytest"}))})
    jobs = read(project)["jobs"]
    inputs = {"command": "pack", "flag": "api\npy-${{ matrix.python }}\n"}
    assert jobs["test"]["steps"][2:] == [{"uses": COVBOT, "if": upload["if"], "with": inputs}]
    assert "permissions" not in jobs["test"]
    judge = jobs["covbot-verdict"]
    assert (judge["needs"], judge["if"]) == (["test"], "${{ !cancelled() }}")
    assert (judge["permissions"], judge["steps"][-1]) == ({"actions": "read", **WRITES}, {"uses": COVBOT})


@pytest.mark.parametrize("command", ["jest --shard=${{ matrix.n }}/2", "pytest --splits 2 --group ${{ matrix.n }}"])
def test_shards_are_declared_and_share_their_flags(project, command):
    upload = codecov(flags="unit,part${{ matrix.n }},${{ matrix.tags }}")
    moved(project, {CI: ci(test=job({"run": command}, upload, strategy={"matrix": {"n": [1, 2], "tags": ["-x=y"]}}))})
    assert last_inputs(project) == {"command": "pack", "flag": "unit", "shard": "${{ matrix.n }}/2"}


def test_a_shard_may_come_whole_from_the_matrix_and_through_another_action(project):
    retried = {"uses": "a/retry@v1", "with": {"command": "jest --shard=${{ matrix.part }}"}}
    upload = codecov(flags="on-${{\n  format('{0}', runner.os)\n}},\nunit")
    moved(project, {CI: ci(test=job(retried, upload, strategy={"matrix": {"part": ["1/2", "2/2"]}}))})
    flags = "on-${{ format('{0}', runner.os) }}\nunit\n"
    assert last_inputs(project) == {"command": "pack", "flag": flags, "shard": "${{ matrix.part }}"}


def test_jobs_that_may_be_skipped_get_flags_of_their_own_to_carry_forward(project):
    changed = {"needs": "changes", "if": "needs.changes.outputs.any == 'true'"}
    chosen = {"matrix": {"os": ["a"], "package": "${{ fromJSON(needs.changes.outputs.packages) }}"}}
    theirs = ci(
        changes=job(),
        api=job(MEASURE, codecov(flags="unit"), **changed),
        build=job(**changed),
        web=job(MEASURE, codecov(flags="front"), needs=["build"]),
        each=job(
            {"run": "on ${{ matrix.os }} test ${{ matrix.package }}"}, codecov(), needs="changes", strategy=chosen
        ),
        always=job(MEASURE, codecov(flags="unit")),
    )
    moved(project, {CI: theirs})
    flags = {name: last_inputs(project, name)["flag"] for name in ("api", "web", "each", "always")}
    assert flags == {"api": "unit\napi\n", "web": "front", "each": "${{ matrix.package }}", "always": "unit"}
    assert last_inputs(project, "covbot") == {"carryforward": "true"}
    assert read(project)["jobs"]["each"]["if"] == "needs.changes.outputs.packages != '[]'"


def test_several_workflows_meet_in_the_relay(project):
    def filtered(name):
        return ci({event: {"paths": [f"{name}/**"]} for event in ("push", "pull_request")}, name, test=job(MEASURE))

    nightly = ci("schedule", test=job(MEASURE))
    said = moved(project, {CI: filtered("C++"), OTHER: filtered(""), ".github/workflows/nightly.yml": nightly})
    assert [last_inputs(project, path=path)["flag"] for path in (CI, OTHER)] == ["ci-test", "other-test"]
    assert read(project, RELAY)["on"]["workflow_run"]["workflows"] == [r"C\+\+", OTHER]
    assert last_inputs(project, "judge", RELAY) == {"target": "80", "carryforward": "true"}
    assert project.read(".github/workflows/nightly.yml") == nightly
    assert f"Merge {RELAY} into main" in said and "--relay" not in said

    moved(project, {".github/workflows/third.yml": ci(name="Third", test=job(MEASURE))})
    assert read(project, RELAY)["on"]["workflow_run"]["workflows"][2:] == ["Third"]


def test_a_workflow_that_a_path_filter_can_skip_needs_the_relay_for_its_check(project):
    moved(project, {CI: ci({"push": None, "pull_request": {"paths-ignore": ["docs/**"]}}, test=job(MEASURE))})
    assert (last_inputs(project), last_inputs(project, "judge", RELAY)) == ({"command": "pack"}, {"target": "80"})


def test_the_step_goes_into_the_reusable_workflow_or_the_action_that_tests(project):
    action = {"runs": {"using": "composite", "steps": [MEASURE | {"shell": "bash"}, codecov(flags="${{ inputs.a }}")]}}
    files = {
        CI: ci(a={"uses": f"./{OTHER}"}, b={"uses": f"./{OTHER}"}, c=job({"uses": "./ci/test/"}), lint=job()),
        OTHER: ci("workflow_call", test=job(MEASURE, codecov())),
        "ci/test/action.yml": yaml.safe_dump(action),
    }
    moved(project, files)
    assert read(project)["jobs"]["covbot"]["needs"] == ["a", "b", "c"]
    assert read(project, OTHER)["jobs"]["test"]["steps"][2:] == [{"uses": COVBOT, "with": {"command": "pack"}}]
    assert read(project, "ci/test/action.yml")["runs"]["steps"][1]["with"]["flag"] == "${{ inputs.a }}"


def test_without_codecov_every_job_that_tests_is_joined_and_no_other(project):
    tox, other = {"run": "tox"}, {"run": "tox -e ${{ matrix.env }}"}
    theirs = ci(
        main=job(tox), checks=job(other), slow_tests=job(other), release=job(MEASURE), web=job({"run": "npm test"})
    )
    assert "measured yet by main in" in moved(project, {CI: theirs})
    assert read(project)["jobs"]["covbot"]["needs"] == ["main", "slow_tests", "web"]


def test_a_job_that_only_combines_reports_gets_a_checkout(project):
    moved(project, {CI: ci(test={"runs-on": "x", "steps": [{"uses": "actions/download-artifact@v8"}, codecov()]})})
    assert read(project)["jobs"]["test"]["steps"][0]["uses"].startswith("actions/checkout@")


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("go test \\\n  -coverprofile=c.txt ./...\n", "go test -coverpkg=./... \\\n  -coverprofile=c.txt ./...\n"),
        ("go test ./... && go test -race", "go test -coverpkg=./... -coverprofile=coverage.out ./... && go test -race"),
        ("go test -coverprofile=c.txt -coverpkg=./a", "go test -coverprofile=c.txt -coverpkg=./a"),
    ],
)
def test_go_measures_every_package(project, before, after):
    moved(project, {CI: ci(test=job({"run": before}))})
    assert read(project)["jobs"]["test"]["steps"][1] == {"run": after}


def test_the_tests_start_on_every_event_that_covbot_needs(project):
    moved(project, {CI: ci("pull_request", test=job(MEASURE)), OTHER: ci("merge_group", lint=job())})
    assert read(project)["on"] == {"pull_request": "", "push": {"branches": ["main"]}, "merge_group": ""}


def test_a_workflow_that_deploys_gets_no_new_event_and_what_it_lacks_is_said(project):
    theirs = ci("push", test=job({"run": "pip install '.[test]'\npytest"}), site=job(environment="live"))
    said = moved(project, {CI: theirs})
    assert read(project)["on"] == "push"
    for advice in "--cov=src --cov-branch --cov-report=json:coverage.json", "pip install -e .", "Add pull_request":
        assert advice in said


def test_a_condition_that_keeps_a_report_from_pull_requests_is_named(project):
    said = moved(project, {CI: ci(test=job(MEASURE, codecov() | {"if": "github.ref == 'refs/heads/main'"}))})
    assert f"Check the conditions of test in {CI}" in said


def test_a_gate_on_a_flag_that_no_job_gives_is_named(project):
    status = "coverage: {status: {patch: {a: {flags: [unit]}, b: {flags: [e2e]}}}}"
    said = moved(project, {CI: ci(test=job(MEASURE, codecov(flags="unit"))), "codecov.yml": status})
    assert last_inputs(project) == {"flag": "unit"} and "gates for the flags e2e," in said


@pytest.mark.parametrize("strategy", [{}, MATRIX], ids=["one job", "a matrix"])
def test_the_relay_takes_over_from_the_step_that_judged(project, strategy):
    moved(project, {CI: ci(test=job(MEASURE, codecov(files="a.xml"), **strategy))}, "--target", "70")
    assert f"{CI} already runs covbot" in project.covbot("init").out
    old_relay = ci({"workflow_run": {"workflows": ["CI"]}}, relay=job({"uses": COVBOT, "with": {"command": "relay"}}))
    moved(project, {RELAY: old_relay}, "--relay")
    assert (list(read(project)["jobs"]), last_inputs(project)) == (["test"], {"command": "pack", "reports": "a.xml"})
    assert last_inputs(project, "judge", RELAY) == {"target": "70"}


def test_mutation_stays_with_the_tests_since_the_relay_runs_nothing(project):
    step = {"uses": COVBOT, "with": {"mutate": "pytest", "unchecked": "fail"}}
    moved(project, {CI: ci(test=job(MEASURE, step))}, "--relay")
    assert last_inputs(project) == {"command": "pack", "mutate": "pytest"}
    assert last_inputs(project, "judge", RELAY) == {"unchecked": "fail"}


def test_separate_runs_are_not_merged_into_one_relay(project):
    theirs = ci(test=job(MEASURE, {"uses": COVBOT, "with": {"name": "api"}}))
    assert project.write({CI: theirs}).covbot("init", "--relay").refused(CI, "by hand")


@pytest.mark.slow
def test_githubs_own_parser_accepts_what_the_patches_leave(project):
    moved(project, {CI: THEIRS, OTHER: ci("merge_group", lint=job())})
    assert parser_errors(project.root / CI) == []
    moved(project, {}, "--relay")
    assert parser_errors(project.root / CI, project.root / RELAY) == []


@pytest.mark.parametrize(
    ("theirs", "warning"),
    [
        (ci(on={"push": {"tags": ["v*"]}}, test=job(MEASURE)), ""),
        (ci(lint=job({"run": "ruff check"})), ""),
        ("on: [{a: b}]\njobs: {a: {steps: [1, {run: [x]}], strategy: x}, b: c}", ""),
        ("jobs: [", f"{CI} is left out, since line 2"),
        (b"\x00\xff", "UTF-8"),
    ],
    ids=range(5),
)
def test_a_workflow_that_tests_no_change_is_passed_over(project, theirs, warning):
    result = project.write({CI: theirs}).covbot("init")
    assert f"Wrote {WORKFLOW}" in result.out and warning in result.err


def test_standalone_writes_a_workflow_all_the_same(project):
    assert f"Wrote {WORKFLOW}" in project.write({CI: ci(test=job(MEASURE))}).covbot("init", "--standalone").out


@pytest.mark.parametrize("folder", [".gitea/workflows", ".forgejo/workflows"])
def test_gitea_and_forgejo_get_the_workflow_in_their_own_folder(project, folder):
    project.write({f"{folder}/lint.yml": ci(lint=job({"run": "ruff check"}) | {"runs-on": "docker"})}).covbot("init")
    (coverage,) = yaml.safe_load(project.read(f"{folder}/covbot.yml"))["jobs"].values()
    standalone = f"https://github.com/OWNER/covbot/action/standalone@v{__version__}"
    assert (coverage["runs-on"], coverage["steps"][-1]["uses"]) == ("docker", standalone)
    assert "already runs covbot" in project.covbot("init").out
    assert not (project.root / ".github").exists()
    assert project.covbot("init", "--relay").refused("--relay is for GitHub")


def test_a_gitlab_remote_gets_both_jobs(project):
    project.git("remote", "add", "origin", "git@gitlab.example.com:acme/depot.git")
    assert f"Wrote {GITLAB}" in project.covbot("init", "--action", "acme/covbot@v1").out
    jobs = read(project, GITLAB)
    assert "pytest --cov=src" in jobs["covbot-tests"]["script"][0]
    assert (jobs["covbot-tests"]["artifacts"]["paths"], jobs["covbot"]["needs"]) == (
        ["coverage.json"],
        ["covbot-tests"],
    )
    assert jobs["covbot"]["script"] == [
        "pip install git+https://github.com/acme/covbot@v1",
        "covbot publish coverage.json --target 80 --cobertura covbot-cobertura.xml",
    ]
    assert not (project.root / ".github").exists()


def test_gitlabs_own_test_job_keeps_its_report_and_runs_for_merge_requests(project):
    theirs = (
        ".base: {script: [pytest]}\nunit tests:\n  script: [!reference [.setup, script], pytest --cov-report=xml]\n"
    )
    moved(project, {GITLAB: theirs})
    jobs = read(project, GITLAB)
    assert project.read(GITLAB).startswith(theirs)
    assert (jobs["unit tests"]["artifacts"], jobs["covbot"]["needs"]) == ({"paths": ["coverage.xml"]}, ["unit tests"])
    assert "merge_request_event" in jobs["workflow"]["rules"][0]["if"]


def test_each_of_gitlabs_jobs_and_shards_packs(project):
    theirs = """\
.python: &python
  script: pytest --cov
  artifacts: {paths: [logs/]}
api: {extends: .python, parallel: 4, artifacts: {expire_in: 1 day}}
cli:
  <<: *python
web:
  script: [npm test -- --coverage]
  rules: [{if: '$CI_PIPELINE_SOURCE == "merge_request_event"', changes: [web/*]}]
"""
    said = moved(project, {GITLAB: theirs})
    jobs = read(project, GITLAB)
    assert [line.partition(" covbot ")[2] for line in jobs[".python"]["script"]] == ["", "", "pack"]
    assert jobs["web"]["script"][-1].endswith("covbot pack --flag web") and "<<: *python" in project.read(GITLAB)
    kept = [jobs[name]["artifacts"]["paths"] for name in (".python", "api", "web")]
    assert kept == [["logs/", "covbot-packs/"], ["logs/", "covbot-packs/"], ["covbot-packs/"]]
    assert jobs["covbot"]["needs"] == ["api", "cli", {"job": "web", "optional": "true"}]
    assert jobs["covbot"]["script"][-1].startswith("covbot publish --target 80 --carryforward")
    assert "the job api runs in merge request pipelines" in said


def test_a_gitlab_file_that_cannot_be_read_is_refused(project):
    assert project.write({GITLAB: "test: ["}).covbot("init").refused(GITLAB, "line 2")


def test_a_repository_on_github_may_keep_gitlabs_file(project):
    project.write({GITLAB: ""}).git("remote", "add", "origin", "https://github.com/gitlab/depot")
    assert f"Wrote {WORKFLOW}" in project.covbot("init").out
