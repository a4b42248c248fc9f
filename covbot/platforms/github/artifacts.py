"""What a relay takes from a run's artifacts. All of them are untrusted, and each is read within a limit."""

import io
import zipfile
import zlib
from typing import Any

import requests

from covbot.errors import ResultError
from covbot.model.naming import artifact_name
from covbot.model.posting import Failure, Posting
from covbot.platforms.api import Api, ApiError, content_within, failure, signing
from covbot.platforms.forge import Forge
from covbot.platforms.github.event import Trigger, queue_run
from covbot.platforms.github.forge import label_names
from covbot.platforms.relay import Relayed, Saved, open_result

LARGEST_ARCHIVE, LARGEST_RESULT = 5 << 20, 20 << 20
_MOST_RESULTS = 20
_NO_RESULT = Failure("no-result", "The relay's job that judges saved no result. Read its log, and run it again.")
_BAD_ARCHIVE = zipfile.BadZipFile, zlib.error, ValueError, RuntimeError, EOFError, OSError, OverflowError


def collect_results(forge: Forge, trigger: Trigger, run_id: int, *, is_own_run: bool) -> Relayed:
    """The results of the relay's own run, whose first job judged, or those of a fork's run. None touches the disk."""
    artifacts = newest_artifacts(forge.api, run_id)
    found = _saved_results(artifacts, run_id)
    labels = _labels(forge, trigger) if found or is_own_run else {}
    relayed = Relayed([], [])
    if not labels:
        why = f"{trigger.head[:7]} is no open pull request's head" if found or is_own_run else "it saved no result"
        forge.host.print(f"There is nothing to relay from run {run_id}: {why}.")
        return relayed
    for artifact in found:
        try:
            if not is_own_run:
                _require_source(artifact, trigger)
            posting = open_result(download(forge, artifact, LARGEST_ARCHIVE, LARGEST_RESULT))
            if posting.head != trigger.head or posting.pr not in labels:
                raise ResultError("names another pull request or commit than its run's")
            if artifact["name"] != artifact_name("result", posting.name):
                raise ResultError("holds the result of another name")
        except ResultError as error:
            relayed.refusals.append(f"The artifact {artifact['name'][:100]} {error}. It was not posted.")
            continue
        page = artifacts.get(f"{artifact_name('report', posting.name)}.html")
        page_url = f"{forge.url}/actions/runs/{run_id}/artifacts/{int(page['id'])}" if page else None
        relayed.results.append(Saved(posting, labels[posting.pr], page_url))
    if is_own_run and not relayed.results:  # an earlier verdict must not stand
        failure = Posting(trigger.head, next(iter(labels)), None, "update", failure=_NO_RESULT)
        relayed.results.append(Saved(failure, is_stand_in=True))
    return relayed


def open_pulls(api: Api, trigger: Trigger) -> list[Any]:
    """Those whose head is the trigger's commit, in its repository. One into the default branch comes first."""
    listed = api.pages("/pulls", state="open", head=f"{trigger.owner}:{trigger.branch}") if trigger.owner else ()
    pulls = [
        pull
        for pull in listed
        if (pull["head"]["sha"], (pull["head"].get("repo") or {}).get("id")) == (trigger.head, trigger.repository_id)
    ]
    return sorted(pulls, key=lambda pull: pull["base"]["ref"] != (pull["base"].get("repo") or {}).get("default_branch"))


def _labels(forge: Forge, trigger: Trigger) -> dict[int | None, tuple[str, ...]]:
    """By the number that a result may name. In the merge queue it names none."""
    if trigger.event == "pull_request":
        return {pull["number"]: label_names(pull) for pull in open_pulls(forge.api, trigger)}
    queued = queue_run(trigger.branch, trigger.head)
    return {None: forge.pull_request(queued.queued_pr).labels if queued and queued.queued_pr else ()}


def _saved_results(artifacts: dict[str, Any], run_id: int) -> list[Any]:
    prefix = artifact_name("result", None)
    found = [artifact for name, artifact in artifacts.items() if f"{name}-".startswith(f"{prefix}-")]
    if len(found) > _MOST_RESULTS:
        raise ResultError(
            f"Run {run_id} saved {len(found)} results, and the limit is {_MOST_RESULTS}. Use fewer names."
        )
    return found


def _require_source(artifact: Any, trigger: Trigger) -> None:
    source = artifact.get("workflow_run") or {}
    is_of_commit = source.get("head_sha", trigger.head) == trigger.head
    is_of_repository = source.get("head_repository_id", trigger.repository_id) == trigger.repository_id
    if not is_of_commit or not is_of_repository:
        raise ResultError("is not from this run's commit and repository")


def newest_artifacts(api: Api, run_id: int) -> dict[str, Any]:
    """By name. A run that is started again keeps those of its earlier attempts, and ids do not rise with time."""
    listed = list(api.pages(f"/actions/runs/{run_id}/artifacts", "artifacts"))
    listed.sort(key=lambda artifact: artifact.get("created_at") or "")
    return {artifact["name"]: artifact for artifact in listed}


def download(forge: Forge, artifact: Any, largest_archive: int, largest_file: int) -> bytes:
    """The one file in the artifact. The message of a `ResultError` completes "The artifact ..."."""
    api = forge.api
    try:
        if artifact.get("expired"):
            raise ApiError("missing", "expired")
        if artifact.get("size_in_bytes", 0) > largest_archive:
            raise _too_large(largest_archive)
        archive = api.persist(lambda: api.bounded(lambda: _fetch(forge, artifact["id"], largest_archive)))
    except ApiError as error:
        if error.kind == "missing":
            raise ResultError("has expired. Run its workflow again") from None
        raise
    return _only_file(archive, largest_file)


def _fetch(forge: Forge, number: int, limit: int) -> bytes:
    """The redirect is followed by hand, so that the download host never sees the token."""
    url = f"{forge.api.url}/repos/{forge.repository}/actions/artifacts/{number}/zip"
    signed, timeout = signing({"Authorization": f"Bearer {forge.token}"}), forge.api.timeout
    try:
        with requests.get(url, auth=signed, allow_redirects=False, timeout=timeout, stream=True) as answer:
            if not answer.is_redirect:
                return _body(answer, limit)
        with requests.get(answer.headers["location"], timeout=timeout, stream=True) as answer:
            return _body(answer, limit)
    except (requests.RequestException, ValueError) as error:
        raise ApiError("unknown", f"the download broke off ({type(error).__name__})") from None


def _body(answer: requests.Response, limit: int) -> bytes:
    if answer.status_code != 200:
        raise failure(answer.status_code, answer.headers, answer.reason)
    return content_within(answer, limit, _too_large(limit))


def _only_file(archive: bytes, limit: int) -> bytes:
    try:
        with zipfile.ZipFile(io.BytesIO(archive)) as entries:
            (entry,) = entries.infolist()
            # Only these two are unpacked in bounded steps.
            if entry.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
                raise ValueError
            with entries.open(entry) as stream:
                data = stream.read(limit + 1)
    except _BAD_ARCHIVE:
        raise ResultError("is not a zip archive of one file") from None
    if len(data) > limit:
        raise _too_large(limit)
    return data


def _too_large(limit: int) -> ResultError:
    return ResultError(f"is larger than the limit of {limit >> 20} MiB")
