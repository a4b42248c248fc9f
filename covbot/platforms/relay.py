"""What other runs leave for a relay: packs to judge, or a saved result to post.

On opening a saved result, each value is held to the model's types and limits.
"""

import json
import types
import typing
from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import Any, Literal, NamedTuple

from covbot.analysis.gates import LONGEST_REASON
from covbot.errors import ResultError
from covbot.model.naming import COMMIT_ID, LONGEST_NAME, is_gate_name
from covbot.model.outcome import Outcome
from covbot.model.posting import LONGEST_TEXT, Posting
from covbot.model.tally import Rounding
from covbot.render.json_document import plain

FORMAT = 1
_LARGEST_NUMBER = 10**10
_MOST_GATES, _MOST_ANNOTATIONS, _MOST_TESTS, _MOST_ROWS = 100, 1000, 3, 100_000

_hints = cache(typing.get_type_hints)


class Followed(NamedTuple):
    """What the workflows that a relay follows have left for it to judge."""

    head: str = ""
    packs: Sequence[Path] = ()
    folder: Path = Path()  # a private one, for the commit
    pending: str = ""  # why there is nothing to judge, if so


class Saved(NamedTuple):
    posting: Posting
    labels: tuple[str, ...] = ()  # as the forge gives them for its pull request
    page_url: str | None = None
    is_stand_in: bool = False  # for a result that should have been saved, and was not


class Relayed(NamedTuple):
    """What an earlier run or job saved for the relay."""

    results: list[Saved]
    refusals: list[str]


def result_text(posting: Posting) -> str:
    document = {"format": FORMAT, **plain(posting, posting.outcome.rounding if posting.outcome else Rounding())}
    return json.dumps(document, separators=(",", ":"))


def open_result(data: bytes) -> Posting:
    """The message of its error completes "The artifact ..."."""
    try:
        document = json.loads(data)
    except (ValueError, RecursionError):
        raise ResultError("is not JSON") from None
    version = document.get("format") if isinstance(document, dict) else None
    if type(version) is int and version > FORMAT:
        raise ResultError("is from a newer covbot. Use the same version in both workflows")
    _require(type(version) is int and version == FORMAT, "format")
    posting: Posting = _typed(document, Posting, "result")
    _require((posting.outcome is None) != (posting.failure is None), "outcome")
    _require(posting.name is None or (posting.name.isprintable() and 0 < len(posting.name) <= LONGEST_NAME), "name")
    _require(is_gate_name(posting.gate), "gate")
    if posting.outcome:
        _check(posting.outcome, posting)
    return posting


def _check(outcome: Outcome, posting: Posting) -> None:
    commits = outcome.commits.base, outcome.commits.baseline, *(change.commit for change in outcome.indirect)
    _require(
        outcome.commits.head == posting.head and all(COMMIT_ID.fullmatch(c) for c in commits if c is not None),
        "commits",
    )
    _require((outcome.context.pr, outcome.context.name) == (posting.pr, posting.name), "context")
    _require(outcome.rounding.precision <= 10, "rounding")
    gates = outcome.gates
    well_named = all(is_gate_name(gate.name) and gate.description for gate in gates)
    _require(well_named and len({gate.name for gate in gates}) == len(gates) <= _MOST_GATES, "gates")
    placed = all(note.path and note.message and 1 <= note.start_line <= note.end_line for note in outcome.annotations)
    _require(placed and len(outcome.annotations) <= _MOST_ANNOTATIONS, "annotations")
    waived = (gate for gate in gates if gate.waived is not None)
    _require(all(gate.status == "failed" and 0 < len(gate.waived or "") <= LONGEST_REASON for gate in waived), "waived")
    advised = all(advice.line and len(advice.tests) <= _MOST_TESTS for advice in outcome.advice)
    _require(advised and len(outcome.advice) <= _MOST_ROWS, "advice")
    _require(all(function.line for function in outcome.uncalled) and len(outcome.uncalled) <= _MOST_ROWS, "uncalled")
    named = all(each.line and len(each.tests) <= _MOST_TESTS for each in outcome.unchecked)
    _require(named and len(outcome.unchecked) <= _MOST_ROWS, "unchecked")
    _require(sum(1 + len(file.lines) for file in outcome.flaky) <= _MOST_ROWS, "flaky")


def _require(holds: object, where: str) -> None:
    if not holds:
        raise ResultError(f"is not a result of covbot's: {where} is missing or out of bounds")


def _typed(value: Any, kind: Any, where: str) -> Any:
    """Keys that the model lacks are dropped, and those that it has gained since take their defaults."""
    origin, arguments = typing.get_origin(kind), typing.get_args(kind)
    if origin in (types.UnionType, typing.Union):
        return None if value is None else _typed(value, arguments[0], where)
    if origin is tuple:
        _require(type(value) is list, where)
        return tuple(_typed(item, arguments[0], where) for item in value)
    if hasattr(kind, "_fields"):
        _require(type(value) is dict, where)
        given = [name for name in _hints(kind) if name in value or name not in kind._field_defaults]
        _require(all(name in value for name in given), where)
        return kind(**{name: _typed(value[name], _hints(kind)[name], f"{where}.{name}") for name in given})
    if origin is Literal:
        _require(type(value) is str and value in arguments, where)
    elif kind is str:
        _require(type(value) is str and len(value) <= LONGEST_TEXT, where)
    elif kind is bool:
        _require(type(value) is bool, where)
    else:
        _require(type(value) in (int, kind) and 0 <= value <= _LARGEST_NUMBER, where)
    return value
