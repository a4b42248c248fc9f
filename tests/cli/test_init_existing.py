"""`covbot init` where CI already runs the tests, and outside GitHub."""

import re

import pytest
import yaml

from covbot import __version__
from covbot.cli.init.existing import read_workflows
from covbot.cli.init.plan import RELAY
from tests.action.parser import parser_errors
from tests.support.project import WORKFLOW

CI = ".github/workflows/ci.yml"
COVBOT = f"OWNER/covbot@v{__version__}"
MATRIX = {"strategy": {"matrix": {"python": ["3.12", "3.13"]}}}
MEASURE = {"run": "pytest --cov --cov-report=xml"}


def codecov(**inputs):
    return {"uses": "codecov/codecov-action@v5", "with": inputs}


def job(*steps, **keys):
    return {"runs-on": "ubuntu-latest", "steps": list(steps), **keys}


def ci(on=("push", "pull_request"), name="CI", **jobs):
    return yaml.safe_dump({"name": name, "on": on, "jobs": jobs}, sort_keys=False)


def pasted(result):
    assert result.code == 0
    return yaml.safe_load(re.split(r"\n\n(?:The patch target|covbot gets)", result.out.partition(":\n\n")[2])[0])


@pytest.mark.parametrize(
    ("command", "is_test"),
    [
        ("pip install -e . && pytest -q", True),
        ("uv run --locked tox run -e ${{ matrix.tox }}", True),
        ("npm run test:unit", True),
        ("./gradlew --no-daemon \\\n  check", True),
        ("go test ./...", True),
        ("pip install pytest tox", False),
        ("tox -e lint", False),
        ("# pytest\necho pytest", False),
        ("mvn -DskipTests package", False),
        ("cat tox.ini", False),
    ],
)
def test_which_commands_run_tests(command, is_test):
    (workflow,) = read_workflows({CI: ci(a=job({"run": command}))})
    assert bool(workflow.jobs) == is_test


def test_one_job_gets_one_step_and_keeps_its_permissions(project):
    theirs = ci(lint=job({"run": "ruff check"}), test=job(MEASURE, permissions={"id-token": "write"}))
    added = pasted(project.write({CI: theirs}).covbot("init"))["jobs"]
    assert added == {
        "test": {
            "permissions": {"id-token": "write", "contents": "write", "pull-requests": "write", "checks": "write"},
            "steps": [{"uses": COVBOT, "with": {"target": 80}}],
        }
    }
    assert project.git("status", "--porcelain", "--untracked-files=all") == f"?? {CI}"


def test_a_codecov_step_gives_its_files_and_its_default_target(project):
    result = project.write({CI: ci(test=job(MEASURE, codecov(files="./a.xml, b.xml")))}).covbot("init")
    assert pasted(result)["jobs"]["test"]["steps"] == [{"uses": COVBOT, "with": {"reports": "a.xml\nb.xml"}}]
    assert "in place of the Codecov step" in result.out


def test_several_jobs_meet_in_one_with_their_flags(project, tmp_path):
    api = job(MEASURE, codecov(flags="api") | {"if": "matrix.python == '3.13'"}, **MATRIX)
    web = job({"run": "npm test"}, codecov(flags="web,${{ runner.os }}", file="out/${{ env.A }}.info"))
    added = pasted(project.write({CI: ci(api=api, web=web)}).covbot("init"))["jobs"]
    assert added["api"]["steps"][0]["if"] == "matrix.python == '3.13'"
    assert added["covbot"]["needs"] == ["api", "web"]
    assert added["covbot"]["steps"][-1]["with"]["flag"].split() == [
        "api=covbot-reports/api/**/coverage.xml",
        "web=covbot-reports/web/**/*.info",
    ]
    whole = added | {"api": api | added["api"], "web": web | added["web"]}
    (tmp_path / "whole.yml").write_text(ci(**whole))
    assert parser_errors(tmp_path / "whole.yml") == []


def test_no_flag_is_given_if_a_gate_on_another_would_then_be_skipped(project):
    status = "coverage: {status: {patch: {a: {flags: [unit]}, b: {flags: [e2e]}}}}"
    result = project.write({CI: ci(test=job(MEASURE, codecov(flags="unit"))), "codecov.yml": status}).covbot("init")
    assert pasted(result)["jobs"]["test"]["steps"][0]["with"] == {"reports": "coverage.xml"}
    assert "gates for the flags e2e, unit" in result.out


def test_what_the_workflow_lacks_is_said(project):
    files = {CI: ci(on="push", test=job({"run": "pip install '.[test]'\npytest"})), "setup.cfg": "[coverage:run]\n"}
    result = project.write(files).covbot("init")
    assert pasted(result)["jobs"]["test"]["steps"][0]["with"]["reports"] == "coverage.json"
    for advice in "--cov=src --cov-branch --cov-report=json:coverage.json", "pip install -e .", "Add pull_request":
        assert advice in result.out


@pytest.mark.parametrize(
    "theirs",
    [
        ci(on={"push": {"tags": ["v*"]}}, test=job(MEASURE)),
        ci(lint=job({"run": "ruff check"})),
        "jobs: [",
        "{a: " * 500,
        "on: [{a: b}]\njobs: {a: {steps: [1, {run: [x]}], strategy: x}, b: c}",
        b"\x00\xff",
    ],
    ids=range(6),
)
def test_a_workflow_that_tests_no_change_is_passed_over(project, theirs):
    assert f"Wrote {WORKFLOW}" in project.write({CI: theirs}).covbot("init").out


def test_standalone_writes_a_workflow_all_the_same(project):
    assert f"Wrote {WORKFLOW}" in project.write({CI: ci(test=job(MEASURE))}).covbot("init", "--standalone").out


def test_a_workflow_that_runs_covbot_needs_only_its_relay(project):
    theirs = ci(name="C++ tests", test=job(MEASURE, {"uses": COVBOT}))
    result = project.write({CI: theirs.encode("utf-8-sig")}).covbot("init", "--relay")
    assert f"{CI} already runs covbot" in result.out and not (project.root / WORKFLOW).exists()
    assert "workflows: ['C\\+\\+ tests']" in project.read(RELAY)


def test_the_relay_needs_a_named_workflow(project):
    assert project.write({CI: ci(name="", test=job(MEASURE))}).covbot("init", "--relay").refused(CI, "`name`")


@pytest.mark.parametrize("folder", [".gitea/workflows", ".forgejo/workflows"])
def test_gitea_and_forgejo_get_the_workflow_in_their_own_folder(project, folder):
    project.write({f"{folder}/lint.yml": ci(lint=job({"run": "ruff check"}) | {"runs-on": "docker"})}).covbot("init")
    (coverage,) = yaml.safe_load(project.read(f"{folder}/covbot.yml"))["jobs"].values()
    assert (coverage["runs-on"], coverage["steps"][-1]["uses"]) == ("docker", f"https://github.com/{COVBOT}")
    assert not (project.root / ".github").exists()
    assert project.covbot("init", "--relay").refused("--relay is for GitHub")


def test_a_gitlab_remote_gets_both_jobs(project):
    project.git("remote", "add", "origin", "git@gitlab.example.com:acme/depot.git")
    jobs = pasted(project.covbot("init", "--action", "acme/covbot@v1"))
    assert "pytest --cov=src" in jobs["covbot-tests"]["script"][0]
    assert jobs["covbot-tests"]["artifacts"]["paths"] == ["coverage.json"]
    assert (jobs["covbot"]["needs"], jobs["covbot"]["script"]) == (
        ["covbot-tests"],
        [
            "pip install git+https://github.com/acme/covbot@v1",
            "covbot publish 'coverage.json' --target 80 --cobertura covbot-cobertura.xml",
        ],
    )
    assert not (project.root / ".github").exists()


def test_gitlabs_own_test_job_is_not_run_twice(project):
    theirs = ".base: {script: [pytest]}\nunit tests:\n  script: [!reference [.setup, script], pytest]\n"
    jobs = pasted(project.write({".gitlab-ci.yml": theirs}).covbot("init"))
    assert (list(jobs), jobs["covbot"]["needs"]) == (["covbot"], ["unit tests"])


def test_a_repository_on_github_may_keep_gitlabs_file(project):
    project.write({".gitlab-ci.yml": ""}).git("remote", "add", "origin", "https://github.com/gitlab/depot")
    assert f"Wrote {WORKFLOW}" in project.covbot("init").out
