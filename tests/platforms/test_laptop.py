"""Uncommitted work counts on a laptop, unless `--committed` is given."""

import os
import shlex
from pathlib import Path

import pytest
import yaml

from tests.platforms.github.scenes import BEFORE, RESTOCKED, lower, reported, restock
from tests.support.project import RESTOCK, ROUTES, STOCK, SUITE, assignments

SCRATCH = "src/depot/scratch.py"


def test_result_says_whether_it_holds_uncommitted_work(project):
    def uncommitted(*arguments):
        return reported(project).check(*arguments).json["context"]["uncommitted"]

    project.append(STOCK, RESTOCK)
    assert uncommitted()
    project.commit()
    assert not uncommitted()
    project.write({SCRATCH: "A = 1\n"})
    assert uncommitted() and not uncommitted("--committed")


@pytest.mark.parametrize("has_commit", [False, True])
def test_untracked_reports_are_no_uncommitted_work(project, has_commit):
    project.land({".gitignore": ""})
    reported(restock(project) if has_commit else project, RESTOCKED if has_commit else BEFORE)
    project.write({"coverage/lcov-report/sorter.js": "sort();\n"})
    for _ in "before the page exists", "after":
        assert not project.check("--html=report.html").json["context"]["uncommitted"]


def test_undoing_the_commits_in_the_work_tree_is_uncommitted_work(project):
    restock(project).git("checkout", "main", "--", STOCK)
    assert reported(project, BEFORE).check().json["context"]["uncommitted"]


def test_hook_leaves_a_scratch_file_out_of_the_patch_and_the_project(project):
    (hook,) = yaml.safe_load((Path(__file__).parents[2] / ".pre-commit-hooks.yaml").read_text())
    reported(restock(project).write({SCRATCH: assignments(5)}), RESTOCKED | {SCRATCH: [0] * 5})
    assert project.check().patch == (1, 8)
    result = project.covbot(*shlex.split(hook["entry"])[1:], "--format=json")
    assert (result.patch, result.json["project"]["head"]["lines"]) == ((1, 3), 17)
    assert result.warnings == {"uncommitted-work"}


def test_report_of_uncommitted_edits_to_the_patch_gives_no_verdict(project):
    restock(project).write({STOCK: "A = 1\n" + project.read(STOCK)})
    reported(project, RESTOCKED | {STOCK: {1: 1} | lower(RESTOCKED[STOCK], 1)})
    assert project.check("--committed").refused(f"uncommitted changes to {STOCK}", "Commit or stash")
    assert "stale-report" in project.check("--committed", "--stale=warn").warnings


@pytest.mark.parametrize(("path", "age", "warned"), [(SUITE, -10, True), (STOCK, 10, False)])
def test_other_uncommitted_edits_do_not_stop_the_verdict(project, path, age, warned):
    reported(restock(project)).write({path: "A = 1\n" + project.read(path)})
    edited = (project.root / "lcov.info").stat().st_mtime + age
    os.utime(project.root / path, (edited, edited))
    result = project.check("--committed")
    assert result.patch == (1, 3) and ("uncommitted-work" in result.warnings) == warned


@pytest.mark.parametrize("how", [(), ("--intent-to-add",)])
def test_staged_new_file_is_no_part_of_the_committed_project(project, how):
    restock(project).write({SCRATCH: assignments(5)}).git("add", *how, SCRATCH)
    reported(project, RESTOCKED | {SCRATCH: [0] * 5})
    result = project.check("--committed", "--target=30", "--project-target=60")
    assert (result.code, result.patch, result.json["project"]["head"]["lines"]) == (0, (1, 3), 17)
    assert result.warnings == {"uncommitted-work"}


def test_committed_file_counts_although_it_was_taken_out_of_the_index(project):
    restock(project).git("rm", "--quiet", "--cached", STOCK)
    result = reported(project).check("--committed", "--target=80")
    assert (result.code, result.patch, result.json["project"]["head"]["lines"]) == (1, (1, 3), 17)


def test_staged_rename_keeps_committed_code_in_the_project(project):
    restock(project).git("mv", ROUTES, SCRATCH)
    result = reported(project, {STOCK: RESTOCKED[STOCK], SCRATCH: RESTOCKED[ROUTES]}).check("--committed")
    assert result.json["project"]["head"]["lines"] == 17


def test_committed_file_counts_although_a_new_one_took_its_place_after_a_staged_rename(project):
    reported(restock(project)).git("mv", STOCK, SCRATCH)
    project.write({STOCK: "from depot.scratch import *\n"})
    later = (project.root / "lcov.info").stat().st_mtime + 60
    os.utime(project.root / STOCK, (later, later))
    result = project.check("--committed", "--target=80")
    assert (result.code, result.patch) == (1, (1, 3))
