"""What reports record beside their lines: calls, kinds of branch, and fingerprints of the source."""

import json

import pytest

from covbot.model.coverage import Arm, Fingerprint, Function
from covbot.model.merge import merge_files, merge_functions
from tests.reports.reading import fixture, only, picture
from tests.reports.test_lcov import section


def calls(records):
    return [(function.start, function.ran) for function in only(section(f"{records} | DA:1,1")).functions]


def calls_on_one_line(first, second):
    return sorted(ran for _, ran in calls(f"FN:1,{first} | FN:1,{second} | FNDA:0,{first} | FNDA:2,{second}"))


@pytest.mark.parametrize(
    ("records", "expected"),
    [
        ("FN:1,get | FN:5,get | FNDA:0,get | FNDA:3,get", [(1, False), (5, True)]),
        ("FN:1,get | FN:5,get | FNDA:3,get", [(1, None), (5, None)]),
        ("FN:1,get | FN:5,get | FNDA:0,get", [(1, False), (5, False)]),
        ("FN:1,get | FNDA:0,get | FNDA:1,get", [(1, True)]),
        ("FN:1,get | FN:2,put | FNDA:undefined,put", [(1, None), (2, None)]),
        ("FNL:0,1,4 | FNA:0,0,get<int>() | FNA:0,2,get<char>()", [(1, True)]),
    ],
)
def test_calls_in_lcov(records, expected):
    assert calls(records) == expected


@pytest.mark.parametrize(
    "names",
    [
        ("int cap<int>(int, int)", "std::vector<char> cap<std::vector<char> >(std::vector<char>, int)"),
        ("_Z3capIiET_S0_", "fee.cpp:_Z3capIdET_S0_"),
        ("_ZN4TillD0Ev", "_ZN4TillD2Ev"),
        ("_RNvCs1a_4till3fee", "_RNvCs9Z0b_4till3fee"),
        ("_RNCINvCs1a_4till3feelE0B4_", "_RNCINvCs1a_4till3feeNCNvB4_4mains_0E0B4_"),
        ("_ZN4till3fee17h0123456789abcdefE", "_ZN4till3fee17hfedcba9876543210E"),
    ],
)
def test_a_generic_function_ran_if_any_copy_did(names):
    assert calls_on_one_line(*names) == [True]


@pytest.mark.parametrize(
    "names",
    [
        ("(anonymous_1)", "(anonymous_2)"),
        ("get", "put"),
        ("fee(int)::{lambda(int)#1}::operator()(int) const", "fee(int)::{lambda(int)#2}::operator()(int) const"),
        ("fee(int)::{lambda(int)#1}::operator()(int) const", "fee(int)"),
        ("_ZZ3feeiENKUliE_clEi", "_ZZ3feeiENKUliE0_clEi"),
        ("fee.cpp:_ZZ3feeiENK3$_0clEi", "fee.cpp:_ZZ3feeiENK3$_1clEi"),
        ("_RNCNvCs1a_4till3fee0B3_", "_RNCNvCs1a_4till3fees_0B3_"),
        ("_RNCNvCs1a_4till3fee0B3_", "_RNvCs1a_4till3fee"),
    ],
)
def test_different_functions_on_one_line_stay_apart(names):
    assert calls_on_one_line(*names) == [False, True]


def test_a_function_ran_if_it_did_in_a_report_of_any_format():
    runs = [[Function("fee", 1, 9, False, 10)], [Function("fee", 1, ran=True)], [Function("fee", 1, 9, None, 1)]]
    assert merge_functions(runs) == merge_functions(runs[::-1]) == (Function("fee", 1, 9, True, 10),)


def test_columns_keep_functions_of_one_name_apart():
    run = (Function("get", 1, 1, False, 4), Function("get", 1, 1, True, 30))
    assert merge_functions([run, run[:1]]) == run


def test_branches_of_a_line_that_is_not_coverable_are_kept_and_change_no_class():
    stray = only(section("DA:1,1 | BRDA:2,0,0,1 | BRDA:2,0,1,0"))
    assert (picture(stray), stray.branches[2].taken) == ("h", 1)
    assert merge_files([stray, only(section("DA:1,0"))]).branches[2].taken == 1
    assert picture(merge_files([stray, only(section("DA:2,1"))])) == "hh"


def test_exception_edges_are_counted_until_a_run_takes_them():
    def run(thrown, flag="e"):
        return only(section(f"DA:1,1 | BRDA:1,0,0,1 | BRDA:1,0,1,0 | BRDA:1,{flag}0,2,{thrown}"))

    assert run(0).branches[1].exceptions == 1
    assert merge_files([run(0), run(1)]).branches[1].exceptions == 0
    unmarked = merge_files([run(0), run(0, flag="")]).branches[1]
    assert (unmarked.taken, unmarked.exceptions) == (1, 1)


def test_istanbul_says_which_way_an_arm_goes():
    branches = only(fixture("jest.json")).branches
    assert branches[2].missed == {Arm("0", "the if branch", "true", 2, 3)}
    assert [(arm.kind, arm.line) for arm in branches[9].missed] == [("true", 9)]


@pytest.mark.parametrize(("keyword", "kind"), [("if", "true"), ("unless", "false"), ('"&."', "")])
def test_simplecov_says_what_the_condition_never_was(keyword, kind):
    branches = {f"[:{keyword}, 0, 1, 2, 3, 5]": {"[:then, 1, 2, 4, 2, 9]": 0, "[:else, 2, 1, 2, 3, 5]": 1}}
    coverage = only(json.dumps({"RSpec": {"coverage": {"a.rb": {"lines": [1, 0, None], "branches": branches}}}}))
    assert coverage.branches[1].missed == {Arm("1", "the then branch", kind, 1, 3)}
    assert coverage.fingerprint == Fingerprint(line_counts=frozenset([3]))


def test_fingerprints_of_several_runs_are_all_kept():
    merged = merge_files([only(section(f"VER:{mark} | DA:1,1,{mark}1")) for mark in "ab"]).fingerprint
    assert (merged.digests, merged.line_digests) == ({"a", "b"}, {(1, "a1"), (1, "b1")})


def test_clover_states_a_length_and_counts_calls():
    rows = '<line num="2" type="method" name="fee" count="0"/><metrics loc="7"/>'
    coverage = only(f'<coverage><project><file name="a.php">{rows}</file><metrics loc="9"/></project></coverage>')
    assert (coverage.fingerprint.stated_lengths, coverage.functions) == ({7}, (Function("fee", 2, ran=False),))


def test_v8_reports_are_told_from_istanbuls_own():
    assert [only(fixture(name)).fingerprint.whole_lines for name in ("c8.json", "jest.json")] == [True, False]
