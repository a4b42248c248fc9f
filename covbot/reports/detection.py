"""Tells a report's format from its content, and names what people pass by mistake."""

import re
from collections.abc import Iterator
from itertools import islice
from typing import TYPE_CHECKING, NamedTuple

from covbot.model.report import FormatName
from covbot.reports.content import Content
from covbot.reports.refusal import NoFiles, Refusal, not_a_report, quoted

if TYPE_CHECKING:
    from covbot.reports.json_stream import JsonStream


class _Unread(NamedTuple):
    """A format that covbot knows but does not read, and how to turn it into one that it does."""

    what: str
    remedy: str

    def refusal(self) -> Refusal:
        return Refusal(f"this is {self.what}, which covbot does not read", self.remedy)


_REPORT_GENERATOR = "`reportgenerator -reports:REPORT -targetdir:coverage -reporttypes:lcov`"

_COVERAGEPY_4 = _Unread("a data file of coverage.py 4", "Make a report from it with `coverage xml`.")
_COVERLET_JSON = _Unread("coverlet's own JSON", "Ask coverlet for `opencover` or `cobertura`.")
_DOTCOVER = _Unread(
    "dotCover's report", f"Write it with `--ReportType=DetailedXML`, and convert that with {_REPORT_GENERATOR}."
)
_GCOV = _Unread("gcov's own output", "Run `gcovr --lcov coverage.lcov` where the tests ran.")
_GCOV_DATA = _Unread("gcc's raw coverage data", _GCOV.remedy)
_GCOVR_JSON = _Unread("gcovr's own JSON", "Convert it with `gcovr --add-tracefile REPORT --lcov coverage.lcov`.")
_JACOCO_DATA = _Unread("JaCoCo's execution data", "Make the XML report with `mvn jacoco:report` or `jacocoTestReport`.")
_LLVM_PROFILE = _Unread("LLVM's raw profile data", "Make a report from it with `llvm-cov export -format=lcov`.")
_VISUAL_STUDIO = _Unread(
    "Visual Studio's coverage XML", "Convert it with `dotnet-coverage merge REPORT -f cobertura -o cobertura.xml`."
)
_VISUAL_STUDIO_EXPORT = _Unread("Visual Studio's coverage XML", f"Convert it with {_REPORT_GENERATOR}.")
_XCCOV = _Unread(
    "Xcode's xccov report", "Convert the result bundle with `xcresultparser -o cobertura NAME.xcresult > coverage.xml`."
)

_HEAD_BYTES = 1 << 16

_LCOV = rb"(?:^|[\r\n])[ \t]*(?:TN|SF|KF):"
_GO = rb"mode: *(?:set|count|atomic)\b|[^\r\n]{1,4096}:\d+\.\d+,\d+\.\d+ \d+ \d"
_HTML = rb"(?i)<(?:!doctype\s+html|html|head|body)\b"

# gcov's annotated source, and the intermediate text of gcc 8 and older.
_GCOV_TEXT = rb"-: *0:Source:|(?:version:.*\s+)?(?:cwd:.*\s+)?file:.*\s+(?:function|lcount):"

_UNREAD_BYTES = {
    b"\x01\xc0\xc0": _JACOCO_DATA,
    b"adcg": _GCOV_DATA,
    b"\x81rforpl\xff": _LLVM_PROFILE,
    b"!coverage.py:": _COVERAGEPY_4,
}
_WRAPPERS = (
    (b"PK\x03\x04", "a zip archive", "Unpack it and name the report inside."),
    (b"version https://git-lfs", "a Git LFS pointer", "Fetch the report with `git lfs pull`."),
)
# By the root element and its first child, or any child.
_UNREAD_XML = {
    ("Root", "FileIndices"): _DOTCOVER,
    ("Root", "Assembly"): _DOTCOVER,
    ("results", "modules"): _VISUAL_STUDIO,
    ("CoverageDSPriv", ""): _VISUAL_STUDIO_EXPORT,
}
_TEST_RESULTS = {"testsuites": "JUnit", "testsuite": "JUnit", "TestRun": "TRX", "test-run": "NUnit"}
_XML_ROOTS: dict[str, FormatName] = {"report": "jacoco", "CoverageSession": "opencover"}
_KEYS_TRIED = 1000
_LISTS: dict[str, FormatName] = {"source_files": "coveralls", "data": "llvm-cov-json"}
_UNREAD_KEYS = {
    "gcovr/format_version": _GCOVR_JSON,
    "gcc_version": _GCOV,
    "data_file": _GCOV,
    "DotCoverVersion": _DOTCOVER,
    "lineCoverage": _XCCOV,
    "executableLines": _XCCOV,
}


def detect(content: Content) -> FormatName:
    start = next(content.raw(), b"")
    if start.startswith(b"SQLite format 3\0"):
        return "coveragepy-data"
    for mark, unread in _UNREAD_BYTES.items():
        if start.startswith(mark):
            raise unread.refusal()
    for mark, what, remedy in _WRAPPERS:
        if start.startswith(mark):
            raise Refusal(f"this is {what}, not a report that covbot reads", remedy)
    head = _head(content)
    # An LCOV report of no files has no bytes. In any other format, that is a write that failed.
    if not head and content.file.suffix in (".info", ".lcov"):
        raise NoFiles("the file is empty")
    if not head:
        raise Refusal("the file is empty", "Check that the tests ran with coverage on and wrote their report here.")
    if re.match(_HTML, head):
        raise Refusal(
            "this is an HTML page, not a coverage report",
            "Use the tool's XML, LCOV or JSON output; if the file was downloaded, check that the download worked.",
        )
    if head.startswith(b"<"):
        return _xml_format(content)
    if head.startswith(b"{"):
        return _json_format(content)
    if re.match(_GO, head):
        return "go"
    if re.match(_GCOV_TEXT, head):
        raise _GCOV.refusal()
    if re.search(_LCOV, head):
        return "lcov"
    raise not_a_report("not a coverage report in any format that covbot knows")


def _head(content: Content) -> bytes:
    head = b""
    for chunk in content.utf8():
        head = (head + chunk).lstrip()
        if len(head) >= _HEAD_BYTES:
            break
    return head[:_HEAD_BYTES]


def _xml_format(content: Content) -> FormatName:
    from covbot.reports.xml_stream import first_elements

    root, child, *_ = *first_elements(content), ""
    if root == "coverage":
        if child == "file":
            return "sonarqube"
        return "clover" if child in ("project", "testproject") else "cobertura"
    if unread := _UNREAD_XML.get((root, child)) or _UNREAD_XML.get((root, "")):
        raise unread.refusal()
    if root in _TEST_RESULTS:
        raise Refusal(
            f"this is a {_TEST_RESULTS[root]} file of test results, not a coverage report",
            "Name the file that the coverage tool wrote, such as coverage.xml.",
        )
    if root not in _XML_ROOTS:
        raise not_a_report(f"XML with the root element {quoted(root)}, not a coverage report that covbot knows")
    return _XML_ROOTS[root]


def _json_format(content: Content) -> FormatName:
    from covbot.reports.json_stream import JsonStream

    stream = JsonStream(content)
    empty = True
    for outer, inner in islice(_keys(stream), _KEYS_TRIED):
        empty = False
        if found := _by_outer_key(outer, stream) if inner is None else _by_inner_key(outer, inner, stream):
            return found
    if empty:
        raise NoFiles
    raise not_a_report("JSON, but not a coverage report that covbot knows")


def _keys(stream: "JsonStream") -> Iterator[tuple[str, str | None]]:
    """Each key of the document, then each key inside it. The caller takes an inner key's value, and any list."""
    for outer in stream.members():
        is_object, is_list = stream.at_object(), stream.at_list()
        yield outer, None
        if is_object:
            for inner in stream.members():
                yield outer, inner
        elif not is_list:
            stream.value()


def _by_outer_key(key: str, stream: "JsonStream") -> FormatName | None:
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
            raise _XCCOV.refusal()
    return None


def _by_inner_key(outer: str, inner: str, stream: "JsonStream") -> FormatName | None:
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
        raise _COVERLET_JSON.refusal()
    return None
