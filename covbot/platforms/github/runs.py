"""The relay's view of the workflows that it lists: whether their runs have ended, and the packs that they left."""

import re
import tempfile
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any, NamedTuple
from urllib.parse import quote

from covbot.errors import EventError, ResultError
from covbot.git.repository import Repository
from covbot.model.job import newest_packs
from covbot.model.naming import PACK_SUFFIX, commit_id
from covbot.model.notice import some
from covbot.platforms.api import Api
from covbot.platforms.forge import Forge
from covbot.platforms.github.artifacts import download, newest_artifacts, open_pulls
from covbot.platforms.github.event import Trigger, pull_request_run, queue_run
from covbot.platforms.github.jobs import list_jobs, lost_jobs, refusal
from covbot.platforms.github.workflow import Leg, committed, read_legs, read_workflow
from covbot.platforms.interface import Platform, Run
from covbot.platforms.relay import Followed

MOST_PACKS = 500  # each takes one of the 1,000 requests that a repository's jobs may make in an hour
LARGEST_PACK, LARGEST_TOTAL = 64 << 20, 1 << 30
_DOWNLOADS_AT_ONCE = 8
_PERMISSIONS = "actions: read and pull-requests: read"
_NOT_ENDED = None, "action_required"  # the API shows a run that awaits a maintainer's approval as completed
_SECONDS_FOR_RUNS_TO_APPEAR = 10


class WorkflowRun(NamedTuple):
    id: int
    workflow: str
    path: str
    conclusion: str | None  # none until it has ended


class Listed:
    """The workflows that a relay lists. They go by file too, since `run-name` replaces the name that the API shows."""

    def __init__(self, patterns: Sequence[str], repository: Repository) -> None:
        self._patterns = [_as_regex(pattern) for pattern in patterns]
        self._read = committed(repository, repository.head)

    def find(self, run: Any) -> str | None:
        """The name of the run's workflow, if it is listed."""
        names = [run.get("name") or ""]
        if workflow := read_workflow(_path(run), self._read):
            names.insert(0, str(workflow.get("name") or _path(run)))
        return next((name for name in names if any(pattern.fullmatch(name) for pattern in self._patterns)), None)


class Follower:
    """The job of a relay that judges. `workspace` holds the default branch."""

    def __init__(self, forge: Forge, trigger: Trigger, patterns: Sequence[str], workspace: Repository) -> None:
        self._forge, self._trigger, self._workspace = forge, trigger, workspace
        self._listed = Listed(patterns, workspace)
        self._packs: dict[WorkflowRun, list[Path]] = {}

    def follow(self, platform: Platform) -> Followed:
        trigger, env = self._trigger, platform.env
        if trigger.event not in ("pull_request", "merge_group", "push"):
            return Followed(pending=f"The relay does not judge runs that {trigger.event} started.")
        with self._forge.reading(f"the runs of {trigger.head[:7]}", _PERMISSIONS) as api:
            runs = _runs_for(api, trigger, self._listed)
            if waiting := [run.workflow for run in runs if run.conclusion in _NOT_ENDED]:
                return Followed(pending=f"Waiting for {some(waiting)}. The last run to end starts the relay again.")
            run = self._describe(api, platform.run.default_branch)
            if not run:
                return Followed(pending=f"{trigger.head[:7]} is no open pull request's head, so it is not judged.")
            # Only for the merge queue is the event's own commit not the default branch's.
            trusted = self._workspace.head if platform.run.kind == "merge-queue" else commit_id(env["GITHUB_SHA"])
            platform.run = run._replace(relayed_by=trusted, settings_from_base=True)
            folder = Path(tempfile.mkdtemp(prefix="covbot-", dir=env.get("RUNNER_TEMP") or None))
            self._packs = _download_packs(self._forge, runs, folder / "packs")
        return Followed(trigger.head, [file for files in self._packs.values() for file in files], folder)

    def whole_packs(self, tested: Repository) -> list[Path]:
        """Raises if a job of one of the runs should have packed and did not."""
        lost = []
        with self._forge.reading("the jobs of the runs", _PERMISSIONS) as api:
            for run, files in self._packs.items():
                ran, passed = list_jobs(api, run.id), run.conclusion in ("success", "skipped")
                legs = self._legs(run, tested)
                names = [file.stem for file in files]
                lost += [f"in {run.workflow}, {job}" for job in lost_jobs(ran, legs, names, run_passed=passed)]
                # Its file may be invalid, or it was cancelled in the queue.
                if not passed and not (legs and any(job.broke for job in ran)):
                    lost.append(f"{run.workflow} ended with {run.conclusion}")
        if lost:
            raise refusal(lost)
        return [file for files in self._packs.values() for file in files]

    def _legs(self, run: WorkflowRun, tested: Repository) -> list[Leg]:
        """A run has the test merge's workflow, and an old head may be from before that had a pack step."""
        legs = read_legs(run.path, committed(tested, tested.head))
        if any(leg.packs for leg in legs):
            return legs
        return read_legs(run.path, committed(self._workspace, self._workspace.head)) or legs

    def _describe(self, api: Api, default_branch: str | None) -> Run | None:
        trigger = self._trigger
        if trigger.event == "push":
            is_tag = trigger.branch != default_branch and _is_tag(api, trigger.branch)
            return Run("push", branch=trigger.branch, default_branch=default_branch, is_tag=is_tag)
        if trigger.event == "merge_group":
            if queued := queue_run(trigger.branch, trigger.head):
                return queued
            raise EventError(f"{trigger.branch} is not named like a branch of the merge queue. Please report this.")
        pulls = open_pulls(api, trigger)
        return pull_request_run(pulls[0]) if pulls else None


def _is_tag(api: Api, name: str) -> bool:
    """A run names a tag as it does a branch."""
    found = api.get(f"/git/matching-refs/tags/{quote(name, safe='')}")
    return any(ref["ref"] == f"refs/tags/{name}" for ref in found)


def _runs_for(api: Api, trigger: Trigger, listed: Listed) -> list[WorkflowRun]:
    """The newest run of each listed workflow. One that path filters skip has none."""
    runs = _newest_runs(api, trigger, listed)
    if not runs:  # the event that started the relay starts them too, and perhaps a moment later
        api.host.sleep(_SECONDS_FOR_RUNS_TO_APPEAR)
        runs = _newest_runs(api, trigger, listed)
    # The list can lag, and two relays would then each leave the verdict to the other.
    return [
        _run(api.get(f"/actions/runs/{run.id}"), run.workflow) if run.conclusion in _NOT_ENDED else run for run in runs
    ]


def _download_packs(forge: Forge, runs: Sequence[WorkflowRun], folder: Path) -> dict[WorkflowRun, list[Path]]:
    wanted = []
    for run in runs:
        artifacts = newest_artifacts(forge.api, run.id)
        wanted += [(run, artifacts[name]) for name in newest_packs(artifacts)]
    if len(wanted) > MOST_PACKS:
        raise ResultError(f"The runs have {len(wanted):,} packs, and the limit is {MOST_PACKS}. Pack fewer jobs.")
    _require_room(sum(artifact["size_in_bytes"] for _, artifact in wanted))
    sizes: list[int] = []

    def save(pair: tuple[WorkflowRun, Any]) -> Path:
        run, artifact = pair
        try:
            data = download(forge, artifact, LARGEST_PACK, LARGEST_PACK)
        except ResultError as error:
            raise ResultError(f"The artifact {artifact['name']} of {run.workflow} {error}.") from None
        sizes.append(len(data))
        _require_room(sum(sizes))
        file = folder / str(run.id) / f"{artifact['name']}{PACK_SUFFIX}"
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_bytes(data)
        return file

    packs: dict[WorkflowRun, list[Path]] = {run: [] for run in runs}
    with ThreadPoolExecutor(_DOWNLOADS_AT_ONCE) as pool:  # after an error, `map` drops what has not begun
        for (run, _), file in zip(wanted, pool.map(save, wanted), strict=True):
            packs[run].append(file)
    return packs


def _require_room(size: int) -> None:
    if size > LARGEST_TOTAL:
        raise ResultError(f"The packs have more than {LARGEST_TOTAL >> 30} GiB in all, the limit. Pack fewer jobs.")


def _newest_runs(api: Api, trigger: Trigger, listed: Listed) -> list[WorkflowRun]:
    found = list(api.pages("/actions/runs", "workflow_runs", head_sha=trigger.head, event=trigger.event))
    if trigger.ended and all(run["id"] != trigger.ended["id"] for run in found):
        found.append(trigger.ended)
    # A label can start a second run in which every job is skipped.
    found.sort(key=lambda run: (run["conclusion"] != "skipped", run["created_at"], run["id"]))
    newest = {}
    for run in found:
        source = run["head_branch"], (run.get("head_repository") or {}).get("id")
        name = listed.find(run)
        if trigger.ended and _path(run) == _path(trigger.ended):
            name = name or _path(run)
        if name and source == (trigger.branch, trigger.repository_id):
            newest[_path(run)] = _run(run, name)
    return list(newest.values())


def _run(run: Any, workflow: str) -> WorkflowRun:
    conclusion = run["conclusion"] if run["status"] == "completed" else None
    return WorkflowRun(int(run["id"]), workflow, _path(run), conclusion)


def _path(run: Any) -> str:
    """GitHub's description shows one with a ref, as `build.yml@main`."""
    return str(run["path"]).partition("@")[0]


def _as_regex(pattern: str) -> re.Pattern[str]:
    """A listed name is a filter pattern, in which `*` is any text and a backslash makes the next character plain."""
    parts = re.findall(r"\\.|.", pattern, re.DOTALL)
    return re.compile("".join(".*" if part == "*" else re.escape(part[-1]) for part in parts))
