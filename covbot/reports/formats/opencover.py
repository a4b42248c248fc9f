"""OpenCover XML, from OpenCover, coverlet and AltCover."""

from covbot.model.coverage import Span
from covbot.reports.builder import FileBuilder, ReportBuilder, Way, is_source_line
from covbot.reports.numbers import ran, whole
from covbot.reports.refusal import Refusal, quoted
from covbot.reports.xml_stream import Attributes, XmlReportReader


class Reader(XmlReportReader):
    def __init__(self, report: ReportBuilder) -> None:
        super().__init__(report)
        self._module = ""
        self._files: dict[str, FileBuilder] = {}
        self._method = ""
        self._method_file = ""
        self._method_lines: tuple[int, int] | None = None
        self._method_ran = False

    def start(self, name: str, attributes: Attributes) -> None:
        if name == "SequencePoint":
            self._sequence_point(attributes)
        elif name == "BranchPoint":
            # Older versions give a branch no line.
            if "sl" in attributes and (file := self._file_of(attributes)):
                offset, path = (whole(attributes.get(key, 0), f"a branch's {key}") for key in ("offset", "path"))
                line = whole(attributes["sl"], "a line number")
                file.way(line, Way((self._method, offset, path), ran(attributes.get("vc"))))
        elif name == "Method":
            self._method, self._method_file, self._method_lines = "", "", None
            self._method_ran = False
        elif name == "FileRef":
            self._method_file = attributes.get("uid", "")
        elif name == "ModuleName" or (name == "Name" and self.open[-1] == "Method"):
            self.want_text()
        elif name == "File":
            if "fullPath" not in attributes:
                raise Refusal("a <File> has no fullPath")
            self._files[attributes.get("uid", "")] = self.report.file(attributes["fullPath"], self._module)
            self.report.budget.details.check(len(self._files))
        elif name == "Module":
            self._module, self._files = "", {}
        elif name == "Summary" and attributes.get("numSequencePoints", "").strip("0. "):
            self.report.claims_lines = True

    def text(self, name: str, text: str) -> None:
        if name == "Name":
            self._method = text
        else:
            self._module = text

    def end(self, name: str) -> None:
        if name == "Method" and self._method_lines and (file := self._files.get(self._method_file)):
            # `System.Int32 Shop.Cart::Sum(System.Int32)`
            short = self._method.partition("(")[0].rpartition("::")[2]
            file.function(short, *self._method_lines, self._method_ran)

    def _sequence_point(self, attributes: Attributes) -> None:
        start = whole(attributes.get("sl"), "a line number")
        if not is_source_line(start) or not (file := self._file_of(attributes)):
            return
        end = whole(attributes.get("el", start), "a line number")
        start_column, end_column = (whole(attributes.get(key, 0), "a column") for key in ("sc", "ec"))
        visited = ran(attributes.get("vc"))
        file.line(start, visited)
        file.statements([Span(start, start_column, end, end_column, visited)])
        self._method_ran |= visited
        if file is self._files.get(self._method_file):
            first, last = self._method_lines or (start, end)
            self._method_lines = min(first, start), max(last, end)

    def _file_of(self, point: Attributes) -> FileBuilder | None:
        uid = point.get("fileid", self._method_file)
        # Generated code has no file.
        if uid in ("", "0") and uid not in self._files:
            return None
        if uid not in self._files:
            raise Refusal(f"a point is in the file {quoted(uid)}, which its module does not list")
        return self._files[uid]
