"""The headline for each mix of gates, losses, gains, waivers and missing data."""

import itertools

import pytest

from covbot.model.outcome import (
    ChangedFile,
    Context,
    FlakyLines,
    Gate,
    IndirectChange,
    Outcome,
    Project,
    Uncalled,
)
from covbot.model.tally import Tally, Totals
from covbot.render.wording import headline, severity
from tests.support.project import RESTOCK, STOCK


def gate(name, status="failed", actual=None, target=None, informational=False, waived=None):
    return Gate(name, status, informational or bool(waived), actual, target, "", waived)


def project(before, after, lines=100):
    return {"project": Project(Totals(after, lines - after), Totals(before, 100 - before))}


def indirect(lost=0, gained=0):
    return {"indirect": (IndirectChange("old.py", tuple(range(lost)), tuple(range(gained))),)}


def outcome_of(gates, *facts):
    return Outcome(gates=tuple(gates), **{key: value for fact in facts for key, value in fact.items()})


PASSED, LOW_PATCH, LOW_PROJECT = (
    gate("patch", "passed"),
    gate("patch", "failed", 40, 80),
    gate("project", "failed", 36, 88),
)
COVERED, GAPS = {"patch": Tally(5)}, {"patch": Tally(2, 2, 1)}
NO_DATA = {"unmeasured": ("new.py",)}
SOME_DATA = NO_DATA | {"files": (ChangedFile("new.py", None, "measured", unlisted_lines=(4,)),)}
UNCALLED = {"uncalled": (Uncalled("new.py", "refund", 3),)}
FLAKY = {"flaky": (FlakyLines("old.py", (7, 8)),)}
PUSH, BEHIND = {"context": Context(has_patch=False)}, {"context": Context(baseline_behind=2)}
THE_GAPS = "Patch coverage is 40.00% with 3 lines missing coverage"
THE_FALL = "Project coverage fell from 88.00% to 36.00%"
ALL_COVERED = "All modified and coverable lines are covered by tests"

# One mix on each line, to be read as a table.
# ruff: noqa: E501
# fmt: off
MIXES = [
    # Nothing is wrong.
    ("passed", "Coverage not affected", [PASSED], project(88, 88)),
    ("passed", "No new lines to cover", [PASSED]),
    ("passed", "No new lines to cover; project coverage rose from 88.00% to 90.00%", [PASSED], project(88, 90), indirect(0, 2)),
    ("passed", "No new lines to cover; 2 lines gained coverage", [PASSED], project(88, 88), indirect(0, 2)),
    ("passed", ALL_COVERED, [PASSED], COVERED, project(88, 93, 105)),
    ("passed", THE_GAPS, [PASSED], GAPS, project(88, 90, 105)),
    ("passed", THE_GAPS, [PASSED], GAPS, UNCALLED),
    ("neutral", THE_GAPS, [gate("patch", "skipped")], GAPS),
    ("neutral", ALL_COVERED, [], COVERED),
    # The figure fell, but not through the author: tested code was deleted, lines are flaky, or others committed.
    ("passed", "No new lines to cover; project coverage fell from 88.00% to 85.00%", [PASSED], project(88, 68, 80)),
    ("passed", "The patch is covered, but project coverage fell from 88.00% to 86.00%", [PASSED], COVERED, project(88, 86), FLAKY),
    ("passed", "No new lines to cover; project coverage fell from 88.00% to 86.00%", [PASSED], project(88, 86), BEHIND),
    # A loss that no gate judges.
    ("caution", f"{THE_FALL}: 52 lines outside the patch lost coverage", [PASSED], project(88, 36), indirect(52)),
    ("caution", f"{THE_FALL}: 52 lines outside the patch lost coverage", [PASSED], GAPS, project(88, 36), indirect(52)),
    ("caution", THE_FALL, [PASSED], COVERED, project(88, 36)),
    ("caution", "1 line outside the patch lost coverage while 3 gained it", [PASSED], project(88, 90), indirect(1, 3)),
    # Missing data, and functions that no test calls.
    ("caution", "1 changed file has no coverage data", [PASSED], NO_DATA),
    ("caution", "The measured lines are covered, but 1 changed file has no coverage data", [PASSED], COVERED, NO_DATA),
    ("caution", "1 changed file has code without coverage data", [PASSED], SOME_DATA),
    ("caution", f"{THE_GAPS}, and 1 changed file has no coverage data", [PASSED], GAPS, NO_DATA),
    ("caution", "No test calls refund", [PASSED], COVERED, UNCALLED),
    # Each gate, failed.
    ("failed", THE_GAPS, [LOW_PATCH], GAPS, NO_DATA),
    ("failed", "Patch coverage is 0.00%, below the target of 80.00%", [gate("patch", "failed", 0, 80)], GAPS),
    ("failed", "Patch coverage of api is 0.00%, below the target of 80.00%", [PASSED, gate("patch/api", "failed", 0, 80)], GAPS),
    ("failed", "The patch gate has no baseline to compare with", [gate("patch", "failed", 100)], COVERED),
    ("failed", THE_FALL, [PASSED, LOW_PROJECT], COVERED, project(88, 36)),
    ("failed", "Project coverage is 36.00%, below the target of 88.00%", [PASSED, LOW_PROJECT], COVERED, project(30, 36)),
    ("failed", "Project coverage is just below the target of 88.00%", [gate("project", "failed", 88, 88)]),
    ("failed", "This change lowers project coverage of API", [gate("project/API", "failed", 90, 88)]),
    ("failed", "The project gate has no coverage data to judge", [gate("project")]),
    ("failed", "2 lines outside the patch lost coverage", [PASSED, gate("changes")], project(88, 88), indirect(2)),
    ("failed", "The changes gate has no baseline to compare with", [PASSED, gate("changes")], COVERED),
    ("failed", "1 changed file has no coverage data", [PASSED, gate("unmeasured")], GAPS, NO_DATA),
    ("failed", "Not every changed file reaches 60.00% patch coverage", [PASSED, gate("files", "failed", 0, 60)], GAPS),
    ("failed", "No test calls refund", [PASSED, gate("uncalled")], GAPS, UNCALLED),
    ("failed", "No test calls 2 new or changed functions", [gate("uncalled")], {"uncalled": UNCALLED["uncalled"] * 2}),
    ("failed", "The novel gate failed", [gate("novel")], COVERED),
    # A gate that blocks comes before one that does not.
    ("failed", THE_GAPS, [LOW_PATCH, LOW_PROJECT], GAPS, project(88, 36)),
    ("failed", THE_FALL, [LOW_PATCH._replace(informational=True), LOW_PROJECT], GAPS, project(88, 36)),
    ("caution", THE_GAPS, [LOW_PATCH._replace(informational=True)], GAPS),
    ("caution", THE_FALL, [PASSED, gate("project", "failed", 36, 88, waived="hotfix")], COVERED, project(88, 36)),
    # A push has no patch.
    ("passed", "Project coverage is 88.00%", [gate("project", "passed")], PUSH, project(88, 88)),
    ("failed", "Project coverage is 36.00%, below the target of 88.00%", [LOW_PROJECT], PUSH, project(30, 36)),
    ("neutral", "No coverage data", [], PUSH),
    ("neutral", "Project coverage is 36.00%", [], PUSH, project(88, 36), indirect(52)),
]
# fmt: on


@pytest.mark.parametrize("mix", MIXES, ids=[mix[1] for mix in MIXES])
def test_the_worst_fact(mix):
    outcome = outcome_of(*mix[2:])
    assert (severity(outcome), headline(outcome)) == mix[:2]


def test_good_news_is_never_said_beside_bad():
    names = ("patch", "patch/api", "project", "changes", "unmeasured", "files", "uncalled")
    gates = [[PASSED], *([PASSED, gate(name, "failed", 1, 2, lenient)] for name in names for lenient in (False, True))]
    troubles = [{}, NO_DATA, UNCALLED, indirect(1)]
    projects = [{}, project(88, 88), project(88, 36), project(88, 90)]
    for rulings, patch, trouble, totals in itertools.product(gates, [{}, COVERED], troubles, projects):
        outcome = outcome_of(rulings, patch, trouble, totals)
        well = len(rulings) == 1 and not trouble and totals != project(88, 36)
        assert (severity(outcome) == "passed") == well
        assert headline(outcome).startswith(("All modified", "No new lines", "Coverage not affected")) == well
        assert ("not affected" in headline(outcome)) == (well and not patch and totals == project(88, 88))


def test_red_that_rests_on_old_gaps_alone_says_so_with_both_ways_on(project):
    project.measure("base.xml").edit(STOCK, "'empty: {} of {}'", "'{} of {} are empty'").measure()
    options = "coverage.xml", "--base-report=base.xml"
    line = project.comment(*options).splitlines()[0]
    assert "1 line that had no test before: add a test, or set inherited to excuse" in line
    assert "❌" not in project.comment(*options, "--inherited=excuse")
    assert "no test before" not in project.append(STOCK, RESTOCK).measure().comment(*options).splitlines()[0]
