"""What tells one CI job from the others of its run, and one job's pack from the others'."""

import re
from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable, Mapping
from typing import NamedTuple, Self, TypeVar

_LONGEST_JOB = 100  # GitHub's limit for a job's id
_PACK_NAME = r"covbot-pack-([\w.-]*)-([0-9a-f]{8})-(\d{1,20})-([0-9a-f]{6})([0-9a-f]{8})"
_Pack = TypeVar("_Pack")


class Job(NamedTuple):
    workflow: str = ""
    name: str = ""
    matrix: str = ""  # its values, as the CI system gives them
    attempt: int = 1
    shard: tuple[int, int] | None = None  # the second of three is (2, 3)
    is_called: bool = False  # its workflow is a reusable one, which other callers run under these same names


class PackName(NamedTuple):
    """The name of a pack's file and of its artifact, such as `covbot-pack-test-5e0c11aa-2-91b7f3c04d22e8`."""

    job: str
    key: str  # the same for each attempt of one step of one job
    attempt: int
    code: str  # the same for the same code under test
    unique: str  # random, so that no pack ever replaces another

    def __str__(self) -> str:
        job = re.sub(r"[^A-Za-z0-9_.-]", "_", self.job)[:_LONGEST_JOB] or "job"
        return f"covbot-pack-{job}-{self.key}-{self.attempt}-{self.code}{self.unique}"

    @classmethod
    def parse(cls, name: str) -> Self | None:
        found = re.fullmatch(_PACK_NAME, name, re.ASCII)
        return cls(found[1], found[2], int(found[3]), found[4], found[5]) if found else None


def not_replaced(packs: Mapping[_Pack, tuple[Hashable, int]]) -> list[_Pack]:
    """Of packs, each with its key and attempt, those that no later attempt replaces.

    Where the CI system names several jobs alike, running one of them again must not cost the others' packs.
    """
    attempts: defaultdict[Hashable, Counter[int]] = defaultdict(Counter)
    for key, attempt in packs.values():
        attempts[key][attempt] += 1

    def is_replaced(key: Hashable, attempt: int) -> bool:
        counts = attempts[key]
        return any(later > attempt and counts[later] >= counts[attempt] for later in counts)

    return [pack for pack, (key, attempt) in packs.items() if not is_replaced(key, attempt)]


def newest_packs(names: Iterable[str]) -> dict[str, PackName]:
    """Those of the names that are packs' and still count."""
    parsed = {name: pack for name in names if (pack := PackName.parse(name))}
    return {name: parsed[name] for name in not_replaced({name: (p.key, p.attempt) for name, p in parsed.items()})}
