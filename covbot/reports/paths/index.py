"""The repository's files, looked up by how their paths end."""

import posixpath
import re
import unicodedata
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from functools import cached_property

from covbot.model.paths import ancestors

_DRIVE = r"/?([A-Za-z]):(?=/|$)"
_IS_NORMAL = re.compile(r"/?\w[^/\\:]*+(?:/\w[^/\\:]*+)*+").fullmatch


def normalise(written: str) -> str:
    """Forward slashes, no `.` or inner `..`, and a drive as the first folder of an absolute path."""
    if _IS_NORMAL(written):
        return written
    path = written.replace("\\", "/").removeprefix("file://").removeprefix("//?/")
    if drive := re.match(_DRIVE, path):
        path = f"/{drive[1].upper()}:{path[drive.end() :]}"
    path = posixpath.normpath(path)
    return "" if path == "." else path[1:] if path.startswith("//") else path


def tails(path: str) -> Iterator[str]:
    """`a/b/c`, `b/c`, `c`"""
    while path:
        yield path
        path = path.partition("/")[2]


def under(path: str, folder: str) -> str | None:
    """The rest of a path that lies in a folder. Every relative path lies in the empty one."""
    if not folder:
        return None if path.startswith(("/", "../")) else path
    prefix = folder.rstrip("/") + "/"
    return path[len(prefix) :] if path.startswith(prefix) else None


class FileIndex:
    def __init__(self, files: Iterable[str]) -> None:
        self.files = frozenset(files)
        self._tails: dict[str, dict[str, list[str]]] = {}

    def named(self, name: str) -> list[str]:
        return self._by_name.get(name, [])

    def holds(self, folder: str) -> bool:
        return folder in self._folders

    def folders_named(self, name: str) -> list[str]:
        return self._folders_by_name.get(name, [])

    def ending_in(self, tail: str) -> list[str]:
        name = tail.rpartition("/")[2]
        if name not in self._tails:
            self._tails[name] = defaultdict(list)
            for path in self.named(name):
                for ending in tails(path):
                    self._tails[name][ending].append(path)
        return self._tails[name].get(tail, [])

    def respelled(self, path: str, any_case: bool) -> str:
        """macOS decomposes accents, and Windows tools change the case of letters."""
        if path.isascii() and not any_case:
            return path
        parts, in_doubt = [], False
        for part in path.split("/"):
            spellings = self._spellings.get(_fold(part), set())
            fitting = [known for known in spellings if any_case or _composed(known) == _composed(part)]
            parts.append(fitting[0] if len(fitting) == 1 else part)
            in_doubt |= len(fitting) > 1
        path = "/".join(parts)
        if in_doubt and any_case and path.startswith("/"):
            found = next(filter(None, (self._by_folded.get(_fold(tail)) for tail in tails(path))), [])
            if len(found) == 1 and "/" in found[0]:
                return "/".join([*parts[: -found[0].count("/") - 1], found[0]])
        return path

    @cached_property
    def _folders(self) -> set[str]:
        return {outer for inner in {posixpath.dirname(path) for path in self.files} for outer in ancestors(inner)}

    @cached_property
    def _folders_by_name(self) -> dict[str, list[str]]:
        return _grouped(self._folders, posixpath.basename)

    @cached_property
    def _by_folded(self) -> dict[str, list[str]]:
        return _grouped(self.files, _fold)

    @cached_property
    def _by_name(self) -> dict[str, list[str]]:
        return _grouped(self.files, lambda path: path.rpartition("/")[2])

    @cached_property
    def _spellings(self) -> dict[str, set[str]]:
        found = defaultdict(set)
        for part in {part for path in self.files for part in path.split("/")}:
            found[_fold(part)].add(part)
        return found


def _grouped(paths: Iterable[str], key: Callable[[str], str]) -> dict[str, list[str]]:
    found = defaultdict(list)
    for path in sorted(paths):
        found[key(path)].append(path)
    return found


def _composed(text: str) -> str:
    return unicodedata.normalize("NFC", text)


def _fold(text: str) -> str:
    return _composed(text).casefold()
