import json

from tests.reports.reading import never_taken, only, picture, pictures


def test_suites_are_summed_in_either_layout():
    suites = {
        "coverage": {"coverage": {"a.rb": [1, 0, None, 0]}, "timestamp": 1},
        "RSpec": {"timestamp": 2, "coverage": {"a.rb": {"lines": [0, 2, None, 0]}}},
    }
    assert pictures(json.dumps(suites)) == [("a.rb", "hh.m")]


def test_the_json_formatters_output():
    branches = [
        {"type": "then", "start_line": 1, "end_line": 1, "coverage": 1},
        {"type": "else", "start_line": 1, "end_line": 1, "coverage": 0},
        {"type": "else", "start_line": 4, "end_line": 4, "coverage": "ignored"},
    ]
    report = {
        "meta": {"simplecov_version": "0.22.0"},
        "coverage": {"a.rb": {"lines": [1, "ignored", None, 1], "branches": branches}},
        "groups": {"Models": {"lines": {"covered_percent": 50}}},
    }
    for sort_keys in (False, True):
        coverage = only(json.dumps(report, sort_keys=sort_keys))
        assert (picture(coverage), never_taken(coverage, 1)) == ("p..h", ["the else branch"])
