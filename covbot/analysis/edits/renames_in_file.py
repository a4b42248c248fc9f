"""What one changed file proves about renames by itself. `renames` adds what the other files say."""

import re
from collections import Counter
from collections.abc import Hashable, Iterable, Iterator, Sequence, Set
from typing import NamedTuple

from covbot.analysis.edits.scopes import Scopes, rules_for
from covbot.languages.language import OWN_MEMBER
from covbot.languages.outline import Name, NameKind, Statement, names

# The kinds of name that stand alone, and those that can mean a definition.
BARE: tuple[NameKind, ...] = "variable", "call"
USES: tuple[NameKind, ...] = (*BARE, "member")

Pair = tuple[Statement, Statement]


class Difference(NamedTuple):
    """A word that two lookalikes do not share. A scope is None unless the word is a local variable or parameter."""

    old: Name
    new: Name
    old_scope: range | None
    new_scope: range | None


class Rename(NamedTuple):
    """Of a name that other files can use."""

    old: str
    new: str
    path: str
    is_member: bool
    owner: int  # the last line of its class's header; 0 outside a class
    owner_name: str
    # A base class may be what uses it: an attribute such as `self.timeout`, or a method that overrides one. It is
    # then taken for renamed only if the change also renames a use of it.
    needs_a_use: bool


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
    # The positions and new names of the members that are reached through something other than the object itself.
    of_others: Set[tuple[int, str]]


class ChangedNames(NamedTuple):
    """How the names differ in a file's lookalikes."""

    changed: Set[tuple[str, str]]  # each old name with its new one
    redefined: Set[tuple[str, str]]  # those of them that change in a definition
    read: Set[str]  # the old names that change outside a definition
    findings: Findings | None = None


class _Lookalike(NamedTuple):
    before: Statement
    after: Statement
    differences: Set[Difference]


class _ChangedFile:
    def __init__(self, path: str, before: Scopes, after: Scopes, pairs: Sequence[Pair]) -> None:
        self.path, self.rules = path, rules_for(path)
        self.before, self.after = before, after
        self._alike: dict[Set[Difference], Set[Difference]] = {}  # most uses of a name differ in the same way
        self.lookalikes = [self._compared(self.before.find(old), self.after.find(new)) for old, new in pairs]
        self.differences = {difference for found in self._alike for difference in found}

    def _compared(self, old: Statement, new: Statement) -> _Lookalike:
        before, after = self.before, self.after
        words = {(was, now) for was, now in zip(before.words(old), after.words(new), strict=True) if was != now}
        found = frozenset(Difference(was, now, before.scope(old, was), after.scope(new, now)) for was, now in words)
        return _Lookalike(old, new, self._alike.setdefault(found, found))


def changed_names(pairs: Sequence[Pair]) -> ChangedNames:
    changed, redefined, read = set(), set(), set()
    for before, after in pairs:
        for old, new in zip(names(before.key), names(after.key), strict=True):
            if old == new:
                continue
            changed.add((old.text, new.text))
            if old.text not in before.defines:
                read.add(old.text)
            if _introduces(before, old.text) and _introduces(after, new.text):
                redefined.add((old.text, new.text))
    return ChangedNames(changed, redefined, read)


def _introduces(statement: Statement, name: str) -> bool:
    return name in statement.defines or name in statement.parameters


def examine(path: str, before: Scopes, after: Scopes, pairs: Sequence[Pair]) -> Findings:
    """`pairs` are the file's lookalikes."""
    file = _ChangedFile(path, before, after, pairs)
    local = _renamed_locals(file)
    parameters = [
        RenamedParameter(old.text, new.text, callee(file.after.header(scope), file.path), scope)
        for old, new, _, scope in local
        if scope and new.text in file.after.header(scope).parameters
    ]
    return Findings(
        [pair.after.position for pair in file.lookalikes],
        [pair.differences for pair in file.lookalikes],
        local,
        parameters,
        _renamed_definitions(file),
        {each for each in file.differences if _clashes(file, each)},
        set(_members_of_others(file)) if file.rules.dynamic else set(),
    )


def _members_of_others(file: _ChangedFile) -> Iterator[tuple[int, str]]:
    for _, statement, differences in file.lookalikes:
        for word in (difference.new for difference in differences if difference.new.kind == "member"):
            source = file.after.source(range(statement.position, statement.position + 1))
            own = len(re.findall(OWN_MEMBER + re.escape(word.text) + r"(?!\w)", source))
            defined = statement.is_in_class and word.text in statement.defines
            if names(statement.key).count(word) > own + defined:
                yield statement.position, word.text


def callee(header: Statement, path: str) -> str:
    """The name by which the function is called, which for a constructor is that of its class."""
    *owners, name = header.functions[0].name.split(".") if header.functions else [""]
    return owners[-1] if owners and name in rules_for(path).constructors else name


# Local variables and parameters


def _renamed_locals(file: _ChangedFile) -> set[Difference]:
    defined = {
        difference
        for before, after, differences in file.lookalikes
        for difference in differences
        if _introduces(before, difference.old.text) and _introduces(after, difference.new.text)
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
    if file.rules.indirect_access and re.search(file.rules.indirect_access, file.after.source(new_scope)):
        return False
    # In `width := width()` and `def f(limit=limit)`, the second of the two is something from outside.
    first = file.before.uses(old, old_scope)[0]
    if file.before.words(first).count(old) == 1:
        return True
    is_header = bool(first.functions or first.conditions) or old.text in first.parameters
    may_mean_itself = is_header or file.rules.unevaluated in first.key
    return may_mean_itself and not (file.before.is_shared(old) and file.before.is_shared(new))


def _is_near(version: Scopes, word: Name, scope: range) -> bool:
    """Whether the function has this word, other than for a variable that is never visible in this scope."""
    function = version.named_function(scope)
    others = (version.scope(found, word) for found in version.uses(word, function))
    is_visible = any(other is None or (other.start < scope.stop and scope.start < other.stop) for other in others)
    return is_visible or version.hides(word.text, function)


# Functions, classes, members and a file's own variables


def _renamed_definitions(file: _ChangedFile) -> list[Rename]:
    found = set(_changed_definitions(file))
    ends = {rename: ((rename.old, rename.owner), (rename.new, rename.owner)) for rename in found}
    clear = _one_to_one(ends.values())
    return [rename for rename in found if ends[rename] in clear and _holds_in_its_file(rename, file)]


def _changed_definitions(file: _ChangedFile) -> Iterator[Rename]:
    for before, after, differences in file.lookalikes:
        for old_word, new_word, scope, _ in differences:
            old, new = old_word.text, new_word.text
            is_field = old in before.fields
            if old_word.kind == "label" or (scope and not is_field):
                continue
            if file.before.is_definition(before, old) and file.after.is_definition(after, new):
                owner = next((block.header_end for block in after.blocks if block.kind == "class"), 0)
                is_member = is_field or after.is_in_class or old_word.kind == "member"
                name, is_derived = file.after.class_around(after) if file.rules.dynamic else ("", False)
                is_assigned = old_word.kind == "member" and bool(after.enclosing)
                may_override = is_derived and bool(after.function)
                yield Rename(old, new, file.path, is_member, owner, name, is_assigned or may_override)


def _holds_in_its_file(rename: Rename, file: _ChangedFile) -> bool:
    old, new, is_member = rename.old, rename.new, rename.is_member
    if any(re.fullmatch(file.rules.reserved, name) for name in (old, new)):
        return False
    # Where a compiler checks names, a `.size` that is left must be another type's.
    kinds = USES if is_member and file.rules.dynamic else BARE
    is_data = any(file.rules.reflects_on(found, old) for found in file.after.holding(old))
    is_left = file.after.shares(kinds, old) or file.after.defines(old) or is_data
    was_taken = file.before.shares(kinds, new) or file.before.defines(new)
    return not (is_left or was_taken or file.after.hides(old) or file.before.hides(new))


def _clashes(file: _ChangedFile, difference: Difference) -> bool:
    is_bare = difference.old.kind in BARE
    return file.before.is_shared(difference.new) or (is_bare and file.after.is_shared(difference.old))


def _one_to_one(pairs: Iterable[tuple[Hashable, Hashable]]) -> set[tuple[Hashable, Hashable]]:
    """Those that share neither side with another."""
    distinct = set(pairs)
    sources, targets = Counter(old for old, _ in distinct), Counter(new for _, new in distinct)
    return {(old, new) for old, new in distinct if sources[old] == targets[new] == 1}
