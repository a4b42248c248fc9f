"""Finding the settings files, and putting them in order of precedence.

Many projects have none, so the code that reads each kind is imported once such a file is found.
"""

import contextlib
import os
import re
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from covbot.errors import SettingsError
from covbot.model.notice import Notice
from covbot.model.settings import Settings
from covbot.settings import values
from covbot.settings.layering import apply
from covbot.settings.places import READ, WRITTEN, is_in_work_tree, leads_outside, require_in_work_tree
from covbot.text import decode

if TYPE_CHECKING:
    from covbot.settings.codecov import Translation

OWN_PLACES = "covbot.toml", "pyproject.toml"
CODECOV_PLACES = tuple(
    folder + name
    for folder in ("", ".github/", "dev/")
    for name in ("codecov.yml", ".codecov.yml", "codecov.yaml", ".codecov.yaml")
)
LARGEST_FILE = 1 << 20
_UNUSED = Notice(
    "unused-settings",
    "covbot.toml is used, so [tool.covbot] in pyproject.toml is not. Keep one of them.",
    "pyproject.toml",
)

# The bytes of a file, or none if there is no such file.
Reader = Callable[[Path], bytes | None]


class Loaded(NamedTuple):
    settings: Settings
    notices: tuple[Notice, ...]
    own_file: Path | None
    codecov_file: str | None
    translation: "Translation | None"
    # The keys whose values come from a settings file that a branch can change, each with that file's name.
    from_branch: Mapping[str, str]
    branch_reports: Mapping[str, str]  # the paths and globs of reports that only such a file names


class _OwnFile(NamedTuple):
    name: str
    file: Path
    table: Any  # unchecked
    is_users_own: bool  # it lies outside the repository, where no branch can change it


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
    return None if data is None else decode(data)


def load(options: Mapping[str, Any], root: Path, cwd: Path, read: Reader = read_file) -> Loaded:
    """`options` are checked values from the command line. All paths in the result are relative to `cwd`."""
    found = _find_own_settings(options.get("config"), root, cwd, read)
    used = found[0] if found else None
    own, from_branch, branch_reports = {}, {}, {}
    if used:
        from covbot.settings.toml import checked_settings

        own = checked_settings(used.table, used.name, os.path.relpath(root, cwd))
        if not used.is_users_own:
            from_branch = {key: used.name for key in own if key not in options}
            branch_reports = dict.fromkeys(_report_patterns(own) - _report_patterns(options), used.name)
    for key in READ:
        if key in from_branch:
            require_in_work_tree(key, own[key], cwd / own[key], root, from_branch[key])

    place, translation = _find_codecov_settings(root, read)
    settings = apply(translation.settings if translation else Settings(), {**own, **options})
    notices = translation.notices if translation else ()
    if len(found) > 1:
        notices = _UNUSED, *notices
    return Loaded(settings, notices, used.file if used else None, place, translation, from_branch, branch_reports)


def _report_patterns(own: Mapping[str, Any]) -> set[str]:
    of_flags = (pattern for table in own.get("flags", {}).values() for pattern in table.get("reports", ()))
    given = (pattern for _, pattern in own.get("flag", ()))
    return {*own.get("reports", ()), *own.get("base-report", ()), *of_flags, *given}


def _find_codecov_settings(root: Path, read: Reader) -> "tuple[str, Translation] | tuple[None, None]":
    for place in CODECOV_PLACES:
        if (text := _read_settings(root / place, place, root, read)) is not None:
            from covbot.settings.codecov import translate

            return place, translate(text, place)
    return None, None


def _find_own_settings(config: str | None, root: Path, cwd: Path, read: Reader) -> list[_OwnFile]:
    """The files that hold settings of covbot's own. The first is the one to use."""
    found = []
    for name, file in [(config, cwd / config)] if config else [(place, root / place) for place in OWN_PLACES]:
        text = _read_settings(file, name, root, read)
        table = None if text is None else own_table(text, name)
        if table is not None:
            places = Path(os.path.normpath(file)), file.resolve()
            found.append(_OwnFile(name, file, table, not any(place.is_relative_to(root) for place in places)))
        elif config:
            cause = "does not exist" if text is None else "has no [tool.covbot] table"
            raise SettingsError(f"The settings file {config} {cause}. Check --config.")
    return found


def own_table(text: str, path: str) -> Any:
    """The unchecked settings in a file; none for a pyproject.toml that has none."""
    is_pyproject = path.endswith("pyproject.toml")
    if is_pyproject and not _may_name_covbots_table(text):
        return None
    import tomllib

    try:
        document: Any = tomllib.loads(text, parse_float=lambda digits: digits.replace("_", ""))
    except (ValueError, RecursionError) as error:
        cause = "it is nested too deeply" if isinstance(error, RecursionError) else error
        raise SettingsError(f"{path} is not valid TOML: {cause}. Correct it.") from None
    tool = document.get("tool")
    nested = tool.get("covbot") if isinstance(tool, dict) else None
    return nested if is_pyproject or (nested is not None and len(document) == 1) else document


def _may_name_covbots_table(text: str) -> bool:
    """A requirement, such as `"covbot>=0.3"`, does not."""
    return "covbot" in text and bool(re.search(r"""(?<!["'])covbot|covbot["'](?!,)""", text))


def salvage(options: Mapping[str, str], cwd: Path) -> tuple[str | None, list[Path]]:
    """For a run that failed, perhaps on its settings: the format of its output, and the files that it was to write."""
    root, own, is_users_own = _own_texts(options, cwd)
    files = [cwd / options[key] for key in WRITTEN if key in options and not leads_outside(cwd / options[key], root)]
    named = (root / own[key] for key in WRITTEN if key in own and key not in options)
    files += [file for file in named if is_users_own or is_in_work_tree(file, root)]
    return options.get("format", own.get("format")), files


def salvage_name(options: Mapping[str, Any], cwd: Path) -> str | None:
    """For such a run too: the name under which its earlier verdict was posted."""
    try:
        return values.name(options.get("name") or _own_texts(options, cwd)[1]["name"])
    except (KeyError, ValueError):
        return None


def _own_texts(options: Mapping[str, Any], cwd: Path) -> tuple[Path, dict[str, str], bool]:
    """The root, the unchecked text values of covbot's own settings, and whether those lie outside the repository."""
    root = next((folder for folder in (cwd, *cwd.parents) if os.path.lexists(folder / ".git")), cwd)
    own: dict[str, str] = {}
    is_users_own = False
    with contextlib.suppress(SettingsError, OSError, RuntimeError):
        for found in _find_own_settings(options.get("config"), root, cwd, read_file)[:1]:
            table = found.table if isinstance(found.table, dict) else {}
            own = {key: value for key, value in table.items() if isinstance(value, str) and "\0" not in value}
            is_users_own = found.is_users_own
    return root, own, is_users_own


def _read_settings(file: Path, name: str, root: Path, read: Reader) -> str | None:
    # Errors quote the settings, so a link would have parts of any file on this machine posted.
    if os.path.lexists(file) and leads_outside(file, root) and not _is_other_tools(file):
        raise SettingsError(f"{name} leads outside the repository's files. Commit the file itself, or use --config.")
    return read_text(file, name, read)


def _is_other_tools(file: Path) -> bool:
    return file.name == "pyproject.toml" and file.is_file() and b"covbot" not in (read_file(file) or b"")
