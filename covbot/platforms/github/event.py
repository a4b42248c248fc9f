"""Reading the run from the event's payload and the runner's variables."""

import json
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple

from covbot.errors import EventError
from covbot.model.naming import commit_id
from covbot.platforms.github.forge import label_names
from covbot.platforms.interface import Checkout, Kind, Run

_OTHER_COMMIT = "Check out the commit that the event is about, or run covbot on the pull_request event."
_GIVES_THE_BASE = "On {}, checkout gives the base. Use the pull_request event, with covbot relay for forks."
# The merge queue names its branch for the target, the pull request, and the commit that it put the change on.
_QUEUE_BRANCH = re.compile(r"gh-readonly-queue/(?P<target>.+)/pr-(?P<pr>[1-9][0-9]{0,9})-(?P<base>[0-9a-f]{40,64})")


class Trigger(NamedTuple):
    """What a relay was started for: the event of the workflows that it follows, and their commit."""

    event: str
    head: str
    branch: str
    repository_id: int  # of the head's repository
    owner: str
    ended: Any = None  # the record of the run whose end started the relay, if one did


class Event(NamedTuple):
    run: Run = Run()
    trigger: Trigger | None = None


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


def queue_run(branch: str, commit: str | None) -> Run | None:
    """The run for a branch of the merge queue, if this is one."""
    queued = _QUEUE_BRANCH.fullmatch(branch)
    if not queued:
        return None
    return Run("merge-queue", commit, queued["base"], base_branch=queued["target"], queued_pr=int(queued["pr"]))


def _event(name: str, payload: Any, env: Mapping[str, str]) -> Event:
    sha = env.get("GITHUB_SHA", "")
    if name.startswith("pull_request"):
        head = payload["pull_request"]["head"]
        trigger = _trigger("pull_request", head["sha"], head.get("ref"), head.get("repo"))
        return Event(_pull_request(name, payload, sha), trigger if name == "pull_request_target" else None)
    if name == "merge_group":
        group = payload["merge_group"]
        trigger = _trigger(name, group["head_sha"], group.get("head_ref"), payload.get("repository"))
        return Event(_merge_group(group, trigger.branch), trigger)
    kinds: dict[str, Kind] = {"push": "push", "workflow_run": "relay"}
    ref = payload["ref"] if name == "push" and "ref" in payload else env.get("GITHUB_REF", "")
    run = Run(
        kinds.get(name, "other"),
        branch=ref.split("/", 2)[-1] or None,
        default_branch=(payload.get("repository") or {}).get("default_branch"),
        is_tag=ref.startswith("refs/tags/"),
        deleted=payload.get("deleted") is True,
    )
    if run.kind != "relay":
        return Event(run)
    ended = payload["workflow_run"]
    trigger = _trigger(ended["event"], ended["head_sha"], ended["head_branch"], ended.get("head_repository"))
    if trigger.event == "pull_request" and sha != trigger.head:
        run = run._replace(checkout=Checkout(wrong=(sha,), remedy=_GIVES_THE_BASE.format(name)))
    return Event(run, trigger._replace(ended=ended | {"id": int(ended["id"])}))


def pull_request_run(pull: Any) -> Run:
    """From a payload's record of a pull request, or the API's."""
    head, base = pull["head"], pull["base"]
    return Run(
        "pull-request",
        head=commit_id(head["sha"]),
        base=commit_id(base["sha"]),
        base_branch=str(base["ref"]),
        pr=int(pull["number"]),
        branch=head.get("ref"),
        from_fork=(head.get("repo") or {}).get("id") != (base.get("repo") or {}).get("id"),
        labels=label_names(pull),
        closed=pull.get("state") == "closed",
    )


def _pull_request(name: str, payload: Any, sha: str) -> Run:
    run = pull_request_run(payload["pull_request"])
    if payload.get("action") == "closed":
        run = run._replace(closed=True, just_closed=True)
    wrong = sha, payload["pull_request"]["base"]["sha"]
    if name == "pull_request_target":
        return run._replace(settings_from_base=True, checkout=Checkout(None, wrong, _GIVES_THE_BASE.format(name)))
    return run._replace(checkout=Checkout(sha, wrong, _OTHER_COMMIT))


def _merge_group(group: Any, branch: str) -> Run:
    queued = _QUEUE_BRANCH.fullmatch(branch)
    return Run(
        "merge-queue",
        head=commit_id(group["head_sha"]),
        base=commit_id(group["base_sha"]),
        base_branch=group["base_ref"].removeprefix("refs/heads/"),
        queued_pr=int(queued["pr"]) if queued else None,
        checkout=Checkout(remedy=_OTHER_COMMIT),
    )


def _trigger(event: str, head: str, branch: str | None, repository: Any) -> Trigger:
    source = repository or {}  # null once the fork is deleted
    owner = str(source.get("full_name", "")).partition("/")[0]
    return Trigger(event, commit_id(head), (branch or "").removeprefix("refs/heads/"), source.get("id", 0), owner)
