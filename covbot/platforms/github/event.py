"""Reading the run from the event's payload and the runner's variables."""

import json
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple

from covbot.errors import EventError
from covbot.model.commit import commit_id
from covbot.platforms.github.forge import label_names
from covbot.platforms.interface import Checkout, Kind, Run

_OTHER_COMMIT = "Check out the commit that the event is about, or run covbot on the pull_request event."
_GIVES_THE_BASE = "On {}, checkout gives the base. Use the pull_request event, with covbot relay for forks."
_QUEUE_BRANCH = re.compile(r"/pr-(\d{1,10})-[0-9a-f]+$")  # gh-readonly-queue/main/pr-12-COMMIT


class FinishedRun(NamedTuple):
    """The run that a `workflow_run` event follows."""

    id: int
    event: str
    head: str
    branch: str
    repository_id: int
    owner: str


class Event(NamedTuple):
    run: Run = Run()
    finished: FinishedRun | None = None


def read_event(env: Mapping[str, str]) -> Event:
    name, path = env.get("GITHUB_EVENT_NAME", ""), env.get("GITHUB_EVENT_PATH", "")
    if not name:
        return Event()
    try:
        return _event(name, json.loads(Path(path).read_bytes()), env)
    except OSError as error:
        cause = f"cannot be read ({error.strerror})"
    except (ValueError, KeyError, TypeError, AttributeError, OverflowError, RecursionError):
        cause = f"is not the payload of a {name} event"
    raise EventError(f"The event file {path!r} {cause}. Check GITHUB_EVENT_PATH, or unset GITHUB_EVENT_NAME.")


def _event(name: str, payload: Any, env: Mapping[str, str]) -> Event:
    sha = env.get("GITHUB_SHA", "")
    if name.startswith("pull_request"):
        return Event(_pull_request(name, payload, sha))
    if name == "merge_group":
        return Event(_merge_group(payload["merge_group"]))
    kinds: dict[str, Kind] = {"push": "push", "workflow_run": "relay"}
    ref = payload["ref"] if name == "push" and "ref" in payload else env.get("GITHUB_REF", "")
    run = Run(
        kinds.get(name, "other"),
        branch=ref.split("/", 2)[-1] or None,
        default_branch=(payload.get("repository") or {}).get("default_branch"),
        is_tag=ref.startswith("refs/tags/"),
        deleted=payload.get("deleted") is True,
    )
    finished = _finished_run(payload["workflow_run"]) if run.kind == "relay" else None
    if finished and finished.event == "pull_request" and sha != finished.head:
        run = run._replace(checkout=Checkout(wrong=(sha,), remedy=_GIVES_THE_BASE.format(name)))
    return Event(run, finished)


def _pull_request(name: str, payload: Any, sha: str) -> Run:
    pull = payload["pull_request"]
    head, base = pull["head"], pull["base"]
    on_base, just_closed = name == "pull_request_target", payload.get("action") == "closed"
    return Run(
        "pull-request",
        head=commit_id(head["sha"]),
        base=commit_id(base["sha"]),
        base_branch=str(base["ref"]),
        pr=int(pull["number"]),
        branch=head.get("ref"),
        from_fork=(head.get("repo") or {}).get("id") != (base.get("repo") or {}).get("id"),
        labels=label_names(pull),
        closed=just_closed or pull.get("state") == "closed",
        just_closed=just_closed,
        settings_from_base=on_base,
        checkout=Checkout(
            None if on_base else sha, (sha, base["sha"]), _GIVES_THE_BASE.format(name) if on_base else _OTHER_COMMIT
        ),
    )


def _merge_group(group: Any) -> Run:
    queued = _QUEUE_BRANCH.search(group.get("head_ref") or "")
    return Run(
        "merge-queue",
        head=commit_id(group["head_sha"]),
        base=commit_id(group["base_sha"]),
        base_branch=group["base_ref"].removeprefix("refs/heads/"),
        queued_pr=int(queued[1]) if queued else None,
        checkout=Checkout(remedy=_OTHER_COMMIT),
    )


def _finished_run(run: Any) -> FinishedRun:
    source = run.get("head_repository") or {}  # null once the fork is deleted
    owner = str(source.get("full_name", "")).partition("/")[0]
    return FinishedRun(
        int(run["id"]), run["event"], commit_id(run["head_sha"]), str(run["head_branch"]), source.get("id", 0), owner
    )
