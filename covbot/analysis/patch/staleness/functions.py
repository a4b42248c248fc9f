"""The check that each function is where the report says."""

import re
from collections import Counter
from collections.abc import Iterator

from covbot.analysis.patch.staleness.source import WEAK, Mismatch, Source
from covbot.model.coverage import FileCoverage, Function

_LONGEST_HEADER = 60  # lines from a function's name to its first statement
_LONGEST_LINE = 500  # characters; a longer line is minified or data
_AFTER_KEYWORD = re.compile(r"\b(?:def|fn|fun|func|function)[ *&]+(?:self\.)?(\w+)")
# A type, a name and a bracket, on a line that is no call or prototype: `static int *find(const char *key) {`.
_AFTER_TYPE = re.compile(r"\s*(?!return\b|new\b|else\b|throw\b|await\b)\w[^=(;]*[\s*&:](\w+) ?\([^;]*$")
_TYPE_FIRST = "c", "java", "csharp"
# Where a compiler puts the functions that it writes itself: an annotation, a macro or the header of a type.
_GENERATES = (
    r"^\s*(?:@|#\[|\[|[A-Z][A-Z0-9_]+\s*\()|\w!\s*[({\[]|\bfn \$|\b(?:class|enum|record|struct|interface|object) "
)
_RUST_CRATE = re.compile(r"Cs[0-9a-zA-Z]+?_\d+|B[0-9a-zA-Z]{0,3}_|s[0-9a-zA-Z]?_")
_LENGTH = re.compile(r"([1-9][0-9]{0,2})_?")


def misplaced_functions(coverage: FileCoverage, source: Source) -> Iterator[Mismatch]:
    named = [(name, function) for function in coverage.functions if (name := name_in_source(function.name))]
    if source.language == "rust":
        # Only llvm-cov, which leaves names mangled, is known to give the line of `fn`.
        named = [(name, function) for name, function in named if function.name.startswith(("_R", "_Z"))]
    strays = [(name, function) for name, function in named if not _is_at(name, function, source)]
    if not strays:
        return
    # A name that is listed more often than it is defined also belongs to generated functions, such as Lombok's.
    listed, defined = Counter(name for name, _ in named), _definitions(source)
    for name, function in strays:
        if listed[name] <= defined[name]:
            fact = f"it has the function {name} on line {function.start} of {source.path}, and the file does not"
            yield Mismatch(function.start, WEAK, fact)


def _is_at(name: str, function: Function, source: Source) -> bool:
    """Some tools give the line of the name, and others that of the opening brace or the first statement."""
    own_line = source.line(function.start)
    # A source map sends what it cannot place to line 1.
    if name in own_line or function.start == 1 or len(own_line) > _LONGEST_LINE or re.search(_GENERATES, own_line):
        return True
    if source.language in ("rust", "javascript"):
        return False
    for number in range(function.start - 1, max(function.start - _LONGEST_HEADER, 0), -1):
        if name in source.line(number):
            return True
        if source.line(number).strip() == "}":
            return False
    return function.start > _LONGEST_HEADER


def _definitions(source: Source) -> Counter[str]:
    pattern = _AFTER_TYPE.match if source.language in _TYPE_FIRST else _AFTER_KEYWORD.search
    code = (line for number, line in enumerate(source.lines, 1) if number not in source.without_code)
    return Counter(found[1] for line in code if len(line) <= _LONGEST_LINE and (found := pattern(line)))


def name_in_source(reported: str) -> str | None:
    """`total` for `Cart.total` and `_ZN4Cart5totalEv`. None for a closure, an operator or a name that is not known."""
    symbol = reported.rpartition(":")[2]
    if symbol.startswith("_RNv"):
        return _last_rust_name(symbol)
    if symbol.startswith("_Z"):
        return _last_itanium_name(symbol)
    name = symbol.rpartition(".")[2]
    return name if name.isidentifier() and not name.startswith("_R") else None


def _last_rust_name(symbol: str) -> str | None:
    """Each name follows its length. The names of crates, and the numbers in back references, are passed over."""
    name, at = None, 0
    while at < len(symbol):
        if skipped := _RUST_CRATE.match(symbol, at):
            digits = skipped[0].rpartition("_")[2]
            at = skipped.end() + int(digits[:3] or 0)
        elif length := _LENGTH.match(symbol, at):
            at = length.end() + int(length[1])
            name = symbol[length.end() : at]
        else:
            at += 1
    return name


def _last_itanium_name(symbol: str) -> str | None:
    """C++'s mangling, which Rust also uses by default, with a hash as the last name."""
    rest = symbol.removeprefix("_Z").lstrip("NKL")
    names = []
    while length := re.match(r"[1-9][0-9]{0,2}", rest):
        end = length.end() + int(length[0])
        names.append(rest[length.end() : end])
        rest = rest[end:]
        if not symbol.startswith("_ZN"):
            return names[0]
    if names and re.fullmatch(r"h[0-9a-f]{16}", names[-1]):
        names.pop()
    return names[-1] if names and rest.startswith(("E", "B")) else None
