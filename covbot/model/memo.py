"""A cache for the innermost loops."""

from collections.abc import Callable, Iterable
from typing import Generic, TypeVar

MOST_KEPT = 1 << 14

Key = TypeVar("Key")
Value = TypeVar("Value")


class Memo(dict[Key, Value], Generic[Key, Value]):
    """A million rows or tokens have a few thousand spellings, so each is read once. `lru_cache` takes twice as long."""

    def __init__(self, work_out: Callable[[Key], Value]) -> None:
        self._work_out = work_out

    def __missing__(self, key: Key) -> Value:
        if len(self) >= MOST_KEPT:
            self.clear()
        value = self[key] = self._work_out(key)
        return value

    def all(self, keys: Iterable[Key]) -> list[Value]:
        return list(map(self.__getitem__, keys))
