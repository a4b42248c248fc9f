"""What the analysis may ask about the files that it judges. The pipeline supplies the answers."""

from collections.abc import Callable, Collection, Mapping, Sequence
from typing import NamedTuple, Protocol, TypeVar

from covbot.model.report import TestsByLine

Item = TypeVar("Item")
T = TypeVar("T")


class ForEach(Protocol):
    def __call__(self, items: Sequence[Item], work: Callable[[Item], T], /) -> list[T]:
        """Each item's result, in order. Another process may do some of the work, so it must change nothing."""


def in_turn(items: Sequence[Item], work: Callable[[Item], T], /) -> list[T]:
    return [work(item) for item in items]


class Workspace(NamedTuple):
    files: Collection[str]
    perhaps_listed: Collection[str]  # the files that an ambiguous path of a report fits
    lines: Callable[[str], Sequence[str]]
    # For a Python file, the lines that coverage.py would list.
    statements: Callable[[str], frozenset[int] | None]
    # Whether the project's coverage settings leave a file out.
    left_out: Callable[[str], bool]
    # Those of these files that the settings left out before the change.
    left_out_before: Callable[[Sequence[str]], Collection[str]]
    # In nanoseconds. None in CI, where a checkout sets every time.
    modified: Callable[[str], int] | None
    # The files with one of these endings that hold a word; None if they cannot be searched.
    files_holding: Callable[[str, Sequence[str]], Collection[str] | None]
    tests_by_line: Callable[[str], TestsByLine]
    # What `.gitattributes` says of the changed files.
    linguist_generated: Mapping[str, bool]
    linguist_vendored: Mapping[str, bool]
    for_each: ForEach = in_turn
