"""The text of the files, before and after the change."""

# A large change reads its files ten thousand times, and pathlib would take longer than the reading.
# ruff: noqa: PTH112, PTH114, PTH116, PTH118, PTH123

import os
import posixpath
from collections.abc import Mapping, Sequence
from functools import lru_cache
from pathlib import Path

from covbot.errors import CovbotError
from covbot.git.repository import Repository
from covbot.model.diff import Diff, by_old_path
from covbot.text import decode_source, source_encoding, split_lines

_FOLDERS_READ_SINGLY = 8
_FILES_KEPT = 32  # reading one again is quick, and as lines it takes several times its size


class Sources:
    def __init__(self, checkout: Repository | Path, committed: Mapping[str, bytes], diff: Diff | None = None) -> None:
        """A file that is not in `committed` is read from the work tree, or from git if the work tree lacks it."""
        self._repository = checkout if isinstance(checkout, Repository) else None
        self._root = checkout.root if isinstance(checkout, Repository) else checkout
        self._from_git = dict(committed)
        self._changes = by_old_path(diff or ())
        self._knows_deletions = diff is not None
        self._batches = 0
        self.lines = lru_cache(maxsize=_FILES_KEPT)(self._lines)

    def old_lines(self, path: str) -> Sequence[str]:
        change = self._changes.get(path)
        if change is None:
            return self.lines(path)
        return change.old_lines(self.lines(change.path) if change.path else [])

    def modified(self, path: str) -> int:
        try:
            return os.stat(os.path.join(self._root, path)).st_mtime_ns
        except OSError:
            return 0

    def encoding(self, path: str) -> str:
        return source_encoding(self._read(path))

    def _lines(self, path: str) -> Sequence[str]:
        return split_lines(decode_source(self._read(path)))

    def _read(self, path: str) -> bytes:
        if path in self._from_git:
            return self._from_git[path]
        file = os.path.join(self._root, path)
        try:
            if self._repository and os.path.islink(file):
                # A branch could otherwise have any file of this machine, or an ignored one, shown as its source.
                target = self._repository.relative(Path(os.path.realpath(file))) or ""
                if not self._repository.is_tracked(target):
                    return b""
            with open(file, "rb", buffering=0) as stream:
                return stream.read()
        except (FileNotFoundError, NotADirectoryError):
            return self._read_from_git(path)
        except PermissionError:
            if not self._repository or os.path.isdir(file):  # Windows says this of a folder
                return b""
            raise CovbotError(f"{path} cannot be read. Check its permissions.", "system") from None
        except (OSError, ValueError):  # a submodule, or a name that no file can have
            return b""

    def _read_from_git(self, path: str) -> bytes:
        """A sparse checkout leaves files out, and a job may remove them. Neither makes them empty."""
        repository = self._repository
        if not repository:
            return b""
        wanted = {path}
        if path in repository.left_out:
            # A report that needs one file needs others like it, and a partial clone pays a request for each batch.
            self._batches += 1
            folder = posixpath.dirname(path) if self._batches <= _FOLDERS_READ_SINGLY else None
            suffix = posixpath.splitext(path)[1] or path
            alike = (other for other in repository.left_out if other.endswith(suffix) and other not in self._from_git)
            wanted.update(other for other in alike if folder in (None, posixpath.dirname(other)))
            repository.download(repository.head, wanted)
        elif not self._knows_deletions or path in self._changes or not repository.is_tracked(path):
            return b""
        blobs = repository.blobs(repository.head, wanted)
        self._from_git |= {name: blobs.get(name, b"") for name in wanted if not (self._root / name).exists()}
        return blobs.get(path, b"")
