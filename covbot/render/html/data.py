"""The JSON from which the page's scripts draw code and the project's folders.

The scripts draw only what is on show, which is what lets a page with a whole project's source open at once. The source
is not compressed, so a token in it is still found and masked when the page is written.
"""

import json
import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from markupsafe import Markup

from covbot.model.coverage import MISS, tally_of
from covbot.model.listing import Detail, Listing
from covbot.model.outcome import FileTotals, Outcome
from covbot.model.tally import Rounding, Tally, total
from covbot.render import figures
from covbot.render.figures import runs
from covbot.render.html.change import MARKS, ShownFile, SourceChoice, may_hold_source
from covbot.render.safe_text import visible

MOST_SOURCE = 10_000_000  # characters in one page
LONGEST_LINE = 400
_NEARLY_FULL = 100_000  # characters of room, below which the first file that does not fit closes the page

_NO_DELIMITER = re.compile(r"""[^"'`\\/*#]+""")
_DIGITS = bytes.maketrans(bytes(range(4)), b"0123")
# In `Listing.classes`: missed lines with nothing coverable between them, or one partial line.
_GAP = re.compile(rb"\x01(?:[\x00\x01]*\x01)?|\x02")


class PageData(NamedTuple):
    json: Markup
    project_files: int
    with_source: int  # files
    too_large: int  # files whose source did not fit


class _Sources:
    """Collects files' text until the page is full."""

    def __init__(self) -> None:
        self.texts: dict[str, str] = {}
        self.too_large: set[str] = set()
        self._room = MOST_SOURCE

    def add(self, listing: Listing) -> None:
        if listing.path in self.texts or not listing.lines:
            return
        # Counting the lines first saves preparing text once the page is full.
        if len(listing.lines) <= self._room and len(text := "\n".join(map(_shown, listing.lines))) <= self._room:
            self.texts[listing.path] = text
            self._room -= len(text)
        else:
            self.too_large.add(listing.path)
            if self._room < _NEARLY_FULL:
                self._room = 0


def page_data(outcome: Outcome, detail: Detail, shown: Sequence[ShownFile], choice: SourceChoice) -> PageData:
    """Room for source goes to the files under the verdict, and then to those with the most lines to cover."""
    sources = _Sources()
    for file in shown:
        if file.quotable:
            sources.add(file.listing)
    changed = {file.path for file in outcome.files}
    flaky = {each.path: each.lines for each in outcome.flaky}
    any_carried = any(flag.carried for flag in outcome.flags)
    measured = [(file, file.head) for file in detail.project_files() if file.head is not None]
    files = []
    for totals, head in sorted(measured, key=lambda pair: -pair[1].missing):
        listing = detail.listing(totals.path)
        if may_hold_source(choice, totals.path in changed):
            sources.add(listing)
        row = _figures(totals.path, head, totals.base, outcome.rounding) | {"gaps": _reported_gaps(listing)}
        if totals.path in sources.texts:
            row["classes"] = listing.classes.translate(_DIGITS).decode()
        if totals.path in flaky:
            row["flaky"] = flaky[totals.path]
        if any_carried and tally_of(listing.classes) != Tally(head.hits, head.misses, head.partials):
            row["carried"] = True
        files.append(row)
    document = {
        "marks": {name: style._asdict() for name, style in MARKS.items()},
        "changed": [_changed(file) for file in shown],
        "files": files,
        "folders": list(_folders([file for file, _ in measured], outcome)),
        "tooLarge": sorted(map(visible, sources.too_large)),
        "sourceChoice": choice,
        "sources": [[visible(path), text] for path, text in sources.texts.items()],
    }
    # Without a `<`, nothing in the text can end the element that holds it.
    text = json.dumps(document, ensure_ascii=False, separators=(",", ":")).replace("<", r"\u003c")
    return PageData(Markup(text), len(files), len(sources.texts), len(sources.too_large))


def _shown(line: str) -> str:
    """A line that is cut ends in a tab and the punctuation of the rest, which tells where strings and comments end.

    A second tab stands for too much punctuation to keep.
    """
    text = line.removesuffix("\r").expandtabs(4)
    if len(text) <= LONGEST_LINE:
        return visible(text)
    punctuation = _NO_DELIMITER.sub(" ", text[LONGEST_LINE:])
    return visible(text[:LONGEST_LINE]) + "\t" + (punctuation if len(punctuation) <= LONGEST_LINE else "\t")


def _figures(path: str, head: Tally, base: Tally | None, rounding: Rounding) -> dict[str, Any]:
    return {
        "path": visible(path),
        "percent": figures.percent(head, rounding),
        "change": figures.change(head, base, rounding),
        "lines": head.lines,
        "missed": head.misses,
        "partial": head.partials,
    }


def _reported_gaps(listing: Listing) -> list[tuple[int, int, str]]:
    found = _GAP.finditer(listing.classes)
    return [(gap.start(), gap.end() - 1, "missed" if gap[0][0] == MISS else "partial") for gap in found]


def _folders(files: Sequence[FileTotals], outcome: Outcome) -> Iterator[dict[str, Any]]:
    """A folder's path ends with a slash, and the root's is empty. Its base includes the files that are gone."""
    gone = [file for file in outcome.project.changes if file.head is None]
    inside: defaultdict[str, list[FileTotals]] = defaultdict(list)
    for file in (*files, *gone):
        for end in (0, *(slash.end() for slash in re.finditer("/", file.path))):
            inside[file.path[:end]].append(file)
    for path, members in inside.items():
        head = total(file.head for file in members if file.head is not None)
        base = total(file.base for file in members if file.base is not None) if path else outcome.project.base
        if head.files:
            yield _figures(path, head, base, outcome.rounding) | {"files": head.files}


def _changed(file: ShownFile) -> dict[str, Any]:
    stops = [
        (stop.start, stop.end, stop.kind, list(map(visible, stop.advice)), list(map(visible, stop.tests)), stop.others)
        for stop in file.stops
    ]
    return {
        "path": visible(file.path),
        "added": runs(file.listing.added),
        "marks": _by_mark(file.marks),
        "continued": file.continued,
        "inherited": file.changed.inherited_lines if file.changed else (),
        "gaps": stops,
    }


def _by_mark(marks: Mapping[int, str]) -> dict[str, Sequence[tuple[int, int]]]:
    lines = defaultdict(list)
    for line, mark in marks.items():
        lines[mark].append(line)
    return {mark: runs(numbers) for mark, numbers in lines.items()}
