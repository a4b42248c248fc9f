"""What every check of a report against a file takes and gives."""

import re
from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple

from covbot.languages.registry import language_name

# How much one mismatch shows. WEAK ones also come from source maps and macros. STRONG ones come from no known tool.
WEAK, STRONG, CERTAIN = 1, 2, 3

_SLASH_COMMENTS = frozenset(
    ["javascript", "vue", "svelte", "go", "c", "java", "kotlin", "scala", "csharp", "rust", "swift", "dart", "php"]
)
_HASH_COMMENTS = frozenset(["python", "ruby"])
_LINE_DIRECTIVES = {
    "go": re.compile(r"^//line |/\*line ", re.M),
    "c": re.compile(r"^[ \t]*#[ \t]*(?:line[ \t]|\d)", re.M),
    "csharp": re.compile(r"^[ \t]*#[ \t]*line[ \t]+[\d(]", re.M),
}


class Mismatch(NamedTuple):
    """Something that a report records and the file does not bear out."""

    line: int  # as the report numbers it; 0 for the file as a whole
    weight: int
    fact: str  # completes "the report was made from other code: ..."


class Source:
    """One version of a file. Only its text is read, so the checks cost little and work with `--literal` too."""

    def __init__(self, path: str, lines: Sequence[str]) -> None:
        self.path = path
        self.lines = lines
        self.language = language_name(path)

    def line(self, number: int) -> str:
        return self.lines[number - 1] if 0 < number <= len(self.lines) else ""

    @cached_property
    def text(self) -> str:
        return "\n".join(self.lines)

    @cached_property
    def has_line_directives(self) -> bool:
        """Whether the file tells its compiler to number lines differently, as a generated parser does."""
        directive = _LINE_DIRECTIVES.get(self.language or "")
        return bool(directive and directive.search(self.text))

    @property
    def has_other_line_ends(self) -> bool:
        """Whether it holds a character that ends a line for some tools, and not for git."""
        return any(end in self.text for end in "\r\u2028\u2029")

    @cached_property
    def without_code(self) -> frozenset[int]:
        """The lines that are blank or look like comments. Empty for other languages, and for HTML templates."""
        has_slashes = self.language in _SLASH_COMMENTS
        if not has_slashes and self.language not in _HASH_COMMENTS:
            return frozenset()
        found = set()
        opener = "//" if has_slashes else "#"
        in_comment = False
        for number, line in enumerate(map(str.strip, self.lines), 1):
            if line and line[0] not in "/*#":
                in_comment = False
                continue
            # A `/*` in a long string may never be closed, so a comment goes on only while its lines start with `*`.
            in_comment = line.startswith("*" if in_comment else "/*") and has_slashes
            if in_comment:
                _, closed, rest = line.partition("*/")
                in_comment, line = not closed, rest
            # In a string, `// ${name}` and `# #{name}` hold code.
            if not line or (line.startswith(opener) and "${" not in line and "#{" not in line):
                found.add(number)
        return frozenset(found)
