"""Noticing when a change edits the settings that judge it."""

import contextlib
import re
from collections.abc import Callable, Iterator, Sequence

from covbot.errors import SettingsError
from covbot.model.diff import Diff, FileDiff
from covbot.model.notice import Notice
from covbot.settings import codecov
from covbot.settings.load import OWN_PLACES
from covbot.settings.options import BY_NAME
from covbot.settings.toml import own_table

_CI_FILE = re.compile(
    r"\.(?:github|gitea|forgejo)/(?:workflows|actions)/.+|\.(?:gitlab|buildkite|circleci|woodpecker)/.+"
    r"|\.azure-pipelines/.+|(?:.+/)?(?:[^/]*\.gitlab-ci|\.woodpecker|azure-pipelines[^/]*)\.ya?ml|(?:.+/)?Jenkinsfile[^/]*"
)
# A command goes on after a backslash, and in a folded YAML string on lines that start with an option.
_COMMAND = r"covbot\S* +(?:check|publish)\b((?:\\\n|\n(?=\s*--\w)|.)*)"
_WORD = r"""(?:\$\{\{.*?\}\}|"[^"]*"|'[^']*'|[^\s\\])+"""


def changed_settings(diff: Diff, config: str | None, lines: Callable[[str], Sequence[str]]) -> Iterator[Notice]:
    """`config` is the settings file in use, from the repository's root."""
    for file in diff:
        for path in dict.fromkeys(filter(None, (file.path, file.old_path))):
            if path in (*OWN_PLACES, *codecov.PLACES, config) or _CI_FILE.fullmatch(path):
                after = lines(file.path) if file.path else []
                if _matters(path, file, "\n".join(file.old_lines(after)), "\n".join(after)):
                    message = f"This change edits the coverage settings in {path}, and may be judged by its own."
                    yield Notice("settings-changed", message, path)
                    break


def _matters(path: str, file: FileDiff, before: str, after: str) -> bool:
    if path in codecov.PLACES:
        return bool(file.renamed_from) or _without_comments(before) != _without_comments(after)
    if _CI_FILE.fullmatch(path) and not path.endswith(".toml"):
        if "covbot" not in before:
            return False
        return _arguments(before) != _arguments(after) or _inputs(before) != _inputs(after)
    with contextlib.suppress(SettingsError):
        tables = [own_table(text, path) or None for text in (before, after)]
        return tables[0] != tables[1] or bool(file.renamed_from and tables[0])
    return True


def _without_comments(text: str) -> list[str]:
    # YAML ends a line at more characters than git does.
    return [line.rstrip() for line in text.splitlines() if line.strip() and not line.lstrip().startswith("#")]


def _arguments(text: str) -> list[list[str]]:
    """The words of each covbot command in a CI file, less the options that cannot change a verdict."""
    commands = []
    for arguments in re.findall(_COMMAND, "\n".join(_without_comments(text))):
        kept, words = [], iter(re.findall(_WORD, arguments))
        for word in words:
            name, has_value, _ = word.removeprefix("--").partition("=")
            option = BY_NAME.get(name.removeprefix("no-")) if word.startswith("--") else None
            if not option or option.affects == "verdict":
                kept.append(word)
            elif option.metavar and not has_value:
                next(words, None)
        commands.append(kept)
    return commands


def _inputs(text: str) -> list[dict[str, str]]:
    """The inputs of each step that uses covbot's Action, less those that cannot change a verdict."""
    if "uses" not in text:
        return []
    import yaml

    try:
        waiting = [yaml.load(text, yaml.BaseLoader)]
    except (yaml.YAMLError, RecursionError):
        return []
    steps, seen = [], set()
    while waiting:
        node = waiting.pop()
        if id(node) in seen or not isinstance(node, dict | list):  # aliases can repeat a node without end
            continue
        seen.add(id(node))
        waiting += node.values() if isinstance(node, dict) else node
        uses = node.get("uses") if isinstance(node, dict) else None
        if isinstance(node, dict) and isinstance(uses, str) and ("covbot" in uses.lower() or uses == "./"):
            given = node["with"].items() if isinstance(node.get("with"), dict) else ()
            steps.append({key: value for key, value in given if isinstance(value, str) and _is_decisive(key)})
    return steps


def _is_decisive(key: str) -> bool:
    return key == "reports" or (key in BY_NAME and BY_NAME[key].affects == "verdict")
