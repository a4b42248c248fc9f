"""Tells a report's format from its content, and names what people pass by mistake."""

import re

from covbot.model.report import FormatName
from covbot.reports import conversions, limits
from covbot.reports.content import Content
from covbot.reports.refusal import NoFiles, Refusal, not_a_report, over_limit, quoted
from covbot.reports.xml_stream import Attributes, XmlReader

_HEAD_BYTES = 1 << 16
_XML_STEP = 1 << 10

_LCOV = rb"(?:^|[\r\n])[ \t]*(?:TN|SF|KF):"
_GO = rb"mode: *(?:set|count|atomic)\b|[^\r\n]{1,4096}:\d+\.\d+,\d+\.\d+ \d+ \d"
_HTML = re.compile(rb"<(?:!doctype\s+html|html|head|body)\b", re.IGNORECASE)

# gcov's annotated source, and the intermediate text of gcc 8 and older.
_GCOV = rb"-: *0:Source:|(?:version:.*\s+)?(?:cwd:.*\s+)?file:.*\s+(?:function|lcount):"

_UNREAD_BYTES = {
    b"\x01\xc0\xc0": conversions.JACOCO_DATA,
    b"adcg": conversions.GCOV_DATA,
    b"\x81rforpl\xff": conversions.LLVM_PROFILE,
    b"!coverage.py:": conversions.COVERAGEPY_4,
}
_WRAPPERS = (
    (b"PK\x03\x04", "a zip archive", "Unpack it and name the report inside."),
    (b"version https://git-lfs", "a Git LFS pointer", "Fetch the report with `git lfs pull`."),
)
# By the root element and its first child, or any child.
_UNREAD_XML = {
    ("Root", "FileIndices"): conversions.DOTCOVER,
    ("Root", "Assembly"): conversions.DOTCOVER,
    ("results", "modules"): conversions.VISUAL_STUDIO,
    ("CoverageDSPriv", ""): conversions.VISUAL_STUDIO_EXPORT,
}
_TEST_RESULTS = {"testsuites": "JUnit", "testsuite": "JUnit", "TestRun": "TRX", "test-run": "NUnit"}
_XML_ROOTS: dict[str, FormatName] = {"report": "jacoco", "CoverageSession": "opencover"}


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
    if _HTML.match(head):
        raise Refusal(
            "this is an HTML page, not a coverage report",
            "Use the tool's XML, LCOV or JSON output; if the file was downloaded, check that the download worked.",
        )
    if head.startswith(b"<"):
        return _xml_format(content)
    if head.startswith(b"{"):
        from covbot.reports.json_detection import json_format

        return json_format(content)
    if re.match(_GO, head):
        return "go"
    if re.match(_GCOV, head):
        raise conversions.GCOV.refusal()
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


class _FirstElements(XmlReader):
    def __init__(self) -> None:
        super().__init__()
        self.names: list[str] = []

    def start(self, name: str, attributes: Attributes) -> None:
        self.names.append(name)


def _first_elements(content: Content) -> list[str]:
    """The root element, and those after it up to at least its first child."""
    reader = _FirstElements()
    for chunk in content.utf8():
        for piece in (chunk[:_XML_STEP], chunk[_XML_STEP:]):
            try:
                reader.feed(piece)
            except Refusal:
                # Whatever is wrong past the root, the format's own reader meets it again.
                if not reader.names:
                    raise
                return reader.names
            if len(reader.names) > 1:
                return reader.names
        if reader.fed > 2 * limits.TOKEN_BYTES:
            raise over_limit(f"the XML has no content in its first {2 * limits.TOKEN_BYTES // limits.MIB} MiB")
    if not reader.names:
        reader.feed(b"", final=True)
    return reader.names


def _xml_format(content: Content) -> FormatName:
    root, child, *_ = *_first_elements(content), ""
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
