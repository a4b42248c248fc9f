"""Checking single values, whether they were typed as options or written in TOML. A parser raises ValueError."""

import re
from collections.abc import Callable, Sequence
from fractions import Fraction
from functools import cache
from typing import Any

from covbot.errors import SettingsError
from covbot.model.naming import LONGEST_NAME, MOST_PACKS
from covbot.model.settings import Rewrite, Selector

Parser = Callable[[object], object]


def checked(parse: Parser, value: object, where: str) -> Any:
    try:
        return parse(value)
    except ValueError as expected:
        shown = str(value[0] if isinstance(value, list) and len(value) == 1 else value)[:100]
        raise SettingsError(f"{where} is {shown!r}. It must be {expected}.") from None


def text(value: object) -> str:
    if not isinstance(value, str) or not value.strip() or "\0" in value:
        raise ValueError("some text")
    return value


def name(value: object) -> str:
    if not isinstance(value, str) or not value.isprintable() or not 0 < len(value.strip()) <= LONGEST_NAME:
        raise ValueError(f"a name of 1 to {LONGEST_NAME} printable characters")
    return value.strip()


def label(value: object) -> str:
    """Empty stands for no label."""
    return "" if value == "" else name(value)


def branch(value: object) -> str:
    """Stricter than git: https://git-scm.com/docs/git-check-ref-format"""
    parts = text(value).split("/")
    is_plain = all(re.fullmatch(r"\w+(?:[.-]\w+)*", part, re.ASCII) and not part.endswith(".lock") for part in parts)
    if not is_plain or parts[0] in ("HEAD", "refs", "heads", "tags", "remotes", "origin", "upstream"):
        raise ValueError("a plain name for a branch, such as coverage")
    return text(value)


def switch(value: object) -> bool:
    if not isinstance(value, bool):
        raise ValueError("true or false")
    return value


def percent(value: object) -> Fraction:
    match = re.fullmatch(r"([0-9]{1,9}(?:\.[0-9]{0,20})?|\.[0-9]{1,20})\s*%?", str(value).strip())
    if not match or Fraction(match[1]) > 100:
        raise ValueError("a percentage from 0 to 100, such as 80 or 2.5")
    return Fraction(match[1])


def target(value: object) -> Fraction | str:
    word = str(value).strip().lower()
    if word in ("auto", "off"):
        return word
    try:
        return percent(value)
    except ValueError as expected:
        raise ValueError(f"auto, off or {expected}") from None


def whole(least: int, most: int = 1_000_000_000) -> Parser:
    def parse(value: object) -> int:
        if not re.fullmatch(r"[0-9]{1,10}", str(value).strip()) or not least <= int(str(value)) <= most:
            raise ValueError(f"a whole number from {least} to {most:,}")
        return int(str(value))

    return parse


def one_of(*choices: str) -> Parser:
    def parse(value: object) -> object:
        if value not in choices:
            raise ValueError(f"{', '.join(choices[:-1])} or {choices[-1]}")
        return value

    return parse


def each(parser: Parser) -> Parser:
    """A list, or a single item for a list of one."""
    return lambda value: [parser(item) for item in (value if isinstance(value, list) else [value])]


def flagged_report(value: object) -> tuple[str, str]:
    """The report is empty for a flag that is to hold for all."""
    flag, equals, report = text(value).partition("=")
    if not flag.strip() or (equals and not report):
        raise ValueError("NAME or NAME=REPORT, such as api=api/coverage.xml")
    return name(flag), report


def shard(value: object) -> tuple[int, int]:
    found = re.fullmatch(r"\s*([0-9]{1,4})\s*/\s*([0-9]{1,4})\s*", str(value))
    if not found or not 1 <= int(found[1]) <= int(found[2]) <= MOST_PACKS:
        raise ValueError(f"I/N, such as 2/4, where I counts from 1 and N is at most {MOST_PACKS:,}")
    return int(found[1]), int(found[2])


def path_map(value: object) -> Rewrite:
    old, equals, new = text(value).replace("\\", "/").partition("=")
    if not equals or not (old or new):
        raise ValueError("FROM=TO, such as /app=src")
    start = re.compile(
        r"(?:/(?=[A-Za-z]:))?" + re.escape(old.removeprefix("./").rstrip("/")) + r"(?:/|$)" if old else ""
    )
    new = new.rstrip("/")

    def rewrite(path: str) -> str | None:
        match = start.match(path)
        return "/".join(part for part in (new, path[match.end() :]) if part) if match else None

    return rewrite


def pattern(value: object) -> str:
    try:
        gitignore([text(value)])
    except (ValueError, re.error):
        raise ValueError("a gitignore pattern") from None
    return text(value)


def gitignore(patterns: Sequence[str]) -> Selector:
    from pathspec import GitIgnoreSpec

    lines = [line.removeprefix(".") if line.startswith("./") else line for line in patterns]
    return cache(GitIgnoreSpec.from_lines(lines).match_file)


def gitignore_rulings(patterns: Sequence[str]) -> Callable[[str], bool | None]:
    """True where a pattern selects a path, false where one with `!` takes it back, and none where no pattern fits."""
    selected, mentioned = gitignore(patterns), gitignore([line.removeprefix("!") for line in patterns])
    return lambda path: selected(path) if mentioned(path) else None
