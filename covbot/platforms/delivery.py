"""Posting to GitHub. Each part fails alone, and no failure changes the exit code."""

import contextlib
from collections.abc import Iterator
from dataclasses import dataclass, field

from covbot.host import Host
from covbot.model.notice import counted
from covbot.model.posting import Check, Posting
from covbot.platforms.github.checks import post_check, post_further_annotations, post_status
from covbot.platforms.github.client import MISSHAPEN, Api, ApiError
from covbot.platforms.github.comment import post_comment
from covbot.platforms.github.event import Site
from covbot.platforms.github.runner import problem


@dataclass
class Delivery:
    wrote: bool = False  # a comment that was left alone is no sign that the token can write
    annotated: bool = False
    refused: set[str] = field(default_factory=set)  # permissions


def deliver(
    host: Host, site: Site, posting: Posting, comment: str, summary: str, *, as_checks: bool, from_fork: bool = False
) -> Delivery:
    if not host.token:
        problem(host, "GITHUB_TOKEN is not set, so nothing was posted. Pass the job's token in that variable.")
        return Delivery(refused={"token"})
    try:
        api = Api(site, host.token)
    except ApiError as error:
        problem(host, f"Nothing was posted: {error}.")
        return Delivery()
    courier = _Courier(host, api, posting, from_fork)
    with contextlib.closing(api):
        made = courier.checks(summary) if posting.checks and as_checks else []
        if posting.checks and (not as_checks or "checks" in courier.delivery.refused):
            courier.statuses()
        if posting.pr and posting.commenting != "none":
            courier.comment(posting.pr, comment)
        # Last, since these many writes are what may run into a rate limit.
        courier.further_annotations(made, summary)
    return courier.delivery


@dataclass
class _Courier:
    host: Host
    api: Api
    posting: Posting
    from_fork: bool
    delivery: Delivery = field(default_factory=Delivery)

    def checks(self, summary: str) -> list[tuple[int, Check]]:
        made, head = [], self.posting.head
        with self._part("the checks", "checks"):
            for check in self.posting.checks:
                made.append(self._check(check, summary))
                self.delivery.wrote = True
                self.delivery.annotated |= bool(made[-1][1].annotations)
            self.host.log(f"Posted {counted(len(made), 'check')} on {head[:7]}.")
        return made

    def further_annotations(self, made: list[tuple[int, Check]], summary: str) -> None:
        with self._part("all the annotations", "checks"):
            for number, check in made:
                post_further_annotations(self.api, number, check, summary)

    def statuses(self) -> None:
        with self._part("commit statuses", "statuses"):
            for check in self.posting.checks:
                post_status(self.api, self.posting.head, check)
                self.delivery.wrote = True
            self.host.log(f"Posted the gates as commit statuses on {self.posting.head[:7]}.")

    def comment(self, pr: int, text: str) -> None:
        posting = self.posting
        with self._part("the comment", "pull-requests"):
            wrote, what = post_comment(
                self.api, pr, posting.head, posting.name, text, start=posting.commenting == "start"
            )
            self.delivery.wrote |= wrote
            self.host.log(what)

    def _check(self, check: Check, summary: str) -> tuple[int, Check]:
        """An annotation that GitHub will not take must not cost the verdict."""
        try:
            return post_check(self.api, self.posting.head, check, summary), check
        except ApiError as error:
            if error.status != 422 or not check.annotations:
                raise
            made = self._check(check._replace(annotations=()), summary)
            problem(self.host, f"Could not post the annotations: {error}.")
            return made

    @contextlib.contextmanager
    def _part(self, what: str, permission: str) -> Iterator[None]:
        try:
            yield
        except MISSHAPEN:
            problem(self.host, f"Could not post {what}: {self.api.misshapen()}.")
        except ApiError as error:
            message = f"Could not post {what}: {error}."
            if error.kind not in ("refused", "missing"):  # a private repository answers 404 to what it refuses
                problem(self.host, message)
                return
            self.delivery.refused.add(permission)
            if self.from_fork:  # which is no fault, and nothing for its author to act on
                self.host.log(f"{message} A fork's token is read-only, even with {permission}: write.")
            else:
                problem(self.host, f"{message} {_advice(error, permission)}")


def _advice(error: ApiError, permission: str) -> str:
    if error.status == 401:
        return "GITHUB_TOKEN is wrong or has expired."
    if "GitHub App" in str(error):
        return "A personal token cannot make checks. Use the job's token with checks: write, or --gates-as statuses."
    advice = f"Add {permission}: write to the job's permissions"
    return f"{advice}, or check GITHUB_REPOSITORY and --pr." if error.kind == "missing" else f"{advice}."
