"""The one comment on a pull request."""

import contextlib
from typing import Any

from covbot.model.naming import slug
from covbot.platforms.github.client import Api, ApiError

_ACTIONS_BOT = "github-actions[bot]"


def post_comment(api: Api, pr: int, head: str, name: str | None, text: str, *, start: bool) -> tuple[bool, str]:
    """Edits the comment, or with `start` makes it if there is none. Returns whether it wrote, and a log line."""
    marker = f"<!-- covbot:{slug(name)} -->" if name else "<!-- covbot -->"
    body = {"body": f"{marker}\n{text}"}
    own = _own_comments(api, pr, marker)
    if not own and not start:
        return False, "Started no comment, since there is nothing to say."
    # Asked last, to leave a newer run the least time to slip in between.
    if _has_moved_on(api, pr, head):
        return False, f"Left the comment alone: {head[:7]} is no longer the head of the pull request."
    # Two jobs that both found no comment have both made one.
    for duplicate in own[1:]:
        with contextlib.suppress(ApiError):
            api.write("DELETE", f"/issues/comments/{duplicate['id']}")
    if own:
        try:
            api.write("PATCH", f"/issues/comments/{own[0]['id']}", body)
            return True, f"Updated the comment on pull request {pr}."
        except ApiError as error:
            if error.kind != "missing":  # else someone has just deleted it
                raise
    api.write("POST", f"/issues/{pr}/comments", body, landed=lambda: _own_comments(api, pr, marker))
    return True, f"Commented on pull request {pr}."


def _has_moved_on(api: Api, pr: int, head: str) -> bool:
    try:
        return bool(api.get(f"/pulls/{pr}")["head"]["sha"] != head)
    except ApiError as error:
        if error.kind == "refused":  # `issues: write` alone can comment, and cannot read the pull request
            return False
        raise


def _own_comments(api: Api, pr: int, marker: str) -> list[Any]:
    """A person's quote holds the marker too, so the author must be us."""
    everything = api.pages(f"/issues/{pr}/comments")
    marked = [
        comment for comment in everything if (comment.get("body") or "").startswith(marker) and comment.get("user")
    ]
    by_actions = [comment for comment in marked if comment["user"]["login"] == _ACTIONS_BOT]
    if by_actions or not marked:
        return by_actions
    try:
        login = api.get("/user")["login"]
    except ApiError as error:
        if error.kind not in ("refused", "missing"):
            raise
        # An App's token cannot ask who it is.
        login = next((comment["user"]["login"] for comment in marked if comment["user"].get("type") == "Bot"), None)
    return [comment for comment in marked if comment["user"]["login"] == login]
