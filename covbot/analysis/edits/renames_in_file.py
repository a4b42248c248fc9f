"""What one changed file proves about renames by itself. `renames` adds what the other files say."""

import re
from collections import Counter
from collections.abc import Hashable, Iterable, Iterator, Sequence, Set
from typing import NamedTuple

from covbot.analysis.edits.scopes import CALL, Scopes, is_field_parameter, is_in_class
from covbot.languages.outline import LABEL, MEMBER, SEPARATOR, VARIABLE, Statement
from covbot.languages.registry import language_name, language_of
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

Pair = tuple[Statement, Statement]


class Difference(NamedTuple):
    """A word that two lookalikes do not share. A scope is None unless the word is a local variable or parameter."""

    old: str
    new: str
    old_scope: range | None
    new_scope: range | None


class Rename(NamedTuple):
    """Of a name that other files can use."""

    old: str
    new: str
    path: str
    is_member: bool
    owner: int  # the last line of its class's header; 0 outside a class


class RenamedParameter(NamedTuple):
    old: str
    new: str
    callee: str
    function: range


class Findings(NamedTuple):
    """Small enough to keep for thousands of files, which their syntax trees are not."""

    # For each pair of lookalikes: the new one's position in the whole file, and how the two differ.
    positions: Sequence[int]
    differences: Sequence[Set[Difference]]
    local: Set[Difference]  # the proven renames of local variables and parameters
    parameters: Sequence[RenamedParameter]
    definitions: Sequence[Rename]  # as far as this file can prove them
    # What can be no use of a renamed definition: the new name was in use here already, or the old one still is.
    clashes: Set[Difference]


class _Lookalike(NamedTuple):
    before: Statement
    after: Statement
    differences: set[Difference]


class _ChangedFile:
    def __init__(self, diff: FileDiff, lines: Sequence[str], pairs: Sequence[Pair]) -> None:
        self.path = diff.path or ""
        self.before, self.after = Scopes(self.path, diff.old_lines(lines)), Scopes(self.path, lines)
        self.lookalikes = [self._compared(self.before.find(old), self.after.find(new)) for old, new in pairs]
        self.differences = {difference for pair in self.lookalikes for difference in pair.differences}

    def _compared(self, old: Statement, new: Statement) -> _Lookalike:
        before, after = self.before, self.after
        words = {(was, now) for was, now in zip(before.words(old), after.words(new), strict=True) if was != now}
        found = {Difference(was, now, before.scope(old, was), after.scope(new, now)) for was, now in words}
        return _Lookalike(old, new, found)


def examine(diff: FileDiff, lines: Sequence[str], pairs: Sequence[Pair], read: Set[str]) -> Findings:
    """`pairs` are the file's lookalikes. `read` are the old words that change in any file outside a definition."""
    file = _ChangedFile(diff, lines, pairs)
    local = _renamed_locals(file)
    parameters = [
        RenamedParameter(old[2:], new[2:], callee(file.after.header(scope)), scope)
        for old, new, _, scope in local
        if scope and new[2:] in file.after.header(scope).parameters
    ]
    return Findings(
        [pair.after.position for pair in file.lookalikes],
        [pair.differences for pair in file.lookalikes],
        local,
        parameters,
        _renamed_definitions(file, read),
        {each for each in file.differences if _clashes(file, each)},
    )


def family_of(path: str) -> str | None:
    """The languages of one family can use each other's names."""
    name = language_name(path)
    return "javascript" if name in ("vue", "svelte") else name


def is_dynamic(path: str) -> bool:
    language = language_of(path)
    return bool(language and language.dynamic)


def callee(header: Statement) -> str:
    """The name by which the function is called, which for a constructor is that of its class."""
    parts = header.functions[0].name.split(".") if header.functions else [""]
    return parts[-2] if parts[1:] and parts[-1] in ("__init__", "__new__", "__construct", "initialize") else parts[-1]


# Local variables and parameters


def _renamed_locals(file: _ChangedFile) -> set[Difference]:
    defined = {
        difference
        for before, after, differences in file.lookalikes
        for difference in differences
        if difference.old[2:] in before.defines | before.parameters
        and difference.new[2:] in after.defines | after.parameters
    }
    local = [difference for difference in file.differences if difference.old_scope and difference.new_scope]
    ends = {each: ((each.old, each.old_scope), (each.new, each.new_scope)) for each in local}
    clear = _one_to_one(ends.values())
    return {each for each in local if each in defined and ends[each] in clear and _holds_locally(file, each)}


def _holds_locally(file: _ChangedFile, difference: Difference) -> bool:
    old, new, old_scope, new_scope = difference
    assert old_scope and new_scope
    if _is_near(file.after, old, new_scope) or _is_near(file.before, new, old_scope):
        return False
    if (indirect := _INDIRECT_ACCESS.get(family_of(file.path) or "")) and indirect.search(file.after.source(new_scope)):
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


# Functions, classes, members and a file's own variables


def _renamed_definitions(file: _ChangedFile, read: Set[str]) -> list[Rename]:
    found = set(_changed_definitions(file, read))
    ends = {rename: ((rename.old, rename.owner), (rename.new, rename.owner)) for rename in found}
    clear = _one_to_one(ends.values())
    return [rename for rename in found if ends[rename] in clear and _holds_in_its_file(rename, file)]


def _changed_definitions(file: _ChangedFile, read: Set[str]) -> Iterator[Rename]:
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
                yield Rename(old, new, file.path, is_field or is_in_class(after) or old_word[:2] == MEMBER, owner)


def _holds_in_its_file(rename: Rename, file: _ChangedFile) -> bool:
    old, new, _, is_member, _ = rename
    if any(re.fullmatch(r"__\w+__", name) for name in (old, new)):  # the language itself calls these
        return False
    # Where a compiler checks names, a `.size` that is left must be another type's.
    marks = (VARIABLE, CALL, MEMBER) if is_member and is_dynamic(file.path) else (VARIABLE, CALL)
    is_left = file.after.shares(marks, old) or file.after.defines(old) or _is_named_in_text(file, old)
    was_taken = file.before.shares(marks, new) or file.before.defines(new)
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


def _clashes(file: _ChangedFile, difference: Difference) -> bool:
    is_bare = difference.old[:2] in (VARIABLE, CALL)
    return file.before.is_shared(difference.new) or (is_bare and file.after.is_shared(difference.old))


def _one_to_one(pairs: Iterable[tuple[Hashable, Hashable]]) -> set[tuple[Hashable, Hashable]]:
    """Those that share neither side with another."""
    distinct = set(pairs)
    sources, targets = Counter(old for old, _ in distinct), Counter(new for _, new in distinct)
    return {(old, new) for old, new in distinct if sources[old] == targets[new] == 1}
