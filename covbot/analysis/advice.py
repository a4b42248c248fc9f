"""What each gap needs, in the code's own words, and which tests come closest to it."""

import re
from bisect import bisect_right
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from functools import cache, partial
from itertools import groupby

from covbot.analysis.edits.edit import outline_of
from covbot.analysis.gaps import Gap
from covbot.analysis.patch.counting import Counted
from covbot.analysis.patch.evidence import Evidence, Way
from covbot.analysis.workspace import Workspace
from covbot.languages.language import Files
from covbot.languages.outline import Block, Condition, FunctionSpan, Outline, Statement
from covbot.languages.registry import language_of
from covbot.model.coverage import MISS
from covbot.model.outcome import Advice
from covbot.model.report import TestsByLine
from covbot.text import encodable

MOST_GAPS = 1000  # the largest ones get advice
_MOST_TESTS, _LONGEST_QUOTE = 3, 80
_KEYWORD = r"(?:\}\s*)?(?:else\s*)?(?:if|elif|elsif|unless|guard)\b\s*"
_HEADER_END = r"\s*(?:\{|:|=>|->|\bthen|\bdo|\belse\s*\{?)$"
_DEFAULT_LABEL = r"default\b|else\b|(?:case )?_\s*(?:=>|:)"
_NO_CALL = "No test calls "

# A sentence with `{}` for the quoted code, and that code.
_Sentence = tuple[str, str]

_NEVER_ENTERED = {
    "if": "{} was never true",
    "else": "{} was never false",
    "unless": "{} was never false",
    "loop": "The loop {} never ran",
    "case": "{} never matched",
    "catch": "{} never caught anything",
}


def advise(gaps: Sequence[Gap], workspace: Workspace) -> list[Advice]:
    """By path and line. A gap gets advice for each cause: one range can hold two functions that no test calls."""
    tests_by_line = cache(workspace.tests_by_line)
    outline = cache(lambda path: outline_of(path, workspace.lines(path)))
    largest = sorted(gaps, key=lambda gap: (gap.is_partial, -len(gap.rows)))[:MOST_GAPS]
    files = workspace.as_files()
    advice = (entry for gap in largest for entry in _advice_on(gap, tests_by_line, outline))
    return sorted(_as_far_as_known(entry, files) for entry in advice)


def _as_far_as_known(entry: Advice, files: Files) -> Advice:
    """A tool that measures each package by its own tests cannot say that no other test calls a function."""
    language = language_of(entry.path)
    if not (entry.text.startswith(_NO_CALL) and language and language.has_unmeasured_callers):
        return entry
    if not language.has_unmeasured_callers(entry.path, files):
        return entry
    return entry._replace(text=entry.text.replace(_NO_CALL, "No test in its own package calls ", 1))


def without_repeats(advice: Sequence[Advice], workspace: Workspace) -> tuple[Advice, ...]:
    """An `if` that was never true is a partial, and its body is missed. Saying so once is enough.

    The same words are about another place if the code that they quote appears again, as `err != nil` does.
    """
    kept: list[Advice] = []
    said: dict[tuple[str, str], tuple[int, int]] = {}  # the place in `kept`, and the last line that it was said of
    for entry in advice:
        index, earlier = said.get((entry.path, entry.text), (0, 0))
        if not earlier or _appears_again(entry, workspace.lines(entry.path)[earlier : entry.line]):
            index = len(kept)
            kept.append(entry)
        else:
            kept[index] = kept[index]._replace(repeats=(*kept[index].repeats, entry.line))
        said[entry.path, entry.text] = index, entry.line
    return tuple(kept)


def _appears_again(entry: Advice, lines: Sequence[str]) -> bool:
    """A condition must appear as a condition. The `return found` under `if found` does not repeat it."""
    code, text = entry.code.removesuffix("…"), " ".join(" ".join(lines).split())
    if code not in text:  # which is usual, and spares compiling a pattern
        return False
    code = re.escape(code)
    if entry.text.endswith(("true", "false")):
        code = rf"(?:if|unless|while|guard)[ (]*{code}|{code}\)? \?"
    elif entry.code.isidentifier():
        code = rf"\b{code}\b"
    return bool(code and re.search(code, text))


def _advice_on(
    gap: Gap, tests_by_line: Callable[[str], TestsByLine], outline: Callable[[str], Outline | None]
) -> Iterator[Advice]:
    evidence, path = gap.patch.evidence, gap.patch.path
    if gap.patch.home is not None:
        yield Advice(path, gap.range.start, "No test imports this file")
    elif evidence:
        causes = ((_cause(row, evidence, partial(outline, path)), row) for row in gap.rows if row.statement)
        for sentence, rows in groupby(causes, key=lambda found: found[0]):
            if sentence:
                row, code = next(rows)[1], _quoted(encodable(sentence[1]))
                tests = _closest_tests(row, evidence, partial(tests_by_line, path))
                yield Advice(path, row.line, sentence[0].format(f"`{code}`"), tests, code)


def _cause(row: Counted, evidence: Evidence, outline: Callable[[], Outline | None]) -> _Sentence | None:
    assert row.statement
    if row.state == MISS and (sentence := _why_never_reached(row.statement, evidence)):
        return sentence
    if isinstance(row.cause, FunctionSpan):
        return _never_called(row.cause, evidence)
    if row.cause and (row.state != MISS or evidence.ran(row.statement.lines)):
        return _way_not_taken(_widest(row.cause, row.statement), row.branch_line, evidence)
    return _where_it_stopped(row.statement, evidence, outline) if row.state == MISS else None


def _why_never_reached(statement: Statement, evidence: Evidence) -> _Sentence | None:
    """The outermost block around a statement in which nothing ran. None if the tests stopped before its header."""
    for block in reversed(statement.blocks):
        if block.function and evidence.was_called(block.function) is False:
            return _never_called(block.function, evidence)
        if block.kind in (*_NEVER_ENTERED, "switch") and block.code and evidence.ran(block.lines) is False:
            if block.kind not in ("case", "catch") and evidence.ran(_deciding_lines(block, evidence.text)) is False:
                return None
            if block.kind != "switch":
                return _never_entered(block)
    # A missed row can be that of a function which starts on it: outside any function, or where the tests went on.
    went_on = statement.block and evidence.ran(range(statement.last + 1, statement.block.lines.stop))
    is_its_row = statement.kind == "function" or not statement.enclosing or went_on
    # In Python the row of a `def` says whether the function was defined, not whether it was called.
    is_its_row = is_its_row and evidence.language.rows != "first-line"
    if is_its_row and statement.functions and evidence.was_called(statement.functions[0]) is False:
        return _never_called(statement.functions[0], evidence)
    # The header of a clause runs only if the clause is entered.
    for condition in statement.conditions:
        if condition.kind in ("case", "catch") and not evidence.ran(statement.lines):
            return _never_entered(condition)
    return None


def _deciding_lines(block: Block, text: Sequence[str]) -> range:
    """The lines of a block's header. For an `else`, those of its `if`."""
    opening, *rest = block.code.split("\n")
    start = block.header_end - len(rest)
    if block.kind == "else":
        start = next((line for line in range(start, 0, -1) if opening.strip() in text[line - 1]), 0)
    return range(start, start + len(rest) + 1) if start else range(0)


def _where_it_stopped(
    statement: Statement, evidence: Evidence, outline: Callable[[], Outline | None]
) -> _Sentence | None:
    """For a statement whose function was entered: what the tests never got past."""
    if statement.kind == "class":
        return "No test makes use of {}", _header(evidence.text[statement.first - 1])
    start = next((block.lines.start for block in statement.blocks if block.function), 1)
    last_run = next((line for line in range(statement.first - 1, start - 1, -1) if evidence.ran([line])), None)
    if last_run is None:
        return None if statement.enclosing else ("No test runs the top level of this file", "")
    if (block := statement.block) and block.kind == "class" and block.code and last_run < block.lines.start:
        return "No test makes use of {}", _header(block.code)
    after = statement.after  # the usual case, which spares reading the whole file
    if after and after.first <= last_run and (evidence.ran(after.if_true) or after.if_true.start == after.last):
        return "{} was never false", _subject(after.code)
    whole = outline()
    return _how_tests_left(whole, last_run, statement.first, evidence) if whole else None


def _how_tests_left(outline: Outline, last_run: int, missed: int, evidence: Evidence) -> _Sentence | None:
    """Names the outermost block around the last line that ran, since no test came out of it to the missed line."""
    position = bisect_right(outline.places, last_run, key=lambda place: place[0]) - 1
    if position < 0:
        return None
    last = outline.statement(position)
    exits: list[Block | Condition] = [found for found in last.conditions if last_run in found.if_true]
    exits += [block for block in last.blocks if block.kind != "plain" and block.lines.stop <= missed]
    if not exits:
        # JaCoCo marks a line that throws as missed, and other tools mark it as run.
        code = _header(evidence.text[last.first - 1]).rstrip(";")
        return "Every test that reaches {} stops there or just after", code
    way_out = exits[-1]
    if way_out.kind in ("if", "unless"):
        return f"{{}} was never {'false' if way_out.kind == 'if' else 'true'}", _subject(way_out.code)
    while way_out.kind == "case" and (position := outline.parents[position]) >= 0:
        header = outline.statement(position)
        if all(block.kind == "plain" or block.lines.stop > missed for block in header.blocks):
            way_out = next((found for found in header.conditions if found.kind == "switch"), way_out)
    return "No test gets past {}", _header(way_out.code)


def _never_called(function: FunctionSpan, evidence: Evidence) -> _Sentence:
    if function.name:
        return f"{_NO_CALL}{'this ' * evidence.has_namesake_that_ran(function)}{{}}", function.name
    first, _, rest = re.sub(r"^\{\s+", "{ ", function.code).partition("\n")  # a lone brace would say nothing
    return "The closure {} never ran", f"{first.strip()} …" if rest else first


def _never_entered(block: Block | Condition) -> _Sentence:
    is_test = block.kind in ("if", "else", "unless")
    return _NEVER_ENTERED[block.kind], _subject(block.code) if is_test else _header(block.code)


def _widest(condition: Condition, statement: Statement) -> Condition:
    """All of `a && b && c` for its part `a && b`, since a report does not say which operator's branch was missed."""
    if condition.kind != "operator":
        return condition
    around = (found for found in statement.conditions if found.kind == "operator" and condition.code in found.code)
    return max(around, key=lambda found: len(found.code), default=condition)


def _way_not_taken(condition: Condition, line: int, evidence: Evidence) -> _Sentence:
    kind, branches = condition.kind, evidence.coverage.branches.get(line)
    body = range(max(condition.if_true.start, condition.last + 1), condition.if_true.stop)
    entered = evidence.ran(body) if kind != "ternary" else None
    if branches and branches.scheme == "coverage.py" and entered is None and branches.missed:
        entered = not any(arm.id.isdigit() and int(arm.id) in body for arm in branches.missed)
    if kind in _NEVER_ENTERED and entered is False:
        return _never_entered(condition)
    if kind in ("if", "unless", "ternary") and len(ways := _ways_not_taken(condition, line, evidence)) == 1:
        return f"{{}} was never {ways.pop()}", _subject(condition.code)
    is_two_way = branches is not None and branches.total - branches.exceptions == 2
    if kind == "loop":
        is_while = condition.code.startswith("while")
        sentence = "{} was never false" if is_while else "The loop {} never ran to its end"
        code = _subject(condition.code.removeprefix("while")) if is_while else _header(condition.code)
        return (sentence, code) if is_two_way and entered else ("Not every way through {} was taken", code)
    if kind in ("if", "unless") and entered and is_two_way:
        return f"{{}} was never {'false' if kind == 'if' else 'true'}", _subject(condition.code)
    if kind == "switch":
        return _about_cases(condition, evidence), _header(condition.code)
    sentence = {
        "case": "{} never failed to match" if entered else "{} never matched",
        "default-value": "The default in {} was never used",
        "else": "{} was never false",
        "catch": "{} never caught anything",
        "other": "Part of {} never ran",
    }.get(kind, "{} was not seen both true and false")
    code = _subject(condition.code) if kind in ("if", "unless", "else") else _header(condition.code)
    if kind == "operator" or (kind in ("if", "unless", "ternary") and re.search(r"&&|\|\||\b(?:and|or)\b", code)):
        sentence = "Not every branch of {} was taken"
    elif kind in ("if", "unless", "ternary") and branches and branches.total > 2:  # as in a macro
        sentence = "Not every branch on the line of {} was taken"
    return sentence, code


def _about_cases(switch: Condition, evidence: Evidence) -> str:
    ran = evidence.cases_that_ran(switch)
    if False in ran:
        return "Not every case of {} was taken"
    if ran != {True}:
        return "Not every branch of {} was taken"
    if any(re.match(_DEFAULT_LABEL, label) for label in evidence.labels(switch)):
        return "Every case of {} ran, but not by every way that leads to it"
    return "Every case of {} ran, but another branch did not, such as the one for no match"


def _ways_not_taken(condition: Condition, line: int, evidence: Evidence) -> set[Way]:
    """Without branch data, a side of a `?:` that has lines of its own still shows whether it ran."""
    sides: dict[Way, range] = {"true": condition.if_true, "false": condition.if_false}
    missed = {way for way, lines in sides.items() if condition.kind == "ternary" and evidence.ran(lines) is False}
    return evidence.ways_not_taken(line) or missed


def _header(code: str) -> str:
    code = " ".join(code.split()).removeprefix("} ")
    return re.sub(_HEADER_END, "", code) or code


def _subject(header: str) -> str:
    """`a > b` from `} else if (a > b) {`"""
    code = _header(header)
    code = code[found.end() :] if (found := re.match(_KEYWORD, code)) else code
    depth = 0
    for index, character in enumerate(code):
        depth += (character == "(") - (character == ")")
        if depth <= 0:
            return code[1:-1].strip() if index == len(code) - 1 and index > 1 else code
    return code


def _quoted(code: str) -> str:
    code = " ".join(code.split())
    return code if len(code) <= _LONGEST_QUOTE else f"{code[: _LONGEST_QUOTE - 1].rstrip()}…"


def _closest_tests(row: Counted, evidence: Evidence, read: Callable[[], TestsByLine]) -> tuple[str, ...]:
    """Of the tests that ran the gap's function, those that got nearest to it, and then those that ran most of it."""
    assert row.statement
    function = next((span for span in row.statement.enclosing if span.body and evidence.was_called(span)), None)
    if function is None or not (tests := read()):
        return ()
    reached: dict[str, int] = {}
    lines_run = Counter[str]()
    for line in range(function.body, function.end + 1):
        names = tests.get(line, frozenset())
        lines_run.update(names)
        reached.update(dict.fromkeys(names if line <= row.line else (), line))
    ranked = sorted(lines_run, key=lambda name: (-reached.get(name, 0), -lines_run[name], name))
    return tuple(name[:300] for name in ranked[:_MOST_TESTS])
