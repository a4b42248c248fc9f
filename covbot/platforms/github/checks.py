"""A check, or failing that a commit status, for each gate."""

import uuid
from typing import Any

from covbot.model.posting import Check
from covbot.platforms.github.client import Api
from covbot.text import encodable

_ANNOTATIONS_PER_REQUEST = 50
_LONGEST_TITLE, _LONGEST_DESCRIPTION = 255, 140


def post_check(api: Api, head: str, check: Check, summary: str) -> int:
    """Made complete at once, with its first annotations, since Actions may not change a check's status later."""
    ticket = f"covbot-{uuid.uuid4()}"

    def created() -> Any:
        runs = api.pages(f"/commits/{head}/check-runs", "check_runs", check_name=check.name, filter="all")
        return next((run for run in runs if run.get("external_id") == ticket), None)

    about = {"name": check.name, "head_sha": head, "external_id": ticket, "status": "completed"}
    body = about | {"conclusion": check.conclusion, "output": _output(check, summary, 0)}
    number: int = api.write("POST", "/check-runs", body, created)["id"]
    return number


def post_further_annotations(api: Api, number: int, check: Check, summary: str) -> None:
    """Each PATCH appends."""
    path = f"/check-runs/{number}"
    for sent in range(_ANNOTATIONS_PER_REQUEST, len(check.annotations), _ANNOTATIONS_PER_REQUEST):

        def appended(before: int = sent) -> bool:
            return bool(api.get(path)["output"]["annotations_count"] > before)

        api.write("PATCH", path, {"output": _output(check, summary, sent)}, appended)


def post_status(api: Api, head: str, check: Check) -> None:
    """A later status replaces an earlier one of the same context, so repeating it is safe."""
    # GitHub rejects a description with a character of four bytes.
    description = "".join(character if character <= "\uffff" else "?" for character in encodable(check.title))
    if len(description) > _LONGEST_DESCRIPTION:
        description = description[: _LONGEST_DESCRIPTION - 1] + "…"
    body = {"context": check.name, "state": "failure" if check.conclusion == "failure" else "success"}
    link = {"target_url": api.site.run_url} if api.site.run_url else {}
    api.write("POST", f"/statuses/{head}", body | {"description": description} | link)


def _output(check: Check, summary: str, sent: int) -> dict[str, object]:
    notes = [
        {
            "path": encodable(note.path),
            "start_line": note.start_line,
            "end_line": note.end_line,
            "annotation_level": "warning" if note.kind == "missed" else "notice",
            "title": encodable(note.title)[:_LONGEST_TITLE],
            "message": encodable(note.message),
        }
        for note in check.annotations[sent : sent + _ANNOTATIONS_PER_REQUEST]
    ]
    return {"title": encodable(check.title)[:_LONGEST_TITLE], "summary": summary, "annotations": notes}
