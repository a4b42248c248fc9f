"""Runs actionlint and zizmor over the Action and every workflow that covbot runs, documents or writes."""

import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

import yaml

from covbot import __version__
from tests.action.documented import documented_workflows

ROOT = Path(__file__).resolve().parent.parent
RELEASE = f"OWNER/covbot@v{__version__}"


def own() -> Iterator[tuple[str, str]]:
    for file in sorted((ROOT / ".github" / "workflows").iterdir()):
        yield file.stem, file.read_text(encoding="utf-8")


def written() -> Iterator[tuple[str, str]]:
    for options in ([], ["--relay"]):
        with tempfile.TemporaryDirectory() as folder:
            subprocess.run(["git", "init", "--quiet", "--initial-branch=main", folder], check=True)
            init = [sys.executable, "-m", "covbot", "init", *options]
            subprocess.run(init, cwd=folder, check=True, stdout=subprocess.DEVNULL)
            for file in sorted(Path(folder, ".github", "workflows").iterdir()):
                yield f"init{''.join(options)}-{file.stem}", file.read_text(encoding="utf-8")


def action_as_workflow() -> str:
    """actionlint reads no composite steps, so it gets them as those of a reusable workflow."""
    action = yaml.safe_load((ROOT / "action.yml").read_text(encoding="utf-8"))
    job = {
        "runs-on": "ubuntu-latest",
        "outputs": {name: output["value"] for name, output in action["outputs"].items()},
        "steps": action["runs"]["steps"],
    }
    inputs = {name: {"type": "string"} for name in action["inputs"]}
    return yaml.safe_dump({"on": {"workflow_call": {"inputs": inputs}}, "jobs": {"action": job}}, sort_keys=False)


def passes(command: list[str], workflows: dict[str, str]) -> bool:
    """Runs the command in a repository that holds the Action and these workflows."""
    with tempfile.TemporaryDirectory() as folder:
        subprocess.run(["git", "init", "--quiet", "--initial-branch=main", folder], check=True)
        shutil.copy(ROOT / "action.yml", folder)
        home = Path(folder, ".github", "workflows")
        home.mkdir(parents=True)
        for name, text in workflows.items():
            (home / f"{name}.yml").write_text(text, encoding="utf-8")
        return subprocess.run(command, cwd=folder).returncode == 0


def main() -> int:
    if not shutil.which("actionlint"):
        sys.exit("actionlint is not on PATH. Install it, or install micromamba and run .ci/install.")
    workflows = dict((*own(), *documented_workflows().items(), *written()))
    print(f"Linting action.yml and the workflows {', '.join(workflows)}", flush=True)
    # actionlint checks the inputs and outputs of a local action only.
    local = {name: text.replace(RELEASE, "./") for name, text in workflows.items()}
    if outdated := [name for name, text in local.items() if "OWNER/covbot@" in text]:
        sys.exit(f"{', '.join(outdated)} must name the Action as {RELEASE}.")
    zizmor = ["zizmor", "--offline", "--quiet", "--strict-collection", f"--config={ROOT / '.ci' / 'zizmor.yml'}", "."]
    results = [passes(["actionlint"], local | {"action": action_as_workflow()}), passes(zizmor, workflows)]
    return 0 if all(results) else 1


if __name__ == "__main__":
    sys.exit(main())
