"""The one comment on a pull request, on any forge."""

import contextlib
from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple

from covbot.model.naming import slug
from covbot.model.posting import Posting
from covbot.platforms.api import Api, ApiError


class Comment(NamedTuple):
    id: int
    text: str
    author: str
    by_bot: bool = False


class Thread:
    """The comments of one pull request. The defaults are GitHub's calls, which Gitea shares."""

    noun = "pull request"
    edit_verb = "PATCH"
    job_account: str | None = "github-actions[bot]"  # the author of what a job's own token posts

    def __init__(self, api: Api, number: int) -> None:
        self.api, self.number = api, number

    @property
    def list_path(self) -> str:
        return f"/issues/{self.number}/comments"

    def comment_path(self, comment: Comment) -> str:
        return f"/issues/comments/{comment.id}"

    def comments(self) -> Iterator[Comment]:
        """Oldest first."""
        for found in self.api.pages(self.list_path):
            if user := found.get("user"):  # null once the account is deleted
                yield Comment(found["id"], found.get("body") or "", user["login"], user.get("type") == "Bot")

    def own_account(self, marked: Sequence[Comment]) -> str | None:
        """Whose token this is. It is asked only if there are marked comments, and none is by `job_account`."""
        try:
            return str(self.api.get("/user")["login"])
        except ApiError as error:
            if error.kind not in ("refused", "missing"):
                raise
            return next((comment.author for comment in marked if comment.by_bot), None)  # an App's token cannot ask

    def own_comments(self, marker: str) -> list[Comment]:
        """A person's quote holds the marker too, so the author must be us."""
        marked = [comment for comment in self.comments() if comment.text.startswith(marker)]
        by_job = [comment for comment in marked if comment.author == self.job_account]
        if by_job or not marked:
            return by_job
        account = self.own_account(marked)
        return [comment for comment in marked if comment.author == account]


def author_id(item: Any) -> str:
    """Of a comment or a review. Empty once the account is deleted."""
    return str((item.get("user") or {}).get("id", ""))


def post_comment(thread: Thread, posting: Posting, text: str, ask_for_head: Callable[[], str]) -> tuple[bool, str]:
    """Edits the comment, or starts it if the posting asks for that. Returns whether it wrote, and a log line."""
    api, where = thread.api, f"{thread.noun} {thread.number}"
    marker = f"<!-- covbot:{slug(posting.name)} -->" if posting.name else "<!-- covbot -->"
    body = {"body": f"{marker}\n{text}"}
    try:
        with api.checking_shape():
            own = thread.own_comments(marker)
    except ApiError as error:
        if not _is_red(posting):
            raise
        api.host.log(f"Could not look for an earlier comment: {error}.")
        own = []  # an earlier one may be green, and must not be the last word; the next run deletes the second
    else:
        if not own and posting.commenting != "start":
            return False, "Started no comment, since there is nothing to say."
    # Asked last, to leave a newer run the least time to slip in between.
    if _has_moved_on(ask_for_head, posting, has_comment=bool(own)):
        return False, f"Left the comment alone: {posting.head[:7]} is no longer the head of the {thread.noun}."
    # Two jobs that both found no comment have both made one.
    for duplicate in own[1:]:
        with contextlib.suppress(ApiError):
            api.write("DELETE", thread.comment_path(duplicate))
    if own and _edit(thread, own[0], body, posting):
        return True, f"Updated the comment on {where}."
    api.write("POST", thread.list_path, body, landed=lambda: thread.own_comments(marker))
    return True, f"Commented on {where}."


def _has_moved_on(ask_for_head: Callable[[], str], posting: Posting, *, has_comment: bool) -> bool:
    """If the forge does not say, bad news is posted anyway. Good news is not, since it could replace a newer red."""
    try:
        return ask_for_head() != posting.head
    except ApiError as error:
        # A token that may only write to issues can comment, and cannot read the pull request.
        if error.kind == "refused" or _is_red(posting) or not has_comment:
            return False
        raise


def _edit(thread: Thread, comment: Comment, body: object, posting: Posting) -> bool:
    """False if the comment is gone. One that cannot be edited is deleted, rather than left green on a red commit."""
    try:
        thread.api.write(thread.edit_verb, thread.comment_path(comment), body)
    except ApiError as error:
        if error.kind == "missing":  # someone has just deleted it
            return False
        if error.kind not in ("unknown", "rejected") or not _is_red(posting):
            raise
        try:
            thread.api.write("DELETE", thread.comment_path(comment))
        except ApiError as second:
            if second.kind != "missing":
                raise error from None
        return False
    return True


def _is_red(posting: Posting) -> bool:
    return posting.outcome is None or posting.outcome.verdict == "failed"
