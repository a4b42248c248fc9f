"""What the analysis may ask about the tree that it judges. The pipeline supplies the answers."""

from collections.abc import Callable, Collection, Sequence
from typing import NamedTuple


class Tree(NamedTuple):
    files: Collection[str]
    perhaps_listed: Collection[str]  # the files that an ambiguous path of a report fits
    lines: Callable[[str], Sequence[str]]
    # For a Python file: the lines that coverage.py would list, and whether its settings leave the file out.
    statements: Callable[[str], frozenset[int] | None]
    left_out: Callable[[str], bool]
    # In nanoseconds. None in CI, where a checkout sets every time.
    modified: Callable[[str], int] | None
