import pytest

from covbot.model.coverage import Branches, Span
from covbot.reports import limits
from covbot.reports.builder import ReportBuilder, Way
from covbot.reports.refusal import Refusal
from covbot.reports.registry import every_file


@pytest.mark.parametrize(
    "add",
    [
        lambda file, line: file.branches(line, Branches(1, 2)),
        lambda file, line: file.function("f", line),
        lambda file, line: file.statements([Span(line, 1, line, 2, True)]),
        lambda file, line: file.blocks([Span(line, 1, line, 2, True)]),
    ],
)
def test_only_distinct_details_count_against_the_limit(add):
    report = ReportBuilder("lcov", every_file)
    report.budget.details.spend(limits.DETAILS - 1)
    add(report.file("a"), 1)
    add(report.file("a"), 1)
    with pytest.raises(Refusal, match="more than 5,000,000 branches"):
        add(report.file("a"), 2)


def test_an_arm_that_many_entries_repeat_counts_once():
    report = ReportBuilder("lcov", every_file)
    report.budget.details.spend(limits.DETAILS - 2)
    for _ in range(5):
        report.file("a").way(1, Way((0,), True))
        report.file("b")
    assert report.finish().files[0].coverage.branches == {1: Branches(1, 1, "lcov")}


def test_paths_are_limited_in_all():
    report = ReportBuilder("jacoco", every_file)
    with pytest.raises(Refusal, match="characters in all"):
        for module in range(30_000):
            report.file("a" * 4000, apart=module)
