import json

from covbot.model.coverage import Span
from tests.reports.reading import fixture, never_taken, only, picture, read


def place(line, column=0, end_column=9):
    return {"start": {"line": line, "column": column}, "end": {"line": line, "column": end_column}}


def entry(places, counts, **more):
    return only(json.dumps({"a.js": {"statementMap": dict(enumerate(places)), "s": dict(enumerate(counts)), **more}}))


def test_a_line_ran_if_any_statement_that_starts_on_it_did():
    assert picture(entry([place(1), place(1, 4), place(2)], [3, 0, None])) == "hm"


def test_places_that_a_source_map_lost():
    assert entry([place(2, 0, None), place(None, None)], [1, 0]).statements == (Span(2, 1, 2, 0, True),)


def test_two_branches_that_start_at_one_place():
    branches = {"0": {"type": "if", "loc": place(1)}, "1": {"type": "binary-expr", "loc": place(1)}}
    coverage = entry([place(1)], [1], branchMap=branches, b={"0": [1, -1], "1": [1, 0]})
    assert never_taken(coverage, 1) == ["operand 2 of the condition", "the else branch"]


def test_entries_wrapped_in_data():
    wrapped = {path: {"data": data} for path, data in json.loads(fixture("jest.json")).items()}
    assert read(json.dumps(wrapped)) == read(fixture("jest.json"))
