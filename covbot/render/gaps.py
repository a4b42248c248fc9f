"""The gaps of a change: the one list that every view shows and counts. A gap is changed code that needs one test."""

from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import Literal, NamedTuple

from covbot.model.outcome import Advice, ChangedFile, Outcome, Range, Uncalled
from covbot.render.figures import runs, seen_from, spelled
from covbot.render.safe_text import visible

GapKind = Literal["missed", "partial", "uncalled", "unchecked"]

WORDS: dict[GapKind, str] = {
    "missed": "missed",
    "partial": "partial",
    "uncalled": "not called",
    "unchecked": "unchecked",
}
MEANINGS = {"missed": "never ran", "partial": "ran, but a branch was not taken"}


class ListedGap(NamedTuple):
    """It starts with the fields of `Advice`, which templates read."""

    path: str
    line: int
    text: str
    tests: tuple[str, ...]
    code: str
    kind: GapKind
    places: tuple[Range, ...]  # several where one cause explains them all
    advised: bool = True  # if not, `text` says only what the report does
    inherited: bool = False  # some of it was as untested before the change

    @property
    def pieces(self) -> tuple[str, ...]:
        """The text, as words and code in turns."""
        if self.kind == "unchecked":
            return tuple(self.text.split("`"))
        return advice_pieces(self.text, self.code)

    @property
    def sentence(self) -> str:
        return f"{self.text}. Extend {' or '.join(self.tests)}" if self.tests else self.text


def advice_pieces(text: str, code: str) -> tuple[str, ...]:
    """Words and code in turns. The code can hold backticks itself, so the text is split at that code."""
    before, found, after = text.partition(f"`{code}`")
    return (before, code, after) if code and found else (text,)


def list_gaps(outcome: Outcome) -> list[ListedGap]:
    """The worst file's first, by line; and then the unchecked lines."""
    advice: defaultdict[str, list[Advice]] = defaultdict(list)
    for entry in outcome.advice:
        advice[entry.path].append(entry)
    uncalled: defaultdict[str, list[Uncalled]] = defaultdict(list)
    for function in outcome.uncalled:
        uncalled[function.path].append(function)
    files = {file.path: file for file in outcome.worst_files}
    for path in sorted(advice.keys() | uncalled.keys()):
        files.setdefault(path, ChangedFile(path, None, "measured"))
    gaps = [gap for path, file in files.items() for gap in sorted(_gaps_of(file, advice[path], uncalled[path]))]
    for path, line, text, tests in outcome.unchecked:
        gaps.append(ListedGap(path, line, text, tests, "", "unchecked", (Range(line, line),)))
    return gaps


def _gaps_of(file: ChangedFile, advice: Sequence[Advice], uncalled: Sequence[Uncalled]) -> Iterator[ListedGap]:
    on_functions = _advice_on_functions(uncalled, advice)
    places: dict[Advice, list[Range]] = {entry: [] for entry in (*advice, *on_functions)}
    causes = {line: entry for entry in places for line in (entry.line, *entry.repeats)}
    # In Python a function's header runs, so the first line that is missed comes after it.
    below_headers = {entry.line + 1: entry for entry in on_functions.difference(advice)}
    for where in sorted(_places(file, sorted(causes))):
        cause = causes.get(where.start) or below_headers.get(where.start) or Advice(file.path, where.start, "")
        own = places.setdefault(cause, [])
        if own and own[-1].end + 1 == where.start:
            own[-1] = Range(own[-1].start, where.end)
        else:
            own.append(where)

    partial, inherited = set(file.partial_lines), sorted(file.inherited_lines)
    for cause, own in places.items():
        own = own or [Range(cause.line, cause.line)]
        kind: GapKind = "missed"
        if cause in on_functions:
            kind = "uncalled"
        elif own[0].start in partial:
            kind = "partial"
        fact = MEANINGS.get(kind, MEANINGS["missed"])
        yield ListedGap(
            path=file.path,
            line=own[0].start,
            text=cause.text or f"{spelled(own).capitalize()} {fact}",
            tests=cause.tests,
            code=cause.code,
            kind=kind,
            places=tuple(own),
            advised=bool(cause.text),
            inherited=any(bisect_left(inherited, start) < bisect_right(inherited, end) for start, end in own),
        )


def _advice_on_functions(uncalled: Sequence[Uncalled], advice: Sequence[Advice]) -> set[Advice]:
    """The advice that names each uncalled function. One that has none, not even on its header, gets it here."""
    functions = sorted(uncalled, key=lambda function: function.line)
    starts = [function.line for function in functions]
    named: dict[Uncalled, Advice] = {}
    for entry in advice:
        before = bisect_right(starts, entry.line)
        if before and entry.text.endswith(f" `{functions[before - 1].function}`"):
            named.setdefault(functions[before - 1], entry)
    advised = {entry.line for entry in advice}
    for each in functions:
        if each.line not in advised:
            named.setdefault(each, Advice(each.path, each.line, f"No test calls `{each.function}`", code=each.function))
    return set(named.values())


def _places(file: ChangedFile, causes: Sequence[int]) -> Iterator[Range]:
    """Partial lines, and missed ranges. A range is cut at each line on which another cause starts."""
    yield from (Range(line, line) for line in file.partial_lines)
    missed = file.missed_lines
    for start, end in file.missed_ranges or runs(missed):
        for cut in causes[bisect_right(causes, start) : bisect_right(causes, end)]:
            earlier = bisect_left(missed, cut)
            yield Range(start, max(start, missed[earlier - 1]) if earlier else start)
            start = cut
        yield Range(start, end)


def render_gap_lines(outcome: Outcome, *, cwd: str = "") -> list[str]:
    """`PATH:LINE: advice`, as compilers print. `cwd` is the current folder, relative to the repository's root."""
    return [visible(f"{seen_from(cwd, path)}:{line}: {text}") for path, line, text in _entries(outcome)]


def _entries(outcome: Outcome) -> Iterator[tuple[str, int, str]]:
    """After the gaps come the other places that can fail a gate."""
    for gap in list_gaps(outcome):
        yield gap.path, gap.line, f"{gap.sentence} (inherited)" if gap.inherited else gap.sentence
    for file in outcome.unmeasured_files:
        yield file.path, min(file.unlisted_lines, default=1), f"No coverage data: {file.reason}"
    if not outcome.context.loss_in_doubt:
        for change in outcome.indirect:
            for where in runs(change.lost_lines):
                yield change.path, where.start, f"{spelled([where]).capitalize()} lost coverage"
