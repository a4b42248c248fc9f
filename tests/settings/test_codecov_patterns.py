"""Patterns keep the meanings that they have in Codecov, surprises included."""

import json

import pytest

from covbot.settings.codecov import translate


def settings(document):
    return translate(json.dumps(document), "codecov.yml").settings


@pytest.mark.parametrize(
    ("patterns", "selected", "left"),
    [
        (["tests"], ["tests/a.py", "tests_util/a.py"], ["src/tests/a.py", "Tests/a.py"]),
        (["/tests"], [], ["tests/a.py"]),
        (["./tests/"], ["tests/a.py"], ["tests_util/a.py"]),
        (["app/(shop)/c++"], ["app/(shop)/c++/a.cc"], ["app/shop/c/a.cc"]),
        (["*.py"], ["a.py", ".py"], ["d/a.py", "a.pyi"]),
        (["tests/*"], ["tests/a.py"], ["tests/u/a.py"]),
        (["tests/**"], ["tests/a.py", "tests/u/a.py"], ["src/tests/a.py"]),
        (["**/setup.py"], ["a/setup.py", "a/b/setup.py"], ["setup.py"]),
        (["tests/**/*"], ["tests/u/a.py"], ["tests/a.py"]),
        (["src/*/migrations/"], [], ["src/shop/migrations/0001.py"]),
        (["src/*.[ch]"], ["src/a.c", "src/a.h"], ["src/a.o"]),
        (["src/*_v[!0-2]?.go"], ["src/a_v3x.go"], ["src/a_v1x.go", "src/a_v3.go"]),
        (["src/*[.py"], ["src/a[.py"], ["src/a.py"]),
        ([".*_pb2.py"], ["a/x_pb2.py", "x_pb2.pyi"], ["a/x.py"]),
        (["^gen/"], ["gen/a.py"], ["src/gen/a.py"]),
        (["src/[a-c]*x$"], ["src/abx"], ["src/abx.py", "src/dx"]),
        (["*.pb.*"], ["a.pb.go"], ["d/a.pb.go"]),
        (["!src/"], ["lib/a.py"], ["src/a.py"]),
        (["!src/gen/", "src/"], ["src/a.py"], ["src/gen/a.py", "lib/a.py"]),
    ],
)
def test_paths(patterns, selected, left):
    found = settings({"ignore": patterns, "coverage": {"status": {"patch": {"default": {"paths": patterns}}}}})
    assert list(filter(found.ignore, selected + left)) == selected
    assert list(filter(found.gates[0].paths, selected + left)) == selected


@pytest.mark.parametrize("patterns", [[], [""], [None], ["!"]])
def test_an_empty_pattern_ignores_nothing(patterns):
    assert settings({"ignore": patterns}).ignore is None


def test_ignore_is_also_read_under_coverage_and_as_a_lone_pattern():
    ignored = settings({"ignore": "a/", "coverage": {"ignore": ["b/"]}}).ignore
    assert list(filter(ignored, ["a/x.py", "b/x.py", "c/x.py"])) == ["a/x.py", "b/x.py"]


@pytest.mark.parametrize(
    ("patterns", "selected", "left"),
    [
        (["main"], ["main"], ["not-main", "main-2", "maintenance-fix"]),
        (["release/*", "v1|v2"], ["release/1.0", "v1", "v2"], ["release", "v10"]),
        (["origin/main", "refs/heads/dev$"], ["main", "dev"], ["develop"]),
        (["release/.*", "c++"], ["release/1.0", "c++"], ["main"]),
        (["!main"], ["topic"], ["main"]),
        (["*"], ["main", "a/b"], []),
    ],
)
def test_branches(patterns, selected, left):
    (gate,) = settings({"coverage": {"status": {"patch": {"default": {"branches": patterns}}}}}).gates
    assert list(filter(gate.branches, selected + left)) == selected


@pytest.mark.parametrize(
    ("rule", "path", "result"),
    [
        ("old/::new/", "old/a.py", "new/a.py"),
        ("old/::new", "old/a.py", "new/a.py"),
        ("old::new", "old/a.py", "new/a.py"),
        ("old::new/", "old/a.py", "new/a.py"),
        ("old/::new/", "x/old/a.py", None),
        ("old/::", "old/a.py", "a.py"),
        ("old::", "old/a.py", "a.py"),
        ("old/::./", "./old/a.py", "a.py"),
        ("::new/", "a.py", "new/a.py"),
        ("::new", "./a.py", "new/a.py"),
        ("::new/", ".hidden/a.py", "new/.hidden/a.py"),
        ("/app/::src/", "/app/a.py", "src/a.py"),
        ("app/::src/", "/app/a.py", "src/a.py"),
        ("/app/::src/", "app/a.py", "src/a.py"),
        ("../::", "../a.py", "a.py"),
        ("../::", "a.py", None),
        ("build-*/::src/", "build-3.12/a.py", "src/a.py"),
        ("**/site-packages/::src/", "/opt/env/site-packages/a.py", "src/a.py"),
        (".*/site-packages/::src/", ".tox/py/site-packages/a.py", "src/a.py"),
        (r"v[0-9]+/::a\1/", "v12/a.py", r"a\1/a.py"),
    ],
)
def test_fixes(rule, path, result):
    (rewrite,) = settings({"fixes": [rule]}).path_map
    assert rewrite(path) == result
