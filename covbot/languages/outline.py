"""A file as a sequence of statements, in any language."""

import re
from collections.abc import Callable, Sequence, Set
from functools import lru_cache
from typing import Literal, NamedTuple, get_args

from covbot.model.outcome import Reason

# What a line holds. PROSE is a docstring, or a blank or comment line inside a statement.
BLANK, CODE, PROSE = range(3)

# How a line is searched for a name. Whatever folds code away and whatever looks names up must agree on it.
WORD = re.compile(r"\w+")

NameKind = Literal[
    "variable",  # `total`
    "member",  # the `total` of `order.total`
    "label",  # the `total` of `f(total=1)`
    "call",  # the `total` of `total()`, where that cannot be a variable; keys have it as a variable
]


class Name(NamedTuple):
    """A word that a rename can change."""

    kind: NameKind
    text: str


class Text(NamedTuple):
    """The text of a string, or source that was not taken apart."""

    text: str


# Any other word is a keyword, an operator, a bracket or a number.
Word = Name | Text | str
Key = tuple[Word, ...]
# These stand for the syntax tree's own grouping, and for a body that was taken out. No token has a space in it.
OPEN, CLOSE, HOLE = "( group", "group )", "{ body }"
_JUMPS = frozenset(
    {"return", "throw", "raise", "break", "continue", "next", "goto", "panic", "bail"}
    | {"Return", "Raise", "Break", "Continue"}  # as Python's tree spells them
)
# A large change holds millions of names and few different ones, so equal names share one object.
shared_name = lru_cache(maxsize=1 << 14)(Name)

Kind = Literal[
    "statement",  # also the header of an `if`, a loop or the like
    "function",  # a function's header
    "class",  # the header of a class, or of anything else that only groups members
    "label",  # `case 1:` or `catch (e)`, which many tools give no row of their own
    "bracket",  # structure alone: `else`, or a lone brace
    "declaration",  # nothing that runs: a type, a prototype, or an import outside Python
    "unparsed",  # the parser did not understand it
    "folded",  # stands for a whole function that the change left alone
]
# What decides whether code runs. `else` and `unless` run it when their condition is false.
Decision = Literal[
    "if", "unless", "else", "loop", "switch", "case", "catch", "ternary", "operator", "default-value", "other"
]


class FunctionSpan(NamedTuple):
    """A function, method or closure."""

    name: str  # with its class, as in `Cart.total`; empty for a closure that has none
    start: int
    header_end: int  # for a closure whose body is one expression, this is its end
    body: int  # where its body starts; 0 if that is on a line of its header
    end: int
    code: str = ""  # how its source begins


class Condition(NamedTuple):
    """A place in a statement from which the code can go more than one way."""

    kind: Decision
    first: int
    last: int
    code: str
    # The lines that run only when it is true, and only when it is false.
    if_true: range = range(0)
    if_false: range = range(0)
    cases: tuple[range, ...] = ()  # of a switch: the lines of each, with its label


class Block(NamedTuple):
    """The statements under one header."""

    kind: Decision | Literal["function", "class", "plain"]
    code: str  # the header's source; for an `else`, that of its `if`
    header_end: int
    lines: range
    outer: "Block | None" = None
    function: FunctionSpan | None = None

    def outwards(self) -> list["Block"]:
        """This block and those around it, the innermost first."""
        blocks = [self]
        while outer := blocks[-1].outer:
            blocks.append(outer)
        return blocks


class Statement(NamedTuple):
    """A simple statement, or a compound one without the statements inside it."""

    position: int  # among the statements of its file
    first: int
    last: int
    key: Key  # its words: equal for two statements that differ only in formatting and in types
    lines: tuple[int, ...]  # those that hold some of its own code
    solid: tuple[int, ...]  # those of them with more than brackets; none for an import or a declaration
    depth: int = 0  # how many blocks are around it
    kind: Kind = "statement"
    anchor: int = 0  # where a report's row for it may be, if that is before `first`
    leads: bool = True  # no other statement starts on its first line before it
    function: str = ""  # the plain name of the function that it defines
    extent: range = range(0)  # the positions of that whole function
    types: Key = ()  # what the key leaves out
    defines: frozenset[str] = frozenset()  # the names that it introduces, other than parameters
    parameters: frozenset[str] = frozenset()
    fields: frozenset[str] = frozenset()  # the parameters that are also fields, as in `record Point(int x)`
    conditions: tuple[Condition, ...] = ()
    functions: tuple[FunctionSpan, ...] = ()  # those that start in it
    block: Block | None = None  # the innermost around it
    after: Condition | None = None  # the `if` that stands just before it
    # Where its key depends on whether it comes last, as that of `return a` may: a key that does not.
    key_anywhere: Key = ()
    only_types: bool = False  # it runs, and only to define or import a type
    # It is a decorator or an attribute that acts at run time, and belongs to what follows it.
    annotates: bool = False
    # Of a function's header: the annotations in it that act at run time. With any, also the names that they can read.
    annotations: Key = ()

    @property
    def jumps(self) -> bool:
        """Whether the statement after it never runs next."""
        opening = next((word for word in self.key_anywhere or self.key if word != OPEN), "")
        return (opening.text if type(opening) is Name else opening) in _JUMPS

    @property
    def home(self) -> FunctionSpan | None:
        """The innermost function with a name that it is in, or is the header of."""
        if self.function and (own := [span for span in self.functions if span.name]):
            return own[0]
        block = self.block
        while block and not (block.function and block.function.name):
            block = block.outer
        return block.function if block else None

    @property
    def bracket(self) -> bool:
        return self.kind == "bracket"

    @property
    def is_in_class(self) -> bool:
        """Directly, and not in one of its methods."""
        return self.block is not None and self.block.kind == "class"

    @property
    def blocks(self) -> list[Block]:
        return self.block.outwards() if self.block else []

    @property
    def enclosing(self) -> list[FunctionSpan]:
        """The functions around it, the innermost first."""
        return [block.function for block in self.blocks if block.function]


class Region(NamedTuple):
    """Lines that do not count, whatever a report says of them."""

    lines: range
    reason: Reason


class Outline(NamedTuple):
    """The sequences have one item for each statement, in the order of the source."""

    places: Sequence[tuple[int, int]]  # its first and last line
    levels: Sequence[int]  # how many blocks are around it, as written
    parents: Sequence[int]  # the position of its header, or -1; for a clause, that of its `if` or `try`
    arms: Sequence[int]  # which of its header's blocks it is in; CLAUSE for `else`, `catch` and their like
    statement: Callable[[int], Statement]  # made on demand, since most are never looked at
    mask: bytes  # BLANK, CODE or PROSE, by line number
    functions: Sequence[FunctionSpan] = ()
    regions: Sequence[Region] = ()
    folded: Set[int] = frozenset()  # the positions that stand for a whole function
    declarations_only: bool = False
    # Whether the same lines always hold the same statement, which is not so where only tokens are known.
    exact: bool = True


CLAUSE = -1


@lru_cache(maxsize=4096)
def shared_key(key: Key) -> Key:
    """A statement that was only reformatted has its key in both versions, and one copy is enough."""
    return key


@lru_cache(maxsize=4096)
def name_set(*names: str) -> frozenset[str]:
    """Many statements define the same names, and a set is large, so they share one."""
    return frozenset(names)


def stops_of(parents: Sequence[int]) -> list[int]:
    """For each statement, the position after the last one under it."""
    stops = list(range(1, len(parents) + 1))
    for position in reversed(range(len(parents))):
        if (parent := parents[position]) >= 0:
            stops[parent] = max(stops[parent], stops[position])
    return stops


def names(key: Key) -> list[Name]:
    return [word for word in key if type(word) is Name]


def shape(key: Key) -> Key:
    """A key without the text of its names: equal for `a = b + 1` and `x = y + 1`."""
    return tuple([_UNNAMED[word.kind] if type(word) is Name else word for word in key])


_UNNAMED = {kind: Name(kind, "") for kind in get_args(NameKind)}
