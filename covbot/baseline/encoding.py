"""A snapshot as bytes: gzipped JSON with one letter for each line. docs/baselines.md defines the format."""

import json
import zlib
from typing import Any

from covbot.errors import SnapshotError
from covbot.model.coverage import Coverage, FileCoverage, from_letters, to_letters
from covbot.model.naming import commit_id
from covbot.model.snapshot import WINDOW, Flips, History, Snapshot, Suite

FORMAT = 1
LARGEST = 256 << 20  # unpacked
DAMAGED = "is damaged. Run that commit's push workflow again to replace it."
DAMAGE = zlib.error, ValueError, KeyError, TypeError, AttributeError, RecursionError  # what reading it then raises

_AS_IN_TOTAL = "="
_GZIP = 31
_LAST_LINE = 10_000_000  # a line number in the history decides how much memory its file takes


def encode(snapshot: Snapshot) -> bytes:
    total = _letters(snapshot.coverage)
    flags = {
        name: {
            "commit": suite.commit,
            "time": suite.time,
            "reports": suite.reports,
            "files": {
                path: _AS_IN_TOTAL if text == total.get(path) else text
                for path, text in _letters(suite.coverage).items()
            },
        }
        for name, suite in sorted(snapshot.flags.items())
    }
    head = {"format": FORMAT, "commit": snapshot.commit, "time": snapshot.time, "name": snapshot.name}
    document = head | {"reports": snapshot.reports, "files": total, "flags": flags}
    if snapshot.partial:
        document["partial"] = True
    if snapshot.history.sources:
        document["history"] = {
            "sources": snapshot.history.sources,
            "files": _flips_as_letters(snapshot.history.total),
            "flags": {name: _flips_as_letters(flips) for name, flips in sorted(snapshot.history.flags.items())},
        }
    return packed(document)


def decode(data: bytes) -> Snapshot:
    """The message of its error completes "The snapshot ..."."""
    try:
        document = unpacked(data)
        total = {path: _file(letters) for path, letters in document["files"].items()}
        flags = {
            name: Suite(
                {path: total[path] if text == _AS_IN_TOTAL else _file(text) for path, text in suite["files"].items()},
                commit_id(suite["commit"]),
                number(suite["time"]),
                number(suite["reports"]),
            )
            for name, suite in document["flags"].items()
        }
        return Snapshot(
            commit=commit_id(document["commit"]),
            time=number(document["time"]),
            coverage=total,
            reports=number(document["reports"]),
            flags=flags,
            name=document["name"],
            history=_history(document),
            partial=document.get("partial") is True,
        )
    except DAMAGE:
        raise SnapshotError(DAMAGED) from None


def opened(data: bytes, commit: str) -> Snapshot:
    """What is stored as this commit's snapshot."""
    snapshot = decode(data)
    if snapshot.commit != commit:
        raise SnapshotError(f"is of another commit, {snapshot.commit[:7]}. Run the push workflow again to replace it.")
    return snapshot


def packed(document: object) -> bytes:
    return zlib.compress(json.dumps(document, separators=(",", ":")).encode(), 6, _GZIP)


def unpacked(data: bytes) -> Any:
    unpacker = zlib.decompressobj(_GZIP)
    text = unpacker.decompress(data, LARGEST)
    if not unpacker.eof:
        raise ValueError
    document = json.loads(text)
    if number(document["format"]) > FORMAT:
        raise SnapshotError(f"has format {document['format']}, from a newer covbot. Upgrade covbot to read it.")
    return document


def _letters(coverage: Coverage) -> dict[str, str]:
    return {path: to_letters(coverage[path].lines[1:]) for path in sorted(coverage)}


def _flips_as_letters(flips: Flips) -> dict[str, dict[int, str]]:
    return {
        path: {line: to_letters(steps) for line, steps in sorted(lines.items())}
        for path, lines in sorted(flips.items())
    }


def _history(document: Any) -> History:
    """Older snapshots have no history. An unreadable one is dropped, since the coverage is still good."""
    try:
        history = document["history"]
        flags = {name: _flips(files) for name, files in history["flags"].items()}
        return History(tuple(map(str, history["sources"][:WINDOW])), _flips(history["files"]), flags)
    except DAMAGE:
        return History()


def _flips(files: Any) -> Flips:
    flips = {path: {int(line): from_letters(text) for line, text in lines.items()} for path, lines in files.items()}
    if not all(0 < line <= _LAST_LINE for lines in flips.values() for line in lines):
        raise ValueError
    return flips


def _file(letters: Any) -> FileCoverage:
    return FileCoverage(from_letters("." + letters))


def number(value: Any) -> int:
    if type(value) is not int or value < 0:
        raise ValueError
    return value
