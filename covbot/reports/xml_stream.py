"""XML as a stream of events. No entity is expanded and no DTD is fetched."""

import re
from collections.abc import Callable
from itertools import count
from typing import NoReturn
from xml.parsers import expat

from covbot.model.coverage import Branches
from covbot.model.memo import Memo
from covbot.reports import limits
from covbot.reports.builder import FileBuilder, ReportBuilder, Row
from covbot.reports.content import Content
from covbot.reports.numbers import whole
from covbot.reports.refusal import Refusal, cut_short, over_limit, trailing_content

Attributes = dict[str, str]

_MOST_DIGITS = 9
_PLAIN_TAG_END = re.compile(rb"[^<>]*/>")
_FIRST_STEP = 1 << 10  # bytes, which mostly hold the root and its first child
_TRUNCATED = {
    expat.errors.codes[message]
    for message in (
        expat.errors.XML_ERROR_NO_ELEMENTS,
        expat.errors.XML_ERROR_UNCLOSED_TOKEN,
        expat.errors.XML_ERROR_UNCLOSED_CDATA_SECTION,
    )
}
_SECOND_DOCUMENT = expat.errors.codes[expat.errors.XML_ERROR_JUNK_AFTER_DOC_ELEMENT]


class XmlReader:
    """A format overrides `start`, `end` and `text`. Input is UTF-8, whatever it declares."""

    def __init__(self) -> None:
        # The names of the open elements. During `start` and `end`, the last is the element's parent.
        self.open = [""]
        self.fed = 0
        # Those so far that expat was not given, such as blank ones before the XML.
        self.unseen_lines = 0
        self._parsed = 0
        self._text: list[str] | None = None
        self._text_size = 0
        self._names: dict[str, str] = {}
        self.parser = parser = expat.ParserCreate("utf-8", intern=self._names)
        parser.StartElementHandler = self._start
        parser.EndElementHandler = self._end
        parser.EntityDeclHandler = _refuse_entity
        parser.AttlistDeclHandler = _refuse_defaults

    def start(self, name: str, attributes: Attributes) -> None:
        """An element opens."""

    def end(self, name: str) -> None:
        """An element closes."""

    def text(self, name: str, text: str) -> None:
        """The text of an element for which `start` called `want_text`, unless it has children."""

    def want_text(self) -> None:
        self._text, self._text_size = [], 0
        self.parser.CharacterDataHandler = self._characters

    def feed(self, data: bytes, final: bool = False) -> None:
        if not self.fed:
            # expat allows nothing before the XML declaration.
            stripped = data.lstrip()
            self.unseen_lines += data.count(b"\n", 0, len(data) - len(stripped))
            data = stripped
        self.fed += len(data)
        try:
            self.parser.Parse(data, final)
            self._check_size()
        except expat.ExpatError as error:
            raise _malformed(error.code, error.lineno + self.unseen_lines) from None
        except Refusal as refusal:
            refusal.line = self.parser.CurrentLineNumber + self.unseen_lines
            raise

    def _check_size(self) -> None:
        # Between calls, expat's position is the start of the token that it has not finished, or -1.
        self._parsed = max(self._parsed, self.parser.CurrentByteIndex)
        if self.fed - self._parsed > limits.TOKEN_BYTES:
            raise _long_token()
        if len(self._names) > limits.XML_NAMES:
            raise over_limit(f"the XML uses more than {limits.XML_NAMES:,} different names")

    def _start(self, name: str, attributes: Attributes) -> None:
        if len(self.open) > limits.XML_DEPTH:
            raise over_limit(f"elements nest more than {limits.XML_DEPTH} deep")
        if self._text is not None:
            self._text = self.parser.CharacterDataHandler = None
        self.start(name, attributes)
        self.open.append(name)

    def _end(self, name: str) -> None:
        self.open.pop()
        if self._text is not None:
            text = "".join(self._text)
            self._text = self.parser.CharacterDataHandler = None
            self.text(name, text.strip())
        self.end(name)

    def _characters(self, data: str) -> None:
        self._text_size += len(data)
        if self._text_size > limits.TOKEN_BYTES:
            raise _long_token()
        if self._text is not None:
            self._text.append(data)


class _FirstElements(XmlReader):
    def __init__(self) -> None:
        super().__init__()
        self.names: list[str] = []

    def start(self, name: str, attributes: Attributes) -> None:
        self.names.append(name)


def first_elements(content: Content) -> list[str]:
    """The root element, and those after it up to at least its first child."""
    reader = _FirstElements()
    for chunk in content.utf8():
        for piece in (chunk[:_FIRST_STEP], chunk[_FIRST_STEP:]):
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


class XmlReportReader(XmlReader):
    """Fills `report` as it reads."""

    def __init__(self, report: ReportBuilder) -> None:
        super().__init__()
        self.report = report
        self.file: FileBuilder | None = None  # the one whose element is open

    @classmethod
    def read(cls, content: Content, report: ReportBuilder) -> None:
        reader = cls(report)
        for chunk in content.utf8():
            reader.feed(reader.shortened(chunk))
        reader.feed(b"", final=True)

    def shortened(self, chunk: bytes) -> bytes:
        """What expat is given in place of this part of the report."""
        return chunk


# What a `<line>` says besides its number: the line's class, without regard to its branches, and those.
Counts = tuple[int, Branches | None]


class RowReader(XmlReportReader):
    """For a format that is mostly `<line>` rows, and differs from row to row in little but the line's number.

    A call from expat for each row would take most of the run. So a run of rows is folded into one element, and
    expat reads each spelling of a row once. Where that element is no element, as in a comment, neither were the rows.
    """

    _FOLDED = "covbot-rows"
    # After a row's number. Nothing in it can end a comment, a CDATA section or a processing instruction.
    _ROW_END = rb'[^<>]*(?:/>|">\s*<conditions>(?:\s*<condition [^<>]*/>)*\s*</conditions>\s*</line>)\s*'

    def __init__(
        self, report: ReportBuilder, number: str, closing: bytes, counts: Callable[[Attributes], Counts]
    ) -> None:
        """`number` is the attribute with the line's number, and `closing` the tag that follows a file's rows."""
        super().__init__(report)
        self._number, self._closing, self._counts = number, closing, counts
        self._row_start = b'<line %b="' % number.encode()
        self._rows = Memo(self._parse_row)
        self._row_ends = Memo(self._parse_row_end)
        self._folded: dict[str, tuple[list[Row], int]] = {}  # each with the number of line ends that it hides
        self._ids = count()

    def element(self, name: str, attributes: Attributes) -> None:
        """Any element but a row opens."""

    def rows(self, rows: list[Row]) -> None:
        """Rows inside the open element."""

    def start(self, name: str, attributes: Attributes) -> None:
        if name == "line":
            number = whole(attributes.get(self._number), "a line number")
            self.rows([(number, *self._counts(attributes))])
        elif name == self._FOLDED and attributes.get("id") in self._folded:
            rows, line_ends = self._folded.pop(attributes["id"])
            self.rows(rows)
            self.unseen_lines += line_ends
        else:
            self.element(name, attributes)

    def shortened(self, chunk: bytes) -> bytes:
        return self._closing.join(map(self._fold, chunk.split(self._closing)))

    def _fold(self, text: bytes) -> bytes:
        before, *rows = text.split(self._row_start)
        if len(rows) < 2:
            return text
        if last := _PLAIN_TAG_END.match(rows[-1]):
            rows[-1], after = last[0], rows[-1][last.end() :]
        else:  # the chunk may have cut it
            after = self._row_start + rows.pop()
        key = str(next(self._ids))
        try:
            self._folded[key] = self._rows.all(rows), text.count(b"\n", len(before), len(text) - len(after))
        except (Refusal, expat.ExpatError):
            return text  # for expat to read, and to say on which line any fault lies
        return before + f'<{self._FOLDED} id="{key}"/>'.encode() + after

    def _parse_row(self, text: bytes) -> Row:
        number, _, end = text.partition(b'"')
        if not number.isdigit() or len(number) > _MOST_DIGITS:
            raise Refusal("this is no plain number")
        state, branches = self._row_ends[end]
        return int(number), state, branches

    def _parse_row_end(self, end: bytes) -> Counts:
        if not re.fullmatch(self._ROW_END, end):
            raise Refusal("this is more than one row")
        elements: list[Attributes] = []
        parser = expat.ParserCreate("utf-8")
        parser.StartElementHandler = lambda _, attributes: elements.append(attributes)
        parser.Parse(self._row_start + b'1"' + end, True)
        return self._counts(elements[0])


def _long_token() -> Refusal:
    return over_limit(f"an XML tag, comment or text is longer than {limits.TOKEN_BYTES // limits.MIB} MiB")


def _refuse_entity(*_: object) -> NoReturn:
    raise Refusal("the XML has an entity declaration", "No coverage tool writes one; use the tool's own output.")


def _refuse_defaults(*_: object) -> NoReturn:
    raise Refusal("the XML has an ATTLIST declaration", "No coverage tool writes one; use the tool's own output.")


def _malformed(code: int, line: int) -> Refusal:
    if code in _TRUNCATED:
        return cut_short(line)
    if code == _SECOND_DOCUMENT:
        return trailing_content("XML", line)
    return Refusal(f"the XML is malformed: {expat.ErrorString(code)}", line=line)
