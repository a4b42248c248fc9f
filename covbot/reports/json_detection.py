"""Tells the JSON formats apart by their first keys."""

from collections.abc import Iterator
from itertools import islice

from covbot.reports.content import Content
from covbot.reports.json_stream import JsonStream
from covbot.reports.refusal import Refusal, no_files, not_a_report

_KEYS_TRIED = 1000


def json_format(content: Content) -> str:
    stream = JsonStream(content)
    empty = True
    for outer, inner in islice(_keys(stream), _KEYS_TRIED):
        empty = False
        if inner in ("statementMap", "fnMap", "branchMap"):
            return "formats.istanbul"
        if outer == "meta" and inner in ("branch_coverage", "show_contexts"):
            return "coveragepy.json_report"
        if inner == "simplecov_version" or (inner == "coverage" and stream.at_object()):
            return "formats.simplecov"
        if inner is None:
            continue
        entry = stream.value()
        if not isinstance(entry, dict):
            continue
        if "statementMap" in entry:
            return "formats.istanbul"
        if outer == "files" and "executed_lines" in entry:
            return "coveragepy.json_report"
        if outer == "coverage" and "lines" in entry:
            return "formats.simplecov"
        if outer == "total" and "pct" in entry:
            raise Refusal(
                "this is Istanbul's summary, which does not say which lines ran",
                "Use the `json` reporter's coverage-final.json.",
            )
        if outer.endswith(".dll"):
            raise Refusal(
                "this is coverlet's own JSON, which covbot does not read",
                "Ask coverlet for `opencover` or `cobertura`.",
            )
    if empty:
        raise no_files()
    raise not_a_report("JSON, but not a coverage report that covbot knows")


def _keys(stream: JsonStream) -> Iterator[tuple[str, str | None]]:
    """Each key of the document, then each key inside it. The caller takes the value of an inner key."""
    for outer in stream.members():
        yield outer, None
        if stream.at_object():
            for inner in stream.members():
                yield outer, inner
        else:
            stream.value()
