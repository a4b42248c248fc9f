"""A new language needs no edit to the analysis: what differs between languages is a field of `Language`."""

import ast
from pathlib import Path

import covbot.analysis
from covbot.languages.registry import LANGUAGES, MANIFESTS, VENDORED

PACKAGE = Path(covbot.analysis.__file__).parent
NAMES = {*LANGUAGES.values(), *(f".{ending}" for ending in LANGUAGES), "__init__.py", "__main__.py"}
FILES = {*VENDORED, *(name for names in MANIFESTS.values() for name in names)}
SHARED_MODULES = {"exclusions", "kinds", "language", "outline", "registry"}


def facts_about_a_language(source):
    for node in ast.walk(ast.parse(source)):
        if isinstance(node, ast.Constant) and node.value in NAMES | FILES:
            yield node.value
        if isinstance(node, ast.ImportFrom) and node.module.startswith("covbot.languages"):
            inside = node.module.split(".")[2:3] or [alias.name for alias in node.names]
            yield from set(inside) - SHARED_MODULES


def test_the_analysis_names_no_language():
    files = PACKAGE.rglob("*.py")
    found = {file.name: facts for file in files if (facts := list(facts_about_a_language(file.read_bytes())))}
    assert found == {}


def test_the_check_sees_a_name_a_manifest_and_an_import():
    source = "from covbot.languages.go import GO\nname in ('ruby', 'go.mod')"
    assert sorted(facts_about_a_language(source)) == ["go", "go.mod", "ruby"]
