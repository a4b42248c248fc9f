"""What is known about the lines of one file."""

from collections.abc import Iterable, Iterator, Mapping
from typing import Literal, NamedTuple

from covbot.model.tally import Tally

# The class of a line. A higher one is better.
NONE, MISS, PARTIAL, HIT = range(4)

_PARTIALS_AS_HITS = bytes.maketrans(bytes([PARTIAL]), bytes([HIT]))
_LETTERS = b".mph"  # by class
_TO_LETTERS = bytes.maketrans(bytes(range(4)), _LETTERS)
_FROM_LETTERS = bytes.maketrans(_LETTERS, bytes(range(4)))


ArmKind = Literal["", "true", "false", "operand", "case", "default-value", "exception"]


class Arm(NamedTuple):
    """One way out of a branching line."""

    id: str
    # Completes "never taken: ...", as in "the jump to line 12" or "the else branch". It follows from the id.
    label: str = ""
    # Which way it goes, where the report says. `true` and `false` are the value of the condition of an `if`, a loop
    # or a `?:`, so the body of Ruby's `unless` is `false`.
    kind: ArmKind = ""
    # Where that `if` or `?:` starts, or for the other kinds the arm's own code. Both count from 1; 0 is unknown.
    line: int = 0
    column: int = 0


class Branches(NamedTuple):
    """The branches of one line.

    With a `scheme`, `missed` names the arms not taken, and is comparable between reports of the same scheme.
    """

    taken: int
    total: int
    scheme: str = ""
    missed: frozenset[Arm] = frozenset()
    exceptions: int = 0  # how many of the arms not taken are edges that only an exception takes


class Span(NamedTuple):
    """A stretch of source. Lines and columns count from 1; the end column is exclusive, and 0 if unknown."""

    start: int
    start_column: int
    end: int
    end_column: int
    ran: bool


class Function(NamedTuple):
    """One function of the source. The copies that a compiler makes of a generic one are listed once."""

    name: str  # as the report spells it, which may be mangled
    # Istanbul gives the place of the name. JaCoCo, OpenCover and most Cobertura reports give the first statement's.
    start: int
    end: int = 0  # 0 where the report gives only the start
    ran: bool | None = None  # none where the report does not say
    column: int = 0  # of its start, from 1; 0 where the report does not say


class Fingerprint(NamedTuple):
    """What a report records of the source that it was made from. Each run that is merged in adds its own values."""

    line_counts: frozenset[int] = frozenset()  # SimpleCov's array has one entry for each line
    stated_lengths: frozenset[int] = frozenset()  # Clover's `loc`, which each tool counts in its own way
    digests: frozenset[str] = frozenset()  # Coveralls' `source_digest` and LCOV's `VER`, as written
    line_digests: frozenset[tuple[int, str]] = frozenset()  # a line, and the third field of its LCOV `DA` record
    sources: frozenset[str] = frozenset()  # Coveralls' `source`: the whole text
    whole_lines: bool = False  # each statement is one whole line, as c8 and Vitest 3 write Istanbul's JSON

    def union(self, other: "Fingerprint") -> "Fingerprint":
        return Fingerprint(
            line_counts=self.line_counts | other.line_counts,
            stated_lengths=self.stated_lengths | other.stated_lengths,
            digests=self.digests | other.digests,
            line_digests=self.line_digests | other.line_digests,
            sources=self.sources | other.sources,
            whole_lines=self.whole_lines or other.whole_lines,
        )


NO_FINGERPRINT = Fingerprint()


class FileCoverage(NamedTuple):
    """Lines and branches decide the totals, so every file has them. The rest are details, read only where asked for."""

    # `lines[n]` is the class of line n. Index 0 is unused, and there is no trailing NONE.
    lines: bytes = b""
    # A line that is not coverable can have branches too: a `?:` on the second line of a statement.
    branches: Mapping[int, Branches] = {}
    # Single statements, each counted on its first line (Istanbul, OpenCover).
    statements: tuple[Span, ...] = ()
    # Runs of statements that mark every line they touch, until the source says which hold code (Go).
    blocks: tuple[Span, ...] = ()
    functions: tuple[Function, ...] = ()
    fingerprint: Fingerprint = NO_FINGERPRINT

    @property
    def tally(self) -> Tally:
        return tally_of(self.lines)

    @property
    def last_line(self) -> int:
        return max(len(self.lines) - 1, 0)

    def at(self, line: int) -> int:
        return self.lines[line] if line < len(self.lines) else NONE

    def listed(self) -> Iterator[int]:
        """The coverable lines, in order."""
        return (number for number, state in enumerate(self.lines) if state)

    def with_partials_as_hits(self) -> "FileCoverage":
        return self._replace(lines=self.lines.translate(_PARTIALS_AS_HITS), branches={})


# Keyed by path from the repository's root.
Coverage = Mapping[str, FileCoverage]


def pack(states: Mapping[int, int]) -> bytes:
    """The `lines` of a file with these classes."""
    lines = bytearray(max(states, default=0) + 1)
    for number, state in states.items():
        lines[number] = state
    return bytes(lines).rstrip(b"\0")


def to_letters(classes: bytes) -> str:
    """As snapshots and packs store them."""
    return classes.translate(_TO_LETTERS).decode()


def from_letters(letters: str) -> bytes:
    """Raises ValueError for other text."""
    data = letters.encode()
    if data.translate(None, _LETTERS):
        raise ValueError
    return data.translate(_FROM_LETTERS).rstrip(b"\0")


def tally_of(states: Iterable[int]) -> Tally:
    found = bytes(states)
    return Tally(found.count(HIT), found.count(MISS), found.count(PARTIAL))
