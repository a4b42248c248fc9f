"""Noticing when a change edits the settings that judge it."""

import contextlib
import re
from collections.abc import Callable, Iterator, Sequence

from covbot.errors import SettingsError
from covbot.model.diff import Diff, FileDiff
from covbot.model.notice import Notice
from covbot.settings import codecov
from covbot.settings.load import OWN_PLACES
from covbot.settings.options import OPTIONS
from covbot.settings.toml import own_table

_DECISIVE = "|".join(option.name for option in OPTIONS if option.group in ("gates", "counting"))
_DECISIVE_INPUT = re.compile(rf"^\s*(?:{_DECISIVE})\s*:|--(?:{_DECISIVE})\b")


def changed_settings(diff: Diff, config: str | None, lines: Callable[[str], Sequence[str]]) -> Iterator[Notice]:
    """`config` is the settings file in use, from the repository's root."""
    for file in diff:
        for path in dict.fromkeys(filter(None, (file.path, file.old_path))):
            if path in (*OWN_PLACES, *codecov.PLACES, config) or path.startswith(".github/workflows/"):
                after = lines(file.path) if file.path else []
                if _matters(path, file, file.old_lines(after), after):
                    message = f"This change edits the coverage settings in {path}, and may be judged by its own."
                    yield Notice("settings-changed", message, path)
                    break


def _matters(path: str, file: FileDiff, before: Sequence[str], after: Sequence[str]) -> bool:
    if path.startswith(".github/workflows/"):
        changed = (line for hunk in file.hunks for line in (*hunk.removed, *hunk.added))
        return any("covbot" in line for line in before) and any(map(_DECISIVE_INPUT.search, changed))
    if path in codecov.PLACES:
        return bool(file.renamed_from) or _without_comments(before) != _without_comments(after)
    with contextlib.suppress(SettingsError):
        tables = [own_table("\n".join(text), path) or None for text in (before, after)]
        return tables[0] != tables[1] or bool(file.renamed_from and tables[0])
    return True


def _without_comments(lines: Sequence[str]) -> list[str]:
    every = "\n".join(lines).splitlines()  # YAML ends a line at more characters than git does
    return [line.rstrip() for line in every if line.strip() and not line.lstrip().startswith("#")]
