"""Posting to GitHub. Each part fails alone, and no failure changes the exit code."""

import contextlib
from collections.abc import Callable
from dataclasses import dataclass, field

from covbot.github.checks import post_check, post_status
from covbot.github.client import Api, ApiError
from covbot.github.comment import post_comment
from covbot.github.event import Site
from covbot.github.runner import problem
from covbot.host import Host
from covbot.model.notice import counted
from covbot.model.posting import Posting


@dataclass
class Delivery:
    """The permissions that were used, and those that were refused."""

    posted: set[str] = field(default_factory=set)
    refused: set[str] = field(default_factory=set)
    commented: bool = False

    @property
    def read_only(self) -> bool:
        """A comment that was left alone is no sign that the token can write."""
        return bool(self.refused) and not self.posted & {"checks", "statuses"} and not self.commented


def deliver(host: Host, site: Site, posting: Posting, comment: str, summary: str, *, as_checks: bool) -> Delivery:
    delivery = Delivery()
    if not host.token:
        problem(host, "GITHUB_TOKEN is not set, so nothing was posted. Pass the job's token in that variable.")
        delivery.refused.add("token")
        return delivery

    def attempt(what: str, permission: str, post: Callable[[], str]) -> None:
        try:
            host.log(post())
            delivery.posted.add(permission)
        except (KeyError, TypeError, AttributeError):
            problem(host, f"Could not post {what}: the answer from {site.api_url} is not GitHub's.")
        except ApiError as error:
            advice = ""
            if error.kind in ("refused", "missing"):  # a private repository answers 404 to what it refuses
                delivery.refused.add(permission)
                advice = f" Add {permission}: write to the job's permissions, unless this is a fork's pull request."
            problem(host, f"Could not post {what}: {error}.{advice}")

    try:
        api = Api(site, host.token)
    except ApiError as error:
        problem(host, f"Nothing was posted: {error}.")
        return delivery

    def checks() -> str:
        for check in posting.checks:
            post_check(api, posting.head, check, summary)
        return f"Posted {counted(len(posting.checks), 'check')} on {posting.head[:7]}."

    def statuses() -> str:
        for check in posting.checks:
            post_status(api, posting.head, check)
        return f"Posted the gates as commit statuses on {posting.head[:7]}."

    def one_comment(pr: int) -> str:
        start = posting.commenting == "start"
        delivery.commented, what = post_comment(api, pr, posting.head, posting.name, comment, start=start)
        return what

    with contextlib.closing(api):
        if posting.checks and as_checks:
            attempt("the checks", "checks", checks)
        if posting.checks and (not as_checks or "checks" in delivery.refused):
            attempt("commit statuses", "statuses", statuses)
        if (pr := posting.pr) and posting.commenting != "none":
            attempt("the comment", "pull-requests", lambda: one_comment(pr))
    return delivery
