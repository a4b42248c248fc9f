"""From the lines that each test ran to the tests that ran each line, in bounded memory."""

import re
from collections import defaultdict
from collections.abc import Iterable

from covbot.model.report import TestsByLine
from covbot.text import encodable

# A context, as its tool names it, and the lines of one file that ran in it.
Run = tuple[str, frozenset[int]]

# pytest-cov records each phase of a test as a context of its own.
_PHASE = re.compile(r"\|(?:setup|run|teardown)$")
# Advice names three tests at most, and tests that ran the same lines are equally close to any gap.
_MOST_ALIKE = 3
_MOST_PAIRS = 500_000
_LONGEST_NAME = 500


def by_line(runs: Iterable[Run]) -> TestsByLine:
    """Past `_MOST_PAIRS` of a test and a line, further tests are left out."""
    names_of: dict[frozenset[int], list[str]] = {}
    pairs = 0
    for context, lines in runs:
        name = encodable(_PHASE.sub("", context).strip()[:_LONGEST_NAME])
        alike = names_of.get(lines, [])
        if name and lines and len(alike) < _MOST_ALIKE and name not in alike:
            names_of[lines] = [*alike, name]
            pairs += len(lines)
            if pairs > _MOST_PAIRS:
                break
    tests: defaultdict[int, list[str]] = defaultdict(list)
    for lines, names in names_of.items():
        for line in lines:
            tests[line] += names
    shared: dict[frozenset[str], frozenset[str]] = {}
    return {line: shared.setdefault(found := frozenset(names), found) for line, names in sorted(tests.items())}
