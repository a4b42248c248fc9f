"""Noticing when a change edits the settings that judge it."""

import re
from collections.abc import Callable, Iterator, Mapping
from typing import NamedTuple

from covbot.errors import SettingsError
from covbot.model.diff import Diff, FileDiff
from covbot.model.naming import is_covbots_action
from covbot.model.notice import Notice, some
from covbot.settings.load import CODECOV_PLACES, OWN_PLACES, own_table
from covbot.settings.options import BY_NAME

_CI_FOLDERS = (
    *(f".{forge}/{kind}/" for forge in ("github", "gitea", "forgejo") for kind in ("workflows", "actions")),
    *(".gitlab/", ".buildkite/", ".circleci/", ".woodpecker/", ".azure-pipelines/"),
)
# A command goes on after a backslash, and in a folded YAML string on lines that start with an option.
_COMMAND = r"covbot\S* +(?:check|publish|pack)\b((?:\\\n|\n(?=\s*--\w)|.)*)"
_WORD = r"""(?:\$\{\{.*?\}\}|"[^"]*"|'[^']*'|[^\s\\])+"""
_USES = r"""\buses["']?\s*:"""
_MOST_KEYS, _LONGEST_KEY, _DEEPEST_KEY = 10, 100, 5


class SettingsChange(NamedTuple):
    path: str
    keys: tuple[str, ...]  # or the file's name, where no key tells what changed

    @property
    def notice(self) -> Notice:
        keys = "" if self.keys == (self.path,) else f" ({some(self.keys, _MOST_KEYS)})"
        message = f"This change edits the coverage settings in {self.path}{keys}, and may be judged by its own."
        return Notice("settings-changed", message, self.path)


def changed_settings(
    diff: Diff, in_use: Mapping[str, str], sides: Callable[[FileDiff], tuple[str, str]]
) -> Iterator[SettingsChange]:
    """`in_use` has the paths of the settings files, also behind a link, each with the name that it is read under.

    `sides` gives a file's text before and after the change.
    """
    # macOS and Windows read Covbot.toml for covbot.toml.
    names = {path.lower(): path for path in (*OWN_PLACES, *CODECOV_PLACES)}
    names |= {path.lower(): name for path, name in in_use.items()}
    for file in diff:
        for path in dict.fromkeys(filter(None, (file.path, file.old_path))):
            if path.lower() not in names and not _is_ci_file(path):
                continue
            if keys := _changed_keys(names.get(path.lower(), path), file, *sides(file)):
                yield SettingsChange(path, tuple(key[:_LONGEST_KEY] for key in keys))
                break


def _is_ci_file(path: str) -> bool:
    name = path.rpartition("/")[2]
    stem, _, ending = name.rpartition(".")
    is_pipeline = stem == ".woodpecker" or stem.endswith(".gitlab-ci") or stem.startswith("azure-pipelines")
    return path.startswith(_CI_FOLDERS) or name.startswith("Jenkinsfile") or (is_pipeline and ending in ("yml", "yaml"))


def _changed_keys(path: str, file: FileDiff, before: str, after: str) -> list[str]:
    is_ci_file = _is_ci_file(path) and not path.endswith(".toml")
    if is_ci_file and "covbot" not in before:
        return []
    read = _ci_settings if is_ci_file else _file_settings
    try:
        old, new = read(before, path), read(after, path)
    except SettingsError:
        return [path]
    if file.renamed_from and not is_ci_file:  # which puts all of it in force, or out of it
        return sorted({*old, *new})
    return sorted(key for key in {*old, *new} if old.get(key) != new.get(key))


def _file_settings(text: str, path: str) -> dict[str, object]:
    table = (_yaml(text, path) if path in CODECOV_PLACES else own_table(text, path)) or {}
    return dict(_dotted(table, "")) if isinstance(table, dict) else {path: table}


def _dotted(table: dict[str, object], prefix: str) -> Iterator[tuple[str, object]]:
    for key, value in table.items():
        if isinstance(value, dict) and value and prefix.count(".") < _DEEPEST_KEY:
            yield from _dotted(value, f"{prefix}{key}.")
        else:
            yield prefix + key, [value]  # so that a key without a value differs from none


def _ci_settings(text: str, path: str) -> dict[str, object]:
    """For each option that can change a verdict, what each of the file's covbot steps gives it."""
    found: dict[str, list[object]] = {}
    workflow = _yaml(text, path) if re.search(_USES, text) and path.endswith((".yml", ".yaml")) else None
    for number, step in enumerate([*_arguments(text), *_inputs(workflow)]):
        for key, value in {"covbot's steps": "", **step}.items():
            found.setdefault(key, []).append((number, value))
    return dict(found)


def _without_comments(text: str) -> list[str]:
    # YAML ends a line at more characters than git does.
    return [line.rstrip() for line in text.splitlines() if line.strip() and not line.lstrip().startswith("#")]


def _arguments(text: str) -> list[dict[str, str]]:
    """The options and other words of each covbot command in a CI file, less those that cannot change a verdict."""
    commands = []
    for arguments in re.findall(_COMMAND, "\n".join(_without_comments(text))):
        kept: dict[str, str] = {}
        words = iter(re.findall(_WORD, arguments))
        for word in words:
            name, has_value, _ = word.removeprefix("--").partition("=")
            option = BY_NAME.get(name.removeprefix("no-")) if word.startswith("--") else None
            if option and option.metavar and not has_value:
                word += "=" + next(words, "")
            if not option or option.can_change_a_verdict:
                key = option.name if option else "covbot's command"
                kept[key] = f"{kept.get(key, '')} {word}"
        commands.append(kept)
    return commands


def _inputs(node: object) -> Iterator[dict[str, str]]:
    """The inputs of each step that uses covbot's Action, less those that cannot change a verdict."""
    if isinstance(node, dict):
        uses, given = node.get("uses"), node.get("with")
        if isinstance(uses, str) and is_covbots_action(uses):
            inputs = given.items() if isinstance(given, dict) else ()
            yield {key: value for key, value in inputs if isinstance(value, str) and _is_decisive(key)}
        node = list(node.values())
    if isinstance(node, list):
        for inner in node:
            yield from _inputs(inner)


def _yaml(text: str, path: str) -> object:
    from covbot import yaml_tree

    return yaml_tree.parse(text, path).plain()


def _is_decisive(key: str) -> bool:
    return key == "reports" or (key in BY_NAME and BY_NAME[key].can_change_a_verdict)
