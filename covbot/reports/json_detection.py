"""Tells the JSON formats apart by their first keys."""

from collections.abc import Iterator
from itertools import islice

from covbot.model.report import FormatName
from covbot.reports import conversions
from covbot.reports.content import Content
from covbot.reports.json_stream import JsonStream
from covbot.reports.refusal import NoFiles, Refusal, not_a_report

_KEYS_TRIED = 1000
_LISTS: dict[str, FormatName] = {"source_files": "coveralls", "data": "llvm-cov-json"}
_UNREAD_KEYS = {
    "gcovr/format_version": conversions.GCOVR_JSON,
    "gcc_version": conversions.GCOV,
    "data_file": conversions.GCOV,
    "DotCoverVersion": conversions.DOTCOVER,
    "lineCoverage": conversions.XCCOV,
    "executableLines": conversions.XCCOV,
}


def json_format(content: Content) -> FormatName:
    stream = JsonStream(content)
    empty = True
    for outer, inner in islice(_keys(stream), _KEYS_TRIED):
        empty = False
        if found := _by_outer_key(outer, stream) if inner is None else _by_inner_key(outer, inner, stream):
            return found
    if empty:
        raise NoFiles
    raise not_a_report("JSON, but not a coverage report that covbot knows")


def _keys(stream: JsonStream) -> Iterator[tuple[str, str | None]]:
    """Each key of the document, then each key inside it. The caller takes an inner key's value, and any list."""
    for outer in stream.members():
        is_object, is_list = stream.at_object(), stream.at_list()
        yield outer, None
        if is_object:
            for inner in stream.members():
                yield outer, inner
        elif not is_list:
            stream.value()


def _by_outer_key(key: str, stream: JsonStream) -> FormatName | None:
    if key in _UNREAD_KEYS:
        raise _UNREAD_KEYS[key].refusal()
    if not stream.at_list():
        return None
    # These lists hold the whole report, so they are never decoded at once.
    if key in _LISTS:
        return _LISTS[key]
    for _ in stream.items():
        item = stream.value()
        if isinstance(item, dict) and "isExecutable" in item:
            raise conversions.XCCOV.refusal()
    return None


def _by_inner_key(outer: str, inner: str, stream: JsonStream) -> FormatName | None:
    if inner in ("statementMap", "fnMap", "branchMap"):
        return "istanbul-json"
    # Both tools have `meta.branch_coverage`.
    if outer == "meta" and inner == "show_contexts":
        return "coveragepy-json"
    if inner == "simplecov_version" or (inner == "coverage" and stream.at_object()):
        return "simplecov"
    entry = stream.value()
    if not isinstance(entry, dict):
        return None
    if "statementMap" in entry:
        return "istanbul-json"
    if outer == "files" and "executed_lines" in entry:
        return "coveragepy-json"
    if outer == "coverage" and "lines" in entry:
        return "simplecov"
    if outer == "total" and "pct" in entry:
        raise Refusal(
            "this is Istanbul's summary, which does not say which lines ran",
            "Use the `json` reporter's coverage-final.json.",
        )
    if outer.endswith(".dll"):
        raise conversions.COVERLET_JSON.refusal()
    return None
