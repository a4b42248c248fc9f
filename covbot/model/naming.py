"""The names of things: commits, gates, packs, and the checks, refs and artifacts that `--name` keeps apart."""

import re
from typing import Literal, get_args

GateKind = Literal["patch", "project", "changes"]  # a flag, component or status can have its own, as in `patch/api`
ChangeGateKind = Literal["unmeasured", "files", "uncalled", "unchecked"]  # a run has at most one of each

COMMIT_ID = re.compile(r"[0-9a-f]{40}|[0-9a-f]{64}")  # in full, of SHA-1 or SHA-256
LONGEST_NAME = 60
_LONGEST_LABEL = 120

PACK_FOLDER, PACK_SUFFIX = "covbot-packs", ".covbot"
PACK_START = b"covbot pack "  # and then the number of its format
MOST_PACKS = 1000  # GitHub lists no more artifacts of one run


def commit_id(value: str) -> str:
    """Raises ValueError for other text."""
    if not COMMIT_ID.fullmatch(value):
        raise ValueError
    return value


def is_gate_name(name: str) -> bool:
    """True for `patch`, `patch/api` and `files`; false for `files/api` and `lint`."""
    kind, has_label, label = name.partition("/")
    if has_label:
        return kind in get_args(GateKind) and 0 < len(label) <= _LONGEST_LABEL and label.isprintable()
    return kind in (*get_args(GateKind), *get_args(ChangeGateKind))


def slug(name: str) -> str:
    """Safe in a ref, a file name and an HTML comment, and different for different names."""
    return re.sub(r"[^A-Za-z0-9_-]|(?<=-)-", lambda found: "".join(f"%{byte:02X}" for byte in found[0].encode()), name)


def check_name(run: str | None, gate: str) -> str:
    return f"covbot/{run}/{gate}" if run else f"covbot/{gate}"


def artifact_name(kind: str, run: str | None) -> str:
    return f"covbot-{kind}-{slug(run)}" if run else f"covbot-{kind}"


def is_covbots_action(uses: str) -> bool:
    """Whether a workflow step with this `uses` runs covbot. Its own repository has the Action at `./`."""
    return "covbot" in uses.lower() or uses == "./"
