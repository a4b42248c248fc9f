"""Proving that statements differ only by a rename.

`total = price(x)` is `t = price(x)` renamed only if all of this holds:

- The change renames a *definition* from `t` to `total`. Calling another function that exists is no rename.
- No use of `t` is left in that definition's scope.
- `total` was not in use there before, so swapping or merging two variables is no rename.
"""

import re
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from functools import cache, cached_property
from typing import NamedTuple

from covbot.analysis.edits.edit import Edit, outline_of
from covbot.analysis.workspace import Workspace
from covbot.languages.outline import LABEL, MEMBER, SEPARATOR, VARIABLE, Statement, names
from covbot.languages.registry import LANGUAGES, language_name, language_of
from covbot.model.diff import FileDiff

# With one of these in a function, a variable can be reached without its name standing in the code.
_INDIRECT_ACCESS = frozenset(
    {"Global", "Nonlocal", "global"}
    | {VARIABLE + name for name in ("locals", "vars", "eval", "exec", "compact", "extract", "binding")}
)
# If more files than this hold the name, it is too common to prove anything about.
_MOST_FILES = 60

Pair = tuple[Statement, Statement]


class _Rename(NamedTuple):
    old: str
    new: str
    file: "_ChangedFile"
    scope: range | None  # the new lines in which a local name holds; None for a name that other files can use
    is_parameter: bool = False
    is_member: bool = False


class _Names:
    """The names in one version of a file."""

    def __init__(self, path: str, lines: Sequence[str]) -> None:
        outline = outline_of(path, lines)
        self.statements = [outline.statement(n) for n in range(len(outline.places))] if outline else []
        self.is_complete = outline is not None

    def within(self, lines: range) -> set[str]:
        """All the words of the statements on these lines."""
        return {word for found in self.statements if found.first in lines for word in found.key.split(SEPARATOR)}

    def is_local(self, statement: Statement, word: str) -> bool:
        if word[:2] != VARIABLE:
            return False
        functions = statement.enclosing
        return word[2:] in statement.parameters or any(word[2:] in self._locals[span.start] for span in functions)

    @cached_property
    def shared(self) -> set[str]:
        """The names that are no local variable or parameter, each with its mark."""
        return {word for found in self.statements for word in names(found.key) if not self.is_local(found, word)}

    @cached_property
    def defined(self) -> set[str]:
        """The names that it defines for other files to use."""
        defining = ((found, name) for found in self.statements for name in found.defines)
        return {name for found, name in defining if not found.enclosing or MEMBER + name in names(found.key)}

    def hides(self, name: str, lines: range | None = None) -> bool:
        """Whether the name may be in code that could not be read."""
        unread = (found for found in self.statements if found.kind == "unparsed")
        return not self.is_complete or any(
            name in found.key and (not lines or found.first in lines) for found in unread
        )

    @cached_property
    def _locals(self) -> defaultdict[int, set[str]]:
        """By the first line of each function."""
        found = defaultdict[int, set[str]](set)
        for statement in self.statements:
            for span in statement.functions:
                found[span.start] |= statement.parameters
            for span in statement.enclosing[:1] if statement.block and statement.block.kind != "class" else ():
                variables = {word[2:] for word in names(statement.key) if word[:2] == VARIABLE}
                found[span.start] |= (statement.defines | statement.parameters) & variables
        return found


class _ChangedFile:
    def __init__(self, diff: FileDiff, edit: Edit, workspace: Workspace) -> None:
        self.path, self.pairs = diff.path or "", edit.lookalikes
        language = language_of(self.path)
        self.is_dynamic = bool(language and language.dynamic)
        self._diff, self._workspace = diff, workspace

    @cached_property
    def before(self) -> _Names:
        return _Names(self.path, self._diff.old_lines(self._workspace.lines(self.path)))

    @cached_property
    def after(self) -> _Names:
        return _Names(self.path, self._workspace.lines(self.path))


def find_renames(edits: Sequence[tuple[FileDiff, Edit]], workspace: Workspace) -> dict[str, list[Pair]]:
    """For each file, its statements that are the same but for proven renames."""
    files = [_ChangedFile(diff, edit, workspace) for diff, edit in edits if edit.lookalikes]
    read = cache(lambda path: _Names(path, workspace.lines(path)))
    renames: defaultdict[tuple[str, str], list[_Rename]] = defaultdict(list)
    for file in files:
        for pair in file.pairs:
            for rename in _renamed_definitions(file, pair):
                renames[rename.old, rename.new].append(rename)
    holds_elsewhere = cache(lambda rename: _holds_in_other_files(rename, workspace, read))

    def is_explained(file: _ChangedFile, pair: Pair, old: str, new: str) -> bool:
        candidates = renames.get((old[2:], new[2:]), ())
        if not candidates:
            return False
        if file.before.is_local(pair[0], old) or file.after.is_local(pair[1], new):
            return any(rename.file is file and rename.scope and pair[1].first in rename.scope for rename in candidates)
        for rename in candidates:
            if rename.scope is not None:
                # A keyword argument follows the parameter, in a call of that function.
                if old[:2] == LABEL and rename.is_parameter and _calls(pair[1], rename):
                    return True
            elif _fits(rename, file, old, new, workspace) and holds_elsewhere(rename):
                return True
        return False

    return {
        file.path: [
            pair for pair in file.pairs if all(is_explained(file, pair, *names) for names in _differences(pair))
        ]
        for file in files
    }


def _differences(pair: Pair) -> set[tuple[str, str]]:
    return {(old, new) for old, new in zip(names(pair[0].key), names(pair[1].key), strict=True) if old != new}


def _renamed_definitions(file: _ChangedFile, pair: Pair) -> Iterator[_Rename]:
    """The renames that this pair makes, as far as its own file can prove them."""
    before, after = pair
    for old_word, new_word in _differences(pair):
        old, new = old_word[2:], new_word[2:]
        is_parameter = old in before.parameters and new in after.parameters and old_word[:2] == VARIABLE
        if old_word[:2] == LABEL or not (is_parameter or (old in before.defines and new in after.defines)):
            continue
        in_class = after.block is not None and after.block.kind == "class"
        is_member = in_class or old_word[:2] == MEMBER
        if is_parameter or (after.enclosing and not is_member):
            scope = _scope(after, is_parameter)
            if _holds_locally(file, old, new, _surroundings(before, is_parameter), scope):
                yield _Rename(old, new, file, scope, is_parameter)
        elif _holds_in_its_file(file, old, new, is_member):
            # An attribute that is only ever assigned, such as `self.timeout`, may be read by a base class.
            is_assigned = old_word[:2] == MEMBER and after.enclosing
            uses = (other for other in file.pairs if old not in other[0].defines)
            if not is_assigned or any((old_word, new_word) in _differences(other) for other in uses):
                yield _Rename(old, new, file, None, is_member=is_member)


def _scope(statement: Statement, is_parameter: bool) -> range:
    if is_parameter and (statement.functions or statement.kind == "statement" or not statement.enclosing):
        return range(statement.first, max([statement.last, *(span.end for span in statement.functions)]) + 1)
    return range(statement.enclosing[0].start, statement.enclosing[0].end + 1)


def _surroundings(statement: Statement, is_parameter: bool) -> range:
    """The lines in which a new name could take over another variable's uses: the nearest named function."""
    named = [span for span in (*statement.functions, *statement.enclosing) if span.name]
    scope = _scope(statement, is_parameter)
    return range(min(named[0].start, scope.start), max(named[0].end + 1, scope.stop)) if named else scope


def _holds_locally(file: _ChangedFile, old: str, new: str, old_lines: range, new_lines: range) -> bool:
    now = file.after.within(new_lines)
    if VARIABLE + old in now or not _INDIRECT_ACCESS.isdisjoint(now) or file.after.hides(old, new_lines):
        return False
    return VARIABLE + new not in file.before.within(old_lines) and not file.before.hides(new, old_lines)


def _holds_in_its_file(file: _ChangedFile, old: str, new: str, is_member: bool) -> bool:
    # Where a compiler checks names, a `.size` that is left must be another type's.
    marks = (VARIABLE, MEMBER) if is_member and file.is_dynamic else (VARIABLE,)
    is_left = any(mark + old in file.after.shared for mark in marks) or old in file.after.defined
    was_taken = any(mark + new in file.before.shared for mark in marks) or new in file.before.defined
    return not (is_left or was_taken or file.after.hides(old) or file.before.hides(new))


def _calls(statement: Statement, rename: _Rename) -> bool:
    """Whether a statement names the function whose parameter was renamed, or that function's class."""
    assert rename.scope
    header = (found for found in rename.file.after.statements if found.first == rename.scope.start)
    callees = {part for found in header for span in found.functions for part in span.name.split(".")}
    return not callees.isdisjoint(word[2:] for word in names(statement.key))


def _fits(rename: _Rename, file: _ChangedFile, old: str, new: str, workspace: Workspace) -> bool:
    """Whether this use can be one of the renamed definition."""
    if _family(file.path) != _family(rename.file.path) or new in file.before.shared:
        return False
    if old in file.after.shared and old[:2] == VARIABLE:
        return False
    if rename.is_member or not file.is_dynamic or (file is rename.file and old[:2] == VARIABLE):
        return True
    text = "\n".join(workspace.lines(file.path))
    return file is not rename.file and any(re.search(rf"\b{name}\b", text) for name in _module_names(rename.file.path))


def _holds_in_other_files(rename: _Rename, workspace: Workspace, read: Callable[[str], _Names]) -> bool:
    path, old = rename.file.path, rename.old
    endings = [f".{ending}" for ending in LANGUAGES if _family(f"a.{ending}") == _family(path)]
    found = workspace.files_holding(old, endings)
    if found is None or len(found) > _MOST_FILES:
        return False
    others = {other: read(other) for other in found if other != path}
    # Where something else has both names, a caller may have switched from one of those to the other.
    if any({old, rename.new} <= other.defined for other in others.values()):
        return False
    if not rename.file.is_dynamic:
        return True
    if rename.is_member:
        has_namesake = any(old in other.defined for other in others.values())
        return has_namesake or not any(MEMBER + old in other.shared or other.hides(old) for other in others.values())
    module = _module_names(path)[0]
    use = (
        rf"\b{module}(?:\.|::){re.escape(old)}\b"
        rf"|\b{module} import (?:\([^)]*|.*)\b{re.escape(old)}\b|\b{module} import \*"
        rf"|\{{[^}}]*\b{re.escape(old)}\b[^}}]*\}}\s*(?:from|= require\().*\b{module}\b"
    )
    # Ruby and PHP have no imports, so there any use of a name that nothing else defines is one of this.
    has_imports = _family(path) in ("python", "javascript") or any(old in other.defined for other in others.values())
    users = (other for other, seen in others.items() if {VARIABLE + old, MEMBER + old} & seen.shared or seen.hides(old))
    return not any(not has_imports or re.search(use, "\n".join(workspace.lines(other))) for other in users)


def _module_names(path: str) -> list[str]:
    """What other files call a module, as patterns: its own name, and that of a package which may pass it on."""
    parts = path.rpartition(".")[0].split("/")
    parts = parts[:-1] if parts[-1] in ("__init__", "index") and len(parts) > 1 else parts
    return [re.escape(part) for part in reversed(parts[-2:])]


def _family(path: str) -> str | None:
    name = language_name(path)
    return "javascript" if name in ("vue", "svelte") else name
