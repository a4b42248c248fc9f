"""The expected lines follow from the programs in tests/fixtures/reports/README.md."""

import pytest

from covbot.model.coverage import Function, Span
from covbot.model.merge import merge_files
from tests.reports.reading import fixture, never_taken, only, picture, read

JEST = ".pm.h...p...m..h"
C8 = "hpmmhhhhphhmmmhh"


@pytest.mark.parametrize(
    ("name", "format_name", "path", "lines"),
    [
        ("jest.json", "istanbul-json", "/app/src/fee.js", JEST),
        ("jest.info", "lcov", "src/fee.js", JEST),
        ("jest-cobertura.xml", "cobertura", "src/fee.js", JEST),
        ("jest-clover.xml", "clover", "/app/src/fee.js", JEST),
        ("c8.json", "istanbul-json", "/app/src/fee.js", C8),
        ("c8.info", "lcov", "src/fee.js", C8),
        ("gcc.info", "lcov", "/app/fee.c", "hpmh..hh"),
        ("gcovr.info", "lcov", "/app/fee.c", "hpmh..hh"),
        ("gcovr-cobertura.xml", "cobertura", "fee.c", "hpmh..hh"),
        ("gcovr-clover.xml", "clover", "fee.c", "hhmh..hh"),
        ("gcovr-sonarqube.xml", "sonarqube", "fee.c", "hpmh..hh"),
        ("gcovr-coveralls.json", "coveralls", "fee.c", "hpmh..hh"),
        ("llvm-cov.json", "llvm-cov-json", "/app/fee.cpp", "h.hph.hpm...h.ph.hhh"),
        ("go.out", "go", "example.com/depot/fee/fee.go", "..hhmm.h"),
        ("jacoco.xml", "jacoco", "depot/Fee.java", "..m.pm.h...hh"),
        ("simplecov.json", "simplecov", "/app/lib/fee.rb", "hpm.h"),
    ],
)
def test_lines(name, format_name, path, lines):
    report = read(fixture(name))
    assert report.format == format_name
    assert [(file.path, picture(file.coverage)) for file in report.files] == [(path, lines)]


@pytest.mark.parametrize(
    ("name", "functions"),
    [
        ("jest.json", [("fee", 1, 10, True, 10), ("refund", 12, 14, False, 10)]),
        ("jest.info", [("fee", 1, 0, True), ("refund", 12, 0, False)]),
        ("jest-cobertura.xml", [("fee", 1, 0, True), ("refund", 12, 0, False)]),
        ("gcovr-cobertura.xml", [("fee", 1, 4, True), ("main", 7, 8, True)]),
        ("jacoco.xml", [("<init>", 3, 0, False), ("fee", 5, 0, True), ("main", 12, 0, True)]),
    ],
)
def test_functions(name, functions):
    assert only(fixture(name)).functions == tuple(Function(*function) for function in functions)


def test_istanbul_keeps_the_span_of_a_long_statement():
    assert Span(5, 16, 8, 4, True) in only(fixture("jest.json")).statements


def test_branches_are_described():
    assert never_taken(only(fixture("jest.json")), 9) == ["the true side of ?:"]
    assert never_taken(only(fixture("simplecov.json")), 2) == ["the then branch"]


@pytest.mark.parametrize("suffix", ["json", "info"])
def test_two_jest_runs_take_one_side_of_a_ternary_each(suffix):
    runs = [only(fixture(f"{name}.{suffix}")) for name in ("jest", "jest-other-run")]
    assert [picture(run)[8] for run in runs] == ["p", "p"]
    assert picture(merge_files(runs)) == ".hh.h...h...m..h"


@pytest.mark.parametrize("name", ["c8.json", "c8.info"])
def test_c8_branches_have_no_identity(name):
    assert {branches.scheme for branches in only(fixture(name)).branches.values()} == {""}


def test_go_keeps_blocks_but_not_an_empty_function():
    assert only(fixture("go.out")).blocks == (
        Span(3, 26, 4, 17, True),
        Span(4, 17, 6, 3, False),
        Span(8, 2, 8, 23, True),
    )
