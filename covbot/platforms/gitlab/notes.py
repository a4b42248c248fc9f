"""The notes of a merge request."""

import re
from collections.abc import Iterator, Sequence

from covbot.platforms.comment import Comment, Thread


class Notes(Thread):
    noun = "merge request"
    edit_verb = "PUT"

    @property
    def list_path(self) -> str:
        return f"/merge_requests/{self.number}/notes"

    def comment_path(self, comment: Comment) -> str:
        return f"{self.list_path}/{comment.id}"

    def comments(self) -> Iterator[Comment]:
        """GitLab lists the newest first unless told otherwise, and among them its own, such as "added 1 commit"."""
        for note in self.api.pages(self.list_path, order_by="created_at", sort="asc"):
            if not note.get("system"):
                yield Comment(note["id"], note.get("body") or "", str(note["author"]["id"]))

    def own_account(self, marked: Sequence[Comment]) -> str:
        return str(self.api.get("/user")["id"])


def without_quick_actions(text: str) -> str:
    """GitLab runs a line such as `/merge` or `/approve` with the token's rights, when a note is posted or edited.

    The slash must start the line, so a space before it is enough, and Markdown shows that space only in a code block.
    GitLab drops carriage returns before it looks, which could bring a slash to the start of a line.
    """
    return re.sub(r"(?m)^/", " /", re.sub(r"\r\n?", "\n", text).replace("\0", "\ufffd"))
