import json
import pickle

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from covbot.errors import ReportError
from covbot.model.merge import merge_coverage
from tests.reports import writers
from tests.reports.reading import READABLE, fixture, picture, pictures, read

JSON_VALUES = st.sampled_from([None, True, -1, 0, 1.5, 1e300, 10**400, "", "x", "\ud800", [], [[]], [1], {}, {"a": 1}])
SPLICES = st.sampled_from([b"", b"-", b"0", b"9" * 12, b"e999", b",", b'"', b"\n", b"<", b"{", b"null", b"\xff", b"\0"])


def coverage_of(text):
    return {file.path: file.coverage for file in read(text).files}


def assert_result_or_refusal(content):
    try:
        report = read(content)
    except ReportError as error:
        assert str(error).encode().startswith(b"the-report")
        return
    assert report.files
    for file in report.files:
        assert file.path.encode().decode() == file.path and not file.coverage.lines.endswith(b"\0")
        assert file.coverage.at(0) == 0
        for line, branches in file.coverage.branches.items():
            assert line > 0 and 0 <= branches.taken <= branches.total


@pytest.mark.parametrize("write", writers.WRITERS)
@settings(max_examples=25)
@given(files=writers.FILES)
def test_what_is_written_reads_back(write, files):
    expected = [(path, writers.expected_picture(rows, write is not writers.go)) for path, rows in files.items()]
    assert pictures(write(files)) == expected


@settings(max_examples=40)
@given(st.lists(st.tuples(st.sampled_from(writers.WRITERS), writers.ROWS), min_size=2, max_size=3))
def test_merging_is_commutative_and_idempotent(reports):
    runs = [coverage_of(write({"a.py": rows})) for write, rows in reports]
    merged = merge_coverage(runs)
    assert merge_coverage(reversed(runs)) == merged
    assert merge_coverage(runs + runs) == merged
    assert merge_coverage([merged, merged]) == merged


@pytest.mark.parametrize("write", writers.NAMING_BRANCHES)
@pytest.mark.parametrize(("second", "expected"), [((False, True), "h"), ((True, False), "p")])
def test_shards_merge_by_the_branch_taken(write, second, expected):
    runs = [coverage_of(write({"a.py": {1: (1, arms)}})) for arms in ((True, False), second)]
    assert picture(merge_coverage(runs)["a.py"]) == expected


@pytest.mark.parametrize("name", READABLE)
@settings(max_examples=30)
@given(edits=st.lists(st.tuples(st.floats(0, 1), st.integers(0, 9), SPLICES), min_size=1, max_size=3))
def test_a_mutated_report_gives_a_result_or_a_refusal(name, edits):
    data = fixture(name).encode()
    for place, length, splice in edits:
        at = int(place * len(data))
        data = data[:at] + splice + data[at + length :]
    assert_result_or_refusal(data)


@pytest.mark.parametrize("write", [writers.istanbul, writers.simplecov, writers.coveragepy_json])
@settings(max_examples=150)
@given(route=st.lists(st.integers(0, 11), min_size=1, max_size=6), value=JSON_VALUES)
def test_json_of_the_wrong_shape_gives_a_result_or_a_refusal(write, route, value):
    node = document = json.loads(write({"a.py": {1: (1, (True, False)), 2: (0, ())}}))
    for step in route:
        if isinstance(node, list | dict) and node:
            keys = list(node) if isinstance(node, dict) else range(len(node))
            parent, key = node, keys[step % len(keys)]
            node = parent[key]
    parent[key] = value
    assert_result_or_refusal(json.dumps(document))


@pytest.mark.parametrize("write", [write for write in writers.WRITERS if write is not writers.go])
def test_a_report_cut_anywhere_is_refused(write):
    text = write({"a.py": {1: (1, (True, False)), 20: (0, ())}}).rstrip()
    for length in range(len(text)):
        with pytest.raises(ReportError):
            read(text[:length])


@pytest.mark.parametrize("name", READABLE)
def test_a_report_can_come_back_from_another_process(name):
    report = read(fixture(name))
    assert pickle.loads(pickle.dumps(report)) == report
