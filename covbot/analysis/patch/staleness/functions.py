"""Checks that each function is where the report says.

A *record* is a function as the report lists it, and a *function* is one that the source defines.
"""

import re
from collections import Counter
from collections.abc import Iterator, Sequence

from covbot.analysis.patch.staleness.version import STRONG, WEAK, Mismatch, Version
from covbot.languages import exclusions
from covbot.languages.outline import FunctionSpan
from covbot.model.coverage import FileCoverage, Function
from covbot.model.diff import FileDiff
from covbot.model.symbols import MANGLED, name_in_source

_LONGEST_HEADER = 60  # lines from a function's name to its first statement
_LONGEST_LINE = 500  # characters; a longer line is minified or data
_ANNOTATION_LINES = 2  # above a function, where `@JvmName` or the like may give it another name
# Where a compiler puts the functions that it writes itself: an annotation, a macro or the header of a type.
_GENERATES = (
    r"^\s*(?:@|#\[|\[|[A-Z][A-Z0-9_]+\s*\()|\w!\s*[({\[]|\bfn \$|\b(?:class|enum|record|struct|interface|object) "
)


def misplaced_functions(coverage: FileCoverage, version: Version) -> Iterator[Mismatch]:
    named = list(_named(coverage, version))
    strays = [(name, line) for name, line in named if not _line_of_name(name, line, version)]
    strays = [(name, line) for name, line in strays if name in version.text and not _may_be_generated(line, version)]
    if not strays:
        return
    # A name that is listed more often than it is defined also belongs to generated functions, such as Lombok's.
    listed = Counter(name for name, _ in named)
    defined = Counter(map(_plain_name, version.functions))
    for name, line in strays:
        if listed[name] <= defined[name]:
            fact = f"it has the function {name} on line {line} of {version.path}, and the file does not"
            yield Mismatch(line, WEAK, fact)


def displaced_function(coverage: FileCoverage, old: Version, new: Version, diff: FileDiff) -> Mismatch | None:
    """A record of an old function, on whose lines the change put a new one. The new one would get its hits."""
    records = coverage.functions
    # Parsing is slow, so one of two signs must call for it.
    has_left = any(_has_left(name, line, old, new, diff) for name, line in _named(coverage, new))
    is_past_the_rows = any((diff.new_line(record.start) or 0) > coverage.last_line for record in records)
    if not (has_left or is_past_the_rows):
        return None
    if any(_owner(record, new) and not _owner(record, old) for record in records):
        return None  # the report knows some of the new code
    added = set(diff.added_lines())
    for record in records:
        before = _owner(record, old)
        # Istanbul numbers an arrow function, as in `(anonymous_3)`, so only its line says which it is.
        if not before and not name_in_source(record.name):
            before = _starting_on(record.start, old)
        newcomer = next(iter(new.around(record.start)), None)
        if not (before and newcomer and newcomer.start in added):
            continue
        claim = f"it has the function {before.name} on line {record.start} of {new.path}"
        if _is_record_of(record, before, old) and _is_unknown(newcomer, before, records, new):
            return Mismatch(record.start, STRONG, f"{claim}, where the file has {newcomer.name}")
        line = diff.new_line(before.start)
        if line and _lacks_its_rows(line, coverage, new):
            return Mismatch(record.start, STRONG, f"{claim}, and the file has it on line {line}")
    return None


def _named(coverage: FileCoverage, version: Version) -> Iterator[tuple[str, int]]:
    """The name and line of each record that has a name in the source."""
    for record in coverage.functions:
        is_placed = record.name.startswith(MANGLED) or not version.positions.mangled_names_only
        if is_placed and (name := name_in_source(record.name)):
            yield name, record.start


def _line_of_name(name: str, line: int, version: Version) -> int | None:
    """By the text alone. Some tools give the line of the name, and others that of the brace or the first statement."""
    if name in version.line(line):
        return line
    if version.positions.functions_at_name:
        return None
    highest = max(line - _LONGEST_HEADER, 1)
    for number in reversed(range(highest, line)):
        if name in version.line(number):
            return number
        if version.line(number).strip() == "}":
            return None
    return highest if highest > 1 else None


def _has_left(name: str, line: int, old: Version, new: Version, diff: FileDiff) -> bool:
    """Whether the name stood at this line before the change, and seems not to now."""
    was_on = _line_of_name(name, line, old)
    if not was_on or name in new.line(was_on):
        return False
    # A comment above may still hold a name that the change removed.
    return diff.new_line(was_on) is None or not _line_of_name(name, line, new)


def _may_be_generated(line: int, version: Version) -> bool:
    """A source map sends what it cannot place to line 1."""
    text = version.line(line)
    return line == 1 or len(text) > _LONGEST_LINE or bool(re.search(_GENERATES, text))


def _is_unknown(newcomer: FunctionSpan, before: FunctionSpan, records: Sequence[Function], new: Version) -> bool:
    """Whether the report lacks the new function, and cannot mean it by the old one's name."""
    if _has_record(newcomer, records, new):
        return False
    name = _plain_name(before)
    namesakes = (function for function in new.functions if _plain_name(function) == name)
    if not all(_has_record(function, records, new) for function in namesakes):
        return True  # the old one is still there, on other lines
    # Compilers derive names: `getTotal` from the property `total`, and a constructor's from its class.
    is_derived = _plain_name(newcomer).lower() in name.lower() or name in newcomer.name.split(".")
    lines = range(newcomer.start - _ANNOTATION_LINES, newcomer.header_end + 1)
    header = [new.line(line) for line in lines if line not in new.without_code]
    is_alias = any(name in re.findall(r"\w+", line) for line in header)
    return not (is_derived or is_alias or new.positions.macros_rename)


def _lacks_its_rows(line: int, coverage: FileCoverage, version: Version) -> bool:
    """Whether a function starts on this line that its tools always list, and the report says nothing of it."""
    function = _starting_on(line, version)
    outline, always_listed = version.outline, version.positions.always_listed
    if not (function and outline and always_listed):
        return False
    *owners, name = function.name.split(".")
    # JaCoCo leaves out some constructors.
    if owners and (always_listed != "methods" or name == owners[-1]):
        return False
    lines = range(line, function.end + 1)
    if any(map(coverage.at, lines)) or any(record.start in lines for record in coverage.functions):
        return False
    header = max(position for position, (first, _) in enumerate(outline.places) if first <= line)
    is_in_marked_range = any(line in marked for marked in exclusions.marked_ranges(version.lines))
    return not (is_in_marked_range or exclusions.is_marked(outline.statement(header), version.lines))


def _plain_name(function: FunctionSpan) -> str:
    return function.name.rpartition(".")[2]


def _starting_on(line: int, version: Version) -> FunctionSpan | None:
    return next((function for function in version.around(line) if function.start == line), None)


def _has_record(function: FunctionSpan, records: Sequence[Function], version: Version) -> bool:
    return any(_is_record_of(record, function, version) for record in records)


def _owner(record: Function, version: Version) -> FunctionSpan | None:
    owners = (function for function in version.around(record.start) if _is_record_of(record, function, version))
    return next(owners, None)


def _is_record_of(record: Function, function: FunctionSpan, version: Version) -> bool:
    if not function.start <= record.start <= function.end:
        return False
    name = _plain_name(function)
    if version.positions.mangled_names_only:
        # A generic function's symbol goes on after its name, which follows its length.
        return record.name.startswith(MANGLED) and bool(re.search(f"{len(name)}_?{re.escape(name)}", record.name))
    return name_in_source(record.name) == name
