"""JaCoCo's XML, which Kover and Pester write too."""

import re

from covbot.model.coverage import HIT, MISS, NONE, Function
from covbot.reports.builder import ReportBuilder, Row, counted_branches
from covbot.reports.numbers import ran, whole
from covbot.reports.refusal import Refusal
from covbot.reports.xml_stream import Attributes, Counts, RowReader

# A class's opening tag, package and source file, and then its methods, for as long as they are plainly well-formed.
_METHODS = re.compile(
    rb'(<class name="(?:([^"<&]*)/)?[^"<&/]*" sourcefilename="([^"<&]*)">)'
    rb'(?:<method name="(?:[^"<&]++|&[lg]t;)*+" desc="[^"<&]*+" line="\d++">'
    rb'(?:<counter type="\w++" missed="\d++" covered="\d++"/>)*+</method>)++'
)


class Reader(RowReader):
    def __init__(self, report: ReportBuilder) -> None:
        super().__init__(report, number="nr", closing=b"</sourcefile>", counts=_counts)
        self._modules = [""]
        self._package = ""
        self._class_source = ""
        # A package lists its classes, with their methods, before its source files.
        self._methods: dict[str, list[Function]] = {}
        self._method_count = 0
        self._in_method = False

    def shortened(self, chunk: bytes) -> bytes:
        return super().shortened(_METHODS.sub(self._with_methods_if_detailed, chunk))

    def _with_methods_if_detailed(self, found: re.Match[bytes]) -> bytes:
        opening, package, source = found.groups(b"")
        return found[0] if self.report.detailed(_source_path(package.decode(), source.decode())) else opening

    def rows(self, rows: list[Row]) -> None:
        if self.file:
            self.file.rows(rows)

    def element(self, name: str, attributes: Attributes) -> None:
        if name != "counter":
            self._in_method = name == "method" and "line" in attributes
        if name == "counter":
            if attributes.get("type") == "INSTRUCTION":
                self.report.claims_lines = True
                if self._in_method:
                    methods = self._methods[self._class_source]
                    methods[-1] = methods[-1]._replace(ran=ran(attributes.get("covered", "0")))
        elif name == "method":
            if "line" in attributes:
                method = Function(attributes.get("name", ""), whole(attributes["line"], "a method's line"))
                self._methods.setdefault(self._class_source, []).append(method)
                self._method_count += 1
                self.report.budget.details.check(self._method_count)
        elif name == "class":
            self._class_source = attributes.get("sourcefilename", "")
        elif name == "sourcefile":
            self._start_file(attributes.get("name", "").strip())
        elif name == "package":
            self._package = attributes.get("name", "").strip()
            self._methods, self._method_count = {}, 0
        elif name in ("report", "group"):
            self._modules.append(attributes.get("name", "").strip())

    def end(self, name: str) -> None:
        if name == "method":
            self._in_method = False
        elif name == "sourcefile":
            self.file = None
        elif name in ("report", "group"):
            self._modules.pop()

    def _start_file(self, name: str) -> None:
        if not name:
            raise Refusal("a <sourcefile> has no name")
        # Two modules can each have a file of the same package and name.
        module = self._modules[-1]
        self.file = self.report.file(_source_path(self._package, name), module, apart=module)
        for method in self._methods.pop(name, ()):
            self.file.function(method.name, method.start, ran=method.ran)


def _source_path(package: str, name: str) -> str:
    # Pester repeats the package's last folders in the name.
    folders, _, base = name.rpartition("/")
    if folders and f"/{package}".endswith(f"/{folders}"):
        name = base
    return f"{package}/{name}" if package else name


def _counts(attributes: Attributes) -> Counts:
    if "ci" not in attributes and "mi" not in attributes:
        raise Refusal(
            "a <line> has no instruction counts, so the report does not say which lines ran",
            "gcovr writes JaCoCo this way; use its `--lcov` or `--cobertura` output.",
        )
    covered, missed, taken, untaken = (whole(attributes.get(key, 0), "a count") for key in ("ci", "mi", "cb", "mb"))
    if not covered and not missed:
        return NONE, None
    branches = counted_branches(taken, untaken)
    return HIT if covered > 0 else MISS, branches if branches.total else None
