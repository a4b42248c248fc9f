"""Gitea, as a place to post to. Its API differs from GitHub's in paging, and in finding out whose token this is."""

import contextlib
import re
from collections.abc import Callable, Iterator, Sequence
from functools import cached_property
from typing import Any

from covbot.host import Host
from covbot.model.posting import PullRequest
from covbot.platforms.api import MISSHAPEN, ApiError, RestApi
from covbot.platforms.comment import Comment, Thread, author_id
from covbot.platforms.forge import Delivery, Forge
from covbot.platforms.github.forge import label_names, post_statuses

_SCOPES = {"comments": "write:issue", "statuses": "write:repository", "reviews": "write:repository"}
_SIGN_IN_FIRST = "Only signed in user is allowed to call APIs"


class GiteaApi(RestApi):
    _account: str | None = None
    _asked_for_account = False

    def pages(self, path: str, key: str | None = None, **query: object) -> Iterator[Any]:
        """Gitea sends no Link header with these lists, and ignores `page` for some. So new ids decide the end."""
        seen: set[int] = set()
        for headers, items in self._each_page(path, key, {**query, "limit": 50}):
            new = [item for item in items if item["id"] not in seen]
            seen.update(item["id"] for item in new)
            yield from new
            if not new or headers.get("x-total-count") == str(len(seen)):
                return

    def write(self, verb: str, path: str, body: object = None, landed: Callable[[], Any] | None = None) -> Any:
        """Notes the author of what was made, since a token without the scope read:user cannot ask who it is."""
        made = super().write(verb, path, body, landed)
        if verb == "POST" and isinstance(made, dict) and (author := made.get("creator") or made.get("user")):
            self._account = str(author["id"])
        return made

    def account(self) -> str | None:
        """The id of the token's owner. None if the token may not ask, and has not yet written anything."""
        if not self._account and not self._asked_for_account:
            try:
                self._account = str(self.get("/user")["id"])
            except ApiError as error:
                if error.status != 403:
                    raise
            self._asked_for_account = True
        return self._account


class GiteaThread(Thread):
    api: GiteaApi
    job_account = "-2"  # gitea-actions or forgejo-actions. Accounts go by id here, since the names differ.
    unclaimed: Sequence[Comment] = ()  # have covbot's marker, and were found while the token's owner was not known

    def comments(self) -> Iterator[Comment]:
        for found in self.api.pages(self.list_path):
            yield Comment(found["id"], found.get("body") or "", author_id(found))

    def own_account(self, marked: Sequence[Comment]) -> str | None:
        account = self.api.account()
        if not account:
            self.unclaimed = marked
        return account

    def delete_replaced(self) -> None:
        """If only the new comment showed whose token this is, the earlier ones by that account must go."""
        for comment in self.unclaimed:
            if comment.author == self.api.account():
                with contextlib.suppress(ApiError):
                    self.api.write("DELETE", self.comment_path(comment))


class Gitea(Forge):
    name = "Gitea"
    token_variable = "GITEA_TOKEN"
    run_id: str | None = None  # of the Actions run, whose page the server is asked for

    def __init__(self, host: Host, server_url: str, repository: str, run_url: str | None) -> None:
        super().__init__(host, server_url, repository, run_url)
        self.api_url = f"{server_url}/api/v1"

    @cached_property
    def api(self) -> GiteaApi:
        credentials = {"Authorization": f"token {self.token}"}
        return GiteaApi(self.host, self.name, self.api_url, f"/repos/{self.repository}", credentials)

    def answers(self) -> bool:
        """Whether the server is a Gitea, asked without the token. Its refusal of strangers gives it away too."""
        with contextlib.closing(RestApi(self.host, self.name, self.api_url, "", {})) as api:
            try:
                answer = api.get("/version")
            except ApiError as error:
                return _SIGN_IN_FIRST in str(error)
        return isinstance(answer, dict) and isinstance(answer.get("version"), str)

    def pull_request(self, number: int) -> PullRequest:
        pull = self.api.get(f"/pulls/{number}")
        return PullRequest(pull["head"]["sha"], pull["merge_base"], pull["base"]["ref"], label_names(pull))

    def publish(self, delivery: Delivery) -> None:
        """Gitea has no checks. The statuses come first, since their answer says whose token this is."""
        posting = delivery.posting
        if posting.checks:
            self._ask_for_run_url()
            post_statuses(delivery)
        if not posting.pr:
            return
        thread = GiteaThread(self.api, posting.pr)
        delivery.comment(thread, delivery.texts.comment, "comments")
        if thread.unclaimed:
            thread.delete_replaced()
            delivery.page.problem(
                f"Could not edit the earlier comment, since {self.token_variable} may not ask whose token it is. "
                "Give it the scope read:user."
            )
        if delivery.settings.annotations and posting.outcome:
            from covbot.platforms.gitea.marks import post_marks

            with delivery.part("the line marks", "reviews"):
                account = self.api.account()
                if not account:
                    raise ApiError("rejected", "the token may not ask whose it is. Give it the scope read:user")
                self.host.log(post_marks(self, account, posting.pr, posting, posting.outcome.annotations))

    def remedy(self, status: int | None, message: str, permission: str) -> str:
        if status == 401:
            return f"{self.token_variable} is wrong or has expired."
        if status == 403:
            right = "may write to" if permission == "statuses" else "may comment in"
            return f"Use a token with the scope {_SCOPES[permission]}, of an account that {right} {self.repository}."
        return f"Check that the token's account can see {self.repository}, and that the pull request exists."

    def fork_remedy(self, permission: str) -> str:
        if permission == "statuses":
            return "A fork's job may not post them, so require the job's own status to merge, and not covbot's."
        return "This server does not let a fork's job write."

    def _ask_for_run_url(self) -> None:
        """A run's page goes by its number on Forgejo and on Gitea up to 1.25, and by its id on later versions."""
        if self.run_id:
            with contextlib.suppress(ApiError, *MISSHAPEN):
                page = self.api.get(f"/actions/runs/{self.run_id}")["html_url"]
                self.run_url = page if re.fullmatch(r"https?://\S+", page) else self.run_url
