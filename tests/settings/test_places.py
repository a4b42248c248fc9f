"""A branch's settings and links cannot make covbot write over, or give away, anybody's files."""

import pytest

from covbot.settings.options import OPTIONS
from covbot.settings.places import READ, WRITTEN
from tests.support.project import RESTOCK, ROUTES, STOCK, lcov

# The start of a page from version 0.1.0, which does not yet name its generator.
RELEASED_PAGE = """\
<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="color-scheme" content="light dark">
<title>Passed: All is covered</title>
<style>main > p { margin: 0 }</style>
</head>
<body>
<header>
<p class="about"><strong>covbot</strong>
"""


@pytest.fixture
def change(project):
    project.write({"../notes.txt": "private words", "secret.json": "private words"})
    for name, target in ("link", "../notes.txt"), ("up", ".."), ("dangling", "../new.txt"):
        (project.root / name).symlink_to(target)
    return project.append(STOCK, RESTOCK).write({"lcov.info": lcov({STOCK: {17: 1, 18: 1, 19: 1}})})


def with_settings(project, text):
    return project.write({"covbot.toml": text + "\n"})


def on_disk(project):
    files = (file for file in project.root.parent.rglob("*") if file.is_file() and file.name != "covbot.toml")
    return {file: file.read_bytes() for file in files}


def test_every_option_that_names_a_file_is_accounted_for():
    named = {option.name for option in OPTIONS if option.metavar == "FILE"}
    assert named - {*READ, *WRITTEN} == {"config", "base-report"}


@pytest.mark.parametrize("key", WRITTEN)
def test_settings_write_nowhere_else(change, key):
    before = on_disk(change)
    outside = "../notes.txt", "../new.txt", str(change.root.parent / "new.txt"), "link", "up/new.txt", "dangling"
    for target in *outside, ".git/config", ".GIT/hooks/pre-commit", "sub/.git", ROUTES, "src/depot/__init__.py", "src":
        assert with_settings(change, f"{key} = '{target}'").check().refused("covbot.toml", f"use --{key}"), target
    assert on_disk(change) == before


@pytest.mark.parametrize("key", WRITTEN)
def test_settings_replace_covbots_own_file(change, key):
    with_settings(change, f"{key} = 'build/own.out'")
    assert change.check().code == 0
    first = change.read("build/own.out")
    assert change.write({"lcov.info": lcov({STOCK: {17: 1, 18: 0, 19: 0}})}).check("--target=80").code == 1
    assert change.read("build/own.out") != first


def test_page_of_the_released_version_is_covbots_own(change):
    assert with_settings(change.write({"page.out": RELEASED_PAGE}), "html = 'page.out'").check().code == 0
    assert change.read("page.out") != RELEASED_PAGE


def test_options_and_the_users_own_settings_write_anywhere(change):
    with_settings(change, "badge = '.git/config'").write({"../mine.toml": "html = '../mine.html'"})
    assert change.check("--badge=../notes.txt").code == change.check("--config=../mine.toml").code == 0
    assert change.read("../notes.txt").startswith("<svg") and change.read("../mine.html")


def test_committed_link_does_not_redirect_an_option(change):
    change.commit()
    assert change.check("--html=link").refused("symbolic link") and change.check("--badge=up/b.svg").code == 2
    assert change.read("../notes.txt") == "private words"


@pytest.mark.parametrize("key", READ)
def test_settings_read_nothing_private(change, key):
    for target in "../notes.txt", "link", "up/notes.txt", ".git/config", "secret.json":
        result = with_settings(change, f"{key} = '{target}'").covbot("check", "--format=markdown")
        assert result.refused(key) and "private" not in result.out + result.err, target


@pytest.mark.parametrize("name", ["covbot.toml", "codecov.yml"])
def test_settings_file_that_is_a_link_to_elsewhere(change, name):
    (change.root / name).symlink_to("../notes.txt")
    assert change.check().refused(name, "leads outside")


def test_linked_pyproject_without_covbots_settings_is_no_matter(change):
    (change.root / "pyproject.toml").symlink_to("../notes.txt")
    assert change.check().code == 0


@pytest.mark.parametrize("target", ["../../notes.txt", "../secret.json"])
def test_link_does_not_put_a_private_file_on_the_page(change, target):
    (change.root / "src/leak.py").symlink_to(target)
    change.append("lcov.info", lcov({"src/leak.py": [0]})).commit().check("--html=page.out", "--stale=warn")
    assert "private words" not in change.read("page.out")


@pytest.mark.parametrize("fault", ["no-such-key = 1", "remote = 'nowhere'", "base = 'nothing'", "reports = 'none.xml'"])
def test_failed_run_prints_json_and_takes_back_the_last_verdict(change, fault):
    settings = "target = 80\nformat = 'json'\nhtml = 'page.out'\nbadge = 'badge.out'\n"
    assert with_settings(change, settings).covbot("check", "--cobertura", "merged.out").code == 0
    assert "Passed" in change.read("page.out") and "100" in change.read("badge.out")
    result = with_settings(change, settings + fault).covbot("check", "--cobertura", "merged.out")
    assert result.code == 2 and '"verdict": "error"' in result.out
    assert "No verdict" in change.read("page.out") and "Passed" not in change.read("page.out")
    assert "unknown" in change.read("badge.out") and not (change.root / "merged.out").exists()
    assert change.covbot("check", "--format=text").out == ""
    assert with_settings(change, settings).covbot("check").code == 0 and "Passed" in change.read("page.out")


def test_failed_run_leaves_other_files_alone(change):
    before = on_disk(change)
    assert change.check("--html=../notes.txt", "--cobertura=lcov.info", "--badge=new.svg", "--target=x").code == 2
    assert on_disk(change) == before


def test_two_outputs_cannot_share_a_path(change):
    assert change.check("--html=out", "--badge=./out").refused("would both be written")
    assert not (change.root / "out").exists()


def test_report_that_is_a_link_to_itself_is_bad_input(change):
    (change.root / "loop.info").symlink_to("loop.info")
    result = change.check("loop.info")
    assert result.refused("loop.info") and not result.refused("bug in covbot")
