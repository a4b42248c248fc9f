"""`covbot relay`: posts what a read-only job saved, as text rendered on this side.

A fork chooses what is saved, and must not be able to spend the repository's quota of requests.
"""

from collections.abc import Iterator, Mapping, Sequence
from enum import IntEnum, auto
from typing import Any, NamedTuple

from covbot.analysis.gates import rewaive_for_relay
from covbot.errors import ResultError
from covbot.host import Host
from covbot.model.notice import counted
from covbot.model.posting import ANNOTATIONS_PER_REQUEST, Posting, commenting, first_gate
from covbot.model.settings import Settings
from covbot.pipeline import outputs
from covbot.platforms.detect import detect
from covbot.platforms.forge import Delivery, Forge, Texts
from covbot.platforms.interface import Platform
from covbot.platforms.relay import Saved
from covbot.render.comment import CHECK, COMMENT, Links, OwnTemplate, render_failure, render_markdown
from covbot.settings.load import load, read_file

_MOST_REQUESTS = 100  # for the whole run, when every request succeeds
_HARD_LIMIT = 130  # with retries, and the further pages of a long conversation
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


def run(host: Host, options: Mapping[str, Any]) -> int:
    platform = detect(host)
    # The workspace is empty, or holds the default branch.
    root = next((folder for folder in (host.cwd, *host.cwd.parents) if (folder / ".git").exists()), host.cwd)
    settings = load(options, root, host.cwd).settings
    template = outputs.own_template(settings.template, host.cwd, root, read_file)
    results, refusals = platform.collect_for_relay()
    if results and platform.forge:
        _relay(platform, platform.forge, results, settings, template)
    if refusals:
        raise ResultError(" ".join(refusals))
    return 0


def _vouched(saved: Saved, settings: Settings) -> Posting:
    """Applies what only this side can be trusted with: the labels, and its own choice of when to comment."""
    posting = saved.posting
    if saved.is_stand_in:
        posting = posting._replace(name=settings.name, gate=first_gate(settings))
    outcome = rewaive_for_relay(posting.outcome, settings.waiver_label, saved.labels) if posting.outcome else None
    quieter = max(commenting(outcome, settings), posting.commenting, key=("start", "update", "none").index)
    return posting._replace(outcome=outcome, commenting=quieter)


def _relay(
    platform: Platform, forge: Forge, results: list[Saved], settings: Settings, template: OwnTemplate | None
) -> None:
    postings = [_vouched(saved, settings) for saved in results]
    forge.api.most = _HARD_LIMIT
    fitted, left_out = fit(postings, _MOST_REQUESTS - forge.api.sent)
    for saved, whole, posting in zip(results, postings, fitted, strict=True):
        texts = _texts(whole, Links(forge.url, saved.page_url, platform.wording), template)
        if posting != whole:
            texts = Texts(*(f"{left_out}\n\n{text}" for text in texts))
        platform.set_outputs(whole.outcome)
        subject = f"pull request {posting.pr}" if posting.pr else "the merge queue"
        platform.add_summary(f"Relayed the result of {subject} at {posting.head[:7]}.\n\n")
        Delivery(forge, platform, posting, texts, settings, is_read_only=False).send()
    if left_out:
        platform.problem(f"{left_out} Use fewer names, gates or annotations.")
        platform.add_summary(f"{left_out}\n")


def _texts(posting: Posting, links: Links, template: OwnTemplate | None) -> Texts:
    if outcome := posting.outcome:
        return Texts(render_markdown(outcome, links, COMMENT, template), render_markdown(outcome, links, CHECK))
    assert posting.failure
    text = render_failure(posting.failure)
    return Texts(text, text)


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
    return cut, f"One relay makes about {_MOST_REQUESTS} requests at most, so it left out {listed}."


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
