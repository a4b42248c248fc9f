"""The folders that the name of a report, its flag or a build module may stand for."""

import re
from typing import NamedTuple

from covbot.model.settings import Selector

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


class Origin(NamedTuple):
    """What is known of a report besides its content."""

    path: str  # from the repository's root
    flag: str = ""
    selected: Selector | None = None  # its flag's paths

    @property
    def names(self) -> frozenset[str]:
        return names_in(re.sub(r"\.\w+(?:\.gz)?$", "", self.path)) | names_in(self.flag)
