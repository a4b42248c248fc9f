import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from covbot.model.coverage import Arm, Branches
from covbot.reports.formats.cobertura import CoberturaReader, QuickCoberturaReader
from covbot.reports.refusal import Refusal
from tests.reports import writers
from tests.reports.reading import only, picture, pictures, read

RAN, MISSED = {1: (1, ())}, {1: (0, ()), 2: (0, ())}
RUN = b'<lines>\n\t<line number="9" hits="1"/>\n</lines>'
SPLICES = st.sampled_from(
    [
        *(b"", b"0", b"9", b" ", b"\r", b"\n", b"<", b"&", b'"', b"<!--", b"-->", b"<![CDATA[", b"]]>", b"<?x ", b"?>"),
        *(RUN, b"<!--" + RUN + b"-->", b"<![CDATA[" + RUN + b"]]>", b"<?x " + RUN + b"?>"),
        *(b"<method>" + RUN + b"</method>", b"<source>" + RUN + b"</source>", b"<lines>", b"</lines>", b"<lines/>"),
        *(b'<class filename="s.py">' + RUN + b"</class>", b'<line number="2" hits="0"/>\n'),
    ]
)


def one_class(body):
    return f'<coverage><packages><class filename=" a.c ">{body}</class></packages></coverage>'


def with_rows(*rows):
    return only(one_class("<lines>" + "".join(f"<line {row}/>" for row in rows) + "</lines>"))


def test_a_repeated_line_ran_if_any_row_did():
    assert picture(with_rows(*(f'number="2" hits="{hits}"' for hits in (0, 14, 0)))) == ".h"


@pytest.mark.parametrize(("hits", "state"), [("1.0", "h"), (" 3 ", "h"), ("1e+06", "h"), ("0.0", "m"), ("-4", "m")])
def test_spellings_of_a_count(hits, state):
    assert picture(with_rows(f'number="1.0" hits="{hits}"')) == state


def test_lines_that_are_not_in_the_source_are_dropped():
    assert picture(with_rows(*(f'number="{number}" hits="1"' for number in (0, -1, 2, 0xFEEFEE)))) == ".h"


@pytest.mark.parametrize(
    ("counts", "state"), [("0% (0/2)", "p"), ("100% (2/3)", "p"), ("0% (2/2)", "h"), ("50%", "h"), ("0% (0/0)", "h")]
)
def test_the_counts_decide_a_partial(counts, state):
    assert picture(with_rows(f'number="1" hits="2" branch="true" condition-coverage="{counts}"')) == state


def test_missing_branches_are_named():
    row = 'number="1" hits="1" condition-coverage="33% (1/3)" missing-branches="11,exit"'
    arms = {Arm("11", "the jump to line 11"), Arm("exit", "the exit from the function")}
    assert with_rows(row).branches == {1: Branches(1, 3, "coverage.py", arms)}


@pytest.mark.parametrize("missing", ["exit,exit", "11", "a,b"])
def test_missing_branches_that_do_not_add_up_are_only_counted(missing):
    row = f'number="1" hits="1" condition-coverage="33% (1/3)" missing-branches="{missing}"'
    assert with_rows(row).branches == {1: Branches(1, 3)}


@pytest.mark.parametrize(("class_lines", "lines"), [("", ".h"), ("<lines/>", "")])
def test_method_rows_count_only_where_the_class_has_no_list(class_lines, lines):
    methods = '<methods><method name="f"><lines><line number="2" hits="1"/></lines></method></methods>'
    assert pictures(one_class(methods + class_lines)) == [("a.c", lines)]


def test_roots_are_kept_as_written():
    roots = ["\n  /app \n", "--source", "", "D:\\a", "/app"]
    assert read(writers.coveragepy_xml({"a.py": RAN}, roots)).roots == ("/app", "", "D:\\a")


def test_namesakes_stay_apart_only_under_several_coveragepy_roots():
    files = [("util.py", RAN), ("util.py", MISSED)]
    two_roots = writers.coveragepy_xml(files, ["api", "jobs"])
    assert pictures(two_roots) == [("util.py", "h"), ("util.py", "mm")]
    assert pictures(writers.coveragepy_xml(files)) == [("util.py", "hm")]
    assert pictures(two_roots.replace("coverage.py", "another tool")) == [("util.py", "hm")]


def test_a_doctype_is_not_loaded(tmp_path):
    dtd = tmp_path / "coverage.dtd"
    dtd.write_text('<!ENTITY refused "if it were read">')
    assert pictures(f'<!DOCTYPE coverage SYSTEM "{dtd.as_uri()}"[]>' + writers.cobertura({"a": RAN})) == [("a", "h")]


def outcome(reader, chunks):
    try:
        reader.read(chunks)
        return reader.report.finish()
    except Refusal as refusal:
        return refusal.message("")


@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
def test_runs_in_coveragepy_layout_skip_expat(line_end):
    data = writers.coveragepy_xml({"a.py": RAN, "b.py": {3: (1, (True, False))}}).replace("\n", line_end).encode()
    reader = QuickCoberturaReader()
    assert outcome(reader, [data]) == outcome(CoberturaReader(), [data])
    assert reader.runs_taken == 2


@pytest.mark.parametrize(
    ("row", "is_quick"),
    [
        ('<line number="2" hits="17" branch="False" />', True),
        (
            '<line number="2" hits="3" condition-coverage="50% (1/2)"><conditions><condition/></conditions></line>',
            False,
        ),
        (
            '<line number="2" hits="3" condition-coverage="0% (0/2)"> <conditions><condition /></conditions></line>',
            True,
        ),
        ('<line number="2" hits="1" hits="0"/>', False),
        ('<line number="1" hits="1"/>', False),
        ('<!-- <line number="2" hits="1"/> -->', False),
    ],
)
def test_other_tools_runs_skip_expat_only_where_it_would_agree(row, is_quick):
    methods = '<methods><method name="f"><lines><line number="1" hits="0"/></lines></method></methods>'
    rows = f'<lines><line number="1" hits="0"/>\n{row}</lines>'
    data = f'<coverage><class filename="a.cs">{methods}{rows}</class></coverage>'.encode()
    reader = QuickCoberturaReader()
    assert outcome(reader, [data]) == outcome(CoberturaReader(), [data])
    assert reader.runs_taken == is_quick


def test_a_file_whose_run_is_longer_than_a_chunk_and_the_cache():
    rows = {line: (line % 2, ()) for line in range(1, 45_001)}
    assert pictures(writers.coveragepy_xml({"a.py": rows})) == [("a.py", "hm" * 22_500)]


@pytest.mark.parametrize("hidden", [b"<!--%s-->", b"<![CDATA[%s]]>", b"<?note %s?>", b"<method>%s</method>"])
def test_rows_that_only_look_like_a_run_do_not_count(hidden):
    data = writers.coveragepy_xml({"a.py": RAN}).encode().replace(b"<methods/>", hidden % RUN)
    assert pictures(data) == [("a.py", "h")]


@settings(max_examples=400)
@given(
    files=st.lists(st.tuples(st.sampled_from(["s.py", "t.py"]), writers.ROWS), min_size=1, max_size=3),
    producer=st.sampled_from(["coverage.py", "another tool"]),
    roots=st.sampled_from([["a"], ["a", "b"]]),
    edits=st.lists(
        st.tuples(st.integers(0, 10**4), st.booleans(), st.sampled_from([0, 0, 1, 30]), SPLICES), max_size=3
    ),
    chunk=st.sampled_from([7, 61, 300, 10**6]),
)
def test_the_quick_reader_agrees_with_the_plain_one(files, producer, roots, edits, chunk):
    data = writers.coveragepy_xml(files, roots).replace("coverage.py", producer).encode()
    for place, between_lines, length, splice in edits:
        at = place % len(data)
        at = data.rfind(b"\n", 0, at) + 1 if between_lines else at
        data = data[:at] + splice + data[at + length :]
    chunks = [data[at : at + chunk] for at in range(0, len(data), chunk)]
    assert outcome(QuickCoberturaReader(), chunks) == outcome(CoberturaReader(), chunks)
