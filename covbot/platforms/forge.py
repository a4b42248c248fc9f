"""Asking and posting to any forge. Each part of a posting fails alone, and no failure changes the exit code."""

import base64
import contextlib
from abc import ABC, abstractmethod
from collections.abc import Iterator
from typing import NamedTuple, Protocol

from covbot.errors import CovbotError
from covbot.host import GitConfig, Host
from covbot.model.posting import Posting, PullRequest
from covbot.model.settings import Settings
from covbot.platforms.api import MISSHAPEN, Api, ApiError
from covbot.platforms.comment import Thread, post_comment

_OUT_OF_DATE = "If there is an earlier one, it is out of date."


class DeniedError(CovbotError):
    """The token lacks a permission."""

    code = "github"


class Touching(NamedTuple):
    """A pull request that holds a certain commit."""

    number: int
    is_open: bool
    head: str
    branch: str
    base_branch: str
    merged_as: str | None


class Texts(NamedTuple):
    """A posting's Markdown."""

    comment: str
    summary: str  # for a check, which has room for more rows


class Forge(ABC):
    """One repository on one server. Its methods raise `ApiError`; a `Delivery` turns that into a line in the log."""

    name: str  # "GitHub"
    token_variable: str  # must be one of `detect.TOKEN_VARIABLES`

    def __init__(self, host: Host, server_url: str, repository: str, run_url: str | None) -> None:
        self.host = host
        self.server_url = server_url  # without a slash at the end
        self.repository = repository  # "owner/name"
        self.url = f"{server_url}/{repository}"  # the views add the paths of files and lines, by `Platform.wording`
        self.run_url = run_url  # the CI system's page for this run

    @property
    def token(self) -> str:
        return self.host.env.get(self.token_variable, "").strip()

    @property
    @abstractmethod
    def api(self) -> Api:
        """Made once, on first use, since that imports an HTTP library."""

    @property
    def identified(self) -> "Forge":
        """The one to send requests to. It is another where only the server can tell which forge it is."""
        return self

    def git_credentials(self) -> tuple[GitConfig, ...]:
        return basic_auth(self.server_url, "x-access-token", self.token)

    @abstractmethod
    def pull_request(self, number: int) -> PullRequest: ...

    def pull_requests_with(self, commit: str) -> list[Touching]:
        """Empty on a forge that is not asked."""
        return []

    @abstractmethod
    def publish(self, delivery: "Delivery") -> None:
        """Posts each part inside `delivery.part`, and the comment with `delivery.comment`."""

    @abstractmethod
    def remedy(self, status: int | None, message: str, permission: str) -> str:
        """What to do about a request that was refused. `permission` is what `publish` gave to `delivery.part`."""

    def fork_remedy(self, permission: str) -> str:
        """Takes the place of `remedy` in a fork's run."""
        return f"A fork's token is read-only, even with {permission}: write."

    def look_up(self, number: int) -> PullRequest | str:
        """The pull request as it is now, or why the forge did not say."""
        if not self.token:
            return f"{self.token_variable} is not set"
        forge = self.identified
        try:
            with contextlib.closing(forge.api), forge.api.checking_shape():
                return forge.pull_request(number)
        except ApiError as error:
            return str(error)

    @contextlib.contextmanager
    def reading(self, what: str, permissions: str) -> Iterator[Api]:
        """For requests without whose answers there is no verdict."""
        try:
            with contextlib.closing(self.api):
                yield self.api
        except (*MISSHAPEN, ValueError):  # these callers also parse numbers and commit ids
            cause = self.api.misshapen()
            raise CovbotError(f"Could not read {what}: {cause}. Check the API's address.", "github") from None
        except ApiError as error:
            if error.kind in ("refused", "missing"):
                raise DeniedError(f"Could not read {what}: {error}. Give the job {permissions}.") from None
            raise CovbotError(f"Could not read {what}: {error}. Run this job again.", "github") from None


class JobPage(Protocol):
    """Where a delivery says what went wrong. A `Platform` is one."""

    def problem(self, message: str) -> None: ...

    def add_summary(self, markdown: str) -> None: ...


class Delivery:
    """One posting, and what has become of it so far. `is_read_only` is the run's."""

    def __init__(
        self, forge: Forge, page: JobPage, posting: Posting, texts: Texts, settings: Settings, *, is_read_only: bool
    ) -> None:
        self.forge, self.page, self.is_read_only = forge.identified, page, is_read_only
        self.posting, self.settings = posting, settings
        self.texts = Texts(*map(forge.host.redact, texts))
        self.wrote = False  # a comment that was left alone is no sign that the token can write
        self.annotated = False
        self.refused: set[str] = set()  # permissions

    def send(self) -> None:
        forge = self.forge
        if not forge.token:
            advice = "Pass a token in that variable."
            self.page.problem(f"{forge.token_variable} is not set, so nothing was posted. {advice}")
            self.refused.add("token")
            return
        try:
            with contextlib.closing(forge.api):
                forge.publish(self)
        except ApiError as error:
            self.page.problem(f"Nothing was posted: {error}.")

    @contextlib.contextmanager
    def part(self, what: str, permission: str, consequence: str = "") -> Iterator[None]:
        """Turns a failure inside the block into "Could not post {what}", with a remedy if the token was the cause."""
        try:
            with self.forge.api.checking_shape():
                yield
        except ApiError as error:
            message = f"Could not post {what}: {error}."
            if error.kind not in ("refused", "missing"):  # a private repository answers 404 to what it refuses
                self.page.problem(f"{message} {consequence}".rstrip())
                return
            self.refused.add(permission)
            if self.is_read_only:  # which is no fault, and nothing for the author to act on
                self.forge.host.log(f"{message} {self.forge.fork_remedy(permission)}")
            else:
                remedy = self.forge.remedy(error.status, str(error), permission)
                self.page.problem(f"{message} {remedy} {consequence}".rstrip())

    def comment(self, thread: Thread, text: str, permission: str) -> None:
        if self.posting.commenting == "none":
            return
        with self.part("the comment", permission, _OUT_OF_DATE):
            wrote, what = post_comment(thread, self.posting, text, lambda: self.forge.pull_request(thread.number).head)
            self.wrote |= wrote
            self.forge.host.log(what)
            return
        if not self.is_read_only:  # there the comment is left to the relay
            self.page.add_summary(f"\n> [!WARNING]\n> The comment could not be posted. {_OUT_OF_DATE}\n")


def basic_auth(server_url: str, user: str, token: str) -> tuple[GitConfig, ...]:
    """One way to sign git in, or none without a token. Git sends the header to this server alone."""
    if not token or not server_url:
        return ()
    secret = base64.b64encode(f"{user}:{token}".encode(errors="surrogateescape")).decode()
    key = f"http.{server_url}/.extraheader"
    # The empty value drops an earlier header, since GitHub refuses two.
    header = (key, ""), (key, f"Authorization: Basic {secret}")
    return (header,)
