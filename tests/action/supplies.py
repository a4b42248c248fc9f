"""What the tests that install covbot need in place of a network."""

import os
import shutil
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
TOOLS = ROOT / ".ci" / "tools"
WHEELS = TOOLS / "wheels" / sys.implementation.cache_tag
SAMPLE_WHEELS = WHEELS / "samples"  # what the sample projects' workflows install
OFFLINE_PIP = {"PIP_CONFIG_FILE": os.devnull, "PIP_NO_INDEX": "1", "PIP_FIND_LINKS": str(WHEELS)}
_SHIPPED = ("action.yml", "action", "covbot", "templates", "pyproject.toml", "README.md", "LICENSE")


def missing_wheels():
    """The reason to skip, or an empty string."""
    stamp = WHEELS / "action-requirements.txt"
    if stamp.exists() and stamp.read_bytes() == (ROOT / "action" / "requirements.txt").read_bytes():
        return ""
    return "the locked wheels for this Python are not at hand; `bash .ci/install` downloads them"


def missing_sample_wheels():
    """The reason to skip, or an empty string."""
    found = any(SAMPLE_WHEELS.glob("*.whl"))
    return "" if found else "the sample projects' wheels are not at hand; `bash .ci/install` downloads them"


def copy_source(folder):
    """Like a download of the repository, the copy has no history and no bytecode."""
    folder.mkdir(parents=True)
    for name in _SHIPPED:
        if (ROOT / name).is_dir():
            shutil.copytree(ROOT / name, folder / name, ignore=shutil.ignore_patterns("__pycache__"))
        else:
            shutil.copy(ROOT / name, folder)
    return folder
