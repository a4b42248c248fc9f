"""A fork chooses what the relay posts, and must not be able to spend the repository's quota of requests."""

from collections.abc import Iterator, Sequence
from enum import IntEnum, auto
from typing import NamedTuple

from covbot.model.notice import counted
from covbot.model.posting import ANNOTATIONS_PER_REQUEST, Posting

MOST_REQUESTS = 100  # for the whole run, when every request succeeds
HARD_LIMIT = 130  # with retries, and the further pages of a long conversation
_COMMENT_REQUESTS = 3  # find it, ask for the head, write it


class _Rank(IntEnum):
    """What matters most comes first."""

    WORST_CHECK = auto()
    RED_COMMENT = auto()
    FAILED_CHECK = auto()
    OTHER_COMMENT = auto()
    OTHER_CHECK = auto()
    ANNOTATIONS = auto()


class _Part(NamedTuple):
    rank: _Rank
    position: int  # of the gate, or of the batch of annotations
    posting: int

    @property
    def is_comment(self) -> bool:
        return self.rank in (_Rank.RED_COMMENT, _Rank.OTHER_COMMENT)


def fit(postings: Sequence[Posting], requests: int) -> tuple[list[Posting], str]:
    """Cuts the postings down to this many requests. The text says what was left out, and is empty if nothing was."""
    dropped: list[list[_Part]] = [[] for _ in postings]
    parts = [part for index, posting in enumerate(postings) for part in _parts(posting, index)]
    for part in sorted(parts):
        cost = _COMMENT_REQUESTS if part.is_comment else 1
        if cost <= requests or part.rank == _Rank.WORST_CHECK:
            requests -= cost
        else:
            dropped[part.posting].append(part)
    cut = [_without(posting, left_out) for posting, left_out in zip(postings, dropped, strict=True)]
    lost = zip(("check", "comment", "annotation"), _size(postings), _size(cut), strict=True)
    listed = ", ".join(counted(before - after, noun) for noun, before, after in lost if before > after)
    if not listed:
        return cut, ""
    return cut, f"One relay makes about {MOST_REQUESTS} requests at most, so it left out {listed}."


def _parts(posting: Posting, index: int) -> Iterator[_Part]:
    failed = [check.conclusion == "failure" for check in posting.checks]
    worst = failed.index(True) if any(failed) else 0
    for position, fails in enumerate(failed):
        rank = _Rank.FAILED_CHECK if fails else _Rank.OTHER_CHECK
        yield _Part(_Rank.WORST_CHECK if position == worst else rank, position, index)
    if posting.commenting != "none":
        yield _Part(_Rank.RED_COMMENT if any(failed) else _Rank.OTHER_COMMENT, 0, index)
    annotations = len(posting.outcome.annotations) if posting.outcome else 0
    for start in range(ANNOTATIONS_PER_REQUEST, annotations, ANNOTATIONS_PER_REQUEST):  # the first go with the check
        yield _Part(_Rank.ANNOTATIONS, start, index)


def _without(posting: Posting, parts: Sequence[_Part]) -> Posting:
    if any(part.is_comment for part in parts):
        posting = posting._replace(commenting="none")
    if not (outcome := posting.outcome):
        return posting
    lost = {part.position for part in parts if part.rank in (_Rank.FAILED_CHECK, _Rank.OTHER_CHECK)}
    gates = tuple(gate for position, gate in enumerate(outcome.gates) if position not in lost)
    end = min((part.position for part in parts if part.rank == _Rank.ANNOTATIONS), default=None)
    return posting._replace(outcome=outcome._replace(gates=gates, annotations=outcome.annotations[:end]))


def _size(postings: Sequence[Posting]) -> tuple[int, int, int]:
    return (
        sum(len(posting.checks) for posting in postings),
        sum(posting.commenting != "none" for posting in postings),
        sum(len(posting.outcome.annotations) for posting in postings if posting.outcome),
    )
