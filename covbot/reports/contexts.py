"""Which tests ran each line of a file, from the report itself or a `.coverage` file of the same run.

coverage.py calls these contexts. Only advice uses them, for the few files that have gaps. So they are read on demand,
and a fault in them costs nothing but the names.
"""

import re
import zlib
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import cached_property
from pathlib import Path

from covbot.model.coverage import Coverage
from covbot.model.report import Context, TestsByLine
from covbot.reports import limits
from covbot.reports.content import Content
from covbot.reports.refusal import Refusal
from covbot.text import encodable

# For a path as the report wrote it.
_ContextsOf = Callable[[str], Iterator[Context]]

# pytest-cov records each phase of a test as a context of its own.
_PHASE = r"\|(?:setup|run|teardown)$"
# Advice names three tests at most, and tests that ran the same lines are equally close to any gap.
_MOST_ALIKE = 3
_MOST_PAIRS = 500_000
_LONGEST_NAME = 500
_MOST_BYTES_KEPT = 64 * limits.MIB


class Contexts:
    """`written` gives the report's own paths for each path of `coverage`. Nothing is read or imported until asked."""

    def __init__(
        self, report: Path, format_name: str, root: Path, coverage: Coverage, written: Mapping[str, Sequence[str]]
    ) -> None:
        self._report, self._format, self._root = report.absolute(), format_name, root
        self._coverage, self._written = coverage, written

    def tests_by_line(self, path: str) -> TestsByLine:
        if path not in self._coverage:
            return {}
        try:
            if self._runs_in_report:
                return by_line(run for written in self._written[path] for run in self._runs_in_report(written))
            return self._in_data_file(path) if path.endswith(".py") else {}
        except (Refusal, OSError):
            return {}

    @cached_property
    def _runs_in_report(self) -> _ContextsOf | None:
        read = {"lcov": _in_lcov, "coveragepy-json": _in_coveragepy_json}.get(self._format)
        return read(Content(self._report)) if read else None

    def _in_data_file(self, path: str) -> TestsByLine:
        if not self._data_files:
            return {}
        from covbot.reports.coveragepy.contexts import own_tests, tests_beside

        if self._format == "coveragepy-data":
            return by_line(own_tests(self._report, self._written[path]))
        spellings, lines = [path, *self._written[path]], self._coverage[path].lines
        found = (by_line(tests_beside(file, spellings, lines)) for file in self._data_files)
        return next(filter(None, found), {})

    @cached_property
    def _data_files(self) -> list[Path]:
        """coverage.py keeps its data where the tests ran, which may be above the folder of the report."""
        if self._format == "coveragepy-data":
            return [self._report]
        folder = self._report.parent
        folders = [folder, *(above for above in folder.parents if above.is_relative_to(self._root))]
        return [file for file in (each / ".coverage" for each in folders) if file.is_file()]


def by_line(runs: Iterable[Context]) -> TestsByLine:
    """Past `_MOST_PAIRS` of a test and a line, further tests are left out."""
    names_of: dict[frozenset[int], list[str]] = {}
    pairs = 0
    for context, lines in runs:
        name = encodable(re.sub(_PHASE, "", context).strip()[:_LONGEST_NAME])
        alike = names_of.get(lines, [])
        if name and lines and len(alike) < _MOST_ALIKE and name not in alike:
            names_of[lines] = [*alike, name]
            pairs += len(lines)
            if pairs > _MOST_PAIRS:
                break
    tests: defaultdict[int, list[str]] = defaultdict(list)
    for lines, names in names_of.items():
        for line in lines:
            tests[line] += names
    shared: dict[frozenset[str], frozenset[str]] = {}
    return {line: shared.setdefault(found := frozenset(names), found) for line, names in sorted(tests.items())}


def _in_lcov(content: Content) -> _ContextsOf | None:
    """Most tools write one `TN` for the whole run, or one for each file. Only a file under two names shows tests."""
    from covbot.reports.formats.lcov import stretches

    names = {name for chunk in content.utf8() for name in re.findall(rb"TN:(?<![A-Z]TN:)([^\r\n]+)", chunk)}
    if len(names) < 2:
        return None
    # For each path and test, the numbers of the lines that ran. They wait compressed.
    kept: defaultdict[str, defaultdict[str, list[bytes]]] = defaultdict(lambda: defaultdict(list))
    name, path = "", None
    for _, records, ends, next_path in stretches(content):
        # A name holds until the next one.
        if found := re.search(r"(?:^|\n)TN:(.*)", records):
            name = found[1].strip()
        if name and path:
            numbers = re.findall(r"\nDA:(\d{1,9}),0*[1-9]", records)
            kept[path][name].append(zlib.compress(" ".join(numbers).encode(), 1))
        if ends or next_path:
            path = next_path

    def contexts_of(path: str) -> Iterator[Context]:
        for name, parts in kept.get(path, {}).items():
            yield name, frozenset(int(number) for part in parts for number in zlib.decompress(part).split())

    return contexts_of if any(len(tests) > 1 for tests in kept.values()) else None


def _in_coveragepy_json(content: Content) -> _ContextsOf | None:
    """`coverage json --show-contexts` gives each file `"contexts": {"12": ["test_fee"]}`. They wait compressed."""
    import json

    from covbot.reports.json_stream import JsonStream

    kept: dict[str, bytes] = {}
    size = 0
    stream = JsonStream(content)
    for key in stream.members():
        if key != "files":
            value = stream.value()
            if key == "meta" and isinstance(value, dict) and not value.get("show_contexts"):
                return None
            continue
        for path in stream.members():
            entry = stream.value()
            if isinstance(entry, dict) and isinstance(entry.get("contexts"), dict) and size < _MOST_BYTES_KEPT:
                kept[path] = zlib.compress(json.dumps(entry["contexts"]).encode(), 1)
                size += len(kept[path])

    def contexts_of(path: str) -> Iterator[Context]:
        lines: defaultdict[str, list[int]] = defaultdict(list)
        for line, names in json.loads(zlib.decompress(kept[path])).items() if path in kept else ():
            if line.isdecimal() and len(line) < 10 and isinstance(names, list):
                for name in names:
                    if isinstance(name, str):
                        lines[name].append(int(line))
        return ((name, frozenset(numbers)) for name, numbers in lines.items())

    return contexts_of if kept else None
