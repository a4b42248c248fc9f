import json

from covbot.model.coverage import Function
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


def test_the_coverage_json_of_simplecov_1():
    entry = {
        "lines": [1, 0, None, "ignored"],
        "source": ["def fee", "  1", "end", "skip"],
        "methods": [{"name": "Object#fee", "start_line": 1, "end_line": 3, "coverage": 0}],
    }
    report = {
        "$schema": "coverage-v1.0.schema.json",
        "meta": {"branch_coverage": False, "simplecov_version": "1.0.0"},
        "total": {"lines": {"covered": 1, "percent": 50.0}},
        "coverage": {"lib/a.rb": entry},
        "errors": {},
    }
    coverage = only(json.dumps(report))
    assert (picture(coverage), coverage.functions) == ("hm", (Function("Object#fee", 1, 3, False),))
    assert coverage.fingerprint.sources == {"def fee\n  1\nend\nskip"}


def test_methods_in_a_result_set():
    entry = {"lines": [1, 0, None], "methods": {"[Till, :open?, 1, 2, 3, 5]": 0}}
    coverage = only(json.dumps({"RSpec": {"coverage": {"a.rb": entry}}}))
    assert coverage.functions == (Function("open?", 1, 3, False, 3),)
