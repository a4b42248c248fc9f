"""JaCoCo's XML, which Kover and Pester write too."""

from functools import lru_cache

from covbot.model.coverage import Branches, Function
from covbot.model.report import RawReport
from covbot.reports.builder import FileBuilder, counted_branches
from covbot.reports.content import Content
from covbot.reports.numbers import ran, whole
from covbot.reports.refusal import Refusal
from covbot.reports.xml_stream import Attributes, XmlReportReader


def read(content: Content) -> RawReport:
    return JacocoReader().read_report(content)


class JacocoReader(XmlReportReader):
    def __init__(self) -> None:
        super().__init__("jacoco")
        self._modules = [""]
        self._package = ""
        self._class_source = ""
        # A package lists its classes, with their methods, before its source files.
        self._methods: dict[str, list[Function]] = {}
        self._method_count = 0
        self._in_method = False
        self._file: FileBuilder | None = None

    def start(self, name: str, attributes: Attributes) -> None:
        if name != "counter":
            self._in_method = name == "method" and "line" in attributes
        if name == "line":
            if self._file:
                _add_line(self._file, attributes)
        elif name == "counter":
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
                self.report.budget.check_details(self._method_count)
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
            self._file = None
        elif name in ("report", "group"):
            self._modules.pop()

    def _start_file(self, name: str) -> None:
        if not name:
            raise Refusal("a <sourcefile> has no name")
        # Two modules can each have a file of the same package and name.
        module = self._modules[-1]
        self._file = self.report.file(source_path(self._package, name), module, apart=module)
        for method in self._methods.pop(name, ()):
            self._file.function(method.name, method.start, ran=method.ran)


def source_path(package: str, name: str) -> str:
    # Pester repeats the package's last folders in the name.
    folders, _, base = name.rpartition("/")
    if folders and f"/{package}".endswith(f"/{folders}"):
        name = base
    return f"{package}/{name}" if package else name


def _add_line(file: FileBuilder, attributes: Attributes) -> None:
    if "ci" not in attributes and "mi" not in attributes:
        raise Refusal(
            "a <line> has no instruction counts, so the report does not say which lines ran",
            "gcovr writes JaCoCo this way; use its `--lcov` or `--cobertura` output.",
        )
    number = whole(attributes.get("nr"), "a line number")
    get = attributes.get
    covered, missed, branches = _counts(get("ci", "0"), get("mi", "0"), get("cb", "0"), get("mb", "0"))
    if covered or missed:
        file.line(number, covered > 0)
        if branches.total:
            file.branches(number, branches)


@lru_cache(maxsize=64)
def _counts(*texts: str) -> tuple[int, int, Branches]:
    covered, missed, taken, untaken = (whole(text, "a count") for text in texts)
    return covered, missed, counted_branches(taken, untaken)
