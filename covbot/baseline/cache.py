"""Snapshots that this machine has already fetched."""

import contextlib
import hashlib
import os
import time
from collections.abc import Mapping
from pathlib import Path

# A run of the push workflow can replace a snapshot, so a copy is trusted for only so long while the remote answers.
_FRESH_SECONDS = 3600
_MOST_FILES = 50


class Cache:
    def __init__(self, env: Mapping[str, str], url: str, name: str | None) -> None:
        home = env.get("XDG_CACHE_HOME") or env.get("LOCALAPPDATA") or Path(env.get("HOME", "~"), ".cache").expanduser()
        key = hashlib.sha256(os.fsencode(f"{url}\0{name or ''}")).hexdigest()[:24]
        self._folder = Path(home, "covbot", key)

    def commits(self) -> set[str]:
        return {file.name for file in self._folder.glob("*")}

    def read(self, commit: str, *, only_fresh: bool) -> bytes | None:
        file = self._folder / commit
        with contextlib.suppress(OSError):
            if not only_fresh or time.time() - file.stat().st_mtime < _FRESH_SECONDS:
                return file.read_bytes()
        return None

    def write(self, commit: str, data: bytes) -> None:
        """Errors are ignored: without the cache, the next run just fetches the snapshot again."""
        with contextlib.suppress(OSError):
            self._folder.mkdir(parents=True, exist_ok=True)
            partial = self._folder / f"{commit}.{os.getpid()}"
            partial.write_bytes(data)
            partial.replace(self._folder / commit)
            for file in sorted(self._folder.iterdir(), key=lambda file: file.stat().st_mtime)[:-_MOST_FILES]:
                file.unlink()
