"""The Action's scripts, run as action.yml runs them."""

import os
import re
import shutil
import subprocess
import sys
import venv
from pathlib import Path

import pytest

from tests.action.supplies import OFFLINE_PIP, ROOT, copy_source, missing_wheels
from tests.support.project import RESTOCK, STOCK, clean_environment

needs_wheels = pytest.mark.skipif(bool(missing_wheels()), reason=missing_wheels())
posix_only = pytest.mark.skipif(os.name == "nt", reason="the stand-in interpreters are shell scripts")


def run_script(job, script, env, python=sys.executable):
    env = clean_environment(**job.env | OFFLINE_PIP | env)
    command = [python, "-I", "-X", "utf8", script]
    done = subprocess.run(command, cwd=job.root, env=env, capture_output=True, encoding="utf-8")
    job.audit(done.stdout + done.stderr, job.hub.requests)
    return done


@pytest.fixture
def job(github, project):
    return github.runner.pull_request(project.append(STOCK, RESTOCK).commit())


@pytest.mark.parametrize(
    ("env", "message"),
    [
        ({"COVBOT_INPUT_OFFLINE": "1\n::stop"}, "The input offline is '1\\n::stop'. Give true or false."),
        ({"COVBOT_INPUT_WORKING_DIRECTORY": "absent"}, "The input working-directory is 'absent'"),
    ],
)
def test_a_wrong_input_is_one_error_and_exit_2(job, env, message):
    done = run_script(job, ROOT / "action" / "launch.py", env)
    (line,) = done.stderr.splitlines()
    assert done.returncode == 2 and line.startswith("::error") and message in line
    assert job.outputs["verdict"] == "error"


@needs_wheels
def test_the_jobs_python_settings_and_modules_do_not_reach_covbot(github, job):
    job.measure().write({f"{name}.py": "raise SystemExit('shadowed')\n" for name in ("requests", "pip", "venv")})
    job.write({"constraints.txt": "requests==2.0\n", "measure.ini": "[run]\n"})
    theirs = {"PYTHONPATH": str(job.root), "PIP_USER": "1", "PIP_TARGET": "vendor", "PIP_REQUIRE_VIRTUALENV": "1"}
    theirs |= {"PIP_CONSTRAINT": "constraints.txt"}
    before = sorted(job.root.iterdir())

    installed = run_script(job, ROOT / "action" / "install.py", theirs)
    assert Path(installed.stdout).is_relative_to(job.env["RUNNER_TEMP"]), installed.stderr
    theirs |= {"COVERAGE_PROCESS_START": "measure.ini"}
    done = run_script(job, ROOT / "action" / "launch.py", theirs, python=installed.stdout)
    assert done.returncode == 1 and "33.33%" in github.comment, done.stderr
    assert sorted(job.root.iterdir()) == before


@needs_wheels
def test_a_failed_installation_is_redone_and_a_finished_one_reused(job):
    script, no_wheels = ROOT / "action" / "install.py", {"PIP_FIND_LINKS": str(job.root)}
    failed = run_script(job, script, no_wheels)
    assert failed.returncode == 2 and "cannot download its dependencies" in failed.stderr
    python = run_script(job, script, {}).stdout
    assert subprocess.run([python, "-I", "-c", "import covbot, github"]).returncode == 0
    assert run_script(job, script, no_wheels).stdout == python


@needs_wheels
def test_a_wheel_with_another_hash_is_refused(job, tmp_path):
    source = copy_source(tmp_path / "source")
    lock = source / "action" / "requirements.txt"
    lock.write_text(re.sub(r"sha256:\w{8}", "sha256:00000000", lock.read_text()))
    done = run_script(job, source / "action" / "install.py", {})
    assert done.returncode == 2 and "DO NOT MATCH THE HASHES" in done.stderr


@pytest.fixture
def pythons(tmp_path):
    """A folder for PATH, with git and three interpreters: one that cannot start, one without pip, one that works."""
    folder = tmp_path / "bin"
    folder.mkdir()
    venv.create(tmp_path / "bare", symlinks=True)
    commands = {"python3.15": "exit 127", "python3.14": f'exec {tmp_path}/bare/bin/python "$@"'}
    for name, command in (commands | {"python3": f'exec {sys.executable} "$@"'}).items():
        (folder / name).write_text(f"#!/bin/sh\n{command}\n")
        (folder / name).chmod(0o755)
    (folder / "git").symlink_to(shutil.which("git"))
    return folder


def run_step(job, pythons, *, from_setup="", chosen=""):
    env = {"PATH": str(pythons), "GITHUB_ACTION_PATH": str(ROOT), "RUNNER_OS": "Linux"}
    env |= {"COVBOT_SETUP_PYTHON": str(from_setup), "COVBOT_INPUT_PYTHON": chosen}
    command = [shutil.which("bash"), ROOT / "action" / "run.sh"]
    env = clean_environment(**job.env | OFFLINE_PIP | env)
    return subprocess.run(command, cwd=job.root, env=env, capture_output=True, encoding="utf-8")


@needs_wheels
@posix_only
def test_a_python_that_cannot_start_or_has_no_pip_is_passed_over(github, job, pythons):
    done = run_step(job.measure(), pythons, from_setup=pythons / "python3.15")
    assert done.returncode == 1 and "33.33%" in github.comment, done.stderr
    assert f"covbot runs on {pythons / 'python3'}," in done.stderr

    done = run_step(job, pythons, chosen="python3")
    assert done.returncode == 1 and "covbot runs on" not in done.stderr


@posix_only
def test_a_chosen_python_that_does_not_work_is_not_replaced(job, pythons):
    done = run_step(job, pythons, chosen="python3.14")
    assert done.returncode == 2 and "The input python names no Python" in done.stderr
    assert job.outputs == {"verdict": "error"}


@posix_only
def test_without_any_python_the_step_says_what_to_install(job, pythons):
    (pythons / "python3").unlink()
    done = run_step(job, pythons)
    (line,) = done.stderr.splitlines()
    assert done.returncode == 2 and line.startswith("::error") and "no Python 3.11 or newer with pip" in line
