"""`covbot init` on repositories of every kind."""

import json
import shutil
import subprocess

import pytest
import yaml

from covbot import __version__
from covbot.cli.init.command import RELAY, WORKFLOW
from covbot.cli.init.recipes import find_recipe
from covbot.cli.init.workflows import relay_workflow, workflow
from tests.support.project import Project, run_covbot

PACKAGE = '[project]\nname = "a"\n'
# The files of a repository, something that its test step runs, and its reports.
KINDS = [
    ({"a.py": ""}, "pip install pytest-cov\npython -m pytest --cov", "coverage.xml"),
    ({"a.py": "", "setup.py": "", "requirements-dev.txt": ""}, "-r requirements-dev.txt -e . ", "coverage.xml"),
    (
        {"a.py": "", "pyproject.toml": PACKAGE + "[project.optional-dependencies]\ndocs = []\ntest = []\n"},
        "-e '.[test]' pytest-cov",
        "coverage.xml",
    ),
    ({"a.py": "", "pyproject.toml": PACKAGE + "[dependency-groups]\ndev = []\n"}, "--group dev", "coverage.xml"),
    ({"a.py": "", "pyproject.toml": "", "uv.lock": "", ".python-version": "3.12"}, "uv run", "coverage.xml"),
    ({"a.py": "", "pyproject.toml": "", "poetry.lock": ""}, "poetry run python -m pytest", "coverage.xml"),
    ({"site/manage.py": ""}, "coverage run manage.py test", "site/coverage.xml"),
    (
        {"a.ts": "", "package.json": '{"devDependencies": {"jest": "30"}}', "package-lock.json": ""},
        "npm ci\nnpx jest --coverage",
        "coverage/lcov.info",
    ),
    (
        {"web/a.vue": "", "web/package.json": '{"devDependencies": {"vitest": "3"}}', "web/pnpm-lock.yaml": ""},
        "pnpm exec vitest run --coverage",
        "web/coverage/lcov.info",
    ),
    ({"a.js": "", "package.json": "{}", "yarn.lock": ""}, "--frozen-lockfile\nnpx --yes c8", "coverage/lcov.info"),
    ({"a.js": "", "package.json": "{}", "yarn.lock": "", ".yarnrc.yml": ""}, "--immutable", "coverage/lcov.info"),
    ({"a.go": "", "go.mod": ""}, "go test", "coverage.out"),
    ({"A.java": "", "pom.xml": ""}, "plugin:prepare-agent verify", "**/target/site/jacoco/jacoco.xml"),
    (
        {"A.java": "", "pom.xml": "<goal>prepare-agent</goal>", "mvnw": ""},
        "./mvnw --batch-mode verify",
        "**/target/site/jacoco/jacoco.xml",
    ),
    (
        {"app/A.kt": "", "app/build.gradle.kts": "", "settings.gradle.kts": "", "gradlew": ""},
        "\nEOF\n./gradlew",
        "**/build/reports/jacoco/test/jacocoTestReport.xml",
    ),
    ({"src/A.cs": "", "src/A.csproj": "", "A.sln": ""}, "dotnet test", "TestResults/*/coverage.cobertura.xml"),
    ({"a.rb": "", "Gemfile": "", "spec/a_spec.rb": ""}, "bundle exec rspec", "coverage/.resultset.json"),
    ({"a.php": "", "composer.json": "{}"}, "phpunit --coverage-clover", "clover.xml"),
    ({"src/lib.rs": "", "Cargo.toml": ""}, "cargo llvm-cov", "lcov.info"),
    ({"a.cpp": "", "CMakeLists.txt": ""}, "ctest", "coverage.xml"),
    ({"a.c": "", "meson.build": ""}, "meson test", "coverage.xml"),
    ({"a.c": "", "Makefile": "check: a\n"}, "make check", "coverage.xml"),
]


def suite_of(files):
    return find_recipe(files, files.get)


def loaded(project, path=WORKFLOW):
    document = yaml.safe_load(project.read(path))
    # YAML 1.1 reads the key `on` as true.
    return {"on" if key is True else key: value for key, value in document.items()}


def steps(project):
    return loaded(project)["jobs"]["coverage"]["steps"]


@pytest.mark.parametrize(("files", "command", "reports"), KINDS)
def test_each_kind_of_repository_gets_its_own_commands(files, command, reports):
    text = workflow(suite_of(files), branch="main", action="a/b@c", target=None, gates_as="checks")
    *_, tests, covbot = yaml.safe_load(text)["jobs"]["coverage"]["steps"]
    assert command in tests["run"]
    assert covbot == {"uses": "a/b@c", "with": {"reports": reports}}
    assert tests.get("working-directory") == {"site": "site", "web": "web"}.get(reports.partition("/")[0])


@pytest.mark.parametrize(
    ("paths", "language"),
    [
        ("a.go b.go go.mod tool.py package.json site.js", "Go"),
        ("a.py pyproject.toml package.json static/a.js static/b.js docs/a.js docs/b.js", "Python"),
        ("a.c b.c bind.py setup.py", "Python"),
        ("a.ex b.ex mix.exs release.py assets/package.json assets/a.js", None),
        ("${{x}}/go.mod ${{x}}/a.go", None),
        ("README.md", None),
    ],
)
def test_the_main_language_decides(paths, language):
    suite = suite_of(dict.fromkeys(paths.split(), ""))
    assert (suite and suite.language) == language


def test_the_workflow(project):
    result = project.covbot("init")
    document = loaded(project)
    checkout, *_, covbot = steps(project)
    assert result.code == 0
    assert document["on"] == {"pull_request": None, "merge_group": None, "push": {"branches": ["main"]}}
    assert {job["if"]: job["permissions"] for job in document["jobs"].values()} == {
        "github.event_name != 'push'": {"contents": "read", "pull-requests": "write", "checks": "write"},
        "github.event_name == 'push'": {"contents": "write"},
    }
    assert document["jobs"]["baseline"]["steps"] == steps(project)
    assert checkout["with"] == {"persist-credentials": False}
    assert covbot == {"uses": f"OWNER/covbot@v{__version__}", "with": {"reports": "coverage.xml", "target": 80}}
    assert "Replace OWNER" in result.out
    assert project.git("status", "--porcelain", "--untracked-files=all") == f"?? {WORKFLOW}"


def test_it_works_from_a_subfolder_and_before_the_first_commit(tmp_path):
    project = Project(tmp_path).write({"src/a.py": ""})
    project.git("init", "--quiet", "--initial-branch=trunk")
    assert run_covbot("init", cwd=tmp_path / "src").code == 0
    assert loaded(project)["on"]["push"] == {"branches": ["trunk"]}


@pytest.mark.parametrize(
    ("branch", "pattern"), [("1.10", "1.10"), ("on", "on"), ("it's#1,{a}", "it's#1,{a}"), ("!c++", r"\!c\+\+")]
)
def test_a_branch_name_stays_text(tmp_path, branch, pattern):
    project = Project(tmp_path)
    project.git("init", "--quiet", f"--initial-branch={branch}")
    project.commit().covbot("init")
    assert loaded(project)["on"]["push"] == {"branches": [pattern]}


def test_an_unknown_language_gets_a_step_that_fails_until_it_is_edited(tmp_path):
    project = Project.start(tmp_path, {"lib/a.ex": ""})
    assert "EDIT THIS STEP" in project.covbot("init").out
    assert "# EDIT THIS STEP" in project.read(WORKFLOW)
    assert steps(project)[1]["run"].endswith("\nexit 1\n")


def test_what_the_tests_lack_is_said(tmp_path):
    project = Project.start(tmp_path, {"a.rb": "", "Gemfile": "gem 'rake'\n"})
    assert "Add simplecov" in project.covbot("init").out


def test_the_relay_runs_nothing_of_the_pull_request(project):
    result = project.covbot("init", "--relay", "--action", "acme/covbot@1a2b3c")
    document = loaded(project, RELAY)
    (job,) = document["jobs"].values()
    assert document["on"] == {"workflow_run": {"workflows": [loaded(project)["name"]], "types": ["completed"]}}
    assert job["permissions"] == {"actions": "read", "pull-requests": "write", "checks": "write"}
    assert job["steps"] == [{"uses": "acme/covbot@1a2b3c", "with": {"command": "relay"}}]
    assert "OWNER" not in result.out + project.read(WORKFLOW)


@pytest.mark.parametrize("existing", [WORKFLOW, WORKFLOW.replace(".yml", ".yaml")])
def test_nothing_is_overwritten(project, existing):
    result = project.write({existing: "# edited\n"}).covbot("init", "--relay")
    assert (result.code, project.read(existing)) == (0, "# edited\n")
    assert f"Kept {existing}" in result.out
    assert set((project.root / ".github/workflows").iterdir()) == {
        project.root / existing,
        project.root / RELAY,
    }


def patch_status(value):
    return f"coverage: {{status: {{patch: {value}}}}}\n"


@pytest.mark.parametrize(
    ("files", "options", "target"),
    [
        ({}, ["--target", "92.5%"], 92.5),
        ({}, ["--target", "070"], 70),
        ({}, ["--target", "0"], 0),
        ({}, ["--target", "auto"], "auto"),
        ({"covbot.toml": "target = 60\n"}, [], None),
        ({"covbot.toml": "target = 60\n"}, ["--target", "70"], 70),
        ({"covbot.toml": 'target = "auto"\n'}, [], 80),
        ({"covbot.toml": 'target = "off"\n'}, [], None),
        ({"pyproject.toml": '[tool.covbot]\ntarget = "60%"\n'.encode("utf-8-sig")}, [], None),
        ({"pyproject.toml": "[tool.other]\ntarget = 60\n"}, [], 80),
        ({"codecov.yml": patch_status("{default: {target: 60}}").encode("utf-16")}, [], None),
        ({".github/.codecov.yaml": patch_status("off")}, [], None),
        ({"codecov.yml": patch_status("{core: {target: 60}}")}, [], 80),
    ],
)
def test_the_target_input_overrides_no_settings_unless_asked(project, files, options, target):
    assert project.write(files).covbot("init", *options).code == 0
    assert steps(project)[-1]["with"].get("target") == target


@pytest.mark.parametrize("files", [{"codecov.yml": "github_checks: false"}, {"covbot.toml": 'gates-as = "statuses"'}])
def test_statuses_need_their_own_permission(project, files):
    project.write(files).covbot("init", "--relay")
    for path in WORKFLOW, RELAY:
        assert ("statuses: write" in project.read(path), "checks: write" in project.read(path)) == (True, False)
    assert loaded(project, RELAY)["jobs"]["relay"]["steps"][0]["with"]["gates-as"] == "statuses"


def test_a_codecov_file_is_accounted_for(project):
    text = """\
codecov: {notify: {after_n_builds: 3}}
coverage: {colour: red, status: {project: {core: {target: 75}}}}
flag_management: {individual_flags: [{name: api, statuses: [{type: patch}]}]}
"""
    result = project.write({"codecov.yml": text}).covbot("init")
    carried, dropped, names = result.out.split("\n\n")[1:4]
    assert "The project/core gate: target 75%." in carried
    assert "after_n_builds" in dropped and "coverage.colour" in dropped
    assert names.splitlines()[1:] == [
        f"  - codecov/{name} becomes covbot/{name}" for name in ("patch", "project/core", "patch/api")
    ]
    assert "coverage.colour" in result.err


def test_check_names_follow_the_own_settings(project):
    own = 'name = "linux"\nproject-target = "off"\n'
    said = project.write({"codecov.yml": "coverage: {status: {project: on}}", "covbot.toml": own}).covbot("init").out
    assert "codecov/patch becomes covbot/linux/patch" in said
    assert "codecov/project goes" in said


@pytest.mark.parametrize(
    ("files", "options", "words"),
    [
        ({}, ["--target", "high"], "--target"),
        ({}, ["--target", "101"], "--target"),
        ({}, ["--action", "covbot"], "OWNER/REPO@REF"),
        ({}, ["--action", "a/b@c\nrun: x"], "OWNER/REPO@REF"),
        ({"codecov.yml": patch_status("{default: {target: high}}")}, [], "codecov.yml, line 1"),
        ({"covbot.toml": "target ="}, [], "covbot.toml"),
        ({".github": "a file"}, [], "cannot be written"),
    ],
)
def test_a_refusal_writes_nothing(project, files, options, words):
    assert project.write(files).covbot("init", *options).refused(words)
    assert not (project.root / WORKFLOW).exists()


def test_it_needs_a_repository(tmp_path):
    result = run_covbot("init", cwd=tmp_path, env={"GIT_CEILING_DIRECTORIES": str(tmp_path.parent)})
    assert result.refused("not in a git repository")


@pytest.fixture(scope="module")
def every_variant(tmp_path_factory):
    action = f"OWNER/covbot@v{__version__}"
    suites = [None, *(suite_of(files) for files, _, _ in KINDS)]
    texts = [workflow(suite, branch="main", action=action, target="80", gates_as="checks") for suite in suites]
    texts += [workflow(None, branch=name, action=action, target=None, gates_as="statuses") for name in ("1.10", "!c++")]
    texts += [relay_workflow(action=action, gates_as=gates_as) for gates_as in ("checks", "statuses")]
    folder = tmp_path_factory.mktemp("workflows")
    for number, text in enumerate(texts):
        (folder / f"{number}.yml").write_text(text, encoding="utf-8")
    return sorted(folder.iterdir())


def lint(tool, *arguments):
    if not shutil.which(tool):
        pytest.skip(f"{tool} is not installed")
    return subprocess.run([tool, *arguments], capture_output=True, text=True)


def test_every_variant_passes_actionlint(every_variant):
    done = lint("actionlint", *every_variant)
    assert (done.returncode, done.stdout) == (0, "")


def test_zizmor_objects_only_to_the_tag_of_covbot(every_variant):
    findings = json.loads(lint("zizmor", "--offline", "--strict-collection", "--format=json", *every_variant).stdout)
    places = {
        (finding["ident"], place["concrete"]["feature"])
        for finding in findings
        for place in finding["locations"]
        if place["symbolic"]["kind"] == "Primary"
    }
    assert places == {("unpinned-uses", f"OWNER/covbot@v{__version__}")}
