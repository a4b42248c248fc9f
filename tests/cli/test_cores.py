"""A change of many files is parsed by workers, which must see each file as the main process does."""

import os
import subprocess
import sys

import pytest

from tests.support.project import Result, clean_environment, lcov

CORES = sorted(os.sched_getaffinity(0)) if sys.platform == "linux" else []
pytestmark = [pytest.mark.slow, pytest.mark.skipif(len(CORES) < 2, reason="workers need Linux and two cores")]

PATHS = [f"src/{folder}/part{number}.py" for folder in ("kept", "other") for number in range(12)]


def source(number, quote, more=""):
    return f"def label{number}(item):\n    name = item[{quote}name{quote}]\n{more}    return name\n"


@pytest.fixture
def wide(project):
    """In each file, line 2 is only reformatted, which takes parsing to tell. Line 3 is new, and neither ran."""
    project.land({path: source(number, "'") for number, path in enumerate(PATHS)})
    project.write({path: source(number, '"', "    name = name.strip()\n") for number, path in enumerate(PATHS)})
    return project.commit().write({"lcov.info": lcov({path: [1, 0, 0, 0] for path in PATHS})})


def check_on(cores, project, *options):
    script = f"import os; os.sched_setaffinity(0, {cores}); from covbot.cli.main import run; run()"
    command = [sys.executable, "-c", script, "check", "lcov.info", "--format=json", *options]
    done = subprocess.run(command, cwd=project.root, env=clean_environment(), capture_output=True, text=True)
    return Result(done.returncode, done.stdout, done.stderr)


def assert_only_the_new_lines_count(project, *options):
    shared = check_on(CORES[:2], project, *options)
    assert shared.json == check_on(CORES[:1], project, *options).json
    assert {path: shared.file(path)["missed_lines"] for path in PATHS} == {path: [3] for path in PATHS}


def test_workers_read_the_commit_where_the_work_tree_differs(wide):
    wide.write(dict.fromkeys(PATHS, "raise SystemExit\n"))
    assert_only_the_new_lines_count(wide, "--committed", "--stale=warn")


def test_workers_read_from_git_what_a_sparse_checkout_leaves_out(wide):
    wide.git("sparse-checkout", "set", "src/kept")
    assert not (wide.root / PATHS[-1]).exists()
    assert_only_the_new_lines_count(wide)


def test_workers_read_the_files_of_a_given_diff(wide):
    wide.write({"change.out": wide.git("diff", "main") + "\n"})
    assert_only_the_new_lines_count(wide, "--diff=change.out")
