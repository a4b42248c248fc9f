"""The folders that a report's or a build module's name may stand for."""

import re

# Tools and workflows use these whatever is measured.
_USUAL = frozenset(
    {"artifact", "artifacts", "build", "clover", "cobertura", "cover", "coverage", "jacoco", "lcov", "report"}
    | {"reports", "site", "src", "target", "test", "tests"}
)
_MOST_WORDS = 12


def names_in(text: str) -> frozenset[str]:
    """`coverage-ui-kit` gives `ui`, `kit`, `ui-kit` and so on."""
    found = set()
    for part in text.split("/"):
        words = list(re.finditer(r"[^-_.: ]+", part))[-_MOST_WORDS:]
        found |= {part[first.start() : last.end()] for index, first in enumerate(words) for last in words[index:]}
    return frozenset(name for name in found - _USUAL if not name.isdigit())


def report_names(report_path: str) -> frozenset[str]:
    return names_in(re.sub(r"\.\w+(?:\.gz)?$", "", report_path))
