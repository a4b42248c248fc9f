"""Changed source files that no report lists: which to name, and which to count as missed."""

import re
from collections.abc import Sequence
from functools import cached_property

from covbot.analysis.workspace import Tree
from covbot.languages.registry import is_support, is_test, language_name
from covbot.model.coverage import MISS, Coverage, FileCoverage, pack
from covbot.model.diff import Diff, FileDiff
from covbot.model.paths import ancestors, folder, join
from covbot.model.settings import Selector

_NEVER_IMPORTED_BY_TESTS = re.compile(
    r"(?:^|/)(?:migrations?/|alembic/|__main__\.py$)|_(?:pb2|pb2_grpc|generated)\.py$"
)
# A notice about the file itself, and not prose such as "totals generated from the ledger".
_GENERATED = re.compile(
    r"@generated\b|(?-i:DO NOT (?:EDIT|MODIFY))"
    r"|\b(?:do not|don't) (?:edit|modify)(?: it| this(?: file)?)?(?: by hand| manually| directly|[.!]|\W*$)"
    r"|^\W*(?:\w+: )?(?:code |file |form implementation |this (?:\w+ ){0,3}(?:is|was|been) (?:an? )?)?"
    r"(?:auto-?|automatically |machine.)?generated"
    r"(?: (?:automatically|by|from|with|using|via|on|at|code|file|module|stub)\b|[.,:!]| -|\W*$)",
    re.I,
)


class Unlisted:
    def __init__(self, tree: Tree, diff: Diff, fresh: Coverage, expected: Selector) -> None:
        self._tree, self._diff, self._fresh, self._expected = tree, diff, fresh, expected

    def why_not_named(self, path: str) -> str | None:
        if not self._expected(path):
            return "no report measures its language"
        return "packaging, docs or an example" if is_support(path) else None

    def as_missed(self, file: FileDiff) -> FileCoverage | None:
        """The statements of a Python module that no test imports, if nothing else can explain its absence."""
        path = file.path or ""
        if file.old_path or language_name(path) != "python" or _NEVER_IMPORTED_BY_TESTS.search(path):
            return None
        if self.home(path) not in self._measured_folders or self._package(path) in self._packages_listed_in_full:
            return None
        if path in self._tree.perhaps_listed or self._tree.left_out(path):
            return None
        statements = self._tree.statements(path)
        if not statements or _is_generated(self._tree.lines(path), min(statements)):
            return None
        return FileCoverage(pack(dict.fromkeys(statements, MISS)))

    def home(self, path: str) -> str:
        """The file's folder, or the nearest above it that is not new; empty for the root."""
        known = (
            place for place in ancestors(folder(path)) if place in self._old_folders or place in self._measured_folders
        )
        return next(known, "")

    def _package(self, path: str) -> str | None:
        """The outermost package around a file. coverage.py looks for unimported files only inside packages."""
        outermost = None
        for place in ancestors(folder(path)):
            if join(place, "__init__.py") not in self._tree.files:
                break
            outermost = place
        return outermost

    @cached_property
    def _old_folders(self) -> set[str]:
        new = {file.path for file in self._diff if file.path != file.old_path}
        old = {folder(path) for path in self._tree.files if path not in new}
        return {place for inner in old for place in ancestors(inner)}

    @cached_property
    def _measured_folders(self) -> set[str]:
        return {folder(path) for path in self._fresh if language_name(path) == "python" and not is_test(path)} - {""}

    @cached_property
    def _packages_listed_in_full(self) -> set[str]:
        """Where the report lists files that never ran, it would list this one too unless told not to."""
        never_ran = (path for path, file in self._fresh.items() if max(file.lines, default=0) == MISS)
        return {package for path in never_ran if (package := self._package(path))}


def _is_generated(lines: Sequence[str], first_statement: int) -> bool:
    """By the comments and the docstring at its top, or a comment among its first imports."""
    notices = [*lines[: first_statement - 1], *(line for line in lines[:10] if line.startswith("#"))]
    return any(_GENERATED.search(line[:300]) for line in notices)
