import json

import pytest

from tests.reports.reading import fixture, only, picture

END = [9, 2, 0, False, False, False]


def export(segments, **more):
    return only(
        json.dumps({"data": [{"files": [{"filename": "a.c", "segments": segments, **more}]}], "version": "2.0.1"})
    )


@pytest.mark.parametrize("name", ["llvm-cov", "llvm-cov-22"])
def test_the_json_says_what_the_lcov_export_of_the_same_run_says(name):
    from_json, from_lcov = only(fixture(f"{name}.json")), only(fixture(f"{name}.info"))
    assert picture(from_json) == picture(from_lcov)
    for coverage in from_json, from_lcov:
        calls = [(function.start, function.ran) for function in coverage.functions]
        assert calls == [(3, True), (7, True), (13, False), (13, True), (18, True)]
    assert {n: found[:2] for n, found in from_json.branches.items()} == {
        n: found[:2] for n, found in from_lcov.branches.items()
    }


def test_an_arm_has_the_place_of_its_condition():
    missed = only(fixture("llvm-cov.json")).branches[15].missed
    assert sorted(arm[2:] for arm in missed) == [("false", 15, 23), ("true", 15, 12), ("true", 15, 23)]


@pytest.mark.parametrize(("count", "state"), [(4, "h"), (0, "p")])
def test_a_constant_condition_is_no_branch_but_one_that_was_not_reached_is(count, state):
    segments = [[9, 1, 4, True, True, False], [9, 1, count, True, True, False], END]
    assert picture(export(segments, branches=[[9, 1, 9, 2, 0, 0, 0, 0, 4]]))[-1] == state


def test_the_end_of_a_do_while_macro_is_no_branch():
    macro = {"source_region": [9, 1, 9, 2, 1, 0, 1, 1], "branches": [[1, 30, 1, 31, 0, 0, 1, 0, 4]]}
    assert not export([[9, 1, 0, True, True, False], END], expansions=[macro]).branches


@pytest.mark.parametrize(("more", "expected"), [({}, ""), ({"mcdc_records": []}, "........h")])
def test_code_after_a_skipped_region_counts_since_llvm_18(more, expected):
    segments = [[9, 1, 0, False, True, False], [9, 1, 3, True, True, False], END]
    assert picture(export(segments, **more)) == expected


def test_a_gap_decides_the_lines_that_it_runs_into():
    segments = [[6, 1, 1, True, True, False], [7, 9, 0, True, False, True], END]
    assert picture(export(segments)) == ".....hhmm"


def test_the_order_of_keys_does_not_matter():
    backwards = json.loads(fixture("llvm-cov.json"), object_pairs_hook=lambda pairs: dict(reversed(pairs)))
    assert only(json.dumps(backwards)) == only(fixture("llvm-cov.json"))
