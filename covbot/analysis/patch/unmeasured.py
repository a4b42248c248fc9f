"""Changed source files that no report lists: which to name, and which to count as missed."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import cache, cached_property
from itertools import islice

from covbot.analysis.edits.edit import outline_of
from covbot.analysis.patch.kinds import FileKinds
from covbot.analysis.workspace import Workspace
from covbot.languages import exclusions
from covbot.languages.kinds import opening_comments
from covbot.languages.language import Language
from covbot.languages.outline import Statement
from covbot.languages.registry import language_name, language_of
from covbot.model.coverage import MISS, Coverage, FileCoverage, pack
from covbot.model.diff import Diff, FileDiff
from covbot.model.paths import ancestors, extension, folder, join

# Weaker than a generator's notice, and enough not to blame the author for a file that nothing loads.
_NOT_BY_HAND = (
    r"(?im)(?-i:DO NOT (?:EDIT|MODIFY))|^\W*generated (?:by|from|with)\b"
    r"|\b(?:do not|don't) (?:edit|modify)(?: it| this(?: file)?)?(?: by hand| manually| directly|[.!]|\W*$)"
)
_FILES_LOOKED_AT = 50


def is_listed_by_tools(statement: Statement, language: Language) -> bool:
    """Whether the language's coverage tools would give this statement a row."""
    if statement.kind == "unparsed" or language.rows != "any-line":
        return statement.kind not in ("bracket", "declaration")
    in_function = statement.enclosing or statement.functions
    return statement.kind == "statement" and bool(in_function or not language.code_only_in_functions)


class UnlistedFiles:
    def __init__(self, workspace: Workspace, diff: Diff, fresh: Coverage, kinds: FileKinds) -> None:
        self._workspace, self._diff, self._fresh, self._kinds = workspace, diff, fresh, kinds
        self._would_have_rows = cache(self._lines_with_rows)
        self._lists_unloaded_files = cache(self._find_unloaded_file)

    def is_left_out(self, path: str) -> bool:
        """By the project's coverage settings, or by a marker in the file.

        Settings that name the folders to measure cannot have meant a new folder beside them, or at the root.
        """
        if exclusions.excludes_whole_file(self._workspace.lines(path)):
            return True
        if not self._workspace.left_out(path):
            return False
        place = folder(path)
        home = next((known for known in ancestors(place) if known in self._old_folders), "")
        if home == place:
            return True
        beside = {folder(known) for known in self._measured_folders[language_name(path)]}
        is_inside = any(known in self._measured_folders[language_name(path)] for known in ancestors(home))
        return is_inside or not (home == "" or home in beside)

    def as_missed(self, file: FileDiff) -> FileCoverage | None:
        """The statements of a new file that no test loads, if nothing else can explain its absence."""
        path, workspace = file.path or "", self._workspace
        language = language_of(path)
        if file.old_path or not language or not language.lists_only_loaded_files or path.endswith("__main__.py"):
            return None
        home = self.home(path)
        if home not in self._measured_folders[language_name(path)] or (not home and folder(path)):
            return None
        if (
            path in workspace.perhaps_listed
            or workspace.left_out(path)
            or re.search(_NOT_BY_HAND, opening_comments(workspace.lines(path)))
        ):
            return None
        if self._lists_unloaded_files(language_name(path), self._package(path)) or self._has_unlisted_kin(path):
            return None
        rows = self._would_have_rows(path)
        return FileCoverage(pack(dict.fromkeys(rows, MISS))) if rows else None

    def home(self, path: str) -> str:
        """The file's folder, or the nearest above it that is not new; empty for the root."""
        measured = self._measured_folders[language_name(path)]
        return next((place for place in ancestors(folder(path)) if place in self._old_folders or place in measured), "")

    def _lines_with_rows(self, path: str) -> frozenset[int]:
        language, lines = language_of(path), self._workspace.lines(path)
        outline = outline_of(path, lines)
        if language is None or outline is None or outline.declarations_only:
            return frozenset()
        if language.rows == "first-line":
            return self._workspace.statements(path) or frozenset()
        marked = list(exclusions.marked_ranges(lines))
        statements = map(outline.statement, range(len(outline.places)))
        code = (found for found in statements if is_listed_by_tools(found, language))
        kept = (found.first for found in code if not exclusions.is_marked(found, lines))
        return frozenset(line for line in kept if not any(line in excluded for excluded in marked))

    def _has_unlisted_kin(self, path: str) -> bool:
        """Whether old files like it are not listed either: one beside it, or all that are named like it."""
        name = path.rpartition("/")[2]
        ending = name[name.index(".") :] if name.count(".") > 1 else f"/{name}"  # `.module.ts`, or `/index.ts`
        old = [other for other in self._old_files if extension(other) == extension(path)]
        namesakes = [other for other in old if f"/{other}".endswith(ending)]
        namesakes = [] if any(other in self._fresh for other in namesakes) else namesakes
        beside = [other for other in old if folder(other) == folder(path)]
        return next(self._unlisted_code([*beside, *(namesakes if len(namesakes) > 1 else ())]), None) is not None

    def _unlisted_code(self, paths: Iterable[str]) -> Iterator[str]:
        workspace = self._workspace
        unlisted = (path for path in paths if path not in self._fresh and not path.endswith("__main__.py"))
        product = islice((path for path in unlisted if self._kinds.of(path) == "product"), _FILES_LOOKED_AT)
        unexplained = (path for path in product if not (workspace.left_out(path) or path in workspace.perhaps_listed))
        return (path for path in unexplained if self._would_have_rows(path))

    def _find_unloaded_file(self, language: str | None, package: str | None) -> bool:
        """Where the report lists files that never loaded, it would list a new one too unless told not to."""
        if language == "python" and package is None:
            return False  # coverage.py looks for such files only inside packages
        own = (item for item in self._fresh.items() if language_name(item[0]) == language)
        never_ran = (
            path for path, file in own if max(file.lines, default=0) == MISS and self._package(path) == package
        )
        return any(map(self._misses_its_top_level, islice(never_ran, _FILES_LOOKED_AT)))

    def _misses_its_top_level(self, path: str) -> bool:
        """A file of functions alone can have no hit although it loaded."""
        outline = outline_of(path, self._workspace.lines(path))
        if outline is None or language_name(path) == "python":
            return True
        top = (outline.statement(n) for n, parent in enumerate(outline.parents) if parent < 0)
        return any(found.kind in ("statement", "declaration") and self._fresh[path].at(found.first) for found in top)

    def _package(self, path: str) -> str | None:
        """The outermost Python package around a file."""
        outermost = None
        for place in ancestors(folder(path)) if language_name(path) == "python" else ():
            if join(place, "__init__.py") not in self._workspace.files:
                break
            outermost = place
        return outermost

    @cached_property
    def _old_files(self) -> list[str]:
        new = {file.path for file in self._diff if file.path != file.old_path}
        return sorted(path for path in self._workspace.files if path not in new)

    @cached_property
    def _old_folders(self) -> set[str]:
        return {place for inner in set(map(folder, self._old_files)) for place in ancestors(inner)}

    @cached_property
    def _measured_folders(self) -> defaultdict[str | None, set[str]]:
        """For each language, the folders that hold measured files other than tests."""
        found = defaultdict[str | None, set[str]](set)
        for path in self._fresh:
            places = found[language_name(path)]
            if folder(path) not in places and self._kinds.of(path) == "product":
                places.add(folder(path))
        return found
