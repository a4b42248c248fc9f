"""GitHub, as a place to post to: a check, or failing that a commit status, for each gate, and the comment."""

import os
import re
from functools import cached_property
from typing import Any, Self

from covbot.host import GitConfig, Host
from covbot.model.notice import counted
from covbot.model.posting import ANNOTATIONS_PER_REQUEST, Check, PullRequest
from covbot.platforms.api import MISSHAPEN, TIMEOUT, USER_AGENT, Answer, Api, ApiError
from covbot.platforms.comment import Thread
from covbot.platforms.forge import Delivery, Forge, Touching
from covbot.text import encodable

PUBLIC_SERVER, _PUBLIC_API = "https://github.com", "https://api.github.com"
REPOSITORY = re.compile(r"[\w.-]+/[\w.-]+")
_LONGEST_TITLE, _LONGEST_DESCRIPTION = 255, 140


class GitHubApi(Api):
    """Through PyGithub, with its retries off: they repeat writes blindly and can sleep for an hour."""

    def __init__(self, forge: Forge, url: str, timeout: int = TIMEOUT) -> None:
        import github

        super().__init__(forge.host, forge.name, url, f"/repos/{forge.repository}", timeout)
        try:
            self._client = github.Github(
                auth=github.Auth.Token(forge.token),
                base_url=url,
                timeout=timeout,
                user_agent=USER_AGENT,
                retry=None,
                lazy=True,
                seconds_between_requests=None,
                seconds_between_writes=None,
            )
        except (AssertionError, ValueError):
            raise ApiError("rejected", f"GITHUB_API_URL is {url!r}, which is no http or https URL") from None

    def exchange(self, verb: str, url: str, query: dict[str, str], body: Any) -> Answer:
        """PyGithub follows a 301 itself, over the same connection, and raises if it names another server."""
        try:
            return self._client.requester.requestJson(verb, url, query or None, input=body)
        except (OSError, ValueError, RuntimeError, AssertionError, *MISSHAPEN) as error:
            raise self.no_answer(error) from None

    def close(self) -> None:
        self._client.close()


class GitHub(Forge):
    name = "GitHub"
    token_variable = "GITHUB_TOKEN"
    has_job_token = False  # the token is an Actions job's, whose rights the workflow sets

    @classmethod
    def find(cls, host: Host, repository: str = "", run_url: str | None = None) -> Self | None:
        """GITHUB_REPOSITORY overrules `repository`."""
        repository = host.env.get("GITHUB_REPOSITORY") or repository
        server = host.env.get("GITHUB_SERVER_URL", "").rstrip("/") or PUBLIC_SERVER
        return cls(host, server, repository, run_url) if REPOSITORY.fullmatch(repository) else None

    @property
    def api_url(self) -> str:
        """A token for another server must never default to github.com's API."""
        usual = _PUBLIC_API if self.server_url == PUBLIC_SERVER else f"{self.server_url}/api/v3"
        return (self.host.env.get("GITHUB_API_URL") or usual).rstrip("/")

    @cached_property
    def api(self) -> GitHubApi:
        return GitHubApi(self, self.api_url)

    def git_credentials(self) -> tuple[GitConfig, ...]:
        """A token for the API of another server is not for github.com."""
        if self.server_url == PUBLIC_SERVER and self.api_url != _PUBLIC_API:
            return ()
        return super().git_credentials()

    def pull_request(self, number: int) -> PullRequest:
        pull = self.api.get(f"/pulls/{number}")
        base = pull.get("base") or {}
        return PullRequest(pull["head"]["sha"], base.get("sha"), base.get("ref"), label_names(pull))

    def pull_requests_with(self, commit: str) -> list[Touching]:
        with self.api.checking_shape():
            return [
                Touching(
                    number=pull["number"],
                    is_open=pull["state"] == "open",
                    head=pull["head"]["sha"],
                    branch=pull["head"]["ref"],
                    base_branch=pull["base"]["ref"],
                    merged_as=pull["merge_commit_sha"] if pull.get("merged_at") else None,
                )
                for pull in self.api.pages(f"/commits/{commit}/pulls")
            ]

    def publish(self, delivery: Delivery) -> None:
        posting, as_checks = delivery.posting, delivery.settings.gates_as == "checks"
        made = _post_checks(delivery) if as_checks and posting.checks else []
        if posting.checks and (not as_checks or "checks" in delivery.refused):
            post_statuses(delivery)
        if posting.pr:
            delivery.comment(Thread(self.api, posting.pr), delivery.texts.comment, "pull-requests")
        # Last, since these many writes are what may run into a rate limit.
        with delivery.part("all the annotations", "checks"):
            for number, check in made:
                _append_annotations(self.api, number, check, delivery.texts.summary)

    def remedy(self, status: int | None, message: str, permission: str) -> str:
        if status == 401:
            return "GITHUB_TOKEN is wrong or has expired."
        if re.search(r"locked|archived|SAML|IP allow list", message):  # these are 403 too
            return "No permission of the token changes that."
        if "GitHub App" in message:
            use = "Use the job's token with checks: write, or" if self.has_job_token else "To skip the attempt, use"
            return f"A personal token cannot make checks. {use} --gates-as statuses."
        advice = f"Add {permission}: write to the {'job' if self.has_job_token else 'token'}'s permissions"
        return f"{advice}." if status == 403 else f"{advice}, or check GITHUB_REPOSITORY and --pr."


def label_names(pull: Any) -> tuple[str, ...]:
    return tuple(str(label["name"]) for label in pull.get("labels") or ())


def post_statuses(delivery: Delivery) -> None:
    """A later status replaces an earlier one of the same context, so repeating it is safe."""
    forge, head = delivery.forge, delivery.posting.head
    link = {"target_url": forge.run_url} if forge.run_url else {}
    with delivery.part("commit statuses", "statuses"):
        for check in delivery.posting.checks:
            state = "failure" if check.conclusion == "failure" else "success"
            body = {"context": check.name, "state": state, "description": _description(check.title)}
            forge.api.write("POST", f"/statuses/{head}", body | link)
            delivery.wrote = True
        forge.host.log(f"Posted the gates as commit statuses on {head[:7]}.")


def _description(title: str) -> str:
    """GitHub rejects one with a character of four bytes."""
    text = "".join(character if character <= "\uffff" else "?" for character in encodable(title))
    return text if len(text) <= _LONGEST_DESCRIPTION else text[: _LONGEST_DESCRIPTION - 1] + "…"


def _post_checks(delivery: Delivery) -> list[tuple[int, Check]]:
    """Returns the checks that were made, each with its id."""
    made = []
    with delivery.part("the checks", "checks"):
        for check in delivery.posting.checks:
            made.append(_post_or_strip(delivery, check))
            delivery.wrote = True
        delivery.forge.host.log(f"Posted {counted(len(made), 'check')} on {delivery.posting.head[:7]}.")
    delivery.annotated = any(check.annotations for _, check in made)
    return made


def _post_or_strip(delivery: Delivery, check: Check) -> tuple[int, Check]:
    """An annotation that GitHub will not take must not cost the verdict."""
    try:
        return _post_check(delivery.forge.api, delivery.posting.head, check, delivery.texts.summary), check
    except ApiError as error:
        if error.status != 422 or not check.annotations:
            raise
        made = _post_or_strip(delivery, check._replace(annotations=()))
        delivery.page.problem(f"Could not post the annotations: {error}.")
        return made


def _post_check(api: Api, head: str, check: Check, summary: str) -> int:
    """Made complete at once, with its first annotations, since Actions may not change a check's status later."""
    ticket = f"covbot-{os.urandom(16).hex()}"

    def created() -> Any:
        runs = api.pages(f"/commits/{head}/check-runs", "check_runs", check_name=check.name, filter="all")
        return next((run for run in runs if run.get("external_id") == ticket), None)

    about = {"name": check.name, "head_sha": head, "external_id": ticket, "status": "completed"}
    body = about | {"conclusion": check.conclusion, "output": _output(check, summary, 0)}
    number: int = api.write("POST", "/check-runs", body, created)["id"]
    return number


def _append_annotations(api: Api, number: int, check: Check, summary: str) -> None:
    """Each PATCH appends."""
    path = f"/check-runs/{number}"
    for sent in range(ANNOTATIONS_PER_REQUEST, len(check.annotations), ANNOTATIONS_PER_REQUEST):

        def appended(before: int = sent) -> bool:
            return bool(api.get(path)["output"]["annotations_count"] > before)

        api.write("PATCH", path, {"output": _output(check, summary, sent)}, appended)


def _output(check: Check, summary: str, sent: int) -> dict[str, object]:
    notes = [
        {
            "path": encodable(note.path),
            "start_line": note.start_line,
            "end_line": note.end_line,
            "annotation_level": "notice" if note.kind == "partial" else "warning",
            "title": encodable(note.title)[:_LONGEST_TITLE],
            "message": encodable(note.message),
        }
        | ({"raw_details": encodable(note.advice)} if note.advice else {})
        for note in check.annotations[sent : sent + ANNOTATIONS_PER_REQUEST]
    ]
    return {"title": encodable(check.title)[:_LONGEST_TITLE], "summary": summary, "annotations": notes}
