"""Warnings about how a patch was counted."""

import re
from collections.abc import Iterator, Sequence

from covbot.analysis.patch import Edits, FilePatch
from covbot.model.notice import Notice

_PRAGMA = re.compile(
    r"#\s*pragma[:\s]?\s*no\s*(?:cover|branch)|\b(?:istanbul|c8|v8) ignore\b|node:coverage (?:ignore|disable)"
    r"|\b(?:LCOV|GCOVR?|GRCOV)_EXCL_(?:LINE|START|BR_LINE|BR_START|FUNCTION)|:nocov:|@codeCoverageIgnore(?!End)"
    r"|\[.*ExcludeFromCodeCoverage|coverage\(off\)|\bcoverage[-:]ignore|\$COVERAGE-OFF\$",
    re.I,
)
_HINTS = "cov", "pragma", "ignore"


def remarks(patches: Sequence[FilePatch], edits: Edits) -> Iterator[Notice]:
    # A pragma that was removed from one place may have moved to another.
    removed = [line.strip() for patch in patches for hunk in patch.diff.hunks for line in _with_pragma(hunk.removed)]
    for patch in patches:
        if patch.state in ("ignored", "test") or (patch.state == "not-source" and not patch.edit):
            continue
        if edits.get((patch.diff.old_path, patch.path), True) is None:
            message = f"{patch.path} could not be parsed, so its added lines count just as the report lists them."
            yield Notice("unparsed", message, patch.path)
        if line := _added_pragma(patch, removed):
            message = f"{patch.path} adds an exclusion from coverage: {line[:120]}"
            yield Notice("exclusion-added", message, patch.path)


def _with_pragma(lines: Sequence[str]) -> list[str]:
    text = "\n".join(lines).lower()
    return [line for line in lines if _PRAGMA.search(line[:2000])] if any(hint in text for hint in _HINTS) else []


def _added_pragma(patch: FilePatch, removed: Sequence[str]) -> str | None:
    added = [line.strip() for hunk in patch.diff.hunks for line in _with_pragma(hunk.added)]
    had = sum(len(_with_pragma(hunk.removed)) for hunk in patch.diff.hunks) if added else 0
    if len(added) <= had:
        return None
    return next((line for line in added if not (patch.moved and line in removed)), None)
