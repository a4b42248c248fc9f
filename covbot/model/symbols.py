"""The names that compilers give functions.

A compiler makes a copy of a generic function for each type, and a report lists each copy under a name of its own.
Where the report gives no columns, only the names show whether two functions on one line are the same source code.
"""

import re
from collections.abc import Iterator

MANGLED = "_R", "_Z"
# llvm-cov puts the file's name before a static function's, and macOS adds an underscore.
_MANGLED = r"(?:.*[:;])?_?(_[ZR][A-Z0-9][\w$.]*)"
_RUST_CLOSURES = r"_R((?:I|NC)*)"
# A back reference, a closure with its number, another number, or a name's length, which for a crate follows its hash:
# https://doc.rust-lang.org/rustc/symbol-mangling/v0.html
_RUST_PIECE = (
    r"B[0-9a-zA-Z]{0,3}_|(?P<closure>(?:s[0-9a-zA-Z]?_)?0)|s[0-9a-zA-Z]?_"
    r"|(?P<crate>Cs[0-9a-zA-Z]+?_)?(?P<length>[1-9][0-9]{0,3})_?"
)
_MANGLED_CLOSURE = r"Ul\w{1,100}?E\d*_|\$_\d+|\$u7b\$closure"
_TYPE_ARGUMENTS = r"<[^<>]*>"
_CALLED = r"[\w~]+(?=\()"
_LAMBDA_NUMBER = r"#\d+\}|\$_\d+"
_LONGEST_NAME = 2000


def source_name(name: str) -> str:
    """A key that all copies of a function share: `int clamp<int>(int)` and `float clamp<float>(float)` give `clamp`.

    It only has to tell apart the functions that start on one line.
    """
    if name.isidentifier() and not name.startswith("_"):
        return name
    name = name[:_LONGEST_NAME]
    if mangled := re.fullmatch(_MANGLED, name):
        return " ".join(_closures_in(mangled[1]))
    plain, found = name, 1
    while found:
        plain, found = re.subn(_TYPE_ARGUMENTS, "", plain)
    if called := re.search(_CALLED, plain):
        return " ".join([called[0], *re.findall(_LAMBDA_NUMBER, plain)])
    return (plain.rpartition(" ")[2] if plain != name else "") or name


def _closures_in(symbol: str) -> list[str]:
    """Which closure of its function a mangled name stands for. Empty for the function itself."""
    if rust := re.match(_RUST_CLOSURES, symbol):
        depth = rust[1].count("NC")
        if not depth:
            return []
        closures = [piece["closure"] for piece, _ in _rust_pieces(symbol) if piece["closure"]]
        # Earlier ones are closures that the function was given as type arguments.
        return closures[-depth:]
    return re.findall(_MANGLED_CLOSURE, symbol) if symbol.startswith("_ZZ") or "$u7b$" in symbol else []


def name_in_source(reported: str) -> str | None:
    """`total` for `Cart.total` and `_ZN4Cart5totalEv`. None for a closure, an operator or a name that is not known."""
    symbol = reported.rpartition(":")[2]
    if symbol.startswith("_RNv"):
        names = [name for piece, name in _rust_pieces(symbol) if name and not piece["crate"]]
        return names[-1] if names else None
    if symbol.startswith("_Z"):
        return _last_itanium_name(symbol)
    name = symbol.rpartition(".")[2]
    return name if name.isidentifier() and not name.startswith("_R") else None


def _rust_pieces(symbol: str) -> Iterator[tuple[re.Match[str], str]]:
    """Each with the name that follows it, if it is a length."""
    pattern = re.compile(_RUST_PIECE)
    at = 0
    while piece := pattern.search(symbol, at):
        at = piece.end() + int(piece["length"] or 0)
        yield piece, symbol[piece.end() : at]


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
