"""XML as a stream of events. No entity is expanded and no DTD is fetched."""

from collections.abc import Iterable
from typing import NoReturn
from xml.parsers import expat

from covbot.model.report import FormatName, RawReport
from covbot.reports import limits
from covbot.reports.builder import ReportBuilder
from covbot.reports.content import Content
from covbot.reports.refusal import Refusal, cut_short, over_limit, trailing_content

Attributes = dict[str, str]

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
        # Lines of the file that expat has not seen.
        self.lines_withheld = 0
        # Bytes of a token whose end expat has yet to see.
        self.unfinished = 0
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

    def read(self, chunks: Iterable[bytes]) -> None:
        for chunk in chunks:
            self.feed(chunk)
        self.feed(b"", final=True)

    def feed(self, data: bytes, final: bool = False) -> None:
        if not self.fed:
            # expat allows nothing before the XML declaration.
            stripped = data.lstrip()
            self.lines_withheld += data.count(b"\n", 0, len(data) - len(stripped))
            data = stripped
        self.fed += len(data)
        try:
            self.parser.Parse(data, final)
            self._check_size()
        except expat.ExpatError as error:
            raise _malformed(error.code, error.lineno + self.lines_withheld) from None
        except Refusal as refusal:
            refusal.line = self.parser.CurrentLineNumber + self.lines_withheld
            raise

    def _check_size(self) -> None:
        # Between calls, expat's position is the start of the token that it has not finished, or -1.
        self._parsed = max(self._parsed, self.parser.CurrentByteIndex)
        self.unfinished = self.fed - self._parsed
        if self.unfinished > limits.TOKEN_BYTES:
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


class XmlReportReader(XmlReader):
    """Fills `report` as it reads."""

    def __init__(self, format_name: FormatName) -> None:
        super().__init__()
        self.report = ReportBuilder(format_name)

    def read_report(self, content: Content) -> RawReport:
        self.read(content.utf8())
        return self.report.finish()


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
