"""Which files the settings of Jest, Vitest, nyc, c8 and SimpleCov keep out of their reports.

No code is run, so only values that are written out are read. Where a setting is computed or not understood, it leaves
nothing out: a file that is named as lacking data is better than one that is passed over by mistake.
"""

import posixpath
import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from functools import cache
from pathlib import Path

from covbot.languages.registry import language_name
from covbot.model.paths import ancestors, folder

# Whether a tool leaves out this path, given from the folder of its settings.
_Rule = Callable[[str], bool]
# The text of a settings file, by its name in one folder. Empty if there is none.
_Reader = Callable[[str], str]

_LARGEST_FILE = 256 << 10
_SCRIPTS = "js", "ts", "mjs", "cjs", "mts", "cts"
_SIMPLECOV_FILES = ".simplecov", "spec/spec_helper.rb", "spec/rails_helper.rb", "test/test_helper.rb"
_STRING = r""""(?:[^"\\\n]|\\.)*+"|'(?:[^'\\\n]|\\.)*+'"""
_TOKEN = rf"//.*|/\*(?s:.*?)(?:\*/|\Z)|({_STRING}|`[^`]*`|\w+|\S)"
_FILTER = rf"(?m)^[ \t]*(?:SimpleCov\.)?add_filter[ (\[]+((?:(?:{_STRING})(?:,\s*)?)+|%w[\[(][^\])]*+)"
_GLOB_PART = r"\*\*/|/\*\*$|[?*+@!]?\(|\[[\w-]+\]|."
_GLOB_PARTS = {"**/": "(?:.*/)?", "/**": "/.*", "*": "[^/]*", "?": "[^/]", "|": "|"}
_MOST_WILDCARDS = 8  # matching takes longer with each


class ToolSettings:
    """Paths are relative to `root`. Each has the nearest settings, from its folder up to the root."""

    def __init__(self, root: Path, locate: Callable[[Path], Path] = Path) -> None:
        """`locate` gives the file to read in place of a settings file."""
        self._rules = cache(lambda find, place: list(find(lambda name: _read(locate(root / place / name)))))

    def leaves_out(self, path: str) -> bool:
        """Where several tools have settings, only what all of them leave out."""
        language = language_name(path)
        if language not in ("javascript", "vue", "svelte", "ruby"):
            return False
        for place in (*ancestors(folder(path)), ""):
            if rules := self._rules(_ruby_rules if language == "ruby" else _javascript_rules, place):
                return all(rule(path[len(place) :].lstrip("/")) for rule in rules)
        return False


def _ruby_rules(read: _Reader) -> Iterator[_Rule]:
    """SimpleCov looks for a filter's text anywhere in the path, which starts with a slash."""
    texts: list[str] = []
    for name in _SIMPLECOV_FILES:
        for found in re.findall(_FILTER, read(name)):
            texts += found[3:].split() if found[0] == "%" else [text[1:-1] for text in re.findall(_STRING, found)]
    if texts:
        yield lambda path: any(text and text in f"/{path}" for text in texts)


def _javascript_rules(read: _Reader) -> Iterator[_Rule]:
    def first(*names: str) -> list[str]:
        text = next(filter(None, map(read, names)), "")
        return list(filter(None, re.findall(_TOKEN, text)))

    package = first("package.json")
    vitest = first(*(f"{tool}.config.{ending}" for tool in ("vitest", "vite") for ending in _SCRIPTS))
    rules = (
        _jest(first(*(f"jest.config.{ending}" for ending in (*_SCRIPTS, "json"))) or _value(package, "jest")),
        _include_and_exclude(_value(vitest, "coverage")),
        _include_and_exclude(first(".nycrc", ".nycrc.json") or _value(package, "nyc")),
        _include_and_exclude(first(".c8rc", ".c8rc.json") or _value(package, "c8")),
    )
    return filter(None, rules)


def _jest(settings: Sequence[str]) -> _Rule | None:
    globs, are_all = _strings(settings, "collectCoverageFrom")
    ignored, _ = _strings(settings, "coveragePathIgnorePatterns")
    roots, is_written_out = _strings(settings, "rootDir")
    if not (globs or ignored) or not is_written_out:
        return None
    root = roots[0] if roots else "."

    def leaves_out(path: str) -> bool:
        path = posixpath.relpath(f"/{path}", f"/{root}")
        if any(_is_found(pattern.replace("<rootDir>", "^"), f"/{path}") for pattern in ignored):
            return True
        return are_all and _is_rejected([glob.replace("<rootDir>/", "") for glob in globs], path)

    return leaves_out


def _include_and_exclude(settings: Sequence[str]) -> _Rule | None:
    """In these lists, a folder's name stands for everything in it."""
    (included, are_all), (excluded, _) = _strings(settings, "include"), _strings(settings, "exclude")
    if not (included or excluded):
        return None
    kept = [glob[1:] for glob in excluded if glob.startswith("!")]

    def matches(glob: str, path: str) -> bool | None:
        return _matches(glob, path) or _matches(f"{glob.rstrip('/')}/**", path)

    def leaves_out(path: str) -> bool:
        if are_all and included and all(matches(glob, path) is False for glob in included):
            return True
        return any(matches(glob, path) for glob in excluded) and all(matches(glob, path) is False for glob in kept)

    return leaves_out


def _is_rejected(globs: Sequence[str], path: str) -> bool:
    """The last glob that matches decides, and one that starts with `!` rejects."""
    for glob in reversed(globs):
        found = _matches(glob.removeprefix("!"), path)
        if found is not False:
            return bool(found) and glob.startswith("!")
    return not all(glob.startswith("!") for glob in globs)


def _matches(glob: str, path: str) -> bool | None:
    """None for a glob that is not understood."""
    if "!" in glob or "\\" in glob or ".." in glob or len(re.findall(r"\*+|\+", glob)) > _MOST_WILDCARDS:
        return None
    pattern, closers = "", list[str]()
    for part in re.findall(_GLOB_PART, re.sub(r"(?<![^/])\*\*(?=[^/])", "**/*", glob.removeprefix("./"))):
        if part == "{" or part.endswith("("):
            pattern += "(?:"
            closers.append(")" + part[:-1].replace("@", ""))
        elif part in ("}", ")") and closers:
            pattern += closers.pop()
        elif part == "," and closers:
            pattern += "|"
        else:
            pattern += _GLOB_PARTS.get(part) or (part if len(part) > 1 else re.escape(part))
    with suppress(re.error, RecursionError):
        return glob == "**" or bool(re.fullmatch(pattern, path))
    return None


def _is_found(pattern: str, text: str) -> bool:
    with suppress(re.error, RecursionError, OverflowError):
        return bool(re.search(pattern, text))
    return False


def _value(tokens: Sequence[str], key: str) -> list[str]:
    """The tokens of a key's value. A key that has several, as in a list of projects, has a value of `?`."""
    starts = [n + 2 for n, token in enumerate(tokens[:-2]) if token.strip("'\"") == key and tokens[n + 1] == ":"]
    # In package.json, a tool's name is also a key among the scripts and the dependencies.
    starts = [start for start in starts if tokens[start] == "{"] or starts
    if len(starts) != 1:
        return ["?"] if starts else []
    depth = 0
    for stop in range(starts[0], len(tokens)):
        depth += (tokens[stop] in "[{(") - (tokens[stop] in "]})")
        if depth < 0 or (depth == 0 and tokens[stop] == ","):
            return list(tokens[starts[0] : stop])
    return ["?"]


def _strings(tokens: Sequence[str], key: str) -> tuple[list[str], bool]:
    """The plain strings in a key's array, and whether it holds nothing else."""
    value = _value(tokens, key)
    inside = value[1:-1] if value[:1] == ["["] and value[-1] == "]" else value
    items, depth = list[list[str]]([[]]), 0
    for token in inside:
        depth += (token in "[{(") - (token in "]})")
        if token == "," and not depth:
            items.append([])
        else:
            items[-1].append(token)
    plain = [item[0] for item in items if len(item) == 1 and item[0][0] in "'\""]
    return [re.sub(r"\\(.)", r"\1", text[1:-1]) for text in plain], len(plain) == sum(map(bool, items))


def _read(file: Path) -> str:
    with suppress(OSError):
        if file.is_file() and file.stat().st_size <= _LARGEST_FILE:
            return file.read_text(encoding="utf-8-sig", errors="replace")
    return ""
