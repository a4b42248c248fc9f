"""Asking for details, folding rows and cutting a report into chunks change no line and no branch."""

import json
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import get_args
from xml.etree import ElementTree

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from covbot.model.coverage import FileCoverage
from covbot.model.merge import merge_files
from covbot.model.report import FormatName
from covbot.reports.content import Content
from covbot.reports.refusal import Refusal
from covbot.reports.registry import every_file, named_like, no_file, read_as
from tests.reports import writers
from tests.reports.reading import READABLE, fixture, picture, read, refusal

WRITERS = {
    "lcov": writers.lcov,
    "istanbul-json": writers.istanbul,
    "jacoco": writers.jacoco,
    "cobertura": writers.coveragepy_xml,
}
ROW = b'<line number="2" hits="0"/><line nr="2" mi="1" ci="0"/>'
SPLICES = [b"", b"0", b" ", b"\r", b"\n", b"<", b">", b"&", b'"', b"<!--", b"-->", b"<![CDATA[", b"]]>", b"<?x ", b"?>"]
SPLICES += [b"<lines>", b"</lines>", b"</sourcefile>", b' hits="1"', b"<!-- %b -->" % ROW, b'<covbot-rows id="x"/>']


def outcome(format_name, data, chunk=1 << 18):
    """None if the report is refused."""
    with TemporaryDirectory() as folder:
        file = Path(folder, "report")
        file.write_bytes(data)
        try:
            return read_as(format_name, Content(file, chunk), every_file)
        except Refusal:
            return None


def for_merging(coverage):
    branches = coverage.branches.items()
    return coverage.lines, {line: (*each[:3], {arm[:2] for arm in each.missed}) for line, each in branches}


@pytest.mark.parametrize("name", READABLE)
def test_a_file_without_details_has_all_its_lines_and_branches(name):
    whole, brief = read(fixture(name)), read(fixture(name), no_file)
    assert [for_merging(file.coverage) for file in brief.files] == [for_merging(file.coverage) for file in whole.files]
    for file in brief.files:
        assert file.coverage._replace(lines=b"", branches={}, blocks=()) == FileCoverage()


@pytest.mark.parametrize("name", READABLE)
def test_details_are_read_for_the_file_that_is_asked_for(name):
    for index, file in enumerate(read(fixture(name)).files):
        assert read(fixture(name), file.path.__eq__).files[index] == file


@pytest.mark.parametrize("write", writers.NAMING_BRANCHES)
@pytest.mark.parametrize("other", [(False, True), (True, True)])
def test_shards_without_details_merge_by_branch(write, other):
    shards = [read(write({"a.py": {1: (1, arms)}}), no_file).files[0].coverage for arms in ((True, False), other)]
    assert picture(merge_files(shards)) == "h"


@pytest.mark.parametrize("name", get_args(FormatName))
def test_every_format_has_a_reader(name):
    assert outcome(name, b"\0") is None


def test_a_changed_file_is_known_by_its_name_however_a_report_spells_the_path():
    detailed = named_like(["src/Cart.cs"])
    assert all(map(detailed, ["Cart.cs", "D:\\a\\src\\cart.cs", "file:///app/src/Cart.cs"]))
    assert not detailed("src/MyCart.cs")


@pytest.mark.parametrize("format_name", WRITERS)
@settings(max_examples=15)
@given(files=writers.FILES, chunk=st.sampled_from([7, 100, 300]))
def test_it_does_not_matter_where_chunks_end(format_name, files, chunk):
    data = WRITERS[format_name](files).encode()
    expected = outcome(format_name, data)
    assert expected and outcome(format_name, data, chunk) == expected


@pytest.mark.parametrize("format_name", ["cobertura", "jacoco"])
@settings(max_examples=100)
@given(files=writers.FILES, edits=st.lists(st.tuples(st.integers(0, 9999), st.sampled_from(SPLICES)), max_size=2))
def test_folded_rows_are_read_as_an_xml_parser_reads_them(format_name, files, edits):
    data = WRITERS[format_name](files).encode()
    first_row = data.index(b"<line ")
    for place, splice in edits:
        at = first_row + place % (len(data) - first_row)
        data = data[:at] + splice + data[at:]
    # With two spaces, nothing is taken for a row that can be folded.
    folded, unfolded = outcome(format_name, data), outcome(format_name, data.replace(b"<line ", b"<line  "))
    assert folded == unfolded
    if folded:
        ElementTree.fromstring(data.decode(errors="replace"))


@pytest.mark.parametrize("format_name", WRITERS)
def test_a_report_cut_anywhere_is_refused(format_name):
    second = {} if format_name == "lcov" else {"b": {2: (0, ())}}
    data = WRITERS[format_name]({"a": {1: (1, (True, False)), 2: (1, ())}, **second}).encode().rstrip()
    assert not any(outcome(format_name, data[:length]) for length in range(1, len(data)))


@pytest.mark.parametrize(
    ("name", "sound", "damaged"),
    [
        ("jest.json", '"fnMap":{', '"fnMap":{{'),
        ("jest.json", '"column":', '"column":oops'),
        ("jacoco.xml", "</method>", ""),
        ("jacoco.xml", "<method ", '<method name="twice" '),
    ],
)
def test_damage_is_refused_in_what_is_passed_over(name, sound, damaged):
    assert "malformed" in refusal(fixture(name).replace(sound, damaged, 1))


def test_an_entry_that_is_longer_than_the_first_search_for_its_end():
    rows = {line: (line % 2, ()) for line in range(1, 3001)}
    text = json.dumps(json.loads(writers.istanbul({"é.js": rows, "b.js": rows})), indent=2, ensure_ascii=False)
    assert [picture(file.coverage) for file in read(text).files] == ["hm" * 1500] * 2
