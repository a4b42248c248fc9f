"""The JSON document: what `--format json` prints, and what templates are given."""

import json
from collections.abc import Sequence
from typing import Any

from covbot.model.coverage import Coverage
from covbot.model.notice import Notice
from covbot.model.outcome import Outcome
from covbot.model.posting import Failure
from covbot.model.report import Report
from covbot.model.tally import Rounding, Tally, Totals, total

SCHEMA = 1
_SCALARS = frozenset({str, int, float, bool, type(None)})


def plain(value: Any, rounding: Rounding) -> Any:
    """Any value of the model as dictionaries and lists."""
    if type(value) in _SCALARS:
        return value
    if isinstance(value, Tally):
        coverage = value.coverage
        counts = {"lines": value.lines, "hits": value.hits, "misses": value.misses, "partials": value.partials}
        files = {"files": value.files} if isinstance(value, Totals) else {}
        return {**files, **counts, "percent": None if coverage is None else rounding.number(coverage)}
    if hasattr(value, "_fields"):
        return {name: plain(item, rounding) for name, item in zip(value._fields, value, strict=True)}
    return list(value) if value and type(value[0]) is int else [plain(item, rounding) for item in value]


def outcome_document(outcome: Outcome) -> dict[str, Any]:
    return {"schema": SCHEMA, "verdict": outcome.verdict, **plain(outcome, outcome.rounding)}


def failure_document(failure: Failure) -> dict[str, Any]:
    return {"schema": SCHEMA, "verdict": "error", "error": {"code": failure.code, "message": failure.message}}


def inspection_document(reports: Sequence[Report], merged: Coverage, warnings: Sequence[Notice]) -> dict[str, Any]:
    rounding = Rounding()
    return {
        "schema": SCHEMA,
        "totals": plain(total(file.tally for file in merged.values()), rounding),
        "files": [{"path": path, **plain(merged[path].tally, rounding)} for path in sorted(merged)],
        "reports": [
            {
                "path": report.path,
                "format": report.format,
                "flag": report.flag,
                "paths": [p._asdict() for p in report.placements],
            }
            for report in reports
        ],
        "warnings": plain(warnings, rounding),
    }


def to_json(document: Any) -> str:
    """One top-level key on each line. `##[` is spelled so that a runner's log cannot take it for a command."""
    entries = (f"  {json.dumps(key)}: {json.dumps(value)}" for key, value in document.items())
    return "{\n" + ",\n".join(entries).replace("##[", "#\\u0023[") + "\n}\n"
