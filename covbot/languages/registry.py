"""What a file is, told from its path alone."""

import re

from covbot.model.paths import extension

_EXTENSIONS = {
    "python": "py pyw",
    "javascript": "js jsx mjs cjs ts tsx mts cts",
    "vue": "vue",
    "svelte": "svelte",
    "go": "go",
    "c": "c h cc cpp cxx c++ hh hpp hxx ipp inl tpp cu cuh m mm",
    "java": "java",
    "kotlin": "kt",
    "scala": "scala",
    "groovy": "groovy",
    "clojure": "clj cljs cljc",
    "csharp": "cs",
    "fsharp": "fs",
    "basic": "vb",
    "rust": "rs",
    "swift": "swift",
    "dart": "dart",
    "zig": "zig",
    "solidity": "sol",
    "ruby": "rb",
    "php": "php",
    "perl": "pl pm",
    "lua": "lua",
    "r": "r",
    "julia": "jl",
    "elixir": "ex",
    "erlang": "erl",
    "haskell": "hs",
    "ocaml": "ml",
    "nim": "nim",
    "cython": "pyx",
    "fortran": "f f90 f95",
    "powershell": "ps1 psm1",
}
LANGUAGES = {extension: name for name, extensions in _EXTENSIONS.items() for extension in extensions.split()}

_TEST = re.compile(
    r"(?:^|/)(?:(?:tests?|__tests__|spec)/|(?:test_[^/]*|[^/]*(?:_test|\.test|\.spec)\.[^/]*|tests\.py|conftest\.py)$)"
)
_SUPPORT = re.compile(r"(?:^|/)(?:(?:docs?|examples?)/|(?:setup|noxfile)\.py$)")


def language_name(path: str) -> str | None:
    """None for what is not a source file."""
    return LANGUAGES.get(extension(path))


def is_test(path: str) -> bool:
    return bool(_TEST.search(path))


def is_support(path: str) -> bool:
    """Packaging, docs and examples."""
    return bool(_SUPPORT.search(path))
