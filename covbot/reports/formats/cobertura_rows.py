"""Decodes the `<line>` rows of a Cobertura report, one by one or in whole runs."""

import re
from operator import itemgetter
from xml.parsers import expat

from covbot.model.coverage import HIT, MISS, NONE, Branches
from covbot.reports.builder import counted_branches
from covbot.reports.coveragepy import branches as coveragepy_branches
from covbot.reports.numbers import ran, whole
from covbot.reports.refusal import Refusal
from covbot.reports.xml_stream import Attributes

# The line's number, whether it ran, and its branches.
Row = tuple[int, bool, Branches | None]
# The same, with the line's class.
_Decoded = tuple[int, int, Branches | None]

# The percentage before it is rounded, and spelled in many ways.
_COUNTS = re.compile(r"\(\s*(\d{1,9})\s*/\s*(\d{1,9})\s*\)")
_TARGETS = re.compile(r"(?:exit|\d{1,9})(?:,(?:exit|\d{1,9}))*")
_COVERAGEPY_ROW = re.compile(
    rb'[\t ]{0,40}<line number="([1-9]\d{0,5})" hits="([01])"'
    rb'(?: branch="true" condition-coverage="(\d{1,3}% \(\d{1,3}/\d{1,3}\))"'
    rb'(?: missing-branches="([\dexit,]{1,100})")?)?/>\r?'
)
# A row that starts as nearly every tool starts it: its number, its hits, and all the rest.
_USUAL_ROW = (
    rb'<line number="([1-9]\d{0,5})" hits="(0|[1-9]\d{0,19})"'
    rb"([^<>]{0,200}(?:/>|>\s*<conditions>(?:\s*<condition [^<>]{0,200}/>){1,50}\s*</conditions>\s*</line>))"
)
_LONGEST_KEPT = 1000
_MOST_ROWS_KEPT = 40_000


def parse_row(attributes: Attributes, from_coveragepy: bool) -> Row:
    number = whole(attributes.get("number"), "a line number")
    hits = attributes.get("hits")
    if hits is None:
        raise Refusal("a <line> has no hits, so the report does not say which lines ran")
    counts = attributes.get("condition-coverage")
    if not counts:
        return number, ran(hits), None
    return number, ran(hits), _branches(counts, attributes.get("missing-branches", ""), from_coveragepy)


def _branches(counts: str, missing: str, from_coveragepy: bool) -> Branches | None:
    found = _COUNTS.search(counts)
    if not found or not (total := int(found[2])):
        return None
    taken = min(int(found[1]), total)
    if from_coveragepy and taken == total:
        return coveragepy_branches.branches(total, ())
    if _TARGETS.fullmatch(missing) and missing.count(",") + 1 == total - taken:
        targets = [coveragepy_branches.EXIT if target == "exit" else int(target) for target in missing.split(",")]
        return coveragepy_branches.branches(total, targets)
    return counted_branches(taken, total - taken)


# The lines, the branches and the number of line breaks between `<lines>` and `</lines>`.
Run = tuple[bytearray, dict[int, Branches], int]


class _OtherLayout(Exception):
    pass


class CoveragePyRows(dict[bytes, _Decoded]):
    """Rows in coverage.py's exact layout, by their bytes. A million rows have a few thousand spellings."""

    def __missing__(self, text: bytes) -> _Decoded:
        found = _COVERAGEPY_ROW.fullmatch(text)
        if not found:
            raise _OtherLayout
        if len(self) >= _MOST_ROWS_KEPT:
            self.clear()
        number, hits, counts, missing = found.groups(b"")
        branches = _branches(counts.decode(), missing.decode(), from_coveragepy=True) if counts else None
        row = self[text] = int(number), HIT if hits == b"1" else MISS, branches
        return row

    def decode(self, run: bytes) -> Run | None:
        """None in any other layout."""
        texts = run.split(b"\n")
        if len(texts) < 3 or texts[0] not in (b"", b"\r") or texts[-1].strip(b"\t "):
            return None
        line_breaks = len(texts) - 1
        branches = {}
        try:
            lines = bytearray(self[texts[-2]][0] + 1)
            # One row is asked for twice, as `itemgetter` returns a tuple only for several.
            for number, state, found in itemgetter(*texts[1:-1], texts[1])(self):
                lines[number] = state
                if found:
                    branches[number] = found
        except (_OtherLayout, IndexError):
            return None
        each_line_once = len(lines) - lines.count(NONE) == line_breaks - 1
        return (lines, branches, line_breaks) if each_line_once else None


class UsualRows(dict[bytes, Branches | None]):
    """Other tools' rows, whose hit counts vary. What follows the count has few spellings, and expat reads each once."""

    def __missing__(self, rest: bytes) -> Branches | None:
        elements: list[Attributes] = []
        parser = expat.ParserCreate("utf-8")
        parser.StartElementHandler = lambda _, attributes: elements.append(attributes)
        parser.Parse(b'<line number="1" hits="1"' + rest, True)
        branches = parse_row(elements[0], from_coveragepy=False)[2]
        if len(self) >= _MOST_ROWS_KEPT:
            self.clear()
        if len(rest) <= _LONGEST_KEPT:
            self[rest] = branches
        return branches

    def decode(self, run: bytes) -> Run | None:
        """None unless the run is such rows alone, one for each line."""
        parts = re.split(_USUAL_ROW, run)
        numbers = list(map(int, parts[1::4]))
        if not numbers or b"".join(parts[::4]).strip(b" \t\r\n") or len(set(numbers)) < len(numbers):
            return None
        lines = bytearray(max(numbers) + 1)
        for number, hits in zip(numbers, parts[2::4], strict=True):
            lines[number] = MISS if hits == b"0" else HIT
        try:
            found = zip(numbers, map(self.__getitem__, parts[3::4]), strict=True)
            branches = {number: each for number, each in found if each}
        except expat.ExpatError:
            return None
        return lines, branches, run.count(b"\n") + run.count(b"\r") - run.count(b"\r\n")
