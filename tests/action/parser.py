"""GitHub's own parser of workflows and actions, `@actions/workflow-parser`."""

import shutil
import subprocess
from pathlib import Path

import pytest

from tests.action.supplies import TOOLS


def parser_errors(*files):
    if not (shutil.which("node") and (TOOLS / "npm" / "installed.json").exists()):
        pytest.skip("@actions/workflow-parser is not at hand; `bash .ci/install` takes it from npm")
    command = ["node", Path(__file__).with_suffix(".mjs"), TOOLS / "npm", *files]
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stdout.splitlines()
