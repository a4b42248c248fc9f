"""Reading a unified diff, from git or from a file."""

import codecs
import os
import re
from collections.abc import Callable, Iterator

from covbot.errors import DiffError
from covbot.model.diff import FileDiff, Hunk
from covbot.text import decode_source

_HUNK = re.compile(rb"@@ -(\d{1,9})(?:,(\d{1,9}))? \+(\d{1,9})(?:,(\d{1,9}))? @@")
_QUOTED = rb'"(?:[^"\\]|\\.)*"'
_QUOTED_PAIR = rb"(%b|[^\"]+) (%b|[^\"]+)" % (_QUOTED, _QUOTED)
_ESCAPE = rb'\\([0-3][0-7]{2}|[abfnrtv"\\])'
# A symbolic link or a submodule has no lines of code.
_NOT_A_FILE = re.compile(rb"(?:new file mode|deleted file mode|index \S+) 1[26]0000")


class _Section:
    """One file's part of a diff. Names still have their prefixes, except after `rename` and `copy`."""

    def __init__(self, old: str | None = None, new: str | None = None, *, from_git: bool = False) -> None:
        self.old, self.new, self.from_git = old, new, from_git
        self.bare = self.created = self.deleted = self.binary = False
        self.has_lines = True
        self.hunks: list[Hunk] = []


def parse_diff(data: bytes, name: str, exists: Callable[[str], bool] = lambda _: False) -> list[FileDiff]:
    """`exists` settles whether the names of a diff that git did not write begin with a folder to drop."""
    return [_file(section, exists) for section in _sections(data.split(b"\n"), name)]


def _sections(lines: list[bytes], name: str) -> Iterator[_Section]:
    section = None
    index = 0
    while index < len(lines):
        line = lines[index].rstrip(b"\r ")
        index += 1
        if line.startswith(b"@@ ") and section:
            index = _read_hunk(lines, index - 1, section.hunks, name)
        elif line.startswith(b"diff --git "):
            yield from [section] if section else []
            section = _Section(*_header_names(line[11:]), from_git=True)
        elif line.startswith((b"diff --cc ", b"diff --combined ")):
            raise DiffError(f"{name}:{index}: this is the combined diff of a merge. Give a diff between two commits.")
        elif line.startswith(b"--- ") and index < len(lines) and lines[index].startswith(b"+++ "):
            if not section or not section.from_git or section.hunks:
                yield from [section] if section else []
                section = _Section()
            old, new = (_name(text[4:].rstrip(b"\r ").partition(b"\t")[0]) for text in (line, lines[index]))
            section.created |= old == "/dev/null"
            section.deleted |= new == "/dev/null"
            if not (section.old and section.new):
                section.old, section.new = new if section.created else old, old if section.deleted else new
            index += 1
        elif section and not section.hunks:
            _read_header(line, section)
    yield from [section] if section else []


def _read_header(line: bytes, section: _Section) -> None:
    section.created |= line.startswith(b"new file mode")
    section.deleted |= line.startswith(b"deleted file mode")
    section.binary |= line.startswith((b"Binary files ", b"GIT binary patch"))
    section.has_lines &= not _NOT_A_FILE.match(line)
    if line.startswith((b"rename from ", b"copy from ")):
        section.old, section.bare = _name(line.split(b" ", 2)[2]), True
    elif line.startswith((b"rename to ", b"copy to ")):
        section.new = _name(line.split(b" ", 2)[2])
        # A copy is new code, but the diff withholds the lines that it shares with its original.
        section.created = section.binary = line.startswith(b"copy")


def _read_hunk(lines: list[bytes], start: int, hunks: list[Hunk], name: str) -> int:
    """Appends the changes under the `@@` line at `start`, and returns the index of the line after them."""
    header = _HUNK.match(lines[start])
    if not header:
        raise _broken(name, start)
    old_left, new_left = int(header[2] or 1), int(header[4] or 1)
    # A side without lines is numbered by the line before it.
    old, new = int(header[1]) + (not old_left), int(header[3]) + (not new_left)
    old_done, new_done = (hunks[-1].old_stop, hunks[-1].new_stop) if hunks else (1, 1)
    if old < old_done or old - old_done != new - new_done:
        raise _broken(name, start)
    removed: list[bytes] = []
    added: list[bytes] = []
    index = start + 1
    while old_left > 0 or new_left > 0:
        if index == len(lines):
            raise _broken(name, start)
        sign, text = lines[index][:1], lines[index][1:]
        index += 1
        if sign == b"+":
            added.append(text)
            new_left -= 1
        elif sign == b"-":
            removed.append(text)
            old_left -= 1
        elif sign in (b" ", b"", b"\r"):  # editors trim the space of a blank context line
            hunks += _hunk(old, new, removed, added)
            old, new = old + len(removed) + 1, new + len(added) + 1
            old_left, new_left = old_left - 1, new_left - 1
            removed, added = [], []
        elif sign != b"\\":
            raise _broken(name, start)
    if old_left or new_left:
        raise _broken(name, start)
    hunks += _hunk(old, new, removed, added)
    return index


def _broken(name: str, index: int) -> DiffError:
    return DiffError(f"{name}:{index + 1}: this hunk is cut short or damaged. Write the diff again.")


def _hunk(old: int, new: int, removed: list[bytes], added: list[bytes]) -> list[Hunk]:
    """Empty without a change."""
    return [Hunk(old, new, _texts(removed, old), _texts(added, new))] if removed or added else []


def _texts(lines: list[bytes], start: int) -> list[str]:
    if not lines:
        return []
    encoding = "utf-8-sig" if start == 1 else "utf-8"
    return decode_source(b"\n".join(lines) + b"\n", encoding).split("\n")[:-1]


def _header_names(text: bytes) -> tuple[str | None, str | None]:
    """A name may hold spaces. Unless the file was renamed, which later lines spell out, both are equally long."""
    if b'"' in text and (pair := re.fullmatch(_QUOTED_PAIR, text)):
        return _name(pair[1]), _name(pair[2])
    middle = len(text) // 2
    old, new = text[:middle], text[middle + 1 :]
    if old == new or (b"/" in old and old.partition(b"/")[2] == new.partition(b"/")[2]):
        return _name(old), _name(new)
    return None, None


def _name(text: bytes) -> str:
    if len(text) > 1 and text.startswith(b'"') and text.endswith(b'"'):
        text = re.sub(_ESCAPE, lambda match: codecs.decode(match[0], "unicode_escape").encode("latin-1"), text[1:-1])
    return os.fsdecode(text)


def _file(section: _Section, exists: Callable[[str], bool]) -> FileDiff:
    old, new = ((name or "").removeprefix("./") for name in (section.old, section.new))
    if not section.bare:
        prefixed = old != new if section.from_git else "/" in new and not exists(new)
        if prefixed:
            new = new.partition("/")[2]
        old = old.partition("/")[2] if prefixed and section.from_git else new
    return FileDiff(
        None if section.created else old,
        None if section.deleted else new,
        tuple(section.hunks) if section.has_lines else (),
        section.binary,
    )
