"""Warnings about how a patch was counted."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence

from covbot.analysis.patch.files import FilePatch
from covbot.analysis.patch.mechanical import Edits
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
    removed = Counter(
        _bare(line) for patch in patches for hunk in patch.diff.hunks for line in _with_pragma(hunk.removed)
    )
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


def _bare(line: str) -> str:
    return re.sub(r"""[\s'"]""", "", line)


def _added_pragma(patch: FilePatch, removed: Counter[str]) -> str | None:
    for hunk in patch.diff.hunks:
        added = _with_pragma(hunk.added)
        if added and len(added) > len(_with_pragma(hunk.removed)):
            for line in added:
                removed[_bare(line)] -= 1
                if removed[_bare(line)] < 0 or not (patch.moved or patch.reformatted):
                    return line.strip()
    return None
