"""Builds covbot's private environment under RUNNER_TEMP, and prints the path of its interpreter.

It runs before any dependency is there, so it imports the standard library alone.
"""

import hashlib
import os
import subprocess
import sys
import sysconfig
import tempfile
import venv
import zipfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

SOURCE = Path(__file__).resolve().parent.parent
REQUIREMENTS = SOURCE / "action" / "requirements.txt"


def main() -> int:
    identity = REQUIREMENTS.read_bytes() + os.fsencode(f"{SOURCE} {sys.executable} {sys.version}")
    home = Path(os.environ["RUNNER_TEMP"], f"covbot-env-{hashlib.sha256(identity).hexdigest()[:12]}")
    paths = sysconfig.get_paths("venv", {"base": str(home), "platbase": str(home)})
    packages = Path(paths["purelib"])
    # Written last, so it also marks the environment as complete.
    link = packages / "covbot.pth"
    if not link.exists():
        venv.create(home, clear=True, symlinks=os.name != "nt")
        with tempfile.TemporaryDirectory(dir=home) as wheels:
            if not download(wheels):
                print(
                    "covbot: cannot download its dependencies; pip gives the cause above. "
                    "The runner needs PyPI, or a mirror named in PIP_INDEX_URL.",
                    file=sys.stderr,
                )
                return 2
            with ThreadPoolExecutor() as pool:
                list(pool.map(lambda wheel: unpack(wheel, packages), Path(wheels).iterdir()))
        link.write_text(f"{SOURCE}\n", encoding="utf-8")
    # A line end would reach bash with a carriage return on Windows.
    print(Path(paths["scripts"], "python.exe" if os.name == "nt" else "python").as_posix(), end="")
    return 0


def download(folder: str) -> bool:
    """pip honours the job's mirror and proxy, and checks each hash.

    `pip install` would also honour PIP_USER, PIP_TARGET and PYTHONPATH, which are meant for the job's own packages,
    as are its constraints.
    """
    env = {name: value for name, value in os.environ.items() if name != "GITHUB_TOKEN"}
    env |= {"PIP_CONSTRAINT": os.devnull, "PIP_REQUIREMENT": os.devnull, "PIP_REQUIRE_VIRTUALENV": "0"}
    quietly = ["--quiet", "--no-input", "--disable-pip-version-check"]
    locked = ["--require-hashes", "--no-deps", "--only-binary=:all:", f"--requirement={REQUIREMENTS}"]
    command = [sys.executable, "-I", "-m", "pip", "download", *quietly, *locked, f"--dest={folder}"]
    return subprocess.run(command, env=env, stdout=sys.stderr).returncode == 0


def unpack(wheel: Path, packages: Path) -> None:
    with zipfile.ZipFile(wheel) as archive:
        # coverage.py's .pth file would measure covbot in a job that sets COVERAGE_PROCESS_START.
        archive.extractall(packages, [name for name in archive.namelist() if not name.endswith(".pth")])


if __name__ == "__main__":
    sys.exit(main())
