"""Uncovered lines as review comments, which is the only way to mark a diff on Gitea.

Gitea leaves a mark in place after a test covers its line, and hides it once the line is edited, and its API tells
neither. So each push replaces the marks. One that a person answered stays, and its text is brought up to date.
"""

import re
from collections.abc import Sequence
from typing import Any, NamedTuple

from covbot.model.naming import slug
from covbot.model.notice import counted
from covbot.model.outcome import Annotation
from covbot.model.posting import Posting
from covbot.platforms.api import Api, ApiError
from covbot.platforms.comment import author_id
from covbot.platforms.forge import Forge
from covbot.render import markdown
from covbot.text import encodable

Place = tuple[str, int]  # a path, and a line of the new file
_ANY_MARK = "<!-- covbot-mark"
_SETTLED = "covbot no longer marks this line. It said:"
_LINE_SIGN = re.compile(r"(?:#|(?<= - ))L(?=\d)")  # "#L18 - L21" would be set as code, like an issue's number


class Review(NamedTuple):
    id: int
    author: str
    commit: str
    is_draft: bool
    size: int  # its number of comments


class LineComment(NamedTuple):
    id: int
    review: Review
    place: Place
    text: str
    author: str  # a reply joins the review that it answers, so this may not be the review's author
    is_resolved: bool


class Plan(NamedTuple):
    delete: list[LineComment]
    edit: dict[int, str]
    add: dict[Place, str]


def post_marks(forge: Forge, account: str, number: int, posting: Posting, annotations: Sequence[Annotation]) -> str:
    """Makes the pull request's marks those of `annotations`. `account` is the token's. Returns a line for the log."""
    api, path = forge.api, f"/pulls/{number}/reviews"
    marker = f"{_ANY_MARK}:{slug(posting.name)} -->" if posting.name else f"{_ANY_MARK} -->"
    wanted = {
        (encodable(note.path), note.end_line): api.host.redact(f"{marker}\n{_text(note)}") for note in annotations
    }
    own, replies = _read(api, account, path, marker)
    if forge.pull_request(number).head != posting.head:
        return f"Left the line marks alone: {posting.head[:7]} is no longer the head of the pull request."
    plan = _plan(own, replies, wanted, posting.head)
    _delete(api, path, plan.delete)
    for comment, text in plan.edit.items():
        api.write("PATCH", f"/issues/comments/{comment}", {"body": text})
    if plan.add:
        marks = [{"path": file, "new_position": line, "body": text} for (file, line), text in plan.add.items()]
        known = {mark.id for mark in own}

        def landed() -> bool:
            """Gitea gathers the marks in a draft and then submits it. A second attempt must not find half of them."""
            new = [mark for mark in _read(api, account, path, marker)[0] if mark.id not in known]
            _delete(api, path, [mark for mark in new if mark.review.is_draft])
            return any(not mark.review.is_draft for mark in new)

        api.write("POST", path, {"event": "COMMENT", "commit_id": posting.head, "comments": marks}, landed)
    return f"Marked {counted(len(wanted), 'place')} in the diff of pull request {number}."


def _read(api: Api, account: str, path: str, marker: str) -> tuple[list[LineComment], list[LineComment]]:
    """This run's earlier marks, and everything that people wrote on lines."""

    def comments(review: Review) -> list[LineComment]:
        return [_line_comment(found, review) for found in api.get(f"{path}/{review.id}/comments")]

    reviews = [review for review in map(_review, api.pages(path)) if review.size]
    found = [comment for review in reviews if review.author == account for comment in comments(review)]
    if any(comment.review.is_draft and not comment.text.startswith(_ANY_MARK) for comment in found):
        raise ApiError("rejected", "the token's account has a review in draft, and posting would submit it too")
    own = [comment for comment in found if comment.author == account and comment.text.startswith(marker)]
    if own:
        found += [comment for review in reviews if review.author != account for comment in comments(review)]
    return own, [comment for comment in found if comment.author != account or not comment.text.startswith(_ANY_MARK)]


def _plan(own: Sequence[LineComment], replies: Sequence[LineComment], wanted: dict[Place, str], head: str) -> Plan:
    """Gitea shows the comments on one line as one conversation, so a later one there is an answer."""
    plan = Plan([], {}, dict(wanted))
    for mark in own:
        is_answered = any(reply.place == mark.place and reply.id > mark.id for reply in replies)
        # Someone who resolved a mark has seen it, and does not want it again with each push.
        still_holds = plan.add.get(mark.place) == mark.text and (mark.review.commit == head or mark.is_resolved)
        if not mark.review.is_draft and (is_answered or still_holds):
            text = plan.add.pop(mark.place, None) or _settled(mark.text)
            if text != mark.text:
                plan.edit[mark.id] = text
        else:
            plan.delete.append(mark)
    return plan


def _delete(api: Api, path: str, marks: Sequence[LineComment]) -> None:
    """Deleting a review deletes the replies in it too, so it goes whole only if it holds nothing else."""
    for review in dict.fromkeys(mark.review for mark in marks):
        singly = [f"/issues/comments/{mark.id}" for mark in marks if mark.review == review]
        for target in [f"{path}/{review.id}"] if len(singly) == review.size else singly:
            try:
                api.write("DELETE", target)
            except ApiError as error:
                if error.kind != "missing":
                    raise


def _text(note: Annotation) -> str:
    """The mark sits on the last line of its range, since Gitea shows the lines above it."""
    message = markdown.quoting(note.message if note.kind == "unchecked" else _LINE_SIGN.sub("", note.message))
    lines = [f"**{markdown.text(note.title)}**", f"{message}."]
    lines += [markdown.advice(_quoting(advice)) for advice in note.advice.splitlines()]
    return encodable("\n\n".join(lines))


def _quoting(advice: str) -> tuple[str, ...]:
    """Advice quotes code in backticks: "No test calls `refund`"."""
    before, _, rest = advice.partition("`")
    code, _, after = rest.rpartition("`")
    return (before, code, after) if code else (advice,)


def _settled(text: str) -> str:
    marker, _, said = text.partition("\n")
    quoted = "\n".join(f"> {line}".rstrip() for line in said.splitlines())
    return text if said.startswith(_SETTLED) else f"{marker}\n{_SETTLED}\n\n{quoted}"


def _review(found: Any) -> Review:
    return Review(
        found["id"], author_id(found), found["commit_id"], found["state"] == "PENDING", found["comments_count"]
    )


def _line_comment(found: Any, review: Review) -> LineComment:
    place = found["path"], found["position"]
    return LineComment(found["id"], review, place, found["body"], author_id(found), bool(found.get("resolver")))
