"""What a failed run can still learn of its output settings, even where the settings are what failed."""

import contextlib
import os
from collections.abc import Mapping
from pathlib import Path

from covbot.errors import SettingsError
from covbot.settings.load import find_own_settings, read_file
from covbot.settings.places import WRITTEN, is_in_work_tree, leads_outside


def salvage(options: Mapping[str, str], cwd: Path) -> tuple[str | None, list[Path]]:
    """The format of standard output, and the files that the run was to write. `options` are unchecked."""
    root = next((folder for folder in (cwd, *cwd.parents) if os.path.lexists(folder / ".git")), cwd)
    own: dict[str, str] = {}
    is_users_own = False
    with contextlib.suppress(SettingsError, OSError, RuntimeError):
        for found in find_own_settings(options.get("config"), root, cwd, read_file)[:1]:
            table = found.table if isinstance(found.table, dict) else {}
            own = {key: value for key, value in table.items() if isinstance(value, str) and "\0" not in value}
            is_users_own = found.is_users_own
    files = [cwd / options[key] for key in WRITTEN if key in options and not leads_outside(cwd / options[key], root)]
    named = (root / own[key] for key in WRITTEN if key in own and key not in options)
    files += [file for file in named if is_users_own or is_in_work_tree(file, root)]
    return options.get("format", own.get("format")), files
