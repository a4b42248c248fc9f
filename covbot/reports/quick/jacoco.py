"""Skims JaCoCo's XML. expat sees the report without the insides of its classes and source files."""

import re
from functools import partial
from itertools import compress

from covbot.model.coverage import HIT, MISS, NONE, PARTIAL, FileCoverage
from covbot.model.report import RawReport
from covbot.reports.content import Content, Excerpt, as_utf8
from covbot.reports.formats import jacoco as plain
from covbot.reports.quick.skimming import (
    Remembered,
    Rows,
    Unusual,
    classes,
    line_number,
    only_file,
    pieces,
    quick_or_plain,
    take,
)
from covbot.reports.xml_stream import Attributes, XmlReportReader

_OPENING = re.compile(rb'<(class|sourcefile)(?:\s++\w++="[^<>"]*+")++>')
_ROW = b'<line nr="'
_COUNTS = re.compile(rb'(\d{1,9})" ci="(\d{1,9})" mb="(\d{1,9})" cb="(\d{1,9})" ?/>\s{0,100}')
_COUNTERS = re.compile(rb'(?:<counter type="\w++" missed="\d++" covered="\d++" ?/>\s*+)*+')
# Inside a class, the start of a comment or of anything that the plain reader would act on, other than its methods.
_UNEXPECTED = re.compile(rb"<(?!counter |method |/method>)")


def read(content: Content) -> RawReport:
    return quick_or_plain(read_quickly, plain.read, content)


def read_quickly(content: Content) -> RawReport:
    reader = _Reader(content)
    for offset, piece in pieces(content.part(0, None), b"</sourcefile>"):
        reader.skim(offset, piece)
    reader.feed(b"", final=True)
    return reader.report.finish()


class _Reader(XmlReportReader):
    def __init__(self, content: Content) -> None:
        super().__init__("jacoco")
        self._content = content
        self._modules = [""]
        self._package = ""
        self._classes: dict[str, list[Excerpt]] = {}
        self._paths: set[tuple[str, str]] = set()
        # The latest <class> or <sourcefile>: where it starts among the bytes fed, and its attributes.
        self._opened: tuple[int, Attributes] = -1, {}
        self._unskimmed_files = 0

    def start(self, name: str, attributes: Attributes) -> None:
        if name in ("class", "sourcefile"):
            self._opened = self.parser.CurrentByteIndex, attributes
            self._unskimmed_files += name == "sourcefile"
        elif name == "package":
            self._package, self._classes = attributes.get("name", "").strip(), {}
        elif name in ("report", "group"):
            self._modules.append(attributes.get("name", "").strip())
        elif name in ("line", "method"):
            raise Unusual

    def end(self, name: str) -> None:
        if name in ("report", "group"):
            self._modules.pop()
        elif name == "sourcefile" and self._unskimmed_files:
            # `<sourcefile name="package-info.java"/>`
            self._add_file(self._opened[1], Rows(b"", False, 0), None)

    def skim(self, offset: int, piece: bytes) -> None:
        fed = 0
        while opening := _OPENING.search(piece, fed):
            closing = b"</%b>" % opening[1]
            stop = piece.find(closing, opening.end())
            self.feed(as_utf8(piece[fed : opening.end()]))
            position, attributes = self._opened
            # expat's own event shows that this is an element, and not part of a comment.
            if stop < 0 or position != self.fed - len(as_utf8(opening[0])) or self.open[-2] != "package":
                raise Unusual
            excerpt = self._content.excerpt(offset + opening.start(), piece[opening.start() : stop + len(closing)])
            if opening[1] == b"sourcefile":
                self._add_file(attributes, _rows(piece[opening.end() : stop]), excerpt)
            elif _UNEXPECTED.search(piece, opening.end(), stop):
                raise Unusual
            else:
                self._classes.setdefault(attributes.get("sourcefilename", ""), []).append(excerpt)
                self.report.budget.spend_details()
            fed = stop
        self.feed(as_utf8(piece[fed:]))

    def _add_file(self, attributes: Attributes, rows: Rows, excerpt: Excerpt | None) -> None:
        name, module = attributes.get("name", "").strip(), self._modules[-1]
        path = plain.source_path(self._package, name).strip()
        if not name or (path, module) in self._paths or (not excerpt and name in self._classes):
            raise Unusual
        self._paths.add((path, module))
        self._unskimmed_files -= 1
        load = partial(_load, self._content, [*self._classes.pop(name, ()), excerpt]) if excerpt else FileCoverage
        take(self.report, path, module, rows, load)


def _load(content: Content, excerpts: list[Excerpt]) -> FileCoverage:
    def read() -> RawReport:
        reader = plain.JacocoReader()
        reader.read([b"<package>", *map(content.reread, excerpts), b"</package>"])
        reader.report.claims_lines = False
        return reader.report.finish()

    return only_file(content, read)


def _rows(inside: bytes) -> Rows:
    rows, mark, counters = inside.partition(b"<counter ")
    before, *fields = rows.replace(b'" mi="', _ROW).split(_ROW)
    if before.strip() or len(fields) != 2 * rows.count(_ROW) or not _COUNTERS.fullmatch(mark + counters):
        raise Unusual
    numbers, states = _LINE_NUMBERS.all(fields[::2]), _STATES.all(fields[1::2])
    if NONE in states:
        numbers, states = list(compress(numbers, states)), list(filter(None, states))
    branching = len(fields) // 2 - rows.count(b'mb="0" cb="0"')
    return Rows(bytes(classes(numbers, states)), branching > 0, branching)


def _state(text: bytes) -> int:
    counts = _COUNTS.fullmatch(text)
    if not counts:
        raise Unusual
    missed, covered, untaken, _ = map(int, counts.groups())
    if covered:
        return PARTIAL if untaken else HIT
    return MISS if missed else NONE


_LINE_NUMBERS = Remembered(line_number)
_STATES = Remembered(_state)
