"""Only covbot.platforms knows a CI system's variables, and only a request brings in an HTTP library."""

import re
import subprocess
import sys
from pathlib import Path

import pytest

import covbot
from covbot.platforms.detect import TOKEN_VARIABLES
from tests.platforms.github.scenes import pull, reported, restock
from tests.support.project import clean_environment

PACKAGE = Path(covbot.__file__).parent
# `init` writes workflows, so it has to spell them.
ALLOWED = PACKAGE / "platforms", PACKAGE / "cli/init"
NAMES = re.compile(
    r"\b(?:GITHUB|GITEA|FORGEJO|GITLAB|RUNNER|JENKINS|BUILDKITE|CIRCLE|CI|TF)_[A-Z]|[\"']CI[\"']"
    r"|[\"'](?:pull_request\w*|merge_group|workflow_run)[\"']"
)


def test_variables_and_event_names_stay_in_platforms():
    naming = [file for file in PACKAGE.rglob("*.py") if NAMES.search(file.read_text(encoding="utf-8"))]
    assert PACKAGE / "platforms/detect.py" in naming
    assert [file for file in naming if not any(map(file.is_relative_to, ALLOWED))] == []


def imported_by_check(root, env):
    command = [sys.executable, "-X", "importtime", "-m", "covbot", "check", "--target=80"]
    done = subprocess.run(command, cwd=root, env=clean_environment(**env), capture_output=True, text=True)
    imported = set(re.findall(r"^import time:.*\| +(\S+)$", done.stderr, re.MULTILINE))
    assert done.returncode == 1 and "covbot.platforms.detect" in imported
    return imported


def test_check_imports_no_http_library(github, project):
    job = pull(github, restock(project))
    assert not imported_by_check(job.root, job.env) & {"requests", "github", "urllib3"}


def test_check_on_a_laptop_imports_nothing_for_posting_or_packs(project):
    imported = imported_by_check(reported(restock(project)).root, {})
    assert not imported & {"covbot.platforms.forge", "covbot.platforms.relay", "covbot.model.job"}


@pytest.mark.parametrize("variable", TOKEN_VARIABLES)
def test_every_token_is_hidden_from_the_log_and_from_git(project, tmp_path, variable):
    secret, seen = "secret-of-the-job", tmp_path / "seen"
    monitor = tmp_path / "monitor"
    monitor.write_text(f"#!/bin/sh\nenv > '{seen.as_posix()}'\nexit 1\n")
    monitor.chmod(0o755)
    reported(restock(project)).git("config", "core.fsmonitor", monitor.as_posix())
    result = project.covbot("check", f"{secret}.info", env={variable: secret, "WITNESS": "present"})
    assert result.refused("***.info") and secret not in result.out + result.err
    assert project.check(env={variable: secret, "WITNESS": "present"}).patch == (1, 3)
    assert "WITNESS=present" in seen.read_text() and secret not in seen.read_text()
