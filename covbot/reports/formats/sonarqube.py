"""SonarQube's generic coverage XML, from gcovr, slather and many converters."""

from covbot.reports.builder import FileBuilder, counted_branches
from covbot.reports.numbers import whole
from covbot.reports.refusal import Refusal, quoted
from covbot.reports.xml_stream import Attributes, XmlReportReader

_BOOLEANS = {"true": True, "1": True, "false": False, "0": False}


class Reader(XmlReportReader):
    def start(self, name: str, attributes: Attributes) -> None:
        if name == "lineToCover":
            if self.file:
                _add_line(self.file, attributes)
        elif name == "file":
            if not attributes.get("path"):
                raise Refusal("a <file> has no path")
            self.file = self.report.file(attributes["path"])
        elif self.file:
            # Passing over another dialect's rows would leave the file with nothing to cover.
            raise Refusal(f"a <file> holds {quoted(name)}, where SonarQube's format has only <lineToCover>")

    def end(self, name: str) -> None:
        if name == "file":
            self.file = None


def _add_line(file: FileBuilder, attributes: Attributes) -> None:
    number = whole(attributes.get("lineNumber"), "a line number")
    covered = _BOOLEANS.get(attributes.get("covered", "").strip().lower())
    if covered is None:
        raise Refusal('a <lineToCover> has no covered="true" or "false", so the report does not say which lines ran')
    file.line(number, covered)
    if "branchesToCover" in attributes:
        total = whole(attributes["branchesToCover"], "a branch count")
        taken = min(max(whole(attributes.get("coveredBranches", 0), "a branch count"), 0), total)
        file.branches(number, counted_branches(taken, total - taken))
