"""A commit's full id, of SHA-1 or SHA-256."""

import re

COMMIT_ID = re.compile(r"[0-9a-f]{40}|[0-9a-f]{64}")


def commit_id(value: str) -> str:
    """Raises ValueError for other text."""
    if not COMMIT_ID.fullmatch(value):
        raise ValueError
    return value
