"""The one list of gaps that every view counts, and `--format gaps`."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from covbot.model.outcome import Advice, Context, Outcome, Uncalled, Unchecked
from covbot.render.gaps import list_gaps, render_gap_lines
from tests.render.samples import GUIDED, untested
from tests.support.project import RESTOCK, STOCK, run_covbot

LINES = st.sets(st.integers(1, 25))


def missing(*lines, **fields):
    return untested({"a.py": []}, lines)[0]._replace(**fields)


def summary(outcome):
    return [(gap.kind, gap.text, *gap.places) for gap in list_gaps(outcome)]


def test_a_range_with_two_causes_is_two_gaps():
    advice = Advice("a.py", 1, "First"), Advice("a.py", 3, "Second")
    assert summary(missing(1, 2, 3, 4, advice=advice)) == [("missed", "First", (1, 2)), ("missed", "Second", (3, 4))]


def test_a_condition_and_the_body_that_it_guards_are_one_gap(project):
    project.write({"a.py": "import sys\nif sys.flags.debug:\n    print(1)\nprint(2)\n"})
    rows = "DA:1,1\nDA:2,1\nDA:3,0\nDA:4,1\nBRDA:2,0,0,0\nBRDA:2,0,1,1\n"
    result = project.write({"lcov.info": f"SF:a.py\n{rows}end_of_record\n"}).covbot("check", "--format=gaps")
    assert result.out == "a.py:2: `sys.flags.debug` was never true\n"


def test_uncalled_namesakes_are_each_named():
    uncalled = Uncalled("a.py", "run", 1), Uncalled("a.py", "run", 8)
    outcome = missing(3, uncalled=uncalled, advice=(Advice("a.py", 3, "No test calls `run`", code="run"),))
    assert summary(outcome) == [("uncalled", "No test calls `run`", (line, line)) for line in (3, 8)]


@given(missed=LINES.filter(bool), advised=LINES, headers=LINES)
def test_every_missed_line_is_in_one_gap_and_no_advice_is_lost(missed, advised, headers):
    advice = tuple(Advice("a.py", line, f"Cause {line}") for line in sorted(advised))
    uncalled = tuple(Uncalled("a.py", f"f{line}", line) for line in headers)
    gaps = list_gaps(missing(*sorted(missed), advice=advice, uncalled=uncalled))
    held = [line for gap in gaps for start, end in gap.places for line in range(start, end + 1)]
    assert sorted(line for line in held if line in missed) == sorted(missed)
    assert {entry.text for entry in advice} <= {gap.text for gap in gaps}
    assert {gap.code for gap in gaps if gap.kind == "uncalled"} == {f"f{line}" for line in headers - advised}


def test_each_place_is_one_line_from_the_current_folder():
    outcome = GUIDED._replace(unchecked=(Unchecked("src/shop/cart.py", 18, "No test fails without `f()`", ("t",)),))
    assert render_gap_lines(outcome, cwd="src/shop") == [
        "cart.py:17: `coupon` was never false. Extend tests/test_cart.py::test_coupon or test_sale (inherited)",
        "cart.py:28: No test calls `refund`",
        "tax.py:4: No test calls `due`",
        "cart.py:18: No test fails without `f()`. Extend t",
        "tax.py:5: No coverage data: no report has a row for this code",
        "../tools/export.py:1: No coverage data: no report lists it",
        "tax.py:6: Line 6 lost coverage",
    ]


def test_a_loss_that_skipped_tests_may_explain_is_not_listed():
    assert render_gap_lines(Outcome(context=Context(loss_in_doubt=True), indirect=GUIDED.indirect)) == []


@pytest.mark.parametrize("odd", ["\n", "\r", "\x0c", "\x1b", "\x85", "\u2028", "\udce9"])
def test_odd_characters_stay_on_their_line(odd):
    [line] = render_gap_lines(untested({f"a{odd}b.py": ["x", "y"]})[0])
    assert line.isprintable() and line.endswith("b.py:1: Lines 1-2 never ran")


def test_standard_output_holds_only_the_gaps(project):
    clean = project.measure().covbot("check", "--format=gaps")
    assert (clean.code, clean.out) == (0, "")
    project.append(STOCK, RESTOCK).measure()
    result = run_covbot("check", "../coverage.xml", "--format=gaps", cwd=project.root / "src")
    assert (result.code, result.out) == (1, "depot/stock.py:18: No test calls `restock`\n")
    assert "Failed: Patch coverage is 33.33%" in result.err
