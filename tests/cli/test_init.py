"""`covbot init` on repositories of every kind."""

import json
import shutil
import subprocess

import pytest
import yaml

from covbot import __version__
from covbot.cli.init.actions import RELAY, new_workflow, relay_workflow
from covbot.cli.init.plan import Facts
from covbot.cli.init.recipes import find_recipe
from covbot.model.settings import Settings
from tests.action.parser import parser_errors
from tests.support.project import WORKFLOW, Project, run_covbot

PACKAGE = '[project]\nname = "a"\n'
# The files of a repository, something that its test step runs, and its reports.
KINDS = [
    ({"a.py": ""}, "python -m pytest --cov --cov-branch --cov-context=test", "coverage.json"),
    (
        {"a.py": "", "setup.py": "", "requirements-dev.txt": ""},
        "-r requirements-dev.txt pytest-cov\npython -m pip install -e .\n",
        "coverage.json",
    ),
    (
        {"a.py": "", "pyproject.toml": PACKAGE + "[project.optional-dependencies]\ndocs = []\ntest = []\n"},
        "-e '.[test]'",
        "coverage.json",
    ),
    ({"a.py": "", "pyproject.toml": PACKAGE + "[dependency-groups]\ndev = []\n"}, "--group dev", "coverage.json"),
    ({"a.py": "", "pyproject.toml": "", "uv.lock": "", ".python-version": "3.12"}, "uv run --no-sync", "coverage.json"),
    ({"a.py": "", "pyproject.toml": "", "poetry.lock": ""}, "poetry run python -m pytest", "coverage.json"),
    (
        {"site/manage.py": "", "site/shop/__init__.py": "", "site/tests/__init__.py": ""},
        "coverage run --branch --source=shop manage.py test",
        "site/coverage.json",
    ),
    (
        {"a.py": "", "pyproject.toml": "[project.entry-points.pytest11]\n"},
        "coverage run --branch -m pytest",
        "coverage.json",
    ),
    (
        {"a.py": "", "pyproject.toml": '[project]\nname = "pluggy"\n', "tox.ini": "[testenv]\ncommands = pytest\n"},
        "COVERAGE_PROCESS_START=",
        "coverage.json",
    ),
    ({"manage.py": "", "a/settings.py": "ManifestStaticFilesStorage"}, "manage collectstatic", "coverage.json"),
    ({"a.py": "", "tox.ini": "[testenv]\ncommands = pytest\n"}, "tox run -e py --skip-pkg-install", "coverage.json"),
    (
        {
            "a.py": "",
            "tox.ini": "[tox]\nenvlist = lint, py{39,312}-dj{42,52,main}\n[testenv]\ncommands = coverage run t",
        },
        "tox run -e py312-dj52 --notest",
        "coverage.json",
    ),
    (
        {"a.py": "", "pyproject.toml": '[tool.tox.env.tests]\ncommands = [["pytest"]]\n'},
        "-e tests --skip-pkg-install -x 'tool.tox.env.tests.pass_env+=",
        "coverage.json",
    ),
    (
        {"a.py": "", "noxfile.py": "def lint(s): ...\ndef tests(\n    s,\n):\n    s.run('pytest')\n"},
        "nox --session tests --force-python python -R",
        "coverage.json",
    ),
    (
        {"a.py": "", "hatch.toml": '[envs.test]\nscripts.run = "pytest"\nmatrix = [{python = ["3.9", "3.12"]}]\n'},
        "hatch run test.py3.12:run",
        "coverage.json",
    ),
    ({"a.py": "", "pyproject.toml": "[tool.hatch.envs.hatch-test]\n"}, "hatch test --cover", "coverage.json"),
    ({"a.py": "", "tox.ini": "[", "pyproject.toml": "= 1", "noxfile.py": ""}, "python -m pytest", "coverage.json"),
    (
        {"a.ts": "", "package.json": '{"devDependencies": {"jest": "30"}}', "package-lock.json": ""},
        "npm ci\nnpx jest --coverage --coverageReporters=json",
        "coverage/coverage-final.json",
    ),
    (
        {"a.ts": "", "package.json": '{"scripts": {"test": "TZ=UTC jest -i"}, "devDependencies": {"jest": "30"}}'},
        "npm test -- --coverage",
        "coverage/coverage-final.json",
    ),
    (
        {"web/a.vue": "", "web/package.json": '{"devDependencies": {"vitest": "3"}}', "web/pnpm-lock.yaml": ""},
        "pnpm exec vitest --run --coverage --coverage.reporter=json",
        "web/coverage/coverage-final.json",
    ),
    ({"a.js": "", "package.json": "{}", "yarn.lock": ""}, "--frozen-lockfile\nnpx --yes c8", "coverage/lcov.info"),
    ({"a.js": "", "package.json": "{}", "yarn.lock": "", ".yarnrc.yml": ""}, "--immutable", "coverage/lcov.info"),
    (
        {"a.js": "", "package.json": '{"devDependencies": {"esm": "3"}}'},
        "nyc --reporter=json",
        "coverage/coverage-final.json",
    ),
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


def facts(recipe, **others):
    return Facts((), str, "main", recipe, Settings(), frozenset(), "a/b@c", None, False)._replace(**others)


def loaded(project, path=WORKFLOW):
    document = yaml.safe_load(project.read(path))
    # YAML 1.1 reads the key `on` as true.
    return {"on" if key is True else key: value for key, value in document.items()}


def steps(project):
    return loaded(project)["jobs"]["coverage"]["steps"]


@pytest.mark.parametrize(("files", "command", "reports"), KINDS)
def test_each_kind_of_repository_gets_its_own_commands(files, command, reports):
    text = new_workflow(facts(suite_of(files)), WORKFLOW)
    *_, tests, covbot = yaml.safe_load(text)["jobs"]["coverage"]["steps"]
    assert command in tests["run"]
    assert covbot == {"uses": "a/b@c", "with": {"reports": reports}}
    assert tests.get("working-directory") == {"site": "site", "web": "web"}.get(reports.partition("/")[0])


@pytest.mark.parametrize(
    ("settings", "scope"),
    [
        ("", "--cov=src "),
        ('[tool.coverage.run]\nsource = ["shop"]\n', "--cov "),
        ('[tool.coverage.run]\nsource = [\n  ".",\n]\n', "--cov "),
        ('[tool.coverage.run]\nsource = ["another_project", "tests"]\n', "--cov=src "),
        ('[tool.coverage.paths]\nsource = ["src"]\n', "--cov=src "),
        ('[tool.pytest.ini_options]\naddopts = "--cov=shop"\n', ""),
    ],
)
def test_the_projects_own_choice_of_what_to_measure_holds_if_it_names_its_code(settings, scope):
    recipe = suite_of({"src/shop/__init__.py": "", "pyproject.toml": settings})
    assert recipe.commands[-1].startswith(f"python -m pytest {scope}--cov-branch")


def gradle(version):
    return {"A.java": "", "build.gradle": "", "gradle/wrapper/gradle-wrapper.properties": f"gradle-{version}-bin.zip"}


@pytest.mark.parametrize(
    ("files", "name", "value"),
    [
        ({"a.py": "", ".python-version": ""}, "python-version-file", ".python-version"),
        ({"a.py": "", "setup.py": "'Programming Language :: Python :: 3.12'"}, "python-version", "3.12"),
        ({"a.py": "", "runtime.txt": "python-3.11.9\n"}, "python-version", "3.11"),
        ({"a.py": "", "noxfile.py": '@nox.session(python=["3.9", "3.13"])'}, "python-version", "3.13"),
        ({"a.py": "", "tox.ini": "[tox]\nenvlist = py39, py312, pypy3"}, "python-version", "3.12"),
        ({"web/a.js": "", "web/package.json": "", ".nvmrc": ""}, "node-version-file", ".nvmrc"),
        ({"a.js": "", "package.json": "", ".tool-versions": "nodejs 22"}, "node-version-file", ".tool-versions"),
        ({"a.js": "", "package.json": "[]", ".tool-versions": "ruby 3.4"}, "node-version", "lts/*"),
        ({"a.js": "", "package.json": '{"engines": {"node": "22.x"}}'}, "node-version-file", "package.json"),
        ({"a.js": "", "package.json": '{"engines": {"node": ">=6"}}'}, "node-version", "lts/*"),
        ({"a.go": "", "go.mod": "module a\n\ngo 1.24\n"}, "go-version-file", "go.mod"),
        ({"a.go": "", "go.mod": "module a\n"}, "go-version", "stable"),
        ({"A.java": "", "pom.xml": "", ".sdkmanrc": ""}, "java-version-file", ".sdkmanrc"),
        ({"A.java": "", "pom.xml": "<maven.compiler.release>25</maven.compiler.release>"}, "java-version", "25"),
        (gradle("8.14"), "java-version", "21"),
        (gradle("7.6"), "java-version", "17"),
        (gradle("6.9"), "java-version", "11"),
        ({"app/a.rb": "", "app/Gemfile": "", "app/.ruby-version": ""}, "working-directory", "app"),
        ({"a.rb": "", "Gemfile": ""}, "ruby-version", "ruby"),
    ],
)
def test_the_language_is_set_up_in_the_projects_version(files, name, value):
    text = new_workflow(facts(suite_of(files)), WORKFLOW)
    assert yaml.safe_load(text)["jobs"]["coverage"]["steps"][1]["with"][name] == value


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
    assert covbot == {"uses": f"OWNER/covbot@v{__version__}", "with": {"reports": "coverage.json", "target": 80}}
    assert "&" not in project.read(WORKFLOW), "GitHub Enterprise Server has no YAML anchors"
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


def test_the_placeholder_from_the_docs_gets_a_reminder(project):
    assert "Replace OWNER" in project.covbot("init", "--action", "OWNER/covbot@v1").out


def test_with_the_relay_the_tests_only_pack_and_the_target_lies_in_the_relay(project):
    result = project.covbot("init", "--relay", "--action", "acme/covbot@1a2b3c")
    tests, relay = loaded(project), loaded(project, RELAY)
    assert (tests["permissions"], list(tests["jobs"])) == ({"contents": "read"}, ["coverage"])
    assert steps(project)[-1]["with"] == {"command": "pack", "reports": "coverage.json"}
    assert relay["on"]["workflow_run"]["workflows"] == [tests["name"]]
    assert relay["jobs"]["judge"]["steps"][-1]["with"]["target"] == 80
    assert "OWNER" not in result.out + project.read(WORKFLOW) + project.read(RELAY)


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
        ({"covbot.toml": 'target = "auto"\n'}, [], None),
        ({"covbot.toml": 'target = "off"\n'}, [], None),
        ({"pyproject.toml": '[tool.covbot]\ntarget = "60%"\n'.encode("utf-8-sig")}, [], None),
        ({"pyproject.toml": "[tool.other]\ntarget = 60\n"}, [], 80),
        ({"codecov.yml": patch_status("{default: {target: 60}}").encode("utf-16")}, [], None),
        ({".github/.codecov.yaml": patch_status("off")}, [], None),
        ({"codecov.yml": patch_status("{core: {target: 60}}")}, [], None),
        ({"codecov.yml": patch_status("{default: {target: auto}}")}, [], None),
        ({"codecov.yml": "comment: off"}, [], None),
    ],
)
def test_the_target_input_overrides_no_settings_unless_asked(project, files, options, target):
    assert project.write(files).covbot("init", *options).code == 0
    assert steps(project)[-1]["with"].get("target") == target


def test_the_report_gets_the_flag_that_a_status_needs(project):
    project.write({"codecov.yml": patch_status("{default: {flags: [unit]}}")}).covbot("init")
    assert steps(project)[-1]["with"] == {"reports": "coverage.json", "flag": "unit"}


@pytest.mark.parametrize("flags", ["[unit, e2e]", "['${{ secrets.A }}']"])
def test_flags_that_cannot_be_given_are_named_and_none_is_guessed(project, flags):
    result = project.write({"codecov.yml": patch_status(f"{{default: {{flags: {flags}}}}}")}).covbot("init")
    assert steps(project)[-1]["with"] == {"reports": "coverage.json"}
    assert "Your settings have gates for the flags" in result.out


@pytest.mark.parametrize("files", [{"codecov.yml": "github_checks: false"}, {"covbot.toml": 'gates-as = "statuses"'}])
@pytest.mark.parametrize(("options", "path"), [([], WORKFLOW), (["--relay"], RELAY)])
def test_statuses_need_their_own_permission(project, files, options, path):
    project.write(files).covbot("init", *options)
    assert ("statuses: write" in project.read(path), "checks: write" in project.read(path)) == (True, False)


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
    texts = [new_workflow(facts(suite, action=action, target="80"), WORKFLOW) for suite in suites]
    statuses = facts(None, action=action, settings=Settings(gates_as="statuses"), gated_flags=frozenset({"unit"}))
    texts += [new_workflow(statuses._replace(branch=name), WORKFLOW) for name in ("1.10", "!c++")]
    texts += [new_workflow(statuses, WORKFLOW, packs=True), relay_workflow(statuses, ["a", "b"], {"target": "80"})]
    folder = tmp_path_factory.mktemp("workflows")
    for number, text in enumerate(texts):
        (folder / f"{number}.yml").write_text(text, encoding="utf-8")
    return sorted(folder.iterdir())


def lint(tool, *arguments):
    if not shutil.which(tool):
        pytest.skip(f"{tool} is not installed")
    return subprocess.run([tool, *arguments], capture_output=True, text=True)


@pytest.mark.slow
def test_every_variant_passes_actionlint(every_variant):
    done = lint("actionlint", *every_variant)
    assert (done.returncode, done.stdout) == (0, "")


@pytest.mark.slow
def test_every_variant_passes_githubs_own_parser(every_variant):
    assert parser_errors(*every_variant) == []


@pytest.mark.slow
def test_zizmor_objects_only_to_two_tags_and_to_installing_corepack(every_variant):
    findings = json.loads(lint("zizmor", "--offline", "--strict-collection", "--format=json", *every_variant).stdout)
    places = {
        (finding["ident"], place["concrete"]["feature"])
        for finding in findings
        for place in finding["locations"]
        if place["symbolic"]["kind"] == "Primary" and "--force corepack" not in place["concrete"]["feature"]
    }
    assert places == {("unpinned-uses", f"OWNER/covbot@v{__version__}"), ("unpinned-uses", "ruby/setup-ruby@v1")}
