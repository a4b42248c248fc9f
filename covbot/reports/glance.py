"""Which languages a report measures, told from its start without parsing it."""

import re
from pathlib import Path

from covbot.languages.registry import language_name
from covbot.reports.content import Content
from covbot.reports.refusal import Refusal

# A path ends in a quote in XML and JSON, with the line in LCOV, and before `:line.column` in a Go profile.
_EXTENSION = re.compile(rb"""\.[\w+]{1,6}(?=["'\r\n]|:\d+\.)""")


def languages_in(report: Path) -> set[str]:
    """Empty if it cannot be told."""
    try:
        start = next(Content(report).utf8(), b"")
    except (Refusal, OSError):
        return set()
    return {name for ending in set(_EXTENSION.findall(start)) if (name := language_name(ending.decode()))}
