"""Runs covbot on a small example: `uv run examples/demo.py [OPTIONS OF covbot check]`.

`base/` becomes the main branch of a temporary repository, and `change/` a branch on top of it. The change adds
coupons with a test that leaves out one function and one branch, and moves an old untested function to another file.
"""

import os
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Sequence
from pathlib import Path

HERE = Path(__file__).resolve().parent
OUTPUTS = ("--html", "--badge", "--cobertura")
MEANINGS = {0: "nothing blocks this change", 1: "a gate failed"}


def environment() -> dict[str, str]:
    """The caller's, without what would point git, coverage.py or covbot at another repository or a CI run."""
    kept = {
        name: value
        for name, value in os.environ.items()
        if name in ("GITHUB_SERVER_URL", "GITHUB_REPOSITORY")
        or not (name == "CI" or name.startswith(("GIT_", "GITHUB_", "COVERAGE_")))
    }
    # With a fixed author and date, the commits have the same names on every run.
    signature = {"NAME": "Example", "EMAIL": "example@example.com", "DATE": "2025-03-01T12:00:00Z"}
    git = {f"GIT_{role}_{key}": value for role in ("AUTHOR", "COMMITTER") for key, value in signature.items()}
    return kept | git | {"GIT_CONFIG_GLOBAL": os.devnull, "GIT_CONFIG_NOSYSTEM": "1"}


def run(root: Path, *command: str) -> None:
    done = subprocess.run(command, cwd=root, env=environment(), capture_output=True, text=True)
    if done.returncode:
        sys.exit(f"{' '.join(command)} failed:\n{done.stdout}{done.stderr}")


def commit_and_test(root: Path, folder: str, message: str, report: str) -> None:
    shutil.copytree(HERE / folder, root, dirs_exist_ok=True, ignore=shutil.ignore_patterns("__pycache__"))
    run(root, "git", "add", "--all")
    run(root, "git", "commit", "--message", message)
    coverage = (sys.executable, "-m", "coverage")
    run(root, *coverage, "run", "-m", "unittest", "discover", "tests")
    run(root, *coverage, "xml", "-o", report)


def build(root: Path) -> None:
    run(root, "git", "init", "--initial-branch=main")
    (root / ".git/info").mkdir(exist_ok=True)
    (root / ".git/info/exclude").write_text("*.xml\n.coverage\n__pycache__/\n")
    commit_and_test(root, "base", "Sell things", "base.xml")
    run(root, "git", "switch", "--create", "coupons")
    commit_and_test(root, "change", "Accept coupons", "coverage.xml")


def anchored(arguments: Sequence[str]) -> list[str]:
    """Files that covbot writes go to the caller's folder, since the repository is deleted."""
    result = []
    for previous, argument in zip(["", *arguments], arguments, strict=False):
        option, equals, value = argument.partition("=")
        if previous in OUTPUTS:
            argument = str(Path(argument).absolute())
        elif equals and option in OUTPUTS:
            argument = f"{option}={Path(value).absolute()}"
        result.append(argument)
    return result


def main(extra: Sequence[str]) -> int:
    """Remarks go to standard error, so that standard output is covbot's alone."""
    if not shutil.which("git"):
        sys.exit("The demo needs git on PATH.")
    check = ["check", "coverage.xml", "--base-report", "base.xml", "--target", "80"]
    with tempfile.TemporaryDirectory(prefix="covbot-demo-") as folder:
        root = Path(folder).resolve()
        build(root)
        print(f"$ covbot {' '.join([*check, *extra])}\n", file=sys.stderr, flush=True)
        command = [sys.executable, "-m", "covbot", *check, *anchored(extra)]
        code = subprocess.run(command, cwd=root, env=environment()).returncode
    print(f"\ncovbot exited with {code}: {MEANINGS.get(code, 'no verdict')}.", file=sys.stderr)
    return 0 if code in MEANINGS else code


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
