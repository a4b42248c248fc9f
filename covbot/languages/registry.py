"""Which language a file is in. A language's module, and later its grammar, loads only when a file needs it."""

from functools import cache
from importlib import import_module

from covbot.languages.language import Language
from covbot.model.paths import extension

# For each family of languages that one coverage tool measures together: where each of its languages is described,
# as `module.CONSTANT`, and that language's extensions.
_FAMILIES: dict[str, dict[str, str]] = {
    "python": {"python.PYTHON": "py pyw"},
    "javascript": {
        "javascript.JAVASCRIPT": "js jsx mjs cjs",
        "typescript.TYPESCRIPT": "ts mts cts",
        "typescript.TSX": "tsx",
    },
    "vue": {"components.COMPONENT": "vue"},
    "svelte": {"components.COMPONENT": "svelte"},
    "go": {"go.GO": "go"},
    "c": {"c.C": "c", "c.CPP": "h cc cpp cxx c++ hh hpp hxx ipp inl tpp", "c.DIALECT": "cu cuh m mm"},
    "java": {"java.JAVA": "java"},
    "kotlin": {"kotlin.KOTLIN": "kt"},
    "scala": {"scala.SCALA": "scala"},
    "csharp": {"csharp.CSHARP": "cs"},
    "rust": {"rust.RUST": "rs"},
    "swift": {"swift.SWIFT": "swift"},
    "ruby": {"ruby.RUBY": "rb"},
    "php": {"php.PHP": "php"},
}
# The languages that are read by their tokens.
_OTHERS = {
    "groovy": "groovy",
    "clojure": "clj cljs cljc",
    "fsharp": "fs",
    "basic": "vb",
    "dart": "dart",
    "zig": "zig",
    "solidity": "sol",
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
_DESCRIPTIONS = {
    ending: place for family in _FAMILIES.values() for place, endings in family.items() for ending in endings.split()
}
LANGUAGES = {
    **{ending: name for name, family in _FAMILIES.items() for ending in " ".join(family.values()).split()},
    **{ending: name for name, endings in _OTHERS.items() for ending in endings.split()},
}


def language_name(path: str) -> str | None:
    """The name of the file's family of languages, such as `javascript` for TypeScript; None if it is not source."""
    return LANGUAGES.get(extension(path))


def language_of(path: str) -> Language | None:
    return _language(extension(path))


@cache
def _language(ending: str) -> Language | None:
    if ending in _DESCRIPTIONS:
        module, constant = _DESCRIPTIONS[ending].split(".")
        described: Language = getattr(import_module(f"covbot.languages.{module}"), constant)
        return described
    if ending in LANGUAGES:
        from covbot.languages.tokens import by_tokens

        return by_tokens(LANGUAGES[ending])
    return None
