"""Checking the keys and values of covbot.toml, or of [tool.covbot] in pyproject.toml."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from covbot.errors import SettingsError
from covbot.settings import values
from covbot.settings.options import BY_NAME, OPTIONS
from covbot.settings.places import READ, WRITTEN
from covbot.settings.values import Parser, checked, each

Values = dict[str, Any]

_GATE_KEYS = {key: BY_NAME[key].parse for key in ("target", "project-target", "tolerance", "informational")}
_PATHS = {"paths": each(values.pattern)}
_TABLES: dict[str, Mapping[str, Parser]] = {
    "flags": {**_GATE_KEYS, **_PATHS, "reports": each(values.text), "carryforward": values.switch},
    "components": {**_GATE_KEYS, **_PATHS, "flags": each(values.name)},
}
_KEYS: dict[str, Parser] = {
    **{option.name: option.parse for option in OPTIONS if option.name not in ("config", "dry-run", "mutate")},
    "reports": each(values.text),
}
# Names that people bring from other tools.
_MEANT = {"threshold": "tolerance", "fail-under": "target", "exclude": "ignore", "compare-branch": "base"}


def checked_settings(table: Any, path: str, root: str) -> Values:
    """`root` is the way to the repository's root from where covbot runs."""
    plain = {key: value for key, value in _as_table(table, path, "tool.covbot").items() if key not in _TABLES}
    found = _checked(plain, _KEYS, path, "")
    for kind, keys in _TABLES.items():
        entries = _as_table(table.get(kind, {}), path, kind)
        found[kind] = {
            checked(values.name, name, f"{path}: a name under {kind}"): _checked(entry, keys, path, f"{kind}.{name}.")
            for name, entry in entries.items()
        }
    return _from_root(found, root)


def _as_table(table: Any, path: str, key: str) -> Values:
    if not isinstance(table, dict):
        raise SettingsError(f"{path}: {key} must be a table, as in [{key}{'.NAME' if key in _TABLES else ''}].")
    return table


def _checked(table: Any, keys: Mapping[str, Parser], path: str, prefix: str) -> Values:
    for key in _as_table(table, path, prefix.rstrip(".")):
        if key == "mutate":
            raise SettingsError(f"{path}: a settings file cannot start a program. Give --mutate on the command line.")
        if key not in keys:
            from difflib import get_close_matches

            known = [*keys, *(() if prefix else _TABLES)]
            close = [_MEANT[key]] if _MEANT.get(key) in keys else get_close_matches(key[:100], known, 1)
            advice = f"Did you mean {close[0]}?" if close else f"The settings are: {', '.join(sorted(known))}."
            raise SettingsError(f"{path}: there is no setting {prefix}{key[:100]}. {advice}")
    return {key: checked(keys[key], value, f"{path}: {prefix}{key}") for key, value in table.items()}


def _from_root(own: Values, root: str) -> Values:
    """A path in a settings file starts at the repository's root, wherever covbot runs."""

    def moved(path: str) -> str:
        return path if root == "." or path == "-" else str(Path(root, path))

    for table in own, *own["flags"].values():
        table |= {key: list(map(moved, table[key])) for key in ("reports", "base-report", "mutants") if key in table}
    own |= {key: moved(own[key]) for key in (*READ, *WRITTEN) if key in own}
    if "flag" in own:
        own["flag"] = [(name, path and moved(path)) for name, path in own["flag"]]
    return own
