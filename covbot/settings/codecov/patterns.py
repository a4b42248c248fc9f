"""Codecov's patterns, which are not gitignore's: each is a prefix, a glob or a regular expression, told by its look."""

import re
import warnings
from collections.abc import Callable, Iterable
from functools import lru_cache, partial

from covbot.model.settings import Rewrite, Selector
from covbot.settings.codecov.entry import Entry

_GLOB_PART = re.compile(r"\*+|\[!?+\]?+[^\]]*\]|.", re.DOTALL)
_LEADING = re.compile(r"(?:\.{0,2}/)*")
_QUOTED = "a pattern in quotes"


def paths(*lists: Entry) -> Selector | None:
    texts = [text for text in _texts(*lists) if text not in ("./", "!./")]
    return _selection(texts, lambda text: _path_pattern(text.removeprefix("./"), whole=True))


def paths_without(kept: Entry, ignored: Entry) -> Selector | None:
    is_ignored, is_kept = paths(ignored), paths(kept)
    if not is_ignored:
        return is_kept
    return lambda path: not is_ignored(path) and (is_kept is None or is_kept(path))


def branches(entry: Entry) -> Selector | None:
    return _selection(_texts(entry), _branch_pattern)


def flag_names(entry: Entry) -> Selector | None:
    names = {item.name() for item in entry.items()}
    return names.__contains__ if names else None


def flag_regexes(entry: Entry) -> Selector | None:
    found = []
    for item in entry.items():
        pattern = _compiled(item.text(_QUOTED))
        if not pattern:
            raise item.unusable("a regular expression, such as unit.*")
        found.append(pattern)
    return partial(_fits_any, found) if found else None


def fix(entry: Entry) -> Rewrite:
    """Codecov strips leading dots and slashes from a path, so a rule is tried with and without them."""
    wanted = 'a rule in quotes, such as "old/::new/", "old/::" or "::new/"'
    old, separator, new = entry.text(wanted).partition("::")
    if not separator:
        raise entry.unusable(wanted)
    start = _path_pattern(old, whole=False)
    bare_start = _path_pattern(_bare(old), whole=False) if _bare(old) else None

    def rewrite(path: str) -> str | None:
        match = start.match(path) or (bare_start and bare_start.match(_bare(path)))
        if not match:
            return None
        rest = match.string[match.end() :]
        joint = "/" if not match[0] or match[0].endswith("/") else ""
        return _bare(re.sub("//+", "/", new + joint + (rest if match[0] else _bare(rest))))

    return rewrite


def _texts(*lists: Entry) -> list[str]:
    return [item.text(_QUOTED) for entry in lists for item in entry.items()]


def _selection(texts: Iterable[str], as_pattern: Callable[[str], re.Pattern[str]]) -> Selector | None:
    """A negated pattern wins wherever it stands. With only such patterns, everything else is selected."""
    texts = [text for text in texts if text not in ("", "!")]
    if not texts:
        return None
    wanted = [as_pattern(text) for text in texts if not text.startswith("!")]
    unwanted = [as_pattern(text[1:]) for text in texts if text.startswith("!")]
    return lambda name: not _fits_any(unwanted, name) and (not wanted or _fits_any(wanted, name))


def _fits_any(patterns: Iterable[re.Pattern[str]], name: str) -> bool:
    return any(pattern.match(name) for pattern in patterns)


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
