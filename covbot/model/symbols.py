"""Tells copies of one compiled function from different functions, by their names.

A compiler makes a copy of a generic function for each type, and a report lists each copy under a name of its own.
Where the report gives no columns, only the names show whether two functions on one line are the same source code.
"""

import re

# llvm-cov puts the file's name before a static function's, and macOS adds an underscore.
_MANGLED = r"(?:.*[:;])?_?(_[ZR][A-Z0-9][\w$.]*)"
_RUST_CLOSURES = r"_R((?:I|NC)*)"
# In Rust's names: a crate's hash, a back reference, a closure with its number, or the length of an identifier.
_RUST_PIECE = re.compile(r"Cs[0-9a-zA-Z]+?_|B[0-9a-zA-Z]{0,3}_|((?:s[0-9a-zA-Z]?_)?0)|([1-9][0-9]{0,3})_?")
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
        closures, at = [], 0
        while depth and (piece := _RUST_PIECE.search(symbol, at)):
            closures += [piece[1]] if piece[1] else []
            at = piece.end() + int(piece[2] or 0)
        # Earlier ones are closures that the function was given as type arguments.
        return closures[-depth:]
    return re.findall(_MANGLED_CLOSURE, symbol) if symbol.startswith("_ZZ") or "$u7b$" in symbol else []
