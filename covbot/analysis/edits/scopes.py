"""What the names in one version of a file refer to: a local variable, or something that other code can use too."""

from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Iterable, Sequence
from functools import cached_property, partial
from operator import attrgetter

from covbot.languages.language import Names
from covbot.languages.outline import WORD, Key, Name, NameKind, Outline, Statement, names, stops_of
from covbot.languages.registry import language_of
from covbot.model.memo import Memo

_START = attrgetter("start")
_UNREAD = Outline((), (), (), (), list[Statement]().__getitem__, b"")


class Scopes:
    """A *word* is a name with its kind. A *scope* is a range of positions of statements.

    Each question reads only the statements whose lines hold the name, since a file may have many thousands.
    """

    def __init__(self, path: str, lines: Sequence[str], outline: Outline | None) -> None:
        """No line that holds a name which is asked about may be folded."""
        self._lines, self._rules = lines, rules_for(path)
        self._outline = outline or _UNREAD
        # A `cache` of a method would be a cycle, and keep the file's syntax tree until the collector next runs.
        self._holding: dict[str, list[Statement]] = {}
        self._shared: dict[Name, bool] = {}
        self._scopes: dict[str, list[range]] = {}
        self._words = Memo(partial(words_of, rules=self._rules))

    def find(self, statement: Statement) -> Statement:
        """The same statement as it is numbered here. An edit's outline has some functions folded."""
        for position in self._positions.get(statement.first, ()):
            found = self._outline.statement(position)
            if found.first == statement.first and found.key == statement.key:
                return found
        return statement

    def words(self, statement: Statement) -> list[Name]:
        return self._words[statement.key]

    def scope(self, statement: Statement, word: Name) -> range | None:
        """Where the local variable or parameter that this word means is visible; None if it means something else."""
        if word.kind != "variable":
            return None
        if word.text not in self._scopes:
            self._scopes[word.text] = self._scopes_of(word.text)
        scopes = self._scopes[word.text]
        index = bisect_right(scopes, statement.position, key=_START) - 1
        return scopes[index] if index >= 0 and statement.position in scopes[index] else None

    def uses(self, word: Name, scope: range) -> list[Statement]:
        return [found for found in self._holding_in(word.text, scope) if word in self.words(found)]

    def shares(self, kinds: Iterable[NameKind], name: str) -> bool:
        """Whether the name, as one of these kinds, stands for something other than a local variable or parameter."""
        return any(self.is_shared(Name(kind, name)) for kind in kinds)

    def defines(self, name: str) -> bool:
        """Whether it defines the name for other code to use."""
        return any(self.is_definition(found, name) for found in self.holding(name))

    def is_definition(self, statement: Statement, name: str) -> bool:
        if name in statement.fields:
            return True
        is_member = statement.is_in_class or Name("member", name) in self.words(statement)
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

    def class_around(self, statement: Statement) -> tuple[str, bool]:
        """The name of the class that a statement is in, and whether its header names a base."""
        position = statement.position
        while (position := self._outline.parents[position]) >= 0:
            header = self._outline.statement(position)
            if header.kind == "class":
                mentioned = {word.text for word in names(header.key)}
                return min(header.defines, default=""), bool(mentioned - header.defines - {"object"})
        return "", False

    def named_function(self, scope: range) -> range:
        """The nearest function around a scope that has a name, or else the outermost statement around it."""
        position, parents = scope.start, self._outline.parents
        while parents[position] >= 0 and not self._outline.statement(position).function:
            position = parents[position]
        return range(position, max(self._stops[position], scope.stop))

    def holding(self, name: str) -> list[Statement]:
        """The statements on whose lines the name stands, be it only in a string or a comment."""
        if name not in self._holding:
            lines = self._lines_by_word.get(first_word(name), ())
            positions = {position for line in lines for position in self._positions.get(line, ())}
            self._holding[name] = [self._outline.statement(position) for position in sorted(positions)]
        return self._holding[name]

    def is_shared(self, word: Name) -> bool:
        """Whether the word stands anywhere for something other than a local variable or parameter."""
        if word not in self._shared:
            uses = (found for found in self.holding(word.text) if word in self.words(found))
            self._shared[word] = any(self.scope(use, word) is None for use in uses)
        return self._shared[word]

    def _holding_in(self, name: str, scope: range) -> list[Statement]:
        holding = self.holding(name)
        start, stop = (bisect_left(holding, end, key=attrgetter("position")) for end in (scope.start, scope.stop))
        return holding[start:stop]

    def _scopes_of(self, name: str) -> list[range]:
        """Scopes that overlap are made one, so a variable and another that hides it can only be renamed together."""
        word, reach = Name("variable", name), self._rules.reach
        holding = [found for found in self.holding(name) if word in self.words(found)]
        as_global = {self._function_body(found) for found in holding if found.enclosing and reach(found) == "file"}
        found = (scope for statement in holding if (scope := self._scope_opened_by(statement, name)))
        merged: list[range] = []
        for scope in sorted((scope for scope in found if scope not in as_global), key=_START):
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
        if name not in statement.defines or not statement.enclosing or statement.is_in_class:
            return None
        reach = self._rules.reach(statement)
        if reach == "statement":
            return own
        if reach == "rest-of-function":
            return range(position, self._stops[self._outermost_in_function(statement)[1]])
        if reach != "block":
            return self._function_body(statement)
        block = self._block(position)
        return block if statement.kind == "function" else range(position, block.stop)

    def _function_body(self, statement: Statement) -> range:
        return self._block(self._outermost_in_function(statement)[0])

    def _outermost_in_function(self, statement: Statement) -> tuple[int, int]:
        """The positions of the statement around this one that stands directly in its function, and of that header."""
        outline = self._outline
        while (parent := outline.parents[statement.position]) >= 0:
            header = outline.statement(parent)
            if statement.block and statement.block.function and statement.block is not header.block:
                break
            statement = header
        return statement.position, parent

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
            for word in WORD.findall(line):
                found[word].append(number)
        return found


def first_word(name: str) -> str:
    """`size` for `@size` and for `size?`"""
    return "".join(WORD.findall(name)[:1])


def rules_for(path: str) -> Names:
    language = language_of(path)
    return language.names if language else Names()


def words_of(key: Key, rules: Names) -> list[Name]:
    if not rules.calls_are_methods:
        return names(key)
    words = []
    for word, following in zip(key, (*key[1:], ""), strict=False):
        if type(word) is Name:
            is_call = word.kind == "variable" and following == "("
            words.append(Name("call", word.text) if is_call else word)
    return words
