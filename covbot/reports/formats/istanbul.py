"""Istanbul's JSON (coverage-final.json), from Jest, Vitest, nyc and c8.

The format: https://github.com/istanbuljs/istanbuljs/blob/main/docs/raw-output.md
"""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from functools import lru_cache
from itertools import repeat

import msgspec
from msgspec import Struct, field

from covbot.model.coverage import HIT, MISS, Arm, ArmKind, Fingerprint, Span
from covbot.model.memo import MOST_KEPT, Memo
from covbot.reports.builder import PLAIN_ARM, FileBuilder, ReportBuilder, Way, counted_branches
from covbot.reports.content import Content
from covbot.reports.json_stream import JsonStream
from covbot.reports.refusal import Refusal, quoted
from covbot.text import encodable

# JSON turns the NaN of a failed merge into null.
_Count = int | float | None
# A line and a column from 1, or 0 where that is not known.
_Place = tuple[int, int]
_NOWHERE = 0, 0
_STATES: Memo[_Count, int] = Memo(lambda count: HIT if count and count > 0 else MISS)


class _Line(Struct, frozen=True, gc=False):
    line: int | None = None


class _Point(_Line, frozen=True):
    """A source map can lose either number. Columns count from 0."""

    column: int | None = None

    def place(self) -> _Place:
        return self.line or 0, 0 if self.column is None else self.column + 1


class _Statement(Struct, frozen=True, gc=False):
    start: _Line = _Line()


class _Start(_Statement, frozen=True):
    start: _Point = _Point()


class _Range(_Start, frozen=True):
    end: _Point = _Point()


class _Branch(Struct, gc=False):
    type: str | None = None
    line: int | None = None
    loc: _Start = _Start()


class _Entry(Struct):
    """What is read of every file."""

    statements: Mapping[str, _Statement] | None = field(name="statementMap", default=None)
    branches: Mapping[str, _Branch] = field(name="branchMap", default={})
    s: dict[str, _Count] = {}
    b: dict[str, list[_Count]] = {}
    data: msgspec.Raw = msgspec.Raw()  # some versions of Jest wrap each entry in this key


class _BranchWithArms(_Branch):
    locations: list[_Start | None] | None = None


class _Function(Struct):
    name: str | None = None
    decl: _Start | None = None
    loc: _Range = _Range()


class _DetailedEntry(_Entry):
    statements: Mapping[str, _Range] | None = field(name="statementMap", default=None)
    branches: Mapping[str, _BranchWithArms] = field(name="branchMap", default={})
    functions: dict[str, _Function] = field(name="fnMap", default={})
    f: dict[str, _Count] = {}
    all: bool | None = None  # only v8-to-istanbul writes this key


def read(content: Content, report: ReportBuilder) -> None:
    stream = JsonStream(content)
    for path in stream.members():
        _add_file(report.file(encodable(path)), stream.value_text())
    stream.expect_end()


def _add_file(file: FileBuilder, text: bytes) -> None:
    entry = _decode(text, file)
    if entry.data:
        entry = _decode(bytes(entry.data), file)
    if entry.statements is None:
        raise Refusal(f"the entry for {quoted(file.path)} has no `statementMap`")
    try:
        states = _STATES.all(map(entry.s.__getitem__, entry.statements))
        arm_states = [tuple(map(_STATES.__getitem__, entry.b[key])) for key in entry.branches]
    except KeyError as error:
        raise Refusal(f"the statement or branch {quoted(error.args[0])} of {quoted(file.path)} has no count") from None
    numbers = [statement.start.line or 0 for statement in entry.statements.values()]
    file.rows(zip(numbers, states, repeat(None)))
    _add_branches(file, entry.branches.values(), arm_states)
    if isinstance(entry, _DetailedEntry):
        _add_details(file, entry, states)


def _decode(text: bytes, file: FileBuilder) -> _Entry:
    try:
        return msgspec.json.decode(text, type=_DetailedEntry if file.detailed else _Entry, strict=False)
    except (msgspec.DecodeError, RecursionError) as error:
        raise Refusal(f"the entry for {quoted(file.path)} cannot be read: {error}") from None


def _add_branches(file: FileBuilder, branches: Iterable[_Branch], arm_states: list[tuple[int, ...]]) -> None:
    v8_blocks: defaultdict[int, list[int]] = defaultdict(list)
    seen: dict[_Place, int] = {}
    ways: defaultdict[int, list[Way]] = defaultdict(list)
    for branch, states in zip(branches, arm_states, strict=True):
        start = branch.loc.start
        line, column = place = branch.line or start.line or 0, start.column or 0
        if branch.type == "branch" or not states:
            # V8 reports only the blocks whose count differs from their parent's, so runs disagree on which exist.
            v8_blocks[line] += states
            continue
        # `a || b ? c : d` starts two branches at one place.
        seen[place] = rank = seen.get(place, 0) + 1
        own = _ways(branch.type, column, rank, states)
        if MISS in states and isinstance(branch, _BranchWithArms):
            own = _with_places(own, branch)
        ways[line] += own
    file.ways(ways)
    for line, blocks in v8_blocks.items():
        file.branches(line, counted_branches(blocks.count(HIT), blocks.count(MISS)))


@lru_cache(maxsize=MOST_KEPT)
def _ways(branch_type: str | None, column: int, rank: int, states: tuple[int, ...]) -> tuple[Way, ...]:
    return tuple(
        Way((column, rank, index), state == HIT, _arm(branch_type, index)) for index, state in enumerate(states)
    )


def _arm(branch_type: str | None, index: int) -> Arm:
    match branch_type:
        case "if":
            return Arm("", "the else branch", "false") if index else Arm("", "the if branch", "true")
        case "cond-expr":
            return Arm("", "the false side of ?:", "false") if index else Arm("", "the true side of ?:", "true")
        case "binary-expr":
            return Arm("", f"operand {index + 1} of the condition", "operand")
        case "switch":
            return Arm("", f"case {index + 1} of the switch", "case")
        case "default-arg":
            return Arm("", "the default value", "default-value")
    return PLAIN_ARM


def _with_places(ways: tuple[Way, ...], branch: _BranchWithArms) -> tuple[Way, ...]:
    start = branch.loc.start.place()
    own_starts = {index: arm.start.place() for index, arm in enumerate(branch.locations or ()) if arm}
    placed = []
    for index, way in enumerate(ways):
        if way.taken or not way.arm.kind:  # only an arm that was missed is ever described
            placed.append(way)
            continue
        kind: ArmKind = way.arm.kind
        own_start = own_starts.get(index, _NOWHERE)
        place = start if kind in ("true", "false") else own_start
        # An `istanbul ignore` comment or a source map can take one of the two sides away.
        if kind == "true" and len(ways) != 2:
            if branch.type == "cond-expr":
                kind = ""
            elif own_start != start:
                kind = "false"
        placed.append(Way(way.key, way.taken, Arm("", way.arm.label, kind, *place)))
    return tuple(placed)


def _add_details(file: FileBuilder, details: _DetailedEntry, states: list[int]) -> None:
    statements = zip((details.statements or {}).values(), states, strict=True)
    spans = [(*statement.start.place(), *statement.end.place(), state == HIT) for statement, state in statements]
    file.statements(msgspec.convert(spans, list[Span]))  # which makes named tuples several times as quickly as Python
    for key, function in details.functions.items():
        # c8 gives a file that never loaded one made-up function.
        if function.name and function.name != "(empty-report)":
            line, column = (function.decl or function.loc).start.place()
            calls = details.f.get(key)
            file.function(function.name, line, function.loc.end.line or 0, None if calls is None else calls > 0, column)
    if details.all is not None:
        file.fingerprint(Fingerprint(whole_lines=True))
