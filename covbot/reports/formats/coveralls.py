"""The JSON that is uploaded to Coveralls, from ExCoveralls, gcovr, grcov, tarpaulin and others."""

from covbot.model.coverage import Fingerprint
from covbot.reports.builder import FileBuilder, ReportBuilder, Way
from covbot.reports.content import Content
from covbot.reports.json_stream import JsonStream, as_list, as_object, as_text
from covbot.reports.numbers import ran, state, whole
from covbot.reports.refusal import Refusal, quoted
from covbot.text import encodable

_Json = dict[str, object]


def read(content: Content, report: ReportBuilder) -> None:
    stream = JsonStream(content)
    for key in stream.members():
        if key != "source_files":
            stream.value()
            continue
        for _ in stream.items():
            entry = as_object(stream.value(), "an entry of `source_files`")
            file = report.file(as_text(entry.get("name"), "a file's `name`"))
            counts = as_list(entry.get("coverage"), f"the coverage of {quoted(file.path)}")
            file.rows((line, state(count), None) for line, count in enumerate(counts, 1) if count is not None)
            _add_branches(file, entry)
            _add_functions(file, entry)
            file.fingerprint(Fingerprint(digests=_text(entry, "source_digest"), sources=_text(entry, "source")))
    stream.expect_end()


def _add_branches(file: FileBuilder, entry: _Json) -> None:
    """One flat list holds four numbers for each branch: its line, its block, its number and its count."""
    numbers = as_list(entry.get("branches") or [], "a file's `branches`")
    if len(numbers) % 4:
        raise Refusal(f"the branches of {quoted(file.path)} do not come as four numbers each")
    for at in range(0, len(numbers), 4):
        line, block, branch, count = numbers[at : at + 4]
        key = whole(block or 0, "a block number"), whole(branch, "a branch number")
        file.way(whole(line, "a line number"), Way(key, count is not None and ran(count)))


def _add_functions(file: FileBuilder, entry: _Json) -> None:
    """Only grcov's `coveralls+` has them."""
    for value in as_list(entry.get("functions") or [], "a file's `functions`"):
        function = as_object(value, "a function")
        name, start = as_text(function.get("name"), "a function's name"), whole(function.get("start"), "a line number")
        called = function.get("exec")
        file.function(name, start, ran=called if isinstance(called, bool) else None)


def _text(entry: _Json, key: str) -> frozenset[str]:
    value = entry.get(key)
    return frozenset([encodable(value)] if isinstance(value, str) and value else [])
