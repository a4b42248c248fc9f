"""Something that people should know, which does not prevent a verdict."""

from collections.abc import Sequence
from typing import NamedTuple


class Notice(NamedTuple):
    code: str
    message: str
    path: str | None = None


def counted(number: int, noun: str) -> str:
    """`1 line`, `1,200 lines`"""
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def some(names: Sequence[str], most: int = 3) -> str:
    """`a, b, c and 4 more`"""
    rest = len(names) - most
    return ", ".join(names[:most]) + (f" and {rest:,} more" if rest > 0 else "")
