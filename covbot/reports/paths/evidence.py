"""What the contents of the repository's files say about a report's paths."""

import re
from collections import defaultdict
from collections.abc import Callable, Collection, Sequence
from functools import cache, cached_property
from typing import NamedTuple

from covbot.languages.outline import BLANK
from covbot.languages.registry import language_name
from covbot.model.coverage import FileCoverage
from covbot.model.paths import ancestors, folder
from covbot.reports.paths.index import FileIndex, tails

IMPOSSIBLE, POSSIBLE, LIKELY, EXACT = range(4)

_GO_MODULE = r'(?m)^\s*module\s+"?([^\s"]+)'
_PACKAGE = r"(?m)^\s*package\s+([\w.`]+)\s*(?:[;{]|/[/*]|$)"


class Disk(NamedTuple):
    """The work tree, including files that git does not list. Paths are from the root."""

    is_folder: Callable[[str], bool] = lambda _: False
    real_file: Callable[[str], str | None] = lambda _: None  # with links followed; None if there is no such file
    ignored: Callable[[Sequence[str]], Collection[str]] = lambda _: ()  # those that git ignores, there or not


class PathEvidence:
    def __init__(self, index: FileIndex, lines: Callable[[str], Sequence[str]], disk: Disk | None = None) -> None:
        self.index = index
        self.disk = disk or Disk()
        self.is_folder = cache(self.disk.is_folder)
        self.submodule_in = cache(self._submodule_in)
        self._lines = lines
        self._packages: dict[str, dict[str, list[str]]] = {}

    def is_submodule(self, path: str) -> bool:
        """git lists a submodule as it does a file."""
        return path in self.index.files and self.is_folder(path)

    def _submodule_in(self, foreign: str) -> str | None:
        """The submodule that a folder of another machine lies in: `libs/ui` for `/app/libs/ui/src`.

        A submodule with a one-word path, such as `app`, is not taken for just any folder of that name.
        """
        for place in ancestors(foreign):
            for tail in tails(place):
                is_telling = "/" in tail or tail == place or (place == foreign != f"/{tail}")
                if is_telling and self.is_submodule(tail):
                    return tail
        return None

    @cached_property
    def go_modules(self) -> dict[str, list[str]]:
        """The folders of each module path."""
        modules = defaultdict(list)
        for path in self.index.named("go.mod"):
            if found := re.search(_GO_MODULE, "\n".join(self._lines(path))):
                modules[found[1]].append(folder(path))
        return dict(modules)

    def declaring(self, package_path: str) -> list[str]:
        """The JVM files of this name that declare this package, whatever folder they are in."""
        package, _, name = package_path.rpartition("/")
        if name not in self._packages:
            self._packages[name] = defaultdict(list)
            for path in self.index.named(name):
                declared = "/".join(re.findall(_PACKAGE, "\n".join(self._lines(path))))  # Scala may chain several
                self._packages[name][declared.replace("`", "").replace(".", "/")].append(path)
        return self._packages[name].get(package, [])

    def is_too_short(self, path: str, coverage: FileCoverage) -> bool:
        return coverage.last_line > max(len(self._lines(path)), 1)

    def fit(self, path: str, coverage: FileCoverage) -> int:
        """How well the lines that a report lists suit a file."""
        if self.is_too_short(path, coverage):
            return IMPOSSIBLE
        if language_name(path) != "python":
            return POSSIBLE
        from covbot.languages.python.outline import python_outline

        lines = self._lines(path)
        shape = python_outline(lines)
        if shape is None:
            return POSSIBLE
        listed = {line for line in coverage.listed() if line > 1}
        if any(shape.mask[line] == BLANK for line in listed):
            return IMPOSSIBLE
        words = {first: lines[first - 1].lstrip() for first, _ in shape.places if first > 1}
        starts = {first for first, text in words.items() if not re.match(r"(else|finally)\s*:\s*(#|$)", text)}
        if listed == starts and bool(coverage.lines) == bool(shape.places):
            return EXACT
        return LIKELY if listed <= starts else POSSIBLE
