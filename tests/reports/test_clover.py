from covbot.model.coverage import Function
from tests.reports.reading import never_taken, only, picture, pictures


def project(rows, after=""):
    return f'<coverage><project><file name="A.java">{rows}</file></project>{after}</coverage>'


def test_clover_counts_how_often_a_condition_was_true_and_false():
    coverage = only(
        project(
            '<line num="1" type="stmt" count="2"/><line num="1" type="cond" truecount="2" falsecount="0"/>'
            '<line num="2" type="cond" truecount="1" falsecount="1"/>'
            '<line num="3" type="cond" truecount="0" falsecount="0"/>'
        )
    )
    assert (picture(coverage), never_taken(coverage, 1)) == ("phm", ["the false branch"])


def test_istanbul_counts_branches_taken_and_missed():
    rows = (
        '<line num="1" type="cond" count="2" truecount="2" falsecount="0"/>'
        '<line num="2" type="cond" count="2" truecount="1" falsecount="1"/>'
    )
    assert picture(only(project(rows))) == "hp"


def test_a_method_row_is_a_function_and_no_line():
    coverage = only(project('<line num="1" type="method" name="due" count="1"/><line num="3" type="stmt" count="0"/>'))
    assert (picture(coverage), coverage.functions) == ("..m", (Function("due", 1, ran=True),))


def test_the_test_project_is_left_out():
    row = '<line num="1" type="stmt" count="1"/>'
    assert pictures(project(row, f'<testproject><file name="T.java">{row}</file></testproject>')) == [("A.java", "h")]
