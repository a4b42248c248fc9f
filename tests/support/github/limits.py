"""What GitHub accepts in a request's body. It ignores a misspelt key; the stand-in refuses one."""

from tests.support.github.wire import Refusal

CONCLUSIONS = ("success", "failure", "neutral", "skipped", "cancelled", "timed_out", "action_required")


def require(condition, problem):
    if not condition:
        raise Refusal(422, f"Validation Failed: {problem}")


def comment(body):
    _keys(body, {"body": str})
    require(body["body"].strip(), "body cannot be blank")
    _at_most(body, "body", 65_536)


def check(body, creating):
    identity = {"name": str, "head_sha": str}
    texts = dict.fromkeys(("name", "status", "conclusion", "external_id", "details_url"), str)
    rest = {"started_at": str, "completed_at": str, "output": dict, "actions": list}
    _keys(body, identity if creating else {}, texts | rest)
    require(body.get("name") != "", "name cannot be blank")
    require(body.get("status", "queued") in ("queued", "in_progress", "completed"), "unknown status")
    require(body.get("conclusion", "success") in CONCLUSIONS, "unknown conclusion")
    if body.get("status") == "completed" or "completed_at" in body:
        require("conclusion" in body, "a completed check needs a conclusion")
    if "output" in body:
        _output(body["output"])


def status(body):
    _keys(body, {"state": str}, {"context": str, "description": str | None, "target_url": str | None})
    require(body["state"] in ("error", "failure", "pending", "success"), "unknown state")
    _at_most(body, "description", 140)
    _at_most(body, "context", 255)
    require(max(body.get("description") or " ") <= "\uffff", "description doesn't accept 4-byte Unicode")


def _output(output):
    _keys(output, {"title": str, "summary": str}, {"text": str, "annotations": list, "images": list})
    require(output["title"], "title cannot be blank")
    _at_most(output, "annotations", 50)
    for name in ("summary", "text"):
        _at_most_bytes(output, name, 65_535)
    for annotation in output.get("annotations", ()):
        _annotation(annotation)


def _annotation(note):
    required = {"path": str, "start_line": int, "end_line": int, "annotation_level": str, "message": str}
    _keys(note, required, {"start_column": int, "end_column": int, "title": str, "raw_details": str})
    require(note["path"] and note["message"], "an annotation needs a path and a message")
    require(1 <= note["start_line"] <= note["end_line"], "lines start at 1 and ascend")
    require(note["annotation_level"] in ("notice", "warning", "failure"), "unknown annotation_level")
    if "start_column" in note or "end_column" in note:
        require(note["start_line"] == note["end_line"], "columns need a range of one line")
    _at_most(note, "title", 255)
    for name in ("message", "raw_details"):
        _at_most_bytes(note, name, 64 * 1024)


def _keys(body, required, optional=None):
    known = (optional or {}) | required
    require(isinstance(body, dict), "not an object")
    require(required.keys() <= body.keys(), f"missing {sorted(required.keys() - body.keys())}")
    for name, value in body.items():
        require(name in known, f"unknown key {name}")
        require(isinstance(value, known[name]), f"{name} has the wrong type")


def _at_most(body, name, limit):
    require(len(body.get(name) or "") <= limit, f"{name} is too long (maximum is {limit})")


def _at_most_bytes(body, name, limit):
    require(len(body.get(name, "").encode(errors="surrogatepass")) <= limit, f"{name} exceeds {limit} bytes")
