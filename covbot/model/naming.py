"""How `--name` keeps runs apart."""

import re

LONGEST_NAME = 60


def slug(name: str) -> str:
    """Safe in a ref, a file name and an HTML comment, and different for different names."""
    return re.sub(r"[^A-Za-z0-9_-]|(?<=-)-", lambda found: "".join(f"%{byte:02X}" for byte in found[0].encode()), name)


def check_name(run: str | None, gate: str) -> str:
    return f"covbot/{run}/{gate}" if run else f"covbot/{gate}"


def artifact_name(kind: str, run: str | None) -> str:
    return f"covbot-{kind}-{slug(run)}" if run else f"covbot-{kind}"
