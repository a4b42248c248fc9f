"""Codecov's patterns, which are not gitignore's: each is a prefix, a glob or a regular expression, told by its look."""

import re
import warnings
from collections.abc import Iterable
from dataclasses import dataclass
from functools import lru_cache

from covbot.model.settings import Rewrite, Selector
from covbot.settings.codecov.entry import Entry

_GLOB_PART = re.compile(r"\*+|\[!?+\]?+[^\]]*\]|.", re.DOTALL)
_LEADING = re.compile(r"(?:\.{0,2}/)*")
_QUOTED = "a pattern in quotes"


@dataclass(frozen=True)
class _Selection:
    """A negated pattern wins wherever it stands. With only such patterns, everything else is selected."""

    wanted: tuple[re.Pattern[str], ...]
    unwanted: tuple[re.Pattern[str], ...] = ()

    def __call__(self, name: str) -> bool:
        if any(pattern.match(name) for pattern in self.unwanted):
            return False
        return not self.wanted or any(pattern.match(name) for pattern in self.wanted)


@dataclass(frozen=True)
class _Without:
    kept: Selector | None
    ignored: Selector

    def __call__(self, path: str) -> bool:
        return not self.ignored(path) and (self.kept is None or self.kept(path))


@dataclass(frozen=True)
class _Fix:
    """Codecov strips leading dots and slashes from a path, so a rule is tried with and without them."""

    old: re.Pattern[str]
    bare_old: re.Pattern[str] | None
    new: str

    def __call__(self, path: str) -> str | None:
        match = self.old.match(path) or (self.bare_old and self.bare_old.match(_bare(path)))
        if not match:
            return None
        rest = match.string[match.end() :]
        joint = "/" if not match[0] or match[0].endswith("/") else ""
        return _bare(re.sub("//+", "/", self.new + joint + (rest if match[0] else _bare(rest))))


def paths(*lists: Entry) -> Selector | None:
    signed = ((negated, text.removeprefix("./")) for negated, text in _signed(lists))
    return _selection((negated, _path_pattern(text, whole=True)) for negated, text in signed if text)


def paths_without(kept: Entry, ignored: Entry) -> Selector | None:
    unwanted = paths(ignored)
    return _Without(paths(kept), unwanted) if unwanted else paths(kept)


def branches(entry: Entry) -> Selector | None:
    return _selection((negated, _branch_pattern(text)) for negated, text in _signed([entry]))


def flag_names(entry: Entry) -> Selector | None:
    return _selection((False, re.compile(re.escape(item.name()) + r"\Z")) for item in entry.items())


def flag_regexes(entry: Entry) -> Selector | None:
    found = []
    for item in entry.items():
        pattern = _compiled(item.text(_QUOTED))
        if not pattern:
            raise item.unusable("a regular expression, such as unit.*")
        found.append((False, pattern))
    return _selection(found)


def fix(entry: Entry) -> Rewrite:
    wanted = 'a rule in quotes, such as "old/::new/", "old/::" or "::new/"'
    old, separator, new = entry.text(wanted).partition("::")
    if not separator:
        raise entry.unusable(wanted)
    bare = _path_pattern(_bare(old), whole=False) if _bare(old) else None
    return _Fix(_path_pattern(old, whole=False), bare, new)


def _signed(lists: Iterable[Entry]) -> list[tuple[bool, str]]:
    texts = (item.text(_QUOTED) for entry in lists for item in entry.items())
    return [(text.startswith("!"), text.removeprefix("!")) for text in texts if text.removeprefix("!")]


def _selection(signed: Iterable[tuple[bool, re.Pattern[str]]]) -> Selector | None:
    patterns = list(signed)
    wanted = tuple(pattern for negated, pattern in patterns if not negated)
    unwanted = tuple(pattern for negated, pattern in patterns if negated)
    return _Selection(wanted, unwanted) if patterns else None


@lru_cache(maxsize=4096)
def _path_pattern(text: str, *, whole: bool) -> re.Pattern[str]:
    """To be matched from the start of a path. With `whole`, a glob must also reach its end."""
    if not re.search(r"[*$\[\]]|^\^", text):
        return re.compile(re.escape(text))
    globbed = "**" in text or "/*" in text or ("*" in text and not re.search(r"[.\]]\*", text))
    return (None if globbed else _compiled(text)) or _glob(text, whole=whole)


def _branch_pattern(text: str) -> re.Pattern[str]:
    """A branch's exact name, or a regular expression for its whole name in which a lone `*` stands for any text."""
    name = text.strip().removeprefix("origin/").removeprefix("refs/heads/")
    exact = re.escape(name)
    starred = re.sub(r"(?<![.*])\*+", ".*", name)
    return _compiled(rf"{exact}\Z|(?:{starred})\Z") or re.compile(re.sub(r"(?:\\\*)+", ".*", exact) + r"\Z")


def _glob(text: str, *, whole: bool) -> re.Pattern[str]:
    return re.compile("".join(map(_glob_part, _GLOB_PART.findall(text))) + (r"\Z" if whole else ""), re.DOTALL)


def _glob_part(part: str) -> str:
    if part.startswith("*"):
        return "[^/]*" if part == "*" else ".*"
    if part == "?":
        return "."
    if len(part) > 1:
        negated = part[1] == "!"
        members = "-".join(map(re.escape, re.split("-+", part[1 + negated : -1])))
        letters = f"[{'^' * negated}{members}]"
        if _compiled(letters):
            return letters
    return re.escape(part)


def _compiled(text: str) -> re.Pattern[str] | None:
    # `re` warns about sets such as `[[a]`, and reads them all the same.
    with warnings.catch_warnings(action="ignore"):
        try:
            return re.compile(text)
        except (re.error, OverflowError, RecursionError, ValueError):
            return None


def _bare(path: str) -> str:
    return _LEADING.sub("", path, count=1)
