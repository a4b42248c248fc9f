import pytest

from covbot.model.coverage import Branches, Span
from covbot.reports import limits
from covbot.reports.builder import ReportBuilder
from covbot.reports.refusal import Refusal


@pytest.mark.parametrize(
    "add",
    [
        lambda file, line: file.arm(line, (0,), True),
        lambda file, line: file.branches(line, Branches(1, 2)),
        lambda file, line: file.function("f", line),
        lambda file, line: file.statement(Span(line, 1, line, 2, True)),
        lambda file, line: file.block(Span(line, 1, line, 2, True)),
    ],
)
def test_only_distinct_details_count_against_the_limit(add):
    report = ReportBuilder("lcov")
    report.budget.spend_details(limits.DETAILS - 1)
    add(report.file("a"), 1)
    add(report.file("a"), 1)
    with pytest.raises(Refusal, match="more than 5,000,000 branches"):
        add(report.file("a"), 2)


def test_paths_are_limited_in_all():
    report = ReportBuilder("jacoco")
    with pytest.raises(Refusal, match="characters in all"):
        for module in range(30_000):
            report.file("a" * 4000, apart=module)
