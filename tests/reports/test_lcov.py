import pytest

from covbot.model.coverage import Function
from covbot.model.merge import merge_files
from tests.reports.reading import never_taken, only, picture, pictures


def section(records, path="a.c"):
    return f"SF:{path}\n" + records.replace(" | ", "\n") + "\nend_of_record\n"


def test_sections_of_one_file_merge_their_lines_and_branches():
    first, second = "DA:1,1 | DA:2,0 | BRDA:1,0,0,1 | BRDA:1,0,1,0", "DA:1,1 | DA:3,0 | BRDA:1,0,0,0 | BRDA:1,0,1,4"
    assert pictures(section(first) + section(second)) == [("a.c", "hmm")]


def test_files_joined_with_cat():
    joined = section("DA:1,1").rstrip() + section("DA:1,0", "b.c") + "\ufeff" + section("", "C:\\c d.c")
    assert pictures(joined) == [("a.c", "h"), ("b.c", "m"), ("C:\\c d.c", "")]


def test_other_output_and_unknown_records_are_passed_over():
    records = "VER:1 | DA:1,18446744073709551615,c2hh | MCDC:1,2,f,0,0,a && b | LF:9 | LH:0"
    assert pictures("> app@1.0.0 test\n# made by hand\n" + section(records) + "EOF\n") == [("a.c", "h")]


@pytest.mark.parametrize(
    ("branches", "state"),
    [
        ("BRDA:1,0,0,- | BRDA:1,0,1,-", "p"),
        ("BRDA:1,0,0,1 | BRDA:1,0,1,NaN", "p"),
        ("BRDA:1,0,0,1 | BRDA:1,e0,1,0", "p"),
        ("BRDA:1,0,0,1 | BRDA:1,U0,1,0", "h"),
        ("BRDA:1,0,f(a, b),1 | BRDA:1,0,!f(a, b),2", "h"),
        ("BRDA:2,0,0,0 | BRDA:2,0,1,0", "h"),
    ],
)
def test_branch_records(branches, state):
    assert picture(only(section(f"DA:1,1 | {branches}"))) == state


def test_runs_that_number_their_blocks_differently_miss_the_same_branch():
    runs = [only(section(f"DA:1,1 | BRDA:1,{block},0,1 | BRDA:1,{block},1,0")) for block in (0, 7)]
    assert picture(merge_files(runs)) == "p"


def test_v8_blocks_merge_by_count():
    runs = [only(section(f"DA:1,1 | BRDA:1,0,0,{first} | BRDA:1,1,0,{1 - first}")) for first in (0, 1)]
    assert picture(merge_files(runs)) == "p"


@pytest.mark.parametrize("leaving", ["return from function 'f'", "exit the module", "jump to the function exit"])
def test_coveragepy_exits(leaving):
    coverage = only(section(f"DA:1,1 | BRDA:1,0,jump to line 2,1 | BRDA:1,0,{leaving},0"))
    assert never_taken(coverage, 1) == ["the exit from the function"]


def test_functions_of_both_versions():
    coverage = only(section("FN:1,max(int, int) | FN:4,6,min | FNL:0,8,9 | FNA:0,3,clamp(a, b) | DA:1,1"))
    assert coverage.functions == (
        Function("max(int, int)", 1),
        Function("min", 4, 6),
        Function("clamp(a, b)", 8, 9, True),
    )
