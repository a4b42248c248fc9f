import json
import subprocess
import sys

import pytest

from covbot.settings.load import load
from tests.support.project import RESTOCK, ROUTES, STOCK, cobertura, run_covbot


@pytest.fixture
def third(project):
    """One of three changed lines is covered."""
    return project.append(STOCK, RESTOCK).write(
        {"coverage.xml": cobertura({STOCK: {17: 1, 18: 0, 19: 0}, ROUTES: [1]})}
    )


def target(result):
    return result.gate("patch")["target"]


def test_precedence(third):
    assert target(third.write({"codecov.yml": "coverage: {status: {patch: {default: {target: 10}}}}"}).check()) == 10
    assert target(third.write({"pyproject.toml": "[tool.covbot]\ntarget = 20.1\n"}).check()) == 20.1
    both = third.write({"covbot.toml": 'target = "30%"\ninformational = true\n'}).check()
    assert (target(both), "unused-settings" in both.warnings) == (30, True)
    assert target(third.write({"ci/other.toml": "target = 40\n"}).check("--config=ci/other.toml")) == 40
    assert [third.check("--target=50", *more).code for more in ([], ["--no-informational"])] == [0, 1]


def test_paths_in_a_file_start_at_the_root(third):
    third.write({"out/c.xml": third.read("coverage.xml"), "coverage.xml": None})
    third.write({"covbot.toml": 'reports = ["out/*.xml"]\nformat = "json"\nbadge = "out/badge.svg"\n'})
    assert run_covbot("check", cwd=third.root / "src").json["reports"][0]["path"] == "out/c.xml"
    assert "50.00%" in third.read("out/badge.svg")
    assert json.loads(third.covbot("check", "--base=nowhere").out)["error"]["code"] == "unknown-base"


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_settings_as_windows_saves_them(third, encoding):
    assert target(third.write({"covbot.toml": "\r\n# réglages\r\ntarget = 25\r\n".encode(encoding)}).check()) == 25


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("targte = 80", "Did you mean target?"),
        ("threshold = 1", "Did you mean tolerance?"),
        ("min_patch_lines = 1", "Did you mean min-patch-lines?"),
        ("[flags.api]\npath = 'a'", "flags.api.path"),
        ("flags = ['api']", "must be a table"),
        ("target = 101", "0 to 100"),
        ("target = nan", "0 to 100"),
        ("target = true", "0 to 100"),
        ("literal = 'yes'", "true or false"),
        ("ignore = [1]", "ignore"),
        ("ignore = ['!']", "gitignore"),
        ("partials = ['hit']", "miss or hit"),
        ("target = ", "not valid TOML"),
        ("a = " + "[" * 5000, "not valid TOML"),
        ("#" * (1 << 20) + "\n", "limit"),
        ("template = '../outside.j2'", "outside"),
    ],
    ids=lambda value: value[:20],
)
def test_a_bad_setting_is_named(third, text, words):
    assert third.write({"covbot.toml": text}).check().refused("covbot.toml", words)


@pytest.mark.parametrize(
    "option",
    [
        "--target=high",
        "--max-annotations=1001",
        "--flag=api=",
        "--path-map=a",
        "--config=none.toml",
        "--remote=far",
        "--tagret",
    ],
)
def test_a_bad_option_is_named(third, option):
    result = third.check(option)
    assert result.refused(option.split("=", 1)[-1])
    assert json.loads(result.out)["verdict"] == "error"


def test_ignore_has_gitignore_meaning(third):
    assert third.check("--ignore=depot/", "--ignore=!routes.py").file(STOCK)["state"] == "ignored"
    assert third.check("--ignore=/depot/").file(STOCK)["state"] == "measured"


WORKFLOW = ".github/workflows/ci.yml"


@pytest.mark.parametrize(
    ("path", "before", "after", "said"),
    [
        ("covbot.toml", "target = 80\n", "target = 10\n", True),
        ("covbot.toml", "target = 80\n", None, True),
        ("covbot.toml", "target = 80\n", "# Why.\ntarget = 80\n", False),
        ("pyproject.toml", "[tool.covbot]\ntarget = 80\n", "[tool.covbot]\ntarget = 80\nignore = 'src'\n", True),
        ("pyproject.toml", "[tool.covbot]\ntarget = 80\n", "[tool.covbot]\ntarget = 80\n[tool.other]\n", False),
        (".github/codecov.yml", "# None.\n", "# None.\rignore: [docs]\r", True),
        (WORKFLOW, "uses: a/covbot@v1\nwith:\n  target: 80\n", "uses: a/covbot@v1\nwith:\n  target: 1\n", True),
        (WORKFLOW, "uses: a/covbot@v1\n", "uses: a/covbot@v2\n", False),
    ],
)
def test_a_change_to_the_settings_is_pointed_out(project, path, before, after, said):
    comment = project.land({path: before}).write({path: after}).comment()
    assert (f"edits the coverage settings in {path}" in comment) == said


@pytest.mark.parametrize("text", ["", '[dependency-groups]\ndev = ["covbot>=0.3", "covbot", "pytest"]\n'])
def test_project_without_settings_loads_no_reader_of_them(tmp_path, text):
    (tmp_path / "pyproject.toml").write_text(text)
    script = (
        "import pathlib, sys; from covbot.settings.load import load; here = pathlib.Path.cwd(); load({}, here, here)\n"
        "print([name for name in sys.modules if 'yaml' in name or 'toml' in name or 'codecov' in name])"
    )
    assert subprocess.check_output([sys.executable, "-c", script], text=True, cwd=tmp_path).strip() == "[]"


@pytest.mark.parametrize(
    "text", ['[tool."covbot"]\nname = "a"', "[tool]\n'covbot' = {name = 'a'}", 'tool . "covbot" . name = "a"']
)
def test_table_is_found_however_toml_spells_its_name(tmp_path, text):
    (tmp_path / "pyproject.toml").write_text(text)
    assert load({}, tmp_path, tmp_path).settings.name == "a"
