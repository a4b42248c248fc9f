"""Times the Action's whole step under act, cold: `python -m tests.action.timing`."""

import platform
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

from tests.action.act import missing_supplies, run_action
from tests.action.namespace import confined, is_confined
from tests.support.github import GitHub
from tests.support.project import DEPOT, RESTOCK, STOCK, Project

RUNS = 9


def time_one_run():
    with tempfile.TemporaryDirectory() as folder, GitHub(Path(folder, "github")) as github:
        project = Project.start(Path(folder, "depot"), DEPOT).append(STOCK, RESTOCK).commit()
        step = run_action(github.runner.pull_request(project).measure())
        assert github.comments and github.check().annotations, step.log
        return step.seconds, step.cpu_seconds


def main():
    if reason := missing_supplies():
        sys.exit(reason)
    if not is_confined():
        sys.exit(subprocess.run(confined(sys.executable, "-m", __spec__.name)).returncode)
    clock, cpu = zip(*(time_one_run() for _ in range(RUNS)), strict=True)
    print(f"Python {platform.python_version()}, {RUNS} runs")
    for name, times in ("On the clock", clock), ("CPU", cpu):
        print(f"{name}: median {statistics.median(times):.2f} s ({min(times):.2f} to {max(times):.2f} s)")


if __name__ == "__main__":
    main()
