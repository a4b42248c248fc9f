"""A diff from `--diff`, held against the work tree that it claims to describe."""

import re
from collections.abc import Collection, Sequence

from covbot.errors import DiffError
from covbot.git.unified import parse_diff
from covbot.host import Host
from covbot.languages.registry import language_name
from covbot.model.diff import Diff, FileDiff
from covbot.pipeline.sources import Sources
from covbot.text import decode_source, encode_source, evident_encoding

LARGEST_DIFF = 512 << 20
_COLOUR = re.compile(rb"\x1b\[[0-9;]*m")
# Shells and editors change white space, and PowerShell changes everything that is not ASCII.
_UNRELIABLE = re.compile(r"\x1b\[[0-9;]*m|[^!->@-~]")


def read_given_diff(name: str, host: Host, files: Collection[str], sources: Sources) -> list[FileDiff]:
    shown = "The diff on standard input" if name == "-" else name
    data = _read(name, shown, host)
    if encoding := evident_encoding(data[:4]):
        data = data.decode(encoding, "replace").encode()
    data = _COLOUR.sub(b"", data)
    if b"\n" not in data:
        data = data.replace(b"\r", b"\n")
    diff = parse_diff(data, shown, files.__contains__)
    if data.strip() and not diff:
        raise DiffError(f"{shown} is not a unified diff. Write one with git diff.")
    if not (encoding or data.isascii()):
        diff = [_in_its_encoding(file, sources) if file.path in files else file for file in diff]
    seen = set()
    for file in diff:
        problem = "is changed twice" if file.path and file.path in seen else _mismatch(file, files, sources)
        if problem:
            advice = "Give one diff, from the base to the files as they are now, with paths from the repository's root."
            raise DiffError(f"{shown}: {file.path} {problem}. {advice}")
        seen.add(file.path)
    if _is_reversed(diff, files, sources):
        raise DiffError(f"{shown} only removes lines that are still there. Swap its two sides: the base comes first.")
    return diff


def _in_its_encoding(file: FileDiff, sources: Sources) -> FileDiff:
    """A diff holds a file's bytes without the declaration that says how to read them."""
    encoding = sources.encoding(file.path or "")
    if encoding.startswith("utf-"):
        return file

    def decoded(lines: Sequence[str]) -> list[str]:
        return [decode_source(encode_source(line), encoding) for line in lines]

    hunks = (hunk._replace(removed=decoded(hunk.removed), added=decoded(hunk.added)) for hunk in file.hunks)
    return file._replace(hunks=tuple(hunks))


def _is_reversed(diff: Diff, files: Collection[str], sources: Sources) -> bool:
    """A reversed diff that adds lines fails to match the files. One that adds none would pass as an empty patch."""
    removed = set()
    for file in diff:
        path = file.path or file.old_path or ""
        lines = sources.lines(path) if path in files else []
        for hunk in file.hunks:
            if hunk.added or list(hunk.removed) != lines[hunk.old_start - 1 : hunk.old_stop - 1]:
                return False
            removed |= {line for line in hunk.removed if line.strip()}
    return len(removed) > 1  # a single line may be a duplicate that was really removed


def _read(name: str, shown: str, host: Host) -> bytes:
    try:
        if name == "-":
            data = host.stdin.read(LARGEST_DIFF + 1)
        else:
            with (host.cwd / name).open("rb") as stream:
                data = stream.read(LARGEST_DIFF + 1)
    except OSError as error:
        raise DiffError(f"{shown} cannot be read: {error.strerror}. Check --diff.") from None
    if len(data) > LARGEST_DIFF:
        raise DiffError(
            f"{shown} is larger than the limit of {LARGEST_DIFF >> 20} MiB. Leave generated files out of it."
        )
    return data


def _mismatch(file: FileDiff, files: Collection[str], sources: Sources) -> str | None:
    if not file.path:
        return None
    # A name that was mangled on its way here may have lost the extension that marks it as source.
    if file.path not in files and (file.hunks or language_name(file.path)):
        return "is not in the repository"
    if not language_name(file.path):
        return None
    if file.binary:
        return "has its lines withheld, as a binary file or a copy"
    lines = sources.lines(file.path)
    for number, text in file.added_text():
        if number > len(lines) or not _is_alike(text, lines[number - 1]):
            return f"does not have the diff's line {number}"
    return None


def _is_alike(line: str, other: str) -> bool:
    return line == other or _UNRELIABLE.sub("", line) == _UNRELIABLE.sub("", other)
