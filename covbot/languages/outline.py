"""A file as a sequence of statements, in any language."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from covbot.model.coverage import Function

# What a line holds. PROSE is a docstring, or a blank or comment line inside a statement.
BLANK, CODE, PROSE = range(3)


class Unit(NamedTuple):
    """A simple statement, or the header of a compound one."""

    position: int  # among the units of its file
    first: int
    last: int
    key: str  # equal for two units that differ only in formatting
    lines: tuple[int, ...]  # those that hold some of its code
    solid: tuple[int, ...]  # those that count towards a move: no imports, no lone brackets
    depth: int = 0  # where indentation has meaning
    arm: str = ""  # which block of its parent it is in
    anchor: int = 0  # where a report's row for it may be, if before `first`
    leads: bool = True  # no other unit starts on its first line before it
    bracket: bool = False  # only structure: a lone brace, or `else:`
    function: str = ""  # the name, if it is a function's header
    extent: range = range(0)  # the positions of that whole function


@dataclass(frozen=True, slots=True)
class Outline:
    places: Sequence[tuple[int, int]]  # the first and last line of each unit
    levels: Sequence[int]  # how many indented blocks are around each
    unit: Callable[[int], Unit]  # made on demand, since most are never compared
    mask: bytes  # BLANK, CODE or PROSE, by line number
    functions: tuple[Function, ...]
    declarations_only: bool
    # Whether the same lines always hold the same statement, which is not so where only tokens are known.
    exact: bool
    # For each function that starts with a docstring, the position of its header, by the docstring's line.
    documented: Mapping[int, int] = field(default_factory=dict)
    # Where indentation has no meaning: for each unit, the position of its block's header, or -1.
    parents: Sequence[int] = ()
