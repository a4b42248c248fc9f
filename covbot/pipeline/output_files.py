"""The page, the badge and the Cobertura file on disk: writing them safely, and taking them back after a failure."""

import contextlib
import os
import re
from collections.abc import Iterable
from itertools import combinations
from pathlib import Path
from typing import TYPE_CHECKING

from covbot.errors import CovbotError, SettingsError
from covbot.settings.load import read_file
from covbot.settings.places import is_committed_link, require_in_work_tree

if TYPE_CHECKING:
    from covbot.git.repository import Repository
    from covbot.pipeline.session import Session

# How each file that covbot writes begins.
_OWN = {
    "html": rb'<!doctype html>\s+<html lang="en">\s+<head>\s(?:<meta [^<]*>\s+)*'
    rb'<meta name="generator" content="covbot',
    "badge": rb'<svg xmlns="[^"]+" width="\d+" height="20" viewBox="[\d ]+" role="img" aria-label="coverage: [^"]+">'
    rb'\s+<title>[^<]+</title>\s+<path d="M63 0H3a3 ',
    "cobertura": rb"<\?xml [^>]*>\s+<!-- Written by covbot -->",
}


def destinations(session: "Session", keys: Iterable[str]) -> dict[str, Path]:
    """Where to write the file of each of these settings that is given."""
    names = {key: name for key in keys if (name := getattr(session.settings, key))}
    files = {key: destination(session, key, name) for key, name in names.items()}
    for (key, file), (other, other_file) in combinations(files.items(), 2):
        if file == other_file:
            raise SettingsError(f"{key} and {other} would both be written to {names[key]}. Give each its own path.")
    return files


def destination(session: "Session", key: str, name: str) -> Path:
    """Where to write the file of the setting `key`. Raises if writing there would do harm."""
    file = Path(os.path.normpath(session.host.cwd / name))  # upload-artifact refuses `..`
    root, source = session.repository.root, session.loaded.from_branch.get(key)
    if source:
        require_in_work_tree(key, name, file, root, source)
        # The session's reader also sees a file that a sparse checkout leaves out.
        if _written_as(file) != key if os.path.lexists(file) else session.read(file) is not None:
            cause = f"{source}: {key} would replace {name}, which covbot did not write"
            raise SettingsError(f"{cause}. Choose another path, or use --{key}.")
    else:
        refuse_committed_link(session.repository, file, name, key)
    return file


def refuse_committed_link(repository: "Repository", file: Path, name: str, option: str) -> None:
    if is_committed_link(file, repository.root, repository.is_tracked):
        cause = f"{name} leads outside the repository's files, through a committed symbolic link"
        raise CovbotError(f"{cause}. Give --{option} the real path.", "unwritable")


def write(file: Path, content: str | bytes) -> None:
    """Whole or not at all. The next run would not know half a file for covbot's own, and refuse to replace it."""
    data = content.encode(errors="replace") if isinstance(content, str) else content
    try:
        file.parent.mkdir(parents=True, exist_ok=True)
        if file.exists() and not file.is_file():  # such as /dev/stdout
            file.write_bytes(data)
        else:
            _replace(Path(os.path.realpath(file)), data)
    except OSError as error:
        advice = "Check the path, its permissions and the free space."
        raise CovbotError(f"{file} cannot be written: {error.strerror}. {advice}", "unwritable") from None


def _replace(file: Path, data: bytes) -> None:
    draft = file.with_name(f".covbot-{os.urandom(4).hex()}.tmp")
    try:
        with draft.open("xb") as stream:
            stream.write(data)
        if file.exists():
            draft.chmod(file.stat().st_mode)
        draft.replace(file)
    finally:
        draft.unlink(missing_ok=True)


def retract(files: Iterable[Path], message: str) -> None:
    """After a run without a verdict, an earlier run's files must not stand for it. Other files are left alone."""
    for file in files:
        with contextlib.suppress(CovbotError, OSError):  # the run's own error is the one to report
            kind = _written_as(file)
            if kind == "html":
                from covbot.render.html.page import render_no_verdict

                write(file, render_no_verdict(message))
            elif kind == "badge":
                from covbot.model.tally import Rounding, Tally
                from covbot.render.badge import render_badge

                write(file, render_badge(Tally(), Rounding()))
            elif kind == "cobertura":
                file.unlink()


def _written_as(file: Path) -> str | None:
    """The setting under which covbot wrote this file, if it did."""
    data = read_file(file) if file.is_file() else None
    return next((key for key, start in _OWN.items() if data and re.match(start, data)), None)
