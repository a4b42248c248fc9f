"""Proving that statements differ only by a rename.

`total = price(x)` is `t = price(x)` renamed only if all of this holds:

- The change renames a *definition* from `t` to `total`. Calling another function that exists is no rename.
- No use of `t` is left in that definition's scope.
- `total` was not in use there before, so swapping two variables is no rename.
- Nothing else there becomes `total`, and `t` becomes nothing else, so neither is merging or splitting variables.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable, Iterator, Sequence, Set
from functools import cache, cached_property
from typing import NamedTuple

from covbot.analysis.edits.edit import Edit
from covbot.analysis.edits.scopes import CALL, Scopes, is_field_parameter, is_in_class
from covbot.analysis.workspace import Workspace
from covbot.languages.outline import LABEL, MEMBER, SEPARATOR, VARIABLE, Statement
from covbot.languages.registry import LANGUAGES, language_name, language_of
from covbot.model.diff import FileDiff

# With one of these in a function, a variable can be reached without its name standing in the code.
_INDIRECT_ACCESS = {
    "python": re.compile(r"\b(?:locals|vars)\(\)|(?<![\w.])(?:eval|exec)\("),
    "javascript": re.compile(r"(?<![\w.])eval\("),
    "ruby": re.compile(r"\bbinding\b|\beval\b"),
    "php": re.compile(r"(?<![\w>$])(?:(?:eval|compact|extract|get_defined_vars)\(|global \$)|\$\$"),
}
# Beside one of these, a string is the name of an attribute or a function.
_REFLECTION = re.compile(r"\b(?:(?:get|set|has|del)attr|attrgetter|methodcaller|__all__|__slots__|call_user_func)\b")
_WITH_KEYWORD_ARGUMENTS = "python", "ruby", "php", "kotlin", "scala", "csharp", "swift"
# In the other dynamic languages, what a file defines is known everywhere.
_WITH_IMPORTS = "python", "javascript"
# If more files than this hold the name, it is too common to prove anything about.
_MOST_FILES = 60

Pair = tuple[Statement, Statement]


class _Difference(NamedTuple):
    """A word that two lookalikes do not share. A scope is None unless the word is a local variable or parameter."""

    old: str
    new: str
    old_scope: range | None
    new_scope: range | None


class _Lookalike(NamedTuple):
    before: Statement
    after: Statement
    differences: set[_Difference]


class _Rename(NamedTuple):
    """Of a name that other files can use."""

    old: str
    new: str
    file: "_ChangedFile"
    is_member: bool
    owner: int  # the last line of its class's header; 0 outside a class


class _ChangedFile:
    def __init__(self, diff: FileDiff, edit: Edit, workspace: Workspace) -> None:
        self.path, self.pairs = diff.path or "", edit.lookalikes
        language, self._lines = language_of(self.path), workspace.lines(self.path)
        self.family, self.is_dynamic = _family(self.path), bool(language and language.dynamic)
        self.before, self.after = Scopes(self.path, diff.old_lines(self._lines)), Scopes(self.path, self._lines)
        self.lookalikes = [self._compared(self.before.find(old), self.after.find(new)) for old, new in self.pairs]

    @cached_property
    def text(self) -> str:
        return "\n".join(self._lines)

    def _compared(self, old: Statement, new: Statement) -> _Lookalike:
        before, after = self.before, self.after
        words = {(was, now) for was, now in zip(before.words(old), after.words(new), strict=True) if was != now}
        found = {_Difference(was, now, before.scope(old, was), after.scope(new, now)) for was, now in words}
        return _Lookalike(old, new, found)


def find_renames(edits: Sequence[tuple[FileDiff, Edit]], workspace: Workspace) -> dict[str, list[Pair]]:
    """For each file, its statements that are the same but for proven renames."""
    files = [_ChangedFile(diff, edit, workspace) for diff, edit in edits if edit.lookalikes]
    proof = _Proof(files, workspace)
    return {
        file.path: [
            pair for pair, found in zip(file.pairs, file.lookalikes, strict=True) if proof.explains(file, found)
        ]
        for file in files
    }


class _Proof:
    """The renames of one change."""

    def __init__(self, files: Sequence[_ChangedFile], workspace: Workspace) -> None:
        self._workspace, self._read = workspace, {file.path: file.after for file in files}
        self._locals = {file: _renamed_locals(file) for file in files}
        # Both by the old and the new name, and parameters also by the name of their function.
        self._shared = defaultdict[tuple[str, str], list[_Rename]](list)
        self._parameters = defaultdict[tuple[str, str, str], list[tuple[_ChangedFile, range]]](list)
        pairs = [pair for file in files for pair in file.lookalikes]
        read = {each.old for pair in pairs for each in pair.differences if each.old[2:] not in pair.before.defines}
        for file in files:
            for rename in _renamed_definitions(file, read):
                self._shared[rename.old, rename.new].append(rename)
            for old, new, _, scope in self._locals[file] if file.family in _WITH_KEYWORD_ARGUMENTS else ():
                if scope and new[2:] in file.after.header(scope).parameters:
                    self._parameters[old[2:], new[2:], _callee(file.after.header(scope))].append((file, scope))
        self._holds_elsewhere, self._others = cache(self._holds_in_other_files), cache(self._files_holding)
        self._with_keyword, self._beside_keyword = cache(self._files_with_keyword), cache(self._words_beside_keyword)

    def explains(self, file: _ChangedFile, pair: _Lookalike) -> bool:
        return all(self._is_renamed(file, pair, difference) for difference in pair.differences)

    def _is_renamed(self, file: _ChangedFile, pair: _Lookalike, difference: _Difference) -> bool:
        old, new = difference.old[2:], difference.new[2:]
        if difference.old_scope or difference.new_scope:
            if difference not in self._locals[file] or self._leaves_a_keyword(file, pair.before, old):
                return False
            if not is_field_parameter(pair.before, old):
                return True
        if difference.old[:2] == LABEL:
            for word in file.after.words(pair.after):
                if any(
                    _is_call_of(word, file, pair.after, *found)
                    for found in self._parameters.get((old, new, word[2:]), ())
                ):
                    return True
        renames = self._shared.get((old, new), ())
        return any(_fits(rename, file, difference) and self._holds_elsewhere(rename) for rename in renames)

    def _leaves_a_keyword(self, file: _ChangedFile, header: Statement, name: str) -> bool:
        """Whether a call still passes this parameter by its old name. Elsewhere a compiler would say so."""
        if name not in header.parameters or not file.is_dynamic or file.family not in _WITH_KEYWORD_ARGUMENTS:
            return False
        callee, name = _callee(header), name.lstrip("$")
        paths = self._with_keyword(name, file.family).get(callee, ())
        # In its own file, `other.get(wait=1)` is as likely to be a call of something else.
        calls = ((path, mark) for path in paths for mark in (VARIABLE, CALL, *[MEMBER] * (path != file.path)))
        return any(mark + callee in self._beside_keyword(path, name) for path, mark in calls)

    def _files_with_keyword(self, name: str, family: str | None) -> dict[str, list[str]]:
        """The files whose text may pass this keyword argument, by each word that they hold."""
        found = defaultdict(list)
        for path in self._workspace.files_holding(name, _endings(family)) or ():
            text = "\n".join(self._workspace.lines(path))
            if re.search(rf"\b{re.escape(name)}[=:]", text):
                for word in set(re.findall(r"\w+", text)):
                    found[word].append(path)
        return found

    def _words_beside_keyword(self, path: str, name: str) -> set[str]:
        scopes = self._scopes(path)
        return {word for words in map(scopes.words, scopes.holding(name)) if LABEL + name in words for word in words}

    def _holds_in_other_files(self, rename: _Rename) -> bool:
        file, old = rename.file, rename.old
        paths = self._others(old, file.family)
        if paths is None:
            return False
        others = {path: self._scopes(path) for path in paths if path != file.path}
        namesakes = [other for other in others.values() if other.defines(old)]
        # Where something else has both names, a caller may have switched from one of those to the other.
        if any(other.defines(rename.new) for other in namesakes):
            return False
        if not file.is_dynamic:
            return True
        marks = (MEMBER, CALL) if rename.is_member else (VARIABLE, MEMBER, CALL)
        users = [path for path, other in others.items() if _has_shared(other, marks, old) or other.hides(old)]
        if rename.is_member:
            return bool(namesakes) or not users
        if file.family not in _WITH_IMPORTS and not namesakes:
            return not users
        use = _use_through_module(_module_names(file.path)[0], re.escape(old))
        return not any(re.search(use, "\n".join(self._workspace.lines(path))) for path in users)

    def _files_holding(self, name: str, family: str | None) -> Sequence[str] | None:
        found = self._workspace.files_holding(name, _endings(family))
        return None if found is None or len(found) > _MOST_FILES else sorted(found)

    def _scopes(self, path: str) -> Scopes:
        if path not in self._read:
            self._read[path] = Scopes(path, self._workspace.lines(path))
        return self._read[path]


# Local variables and parameters


def _renamed_locals(file: _ChangedFile) -> set[_Difference]:
    found = {difference for pair in file.lookalikes for difference in pair.differences}
    defined = {
        difference
        for before, after, differences in file.lookalikes
        for difference in differences
        if difference.old[2:] in before.defines | before.parameters
        and difference.new[2:] in after.defines | after.parameters
    }
    local = [difference for difference in found if difference.old_scope and difference.new_scope]
    ends = {each: ((each.old, each.old_scope), (each.new, each.new_scope)) for each in local}
    clear = _one_to_one(ends.values())
    return {each for each in local if each in defined and ends[each] in clear and _holds_locally(file, each)}


def _holds_locally(file: _ChangedFile, difference: _Difference) -> bool:
    old, new, old_scope, new_scope = difference
    assert old_scope and new_scope
    if _is_near(file.after, old, new_scope) or _is_near(file.before, new, old_scope):
        return False
    if (indirect := _INDIRECT_ACCESS.get(file.family or "")) and indirect.search(file.after.source(new_scope)):
        return False
    # In `width := width()` and `def f(limit=limit)`, the second of the two is something from outside.
    first = file.before.uses(old, old_scope)[0]
    if file.before.words(first).count(old) == 1:
        return True
    is_header = first.functions or first.conditions or old[2:] in first.parameters or "sizeof" in first.key
    return bool(is_header) and not (file.before.is_shared(old) and file.before.is_shared(new))


def _is_near(version: Scopes, word: str, scope: range) -> bool:
    """Whether the function has this word, other than for a variable that is never visible in this scope."""
    function = version.named_function(scope)
    others = (version.scope(found, word) for found in version.uses(word, function))
    is_visible = any(other is None or (other.start < scope.stop and scope.start < other.stop) for other in others)
    return is_visible or version.hides(word[2:], function)


def _is_call_of(word: str, file: _ChangedFile, statement: Statement, home: _ChangedFile, function: range) -> bool:
    """Whether a word with this function's name can be a call of it, whose keyword arguments follow its parameters."""
    # In `def get(self, timeout): return self.session.get(timeout=timeout)`, the call is of another `get`.
    is_inside = file is home and statement.position in function
    return file.family == home.family and (word[:2] in (VARIABLE, CALL) or (word[:2] == MEMBER and not is_inside))


def _callee(header: Statement) -> str:
    """The name by which the function is called, which for a constructor is that of its class."""
    parts = header.functions[0].name.split(".") if header.functions else [""]
    return parts[-2] if parts[1:] and parts[-1] in ("__init__", "__new__", "__construct", "initialize") else parts[-1]


# Functions, classes, members and a file's own variables


def _renamed_definitions(file: _ChangedFile, read: Set[str]) -> list[_Rename]:
    """As far as their own file can prove them. `read` are the old words that change where they are not defined."""
    found = set(_changed_definitions(file, read))
    ends = {rename: ((rename.old, rename.owner), (rename.new, rename.owner)) for rename in found}
    clear = _one_to_one(ends.values())
    return [rename for rename in found if ends[rename] in clear and _holds_in_its_file(rename)]


def _changed_definitions(file: _ChangedFile, read: Set[str]) -> Iterator[_Rename]:
    for before, after, differences in file.lookalikes:
        for old_word, new_word, scope, _ in differences:
            old, new = old_word[2:], new_word[2:]
            is_field = is_field_parameter(before, old)
            if old_word[:2] == LABEL or (scope and not is_field):
                continue
            # An attribute that is only ever assigned, such as `self.timeout`, may be read by a base class.
            is_only_assigned = old_word[:2] == MEMBER and after.enclosing and old_word not in read
            if file.before.is_definition(before, old) and file.after.is_definition(after, new) and not is_only_assigned:
                owner = next((block.header_end for block in after.blocks if block.kind == "class"), 0)
                yield _Rename(old, new, file, is_field or is_in_class(after) or old_word[:2] == MEMBER, owner)


def _holds_in_its_file(rename: _Rename) -> bool:
    old, new, file, is_member, _ = rename
    if any(re.fullmatch(r"__\w+__", name) for name in (old, new)):  # the language itself calls these
        return False
    # Where a compiler checks names, a `.size` that is left must be another type's.
    marks = (VARIABLE, CALL, MEMBER) if is_member and file.is_dynamic else (VARIABLE, CALL)
    is_left = _has_shared(file.after, marks, old) or file.after.defines(old) or _is_named_in_text(file, old)
    was_taken = _has_shared(file.before, marks, new) or file.before.defines(new)
    return not (is_left or was_taken or file.after.hides(old) or file.before.hides(new))


def _is_named_in_text(file: _ChangedFile, name: str) -> bool:
    """As in `getattr(self, "size")`, or Ruby's `attr_reader :size`."""
    bare = name.lstrip("@")
    for found in file.after.holding(bare):
        words = found.key.split(SEPARATOR)
        if f":{bare}" in words and (bare == name or any(word[2:].startswith("attr_") for word in words)):
            return True
        if any(word[1:] in (f"'{name}'", f'"{name}"') for word in words) and _REFLECTION.search(found.key):
            return True
    return False


def _fits(rename: _Rename, file: _ChangedFile, difference: _Difference) -> bool:
    """Whether this use can be one of the renamed definition."""
    is_bare = difference.old[:2] in (VARIABLE, CALL)
    if file.family != rename.file.family or file.before.is_shared(difference.new):
        return False
    if is_bare and file.after.is_shared(difference.old):
        return False
    if rename.is_member or not file.is_dynamic:
        return True
    if file is rename.file or (is_bare and file.family not in _WITH_IMPORTS):
        return is_bare
    modules = "|".join(_module_names(rename.file.path))
    return difference.old[:2] != LABEL and re.search(rf"\b(?:{modules})\b", file.text) is not None


def _has_shared(version: Scopes, marks: Iterable[str], name: str) -> bool:
    return any(version.is_shared(mark + name) for mark in marks)


def _one_to_one(pairs: Iterable[tuple[Hashable, Hashable]]) -> set[tuple[Hashable, Hashable]]:
    """Those that share neither side with another."""
    distinct = set(pairs)
    sources, targets = Counter(old for old, _ in distinct), Counter(new for _, new in distinct)
    return {(old, new) for old, new in distinct if sources[old] == targets[new] == 1}


def _use_through_module(module: str, name: str) -> str:
    """A pattern for `module.name`, and for an import of the name from that module."""
    return (
        rf"\b{module}(?:\.|::){name}\b"
        rf"|\b{module} import (?:\([^)]*|.*)\b{name}\b|\b{module} import \*"
        rf"|\{{[^{{}}]*\b{name}\b[^{{}}]*\}}\s*(?:from|= require\().*\b{module}\b"
    )


def _module_names(path: str) -> list[str]:
    """What other files call a module, as patterns: its own name, and that of a package which may pass it on."""
    parts = path.rpartition(".")[0].split("/")
    parts = parts[:-1] if parts[-1] in ("__init__", "index") and len(parts) > 1 else parts
    return [re.escape(part) for part in reversed(parts[-2:])]


def _endings(family: str | None) -> list[str]:
    return [f".{ending}" for ending in LANGUAGES if _family(f"a.{ending}") == family]


def _family(path: str) -> str | None:
    name = language_name(path)
    return "javascript" if name in ("vue", "svelte") else name
