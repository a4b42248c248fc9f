"""Unchecked lines: changed statements that ran, and that can be broken without a test failing."""

import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from itertools import islice, takewhile

from covbot.analysis.gates import unchecked_gate
from covbot.errors import CovbotError
from covbot.model.listing import Listing
from covbot.model.mutant import TESTS_NAMED, Mutant, Trial
from covbot.model.notice import Notice
from covbot.model.outcome import Annotation, Mutants, Outcome, Unchecked
from covbot.model.settings import Settings

# The lines of each statement, by the line on which the patch counts it.
Statements = Mapping[int, Sequence[int]]

# Code that is not worth a test, which Google's paper calls arid: https://arxiv.org/abs/2102.11378
_LOGGER = r"(?:\w*_)?(?:log|logger|logging|console|tracing|slog|warnings)|[a-z]+Logger"
_LEVEL = r"log|trace|debug|info|notice|warn|warning|error|exception|critical|fatal|fine|severe"
_LOGS = re.compile(
    rf"(?:\w+(?:\.|->|::))*(?i:{_LOGGER})(?:\([^()]*\))?(?:\??\.|->|::)(?i:(?:log)?(?:{_LEVEL})(?:f|ln|rmation)?)!?\("
    r"|(?:trace|debug|info|warn|error|dbg|e?print(?:ln)?|debug_assert\w*)!\("
    r"|(?:await )?(?:\w+\.)*_?(?:log|debug|warn|print(?:ln|f)?|s?echo|sleep)\("
    r"|Console\.Write"
    r"|(?:(?:\w+\.)*_?(?i:logger|log))\s*(?::[^=]+)?="
)
_CACHE = r"\b(?:\w*?(?i:cached?|memo)|_*cached\w+)\b"
_CACHES = re.compile(rf"(?:\w+\.)*{_CACHE}(?:\[.*\]\s*=[^=]|\.(?:set|put|insert)\()|if\b.*{_CACHE}")
_HOLDS_MESSAGE = re.compile(r"\b(?:throw|raise|panic!|\w*(?:Error|Exception)\(|message\b|msg\b)")
_LONGEST_HEAD = 300  # the patterns would take long on a minified line
_NO_CODE = re.compile(r"[\s{}()\[\];]*(?:$|#|//)")
_NONE_REACHED = Notice(
    "mutants-not-loaded",
    "The mutation engine's tests reached no mutant of the changed code, although the coverage report says that it ran. "
    "Check that the engine finds the same tests.",
)


def statements_that_ran(listing: Listing) -> Statements:
    found: dict[int, list[int]] = {}
    for line, first in sorted(listing.counted_at.items()):
        if listing.marks.get(line) in ("hit", "partial"):
            found.setdefault(first, []).append(line)
    return found


def lines_to_mutate(listing: Listing) -> list[int]:
    """For another engine, with the lone brackets that follow them, since it mutates a block only if given all of it."""
    lines = {line for statement in statements_that_ran(listing).values() for line in statement}
    for line in sorted(listing.added):
        if line - 1 in lines and _NO_CODE.match(listing.lines[line - 1]):
            lines.add(line)
    return sorted(lines)


def worth_a_test(listing: Listing) -> Statements:
    ran = statements_that_ran(listing)
    return {first: lines for first, lines in ran.items() if not _is_arid(listing.lines, lines)}


def _is_arid(text: Sequence[str], lines: Sequence[int]) -> bool:
    """It logs, waits or caches, or it heads a block that does nothing but log."""
    head = text[lines[0] - 1][:_LONGEST_HEAD]
    if _LOGS.match(head.strip()) or _CACHES.match(head.strip()):
        return True
    if not text[lines[-1] - 1].rstrip().endswith((":", "{")):
        return False
    later = (line for line in islice(text, lines[-1], None) if not _NO_CODE.match(line))
    block = list(takewhile(lambda line: _depth(line) > _depth(head) or _is_else(line, head), later))
    statements = [line[:_LONGEST_HEAD].strip() for line in block if _depth(line) == _depth(block[0])]
    return bool(statements) and all(map(_LOGS.match, statements))


def _depth(line: str) -> int:
    return len(line) - len(line.lstrip())


def _is_else(line: str, head: str) -> bool:
    return _depth(line) == _depth(head) and line.lstrip("} \t").startswith(("else", "elif"))


def with_unchecked(
    outcome: Outcome, listing: Callable[[str], Listing], trials: Sequence[Trial], settings: Settings
) -> Outcome:
    """Adds the unchecked lines, the count of mutants, their annotations and the gate."""
    by_file: dict[str, list[Mutant]] = {}
    for mutant in _merged(mutant for trial in trials for mutant in trial.mutants):
        by_file.setdefault(mutant.path, []).append(mutant)
    statuses: list[str] = []
    unchecked: list[Unchecked] = []
    for file in outcome.files:
        if file.path in by_file:
            for line, mutants in _by_statement(by_file[file.path], listing(file.path)).items():
                statuses += [mutant.status for mutant in mutants]
                if survivors := [mutant for mutant in mutants if mutant.status == "survived"]:
                    unchecked.append(_finding(line, survivors))
    survived, untried = statuses.count("survived"), statuses.count("untried")
    count = Mutants(tried=statuses.count("killed") + survived, survived=survived, untried=untried)

    faults = [*dict.fromkeys(notice for trial in trials for notice in trial.faults)]
    if set(statuses) == {"unreached"}:
        faults.append(_NONE_REACHED)
    remarks = [*dict.fromkeys(notice for trial in trials for notice in trial.remarks)]
    outcome = outcome._replace(
        unchecked=tuple(sorted(unchecked)), mutants=count, warnings=(*outcome.warnings, *faults, *remarks)
    )
    if settings.unchecked == "fail":
        if faults:
            raise CovbotError(f"{faults[0].message} (--unchecked warn gives a verdict all the same.)", faults[0].code)
        if untried and not count.tried:
            cure = remarks[0].message if remarks else "Raise --mutate-seconds, or let the engine finish."
            raise CovbotError(f"No mutant of the changed code was tried. {cure}", "mutants-untried")
        gate = unchecked_gate(count, len(unchecked), settings, has_patch=outcome.context.has_patch)
        outcome = outcome._replace(gates=(*outcome.gates, gate))
    return outcome if settings.annotations == "none" else _annotated(outcome, settings.max_annotations)


def _merged(mutants: Iterable[Mutant]) -> Iterable[Mutant]:
    """Several jobs may try one mutant, each on its own tests. It has survived only if it survived in all."""
    strength = {"unreached": 0, "survived": 1, "untried": 2, "killed": 3}
    merged: dict[tuple[str, int, str], Mutant] = {}
    for mutant in mutants:
        known = merged.setdefault((mutant.path, mutant.line, mutant.key), mutant)
        if strength[mutant.status] > strength[known.status]:
            merged[mutant.path, mutant.line, mutant.key] = mutant
    return merged.values()


def _by_statement(mutants: Iterable[Mutant], listing: Listing) -> dict[int, list[Mutant]]:
    """A mutant of a whole block belongs to the first changed statement in it. One of a message belongs to none."""
    statements = worth_a_test(listing)
    statement_at = {line: first for first, lines in statements.items() for line in lines}
    found: dict[int, list[Mutant]] = {}
    for mutant in mutants:
        lines = range(max(mutant.line, 1), min(mutant.end_line, len(listing.lines)) + 1)
        first = next((statement_at[line] for line in lines if line in statement_at), None)
        if first is None:
            continue
        head = listing.lines[statements[first][0] - 1][:_LONGEST_HEAD]
        is_message = mutant.of_string and _HOLDS_MESSAGE.search(head)
        if not is_message:
            found.setdefault(first, []).append(mutant)
    return found


def _finding(line: int, survivors: Sequence[Mutant]) -> Unchecked:
    """The survivor on the fewest lines says best what to test."""
    best = min(survivors, key=lambda mutant: mutant.end_line - mutant.line)
    return Unchecked(best.path, line, f"No test fails {best.change}", best.tests[:TESTS_NAMED])


def _annotated(outcome: Outcome, most: int) -> Outcome:
    """Lines that never ran come first, where there is no room for all."""
    shown = outcome.unchecked[: max(0, most - len(outcome.annotations))]
    notes = [Annotation(each.path, each.line, each.line, "unchecked", each.sentence, "Not checked") for each in shown]
    return outcome._replace(
        annotations=tuple(sorted([*outcome.annotations, *notes], key=lambda note: (note.path, note.start_line))),
        annotations_omitted=outcome.annotations_omitted + len(outcome.unchecked) - len(shown),
    )
