"""Turning what a failed git command printed into an error with a cause."""

import re

from covbot.errors import GitError, GitFailure

_URL_CREDENTIALS = r"(?<=://)[^/@\s]+@"
_PREFIXES = r"^(?:(?:fatal|error|remote):\s*)+"
_MOST_LINES, _LONGEST_LINE = 4, 300
# The first that fits. A private repository answers 404 to a token that may not read it.
_KINDS: tuple[tuple[GitFailure, str], ...] = (
    ("locked", r"\.lock': File exists|shallow file has changed"),
    (
        "denied",
        r"(?i)(?:error:|HTTP) 40[134]\b|Authentication failed|could not read (?:Username|Password)|not granted"
        r"|repository (?:'.*' )?not found|Permission to .* denied|denied \(publickey|remote: .*(?:denied|not allowed)",
    ),
    ("missing", r"not our ref|couldn't find remote ref|unadvertised object"),
    ("timeout", r"timed out|too slow"),
    (
        "unreachable",
        r"error: (?:5\d\d|429|408)|Internal Server Error|RPC failed|Empty reply|reset by peer|early EOF|hung up"
        r"|Recv failure|Could not resolve host|Failed to connect",
    ),
    ("locked", r"cannot lock ref|failed to update ref"),
)
_NOT_DOWNLOADED = r"lazy fetching disabled|from promisor remote|transport '.*' not allowed"


def failure(command: str, stderr: bytes, *, offline: bool) -> GitError:
    text = re.sub(_URL_CREDENTIALS, "", stderr.decode(errors="replace"))
    if offline and re.search(_NOT_DOWNLOADED, text):
        cause = "This partial clone has not downloaded a file that is needed, and --offline forbids fetching it"
        return GitError(f"{cause}. Run once without --offline.", kind="offline")
    kind = next((kind for kind, pattern in _KINDS if re.search(pattern, text)), None)
    return GitError(f"git {command} failed: {_reason(text)}", kind=kind or "other")


def _reason(text: str) -> str:
    """The first lines that say something. Servers frame their message with empty `remote:` lines and rules."""
    lines = [line.strip() for line in text.splitlines() if re.search(r"[^\W_]", re.sub(_PREFIXES, "", line.strip()))]
    marked = [line for line in lines if line.startswith(("fatal:", "error:", "remote:", "!"))]
    telling = dict.fromkeys(line.removeprefix("fatal: ").rstrip(".")[:_LONGEST_LINE] for line in marked or lines)
    return "; ".join(list(telling)[:_MOST_LINES]) or "no reason given"
