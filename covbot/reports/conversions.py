"""Coverage formats that covbot knows but does not read, and how to turn each into one that it does."""

from typing import NamedTuple

from covbot.reports.refusal import Refusal


class Conversion(NamedTuple):
    what: str
    remedy: str

    def refusal(self) -> Refusal:
        return Refusal(f"this is {self.what}, which covbot does not read", self.remedy)


_REPORT_GENERATOR = "`reportgenerator -reports:REPORT -targetdir:coverage -reporttypes:lcov`"

COVERAGEPY_4 = Conversion("a data file of coverage.py 4", "Make a report from it with `coverage xml`.")
COVERLET_JSON = Conversion("coverlet's own JSON", "Ask coverlet for `opencover` or `cobertura`.")
DOTCOVER = Conversion(
    "dotCover's report", f"Write it with `--ReportType=DetailedXML`, and convert that with {_REPORT_GENERATOR}."
)
GCOV = Conversion("gcov's own output", "Run `gcovr --lcov coverage.lcov` where the tests ran.")
GCOV_DATA = Conversion("gcc's raw coverage data", GCOV.remedy)
GCOVR_JSON = Conversion("gcovr's own JSON", "Convert it with `gcovr --add-tracefile REPORT --lcov coverage.lcov`.")
JACOCO_DATA = Conversion(
    "JaCoCo's execution data", "Make the XML report with `mvn jacoco:report` or `jacocoTestReport`."
)
LLVM_PROFILE = Conversion("LLVM's raw profile data", "Make a report from it with `llvm-cov export -format=lcov`.")
VISUAL_STUDIO = Conversion(
    "Visual Studio's coverage XML", "Convert it with `dotnet-coverage merge REPORT -f cobertura -o cobertura.xml`."
)
VISUAL_STUDIO_EXPORT = Conversion("Visual Studio's coverage XML", f"Convert it with {_REPORT_GENERATOR}.")
XCCOV = Conversion(
    "Xcode's xccov report", "Convert the result bundle with `xcresultparser -o cobertura NAME.xcresult > coverage.xml`."
)
