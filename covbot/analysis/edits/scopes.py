"""What the names in one version of a file refer to: a local variable, or something that other code can use too."""

import re
from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Iterable, Sequence
from functools import cache, cached_property, partial
from operator import attrgetter

from covbot.analysis.edits.edit import outline_of
from covbot.languages.outline import MEMBER, NAME, SEPARATOR, VARIABLE, Outline, Statement, stops_of
from covbot.languages.registry import language_name

# The mark of `size` in `size()`, in a language where that is a method even if a variable has the same name.
CALL = f"{NAME}("
_CALLS_ARE_METHODS = "java", "ruby"
# Here a variable lives until its function ends. Elsewhere it lives until its block does.
_WITHOUT_BLOCK_SCOPE = "python", "php", "ruby"
# What a statement with one of these keywords defines is gone after that statement.
_OWN_SCOPE = re.compile(r"(?:\x02\(\0)*(?:if|else|for|foreach|while|switch|when|try)\0")
_WORD = re.compile(r"\w+")
_UNREAD = Outline((), (), (), (), list[Statement]().__getitem__, b"")


class Scopes:
    """A *word* is a name with its mark. A *scope* is a range of positions of statements.

    Each question reads only the statements whose lines hold the name, since a file may have many thousands.
    """

    def __init__(self, path: str, lines: Sequence[str]) -> None:
        self._lines, self._language = lines, language_name(path)
        self._outline = outline_of(path, lines) or _UNREAD
        self.holding, self.is_shared = cache(self._holding), cache(self._is_shared)
        self._scopes, self._words = cache(self._scopes_of), cache(partial(words_of, language=self._language))

    def find(self, statement: Statement) -> Statement:
        """The same statement as it is numbered here. An edit's outline has some functions folded."""
        here = (self._outline.statement(position) for position in self._positions.get(statement.first, ()))
        return next(
            (found for found in here if (found.first, found.key) == (statement.first, statement.key)), statement
        )

    def words(self, statement: Statement) -> list[str]:
        return self._words(statement.key)

    def scope(self, statement: Statement, word: str) -> range | None:
        """Where the local variable or parameter that this word means is visible; None if it means something else."""
        scopes = self._scopes(word[2:]) if word[:2] == VARIABLE else ()
        index = bisect_right(scopes, statement.position, key=attrgetter("start")) - 1
        return scopes[index] if index >= 0 and statement.position in scopes[index] else None

    def uses(self, word: str, scope: range) -> list[Statement]:
        return [found for found in self._holding_in(word[2:], scope) if word in self.words(found)]

    def shares(self, marks: Iterable[str], name: str) -> bool:
        """Whether the name, with one of these marks, stands for something other than a local variable or parameter."""
        return any(self.is_shared(mark + name) for mark in marks)

    def defines(self, name: str) -> bool:
        """Whether it defines the name for other code to use."""
        return any(self.is_definition(found, name) for found in self.holding(name))

    def is_definition(self, statement: Statement, name: str) -> bool:
        if is_field_parameter(statement, name):
            return True
        is_member = is_in_class(statement) or MEMBER + name in self.words(statement)
        return name in statement.defines and (is_member or not statement.enclosing)

    def hides(self, name: str, scope: range | None = None) -> bool:
        """Whether the name may be in code that could not be read."""
        holding = self._holding_in(name, scope) if scope else self.holding(name)
        return self._outline is _UNREAD or any(found.kind == "unparsed" for found in holding)

    def source(self, scope: range) -> str:
        places = self._outline.places[scope.start : scope.stop]
        return "\n".join(self._lines[places[0][0] - 1 : max(last for _, last in places)])

    def header(self, scope: range) -> Statement:
        return self._outline.statement(scope.start)

    def named_function(self, scope: range) -> range:
        """The nearest function around a scope that has a name, or else the outermost statement around it."""
        position, parents = scope.start, self._outline.parents
        while parents[position] >= 0 and not self._outline.statement(position).function:
            position = parents[position]
        return range(position, max(self._stops[position], scope.stop))

    def _holding(self, name: str) -> list[Statement]:
        """The statements on whose lines the name stands, be it only in a string or a comment."""
        lines = self._lines_by_word.get("".join(_WORD.findall(name)[:1]), ())
        positions = {position for line in lines for position in self._positions.get(line, ())}
        return [self._outline.statement(position) for position in sorted(positions)]

    def _holding_in(self, name: str, scope: range) -> list[Statement]:
        holding = self.holding(name)
        start, stop = (bisect_left(holding, end, key=attrgetter("position")) for end in (scope.start, scope.stop))
        return holding[start:stop]

    def _is_shared(self, word: str) -> bool:
        """Whether the word stands anywhere for something other than a local variable or parameter."""
        return any(word in self.words(found) and self.scope(found, word) is None for found in self.holding(word[2:]))

    def _scopes_of(self, name: str) -> list[range]:
        """Scopes that overlap are made one, so a variable and another that hides it can only be renamed together."""
        holding = [found for found in self.holding(name) if VARIABLE + name in self.words(found)]
        as_global = {self._function_body(found) for found in holding if found.enclosing and _is_global(found)}
        found = (scope for statement in holding if (scope := self._scope_opened_by(statement, name)))
        merged: list[range] = []
        for scope in sorted((scope for scope in found if scope not in as_global), key=lambda scope: scope.start):
            if merged and scope.start < merged[-1].stop:
                merged[-1] = range(merged[-1].start, max(merged[-1].stop, scope.stop))
            else:
                merged.append(scope)
        return merged

    def _scope_opened_by(self, statement: Statement, name: str) -> range | None:
        position = statement.position
        own = range(position, self._stops[position])
        if name in statement.parameters and statement.kind != "class":
            return own
        if name not in statement.defines or not statement.enclosing or is_in_class(statement):
            return None
        is_hoisted = self._language in ("javascript", "vue", "svelte") and "var" in statement.key.split(SEPARATOR)
        if self._language in _WITHOUT_BLOCK_SCOPE or is_hoisted:
            body = self._function_body(statement)
            return range(position, body.stop) if self._language == "ruby" else body
        # In C#, the `found` of `if (!cache.TryGetValue(key, out var found))` lives on after the `if`.
        lives_on = self._language == "csharp" and statement.key.startswith(f"if{SEPARATOR}")
        if statement.kind == "label" or (_OWN_SCOPE.match(statement.key) and not lives_on):
            return own
        block = self._block(position)
        return block if statement.kind == "function" else range(position, block.stop)

    def _function_body(self, statement: Statement) -> range:
        """In Ruby, that includes the function's own `rescue` and `ensure`."""
        outline = self._outline
        while (parent := outline.parents[statement.position]) >= 0:
            header = outline.statement(parent)
            if statement.block and statement.block.function and statement.block is not header.block:
                break
            statement = header
        return range(parent + 1, self._stops[parent]) if self._language == "ruby" else self._block(statement.position)

    def _block(self, position: int) -> range:
        return self._blocks[self._outline.parents[position], self._outline.arms[position]]

    @cached_property
    def _stops(self) -> list[int]:
        return stops_of(self._outline.parents)

    @cached_property
    def _blocks(self) -> dict[tuple[int, int], range]:
        blocks: dict[tuple[int, int], range] = {}
        for position, place in enumerate(zip(self._outline.parents, self._outline.arms, strict=True)):
            blocks[place] = range(blocks[place].start if place in blocks else position, self._stops[position])
        return blocks

    @cached_property
    def _positions(self) -> dict[int, list[int]]:
        """By line, the statements that reach over it."""
        found = defaultdict(list)
        for position, (first, last) in enumerate(self._outline.places):
            for line in range(first, last + 1):
                found[line].append(position)
        return found

    @cached_property
    def _lines_by_word(self) -> dict[str, list[int]]:
        found = defaultdict(list)
        for number, line in enumerate(self._lines, 1):
            for word in _WORD.findall(line):
                found[word].append(number)
        return found


def words_of(key: str, language: str | None) -> list[str]:
    words = key.split(SEPARATOR)
    if language in _CALLS_ARE_METHODS:
        pairs = zip(words, [*words[1:], ""], strict=True)
        words = [CALL + word[2:] if word[:2] == VARIABLE and after == "(" else word for word, after in pairs]
    return [word for word in words if word[:1] == NAME]


def is_in_class(statement: Statement) -> bool:
    return statement.block is not None and statement.block.kind == "class"


def is_field_parameter(statement: Statement, name: str) -> bool:
    """As in `record Point(int x)`, or TypeScript's `constructor(private x)`."""
    is_marked = f"{SEPARATOR}field{SEPARATOR}{VARIABLE}{name}{SEPARATOR}" in statement.key
    return name in statement.parameters and (statement.kind == "class" or is_marked)


def _is_global(statement: Statement) -> bool:
    return statement.kind == "declaration" and "Global" in statement.key.split(SEPARATOR)
