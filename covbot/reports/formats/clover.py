"""Clover XML, from OpenClover, PHPUnit, Istanbul and gcovr."""

from covbot.model.coverage import Arm, Fingerprint
from covbot.reports.builder import FileBuilder, ReportBuilder, Way, counted_branches
from covbot.reports.numbers import ran, whole
from covbot.reports.refusal import Refusal
from covbot.reports.xml_stream import Attributes, XmlReportReader


class Reader(XmlReportReader):
    def __init__(self, report: ReportBuilder) -> None:
        super().__init__(report)
        self._conditions: dict[int, int] = {}

    def start(self, name: str, attributes: Attributes) -> None:
        if name == "line":
            if self.file:
                self._line(self.file, attributes)
        elif "testproject" in self.open:
            return
        elif name == "file":
            path = attributes.get("path") or attributes.get("name")
            if not path:
                raise Refusal("a <file> has no name")
            self.file, self._conditions = self.report.file(path), {}
        elif name == "metrics":
            if attributes.get("statements", "").strip("0. "):
                self.report.claims_lines = True
            length = attributes.get("loc", "")
            if self.file and self.open[-1] == "file" and length.isdecimal() and len(length) < 10:
                self.file.fingerprint(Fingerprint(stated_lengths=frozenset([int(length)])))

    def end(self, name: str) -> None:
        if name == "file":
            self.file = None

    def _line(self, file: FileBuilder, attributes: Attributes) -> None:
        number = whole(attributes.get("num"), "a line number")
        kind = attributes.get("type")
        if kind == "method":
            called = ran(attributes["count"]) if "count" in attributes else None
            file.function(attributes.get("name") or attributes.get("signature", ""), number, ran=called)
        elif kind != "cond":
            file.line(number, ran(attributes.get("count")))
        elif "count" in attributes:
            # Istanbul: `truecount` branches were taken and `falsecount` were not.
            taken, missed = (whole(attributes.get(key, 0), "a branch count") for key in ("truecount", "falsecount"))
            file.line(number, ran(attributes["count"]))
            file.branches(number, counted_branches(taken, missed))
        else:
            # Clover itself: how often one condition was true and how often false.
            true, false = ran(attributes.get("truecount")), ran(attributes.get("falsecount"))
            place = self._conditions[number] = self._conditions.get(number, 0) + 1
            self.report.budget.details.check(len(self._conditions))
            file.line(number, true or false)
            file.way(number, Way((place, 0), true, Arm("", "the true branch", "true", number)))
            file.way(number, Way((place, 1), false, Arm("", "the false branch", "false", number)))
