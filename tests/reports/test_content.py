"""Files as people save them read as the clean ones do."""

import gzip
import json
import subprocess
import sys

import pytest

from covbot.reports.content import Content
from covbot.reports.registry import every_file, read_as
from tests.reports import writers
from tests.reports.reading import FIXTURES, READABLE, fixture, pictures, read

SAVED = {
    "bom": lambda text: text.encode("utf-8-sig"),
    "utf-16": lambda text: text.encode("utf-16"),
    "utf-32": lambda text: text.encode("utf-32"),
    "crlf": lambda text: text.replace("\n", "\r\n"),
    "cr": lambda text: text.replace("\n", "\r"),
    "blank first lines": lambda text: "\n  \r\n" + text,
    "bom and a blank line": lambda text: ("\n" + text).encode("utf-8-sig"),
    "trailing spaces": lambda text: text.replace("\n", " \t\n"),
    "no final newline": str.rstrip,
    "gzip": lambda text: gzip.compress(text.encode()),
    "gzipped utf-16": lambda text: gzip.compress(text.encode("utf-16")),
}
ACCENTED = {"größe.py": {1: (1, ())}}


@pytest.mark.parametrize("how", SAVED)
def test_however_it_is_saved(how):
    for name in READABLE:
        assert read(SAVED[how](fixture(name))) == read(fixture(name)), name


@pytest.mark.parametrize("name", [name for name in READABLE if name.endswith(".json")])
def test_json_with_sorted_keys(name):
    assert read(json.dumps(json.loads(fixture(name)), sort_keys=True, indent=4)) == read(fixture(name))


@pytest.mark.parametrize("write", [writers.lcov, writers.cobertura, writers.istanbul, writers.go])
def test_no_encoding_is_guessed(write):
    assert pictures(write(ACCENTED).encode("cp1252")) == [("gr\ufffd\ufffde.py", "h")]


@pytest.mark.parametrize(
    ("declared", "actual", "path"),
    [
        ("Shift_JIS", "shift_jis", "在庫.py"),
        ("windows-1251", "cp1251", "склад.py"),
        ("utf-16", "utf-8", "größe.py"),
        ("ISO-8859-1", "utf-16", "größe.py"),
        ("rot13", "utf-8", "größe.py"),
        ("no-such", "utf-8", "größe.py"),
    ],
)
def test_declared_encoding(declared, actual, path):
    text = f'<?xml version="1.0" encoding="{declared}"?>' + writers.cobertura({path: {1: (1, ())}})
    assert pictures(text.encode(actual)) == [(path, "h")]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
@pytest.mark.parametrize("size", [1, 2, 3, 7])
def test_lines_do_not_depend_on_where_chunks_end(tmp_path, encoding, size):
    (tmp_path / "a").write_bytes(("ab\r\né中\r🙂\n\r\n" * 40 + "end\r").encode(encoding))
    passages = Content(tmp_path / "a", size).passages()
    lines = [pair for first, text in passages for pair in enumerate(text.split("\n")[1:], first)]
    assert lines == list(enumerate(["ab", "é中", "🙂", ""] * 40 + ["end"], 1))


def test_json_does_not_depend_on_where_chunks_end(tmp_path):
    files = {f"é🙂{number}.js": {1: (12345, (True, False)), 2: (0, ())} for number in range(4)}
    text = (
        json.dumps(json.loads(writers.istanbul(files)))
        .replace("12345", "1.2345e+4")
        .replace('"type"', '"x": true, "type"')
    )
    (tmp_path / "a").write_text(text)
    for size in range(1, 60):
        assert read_as("istanbul-json", Content(tmp_path / "a", size), every_file) == read(text)


def test_cobertura_needs_no_other_reader_or_heavy_library():
    script = (
        "import pathlib, sys; before = set(sys.modules)\n"
        "from covbot.reports import discovery, registry; from covbot.reports.coveragepy import settings\n"
        "settings.CoveragePy(pathlib.Path())\n"
        "registry.read_report(pathlib.Path(sys.argv[1]), 'x', bool); print(*set(sys.modules) - before)"
    )
    command = [sys.executable, "-c", script, FIXTURES / "jest-cobertura.xml"]
    loaded = subprocess.run(command, cwd=FIXTURES.parents[2], capture_output=True, text=True, check=True).stdout.split()
    assert "covbot.reports.formats.cobertura" in loaded
    assert {"coverage", "sqlite3", "json", "msgspec", "gzip", "covbot.reports.formats.lcov"}.isdisjoint(loaded)
