"""What the runner's variables and the event's payload say about this run."""

import json
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple

from covbot.errors import EventError
from covbot.model.commit import commit_id


class Site(NamedTuple):
    url: str
    api_url: str
    repository: str  # owner/name
    run_id: str

    @property
    def repository_url(self) -> str:
        return f"{self.url}/{self.repository}"

    @property
    def run_url(self) -> str | None:
        return f"{self.repository_url}/actions/runs/{self.run_id}" if self.run_id.isdigit() else None


class FinishedRun(NamedTuple):
    """The run that a `workflow_run` event follows."""

    id: int
    event: str
    head: str
    branch: str
    repository_id: int
    owner: str


class Event(NamedTuple):
    name: str = ""  # empty outside Actions
    sha: str | None = None  # GITHUB_SHA
    # For a pull request and a merge group
    head: str | None = None
    base: str | None = None
    base_branch: str | None = None
    pr: int | None = None
    from_fork: bool = False
    branch: str | None = None
    default_branch: str | None = None
    is_tag: bool = False
    deleted: bool = False
    closed: bool = False
    run: FinishedRun | None = None


def read_site(env: Mapping[str, str]) -> Site | None:
    repository = env.get("GITHUB_REPOSITORY", "")
    if not re.fullmatch(r"[\w.-]+/[\w.-]+", repository):
        return None
    url = (env.get("GITHUB_SERVER_URL") or "https://github.com").rstrip("/")
    # A token for another server must never default to github.com's API.
    api_url = env.get("GITHUB_API_URL") or (
        "https://api.github.com" if url == "https://github.com" else f"{url}/api/v3"
    )
    return Site(url, api_url.rstrip("/"), repository, env.get("GITHUB_RUN_ID", ""))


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
    sha = env.get("GITHUB_SHA")
    if name.startswith("pull_request"):
        head, base = payload["pull_request"]["head"], payload["pull_request"]["base"]
        number = int(payload["pull_request"]["number"])
        from_fork = (head.get("repo") or {}).get("id") != (base.get("repo") or {}).get("id")
        commits = commit_id(head["sha"]), commit_id(base["sha"])
        closed = payload.get("action") == "closed"
        return Event(name, sha, *commits, str(base["ref"]), number, from_fork, head.get("ref"), closed=closed)
    if name == "merge_group":
        group = payload["merge_group"]
        base_branch = group["base_ref"].removeprefix("refs/heads/")
        return Event(name, sha, commit_id(group["head_sha"]), commit_id(group["base_sha"]), base_branch)
    ref = payload["ref"] if name == "push" and "ref" in payload else env.get("GITHUB_REF", "")
    return Event(
        name,
        sha,
        branch=ref.split("/", 2)[-1] or None,
        default_branch=(payload.get("repository") or {}).get("default_branch"),
        is_tag=ref.startswith("refs/tags/"),
        deleted=payload.get("deleted") is True,
        run=_run(payload["workflow_run"]) if name == "workflow_run" else None,
    )


def _run(run: Any) -> FinishedRun:
    source = run.get("head_repository") or {}  # null once the fork is deleted
    owner = str(source.get("full_name", "")).partition("/")[0]
    return FinishedRun(
        int(run["id"]), run["event"], commit_id(run["head_sha"]), str(run["head_branch"]), source.get("id", 0), owner
    )
