"""Fetching into a shallow clone without cutting its history or colliding with another run."""

import contextlib
import os
import sys
from collections.abc import Iterator
from pathlib import Path

from covbot.git.repository import Repository


@contextlib.contextmanager
def one_at_a_time(repository: Repository) -> Iterator[None]:
    """Waits for other covbot runs in this clone. The lock is on the folder itself, so no file can be left behind.

    Where the system has no such lock, git's own refusal is retried instead.
    """
    with contextlib.ExitStack() as held:
        if sys.platform != "win32":
            import fcntl

            with contextlib.suppress(OSError):
                folder = os.open(repository.shallow_file.parent, os.O_RDONLY)
                held.callback(os.close, folder)
                fcntl.flock(folder, fcntl.LOCK_EX)
        yield


def ends(repository: Repository) -> list[str]:
    """The commits whose parents git hides. There are none in a full clone."""
    try:
        return repository.shallow_file.read_text().split()
    except FileNotFoundError:
        return []


@contextlib.contextmanager
def keeping_history(repository: Repository) -> Iterator[None]:
    """Takes back the needless cuts of a fetch with a depth.

    git marks where such a fetch stops as an end of history, even if the clone has the commits below. Fetching 50
    commits of another branch would otherwise cut a clone of depth 200 to about 50.
    """
    before = set(ends(repository))
    visible = set(repository.git.text("rev-list", "--ignore-missing", "--all", "--reflog").split())
    try:
        yield
    finally:
        new = [commit for commit in ends(repository) if commit not in before]
        needless = {commit for commit in new if visible.issuperset(repository.parents(commit))}
        if needless:
            _remove_ends(repository, needless)


def _remove_ends(repository: Repository, commits: set[str]) -> None:
    """Follows git's own protocol: write `shallow.lock`, then rename it."""
    file = repository.shallow_file
    lock = Path(f"{file}.lock")
    stream = lock.open("xb")
    try:
        with stream:
            kept = [commit for commit in ends(repository) if commit not in commits]
            stream.write("".join(f"{commit}\n" for commit in kept).encode())
        if kept:
            lock.replace(file)
            return
        file.unlink()
    except BaseException:
        lock.unlink(missing_ok=True)
        raise
    lock.unlink()
