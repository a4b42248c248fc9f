"""Contexts that a text report holds. Each function reads the report once, and returns a way to ask for one path."""

import json
import re
import zlib
from collections import defaultdict
from collections.abc import Callable, Iterator

from covbot.reports import limits
from covbot.reports.content import Content, Excerpt, as_utf8
from covbot.reports.contexts.names import Run
from covbot.reports.json_stream import JsonStream
from covbot.reports.quick.lcov import END, with_newlines
from covbot.reports.quick.skimming import Unusual, pieces

RunsOf = Callable[[str], Iterator[Run]]

_MOST_BYTES_KEPT = 64 * limits.MIB
_TEST_NAME = re.compile(rb"TN:(?<![A-Z]TN:)([^\r\n]*)")
_PATH = re.compile(rb"[SK]F:([^\r\n]*)")
_LINE_THAT_RAN = re.compile(rb"\n[ \t]*DA:(\d{1,9}),0*[1-9]")


def in_lcov(content: Content) -> RunsOf | None:
    """Most tools write one `TN` for the whole run, or one for each file. Only a file under two names shows tests."""
    if len({name for chunk in content.utf8() for name in _TEST_NAME.findall(chunk) if name}) < 2:
        return None
    sections: defaultdict[str, list[tuple[str, Excerpt]]] = defaultdict(list)
    name = ""
    try:
        for offset, section in pieces(content.part(0, None), END):
            # A name holds until the next one.
            name = _text(found[1]) if (found := _TEST_NAME.search(section)) else name
            if name and (path := _PATH.search(section)):
                sections[_text(path[1])].append((name, content.excerpt(offset, section)))
    except Unusual:
        return None
    if not any(len({name for name, _ in listed}) > 1 for listed in sections.values()):
        return None

    def runs_of(path: str) -> Iterator[Run]:
        for name, excerpt in sections.get(path, ()):
            yield name, frozenset(map(int, _LINE_THAT_RAN.findall(with_newlines(content.reread(excerpt)))))

    return runs_of


def _text(value: bytes) -> str:
    return as_utf8(value).decode().strip()


def in_coveragepy_json(content: Content) -> RunsOf | None:
    """`coverage json --show-contexts` gives each file `"contexts": {"12": ["test_fee"]}`. They wait compressed."""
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

    def runs_of(path: str) -> Iterator[Run]:
        lines: defaultdict[str, list[int]] = defaultdict(list)
        for line, names in json.loads(zlib.decompress(kept[path])).items() if path in kept else ():
            if line.isdecimal() and len(line) < 10 and isinstance(names, list):
                for name in names:
                    if isinstance(name, str):
                        lines[name].append(int(line))
        return ((name, frozenset(numbers)) for name, numbers in lines.items())

    return runs_of if kept else None
