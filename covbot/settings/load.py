"""Finding the settings files, and putting them in order of precedence."""

import os
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any, NamedTuple

from covbot.errors import SettingsError
from covbot.model.notice import Notice
from covbot.model.settings import Settings
from covbot.settings import codecov
from covbot.settings.layering import apply
from covbot.settings.toml import Values, checked_settings, own_table
from covbot.text import decode

OWN_PLACES = "covbot.toml", "pyproject.toml"
LARGEST_FILE = 1 << 20
_FILE_KEYS = "diff", "template", "html", "badge"

# The bytes of a file, or none if there is no such file.
Reader = Callable[[Path], bytes | None]


class Loaded(NamedTuple):
    settings: Settings
    notices: tuple[Notice, ...]
    own_file: Path | None
    codecov_file: str | None
    translation: codecov.Translation | None


def read_file(file: Path) -> bytes | None:
    try:
        with file.open("rb") as stream:
            return stream.read(LARGEST_FILE + 1)
    except (FileNotFoundError, NotADirectoryError):
        return None
    except OSError as error:
        raise SettingsError(f"{file} cannot be read: {error.strerror}. Check the path and its permissions.") from None


def read_text(file: Path, shown_as: str, read: Reader) -> str | None:
    data = read(file)
    if data is not None and len(data) > LARGEST_FILE:
        raise SettingsError(f"{shown_as} is larger than 1 MiB, the limit for settings and templates. Check the path.")
    return None if data is None else decode(data).replace("\r", "\n")


def is_own_file(file: Path, root: Path) -> bool:
    place, root = Path(os.path.realpath(file)), root.resolve()
    return place.is_relative_to(root) and ".git" not in place.relative_to(root).parts


def load(options: Mapping[str, Any], root: Path, cwd: Path, read: Reader = read_file) -> Loaded:
    """`options` are checked values from the command line. All paths in the result are relative to `cwd`."""
    notices: list[Notice] = []
    own_file, own = _own_settings(options.get("config"), root, cwd, read, notices)
    texts = ((place, read_text(root / place, place, read)) for place in codecov.PLACES)
    place, text = next(((place, text) for place, text in texts if text is not None), (None, ""))
    translation = codecov.translate(text, place) if place else None
    settings = apply(translation.settings if translation else Settings(), {**own, **options})
    return Loaded(settings, (*notices, *(translation.notices if translation else ())), own_file, place, translation)


def _own_settings(
    config: str | None, root: Path, cwd: Path, read: Reader, notices: list[Notice]
) -> tuple[Path | None, Values]:
    found = []
    for name, file in [(config, cwd / config)] if config else [(place, root / place) for place in OWN_PLACES]:
        text = read_text(file, name, read)
        table = None if text is None else own_table(text, name)
        if table is not None:
            found.append((name, file, table))
        elif config:
            cause = "does not exist" if text is None else "has no [tool.covbot] table"
            raise SettingsError(f"The settings file {config} {cause}. Check --config.")
    if not found:
        return None, {}
    if len(found) > 1:
        message = "covbot.toml is used, so [tool.covbot] in pyproject.toml is not. Keep one of them."
        notices.append(Notice("unused-settings", message, "pyproject.toml"))
    name, file, table = found[0]
    own = checked_settings(table, name)
    if "template" in own and not is_own_file(root / own["template"], root):
        raise SettingsError(f"{name}: the template {own['template']} is outside the repository's files. Move it in.")
    return file, _from_root(own, os.path.relpath(root, cwd))


def _from_root(own: Values, root: str) -> Values:
    """A path in a settings file starts at the repository's root, wherever covbot runs."""

    def moved(path: str) -> str:
        return path if root == "." or path == "-" else str(Path(root, path))

    for table in own, *own["flags"].values():
        table |= {key: [moved(path) for path in table[key]] for key in ("reports", "base-report") if key in table}
    own |= {key: moved(own[key]) for key in _FILE_KEYS if key in own}
    if "flag" in own:
        own["flag"] = [(name, moved(path)) for name, path in own["flag"]]
    return own
