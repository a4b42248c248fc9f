"""Changed files and statements that no report lists: which to name, which to count as missed, and which need no row."""

import re
from collections.abc import Iterable, Iterator
from functools import cache, cached_property
from itertools import islice
from typing import Literal

from covbot.analysis.edits.edit import outline_of
from covbot.analysis.patch.evidence import Evidence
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
_IN_BLOCK_COMMENT = r"(?:/\*|\*(?: |$))(?!.*\*/.)|\*/$"
# Tools list no row for a bare `break` or `int count;`, so a block that holds nothing else needs none.
_ACTS = frozenset({"(", "=", "+=", "-=", "++", "--", "<<", "throw"})


def is_listed_by_tools(statement: Statement, language: Language) -> bool:
    """Whether the language's coverage tools would give this statement a row."""
    if statement.kind == "unparsed" or language.rows != "any-line":
        return statement.kind not in ("bracket", "declaration")
    in_function = statement.enclosing or statement.functions
    return statement.kind == "statement" and bool(in_function or not language.code_only_in_functions)


def _is_program(path: str) -> bool:
    language = language_of(path)
    return bool(language and language.program_file and path.endswith(language.program_file))


class UnlistedFiles:
    def __init__(self, workspace: Workspace, diff: Diff, fresh: Coverage, kinds: FileKinds) -> None:
        self._workspace, self._diff, self._fresh, self._kinds = workspace, diff, fresh, kinds
        self._measured_folders = cache(self._find_measured_folders)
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
        beside = {folder(known) for known in self._measured_folders(language_name(path))}
        is_inside = any(known in self._measured_folders(language_name(path)) for known in ancestors(home))
        return is_inside or not (home == "" or home in beside)

    def as_missed(self, file: FileDiff) -> FileCoverage | None:
        """The statements of a new file that no test loads, if nothing else can explain its absence."""
        path, workspace = file.path or "", self._workspace
        language = language_of(path)
        if file.old_path or not language or not language.lists_only_loaded_files or _is_program(path):
            return None
        home = self.home(path)
        if home not in self._measured_folders(language_name(path)) or (not home and folder(path)):
            return None
        if (
            path in workspace.perhaps_listed
            or workspace.left_out(path)
            or re.search(_NOT_BY_HAND, opening_comments(workspace.lines(path)))
        ):
            return None
        if self._has_unlisted_kin(path):
            return None
        package = self._package(path)
        is_searched = package is not None or not language.searches_only_packages
        if is_searched and self._lists_unloaded_files(language_name(path), package):
            return None
        rows = self._would_have_rows(path)
        return FileCoverage(pack(dict.fromkeys(rows, MISS))) if rows else None

    def home(self, path: str) -> str:
        """The file's folder, or the nearest above it that is not new; empty for the root."""
        measured = self._measured_folders(language_name(path))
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
        unlisted = (path for path in paths if path not in self._fresh and not _is_program(path))
        product = islice((path for path in unlisted if self._kinds.of(path) == "product"), _FILES_LOOKED_AT)
        unexplained = (path for path in product if not (workspace.left_out(path) or path in workspace.perhaps_listed))
        return (path for path in unexplained if self._would_have_rows(path))

    def _find_unloaded_file(self, language: str | None, package: str | None) -> bool:
        """Where the report lists files that never loaded, it would list a new one too unless told not to."""
        own = (item for item in self._fresh.items() if language_name(item[0]) == language)
        never_ran = (
            path for path, file in own if max(file.lines, default=0) == MISS and self._package(path) == package
        )
        return any(map(self._misses_its_top_level, islice(never_ran, _FILES_LOOKED_AT)))

    def _misses_its_top_level(self, path: str) -> bool:
        """A file of functions alone can have no hit although it loaded."""
        language, outline = language_of(path), outline_of(path, self._workspace.lines(path))
        if language is None or outline is None or language.rows == "first-line":  # where a header's row is top level
            return True
        top = (outline.statement(n) for n, parent in enumerate(outline.parents) if parent < 0)
        return any(found.kind in ("statement", "declaration") and self._fresh[path].at(found.first) for found in top)

    def _package(self, path: str) -> str | None:
        """The outermost package around a file, where that matters to its coverage tool."""
        language = language_of(path)
        if language is None or not language.searches_only_packages:
            return None
        outermost = None
        for place in ancestors(folder(path)):
            if join(place, f"{language.package_file}.{extension(path)}") not in self._workspace.files:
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

    def _find_measured_folders(self, language: str | None) -> set[str]:
        """The folders that hold measured files of this language, other than tests."""
        found = set()
        for path in self._fresh:
            if folder(path) not in found and language_name(path) == language and self._kinds.of(path) == "product":
                found.add(folder(path))
        return found


def rowless_changes(diff: FileDiff, coverage: FileCoverage, language: Language) -> Iterator[int]:
    """For code that could not be parsed: the changed lines without a row, which may be part of a missed statement.

    The line before a deletion stands for it, unless that line ran.
    """
    for hunk in diff.hunks:
        added = [line for line, text in enumerate(hunk.added, hunk.new_start) if _looks_like_code(text, language)]
        yield from (line for line in added if not coverage.at(line))
        before = max(hunk.new_start - 1, 1)
        removes_code = any(_looks_like_code(text, language) for text in hunk.removed)
        if removes_code and not added and coverage.at(before) <= MISS:
            yield before


def _looks_like_code(line: str, language: Language) -> bool:
    text = line.strip("()[]{},; \t")
    if language.comment_mark == "//" and re.match(_IN_BLOCK_COMMENT, text):
        return False
    return bool(text) and not (language.comment_mark and text.startswith(language.comment_mark))


class RowlessStatements:
    def __init__(self, path: str, evidence: Evidence, workspace: Workspace) -> None:
        self._path, self._evidence, self._workspace = path, evidence, workspace

    def ruling(self, statement: Statement) -> Literal["unlisted", "excluded", "not-code"]:
        evidence = self._evidence
        if evidence.language.rows == "first-line":
            would_be_listed = self._workspace.statements(self._path) or ()
            return "unlisted" if statement.first in would_be_listed else "excluded"
        if any(statement.first in lines for lines in self._marked) or exclusions.is_marked(statement, evidence.text):
            return "excluded"
        is_code = statement.kind in ("statement", "label") and (statement.enclosing or statement.functions)
        return "unlisted" if is_code and self._is_in_unlisted_code(statement) else "not-code"

    def _is_in_unlisted_code(self, statement: Statement) -> bool:
        """In a function or a conditional block that has no row at all, such as one that was never compiled."""
        is_listed = self._evidence.is_listed
        functions = statement.enclosing or statement.functions
        if not is_listed(range(functions[0].start, functions[0].end + 1)):
            return True
        words = statement.key
        decides = any(condition.kind != "loop" for condition in statement.conditions)
        if _ACTS.isdisjoint(words) and not decides and not ("return" in words and len(words) > 1):
            return False
        decisions = (block for block in statement.blocks if block.kind not in ("function", "class", "plain"))
        around = [*(block.lines for block in decisions), *(r for r in self._conditionals if statement.first in r)]
        starts = [statement.first, *(block.header_end for block in statement.blocks if block.kind == "plain")]
        attribute = self._evidence.language.conditional_attribute
        lines_above = (self._evidence.text[line - 2].lstrip() for line in starts if line > 1)
        if attribute and any(line.startswith(attribute) for line in lines_above):
            return True
        return not all(map(is_listed, around))

    @cached_property
    def _marked(self) -> list[range]:
        return list(exclusions.marked_ranges(self._evidence.text))

    @cached_property
    def _conditionals(self) -> list[range]:
        has_preprocessor = self._evidence.language.has_preprocessor
        return list(exclusions.preprocessor_branches(self._evidence.text)) if has_preprocessor else []
