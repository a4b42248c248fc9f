"""Whether the mismatches between a report and a file prove that the report was made from other code.

A fresh report has some mismatches too, from source maps and macros. So a few of them are proof only if they vanish
when the report is laid over the file as it was before the change.
"""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from covbot.analysis.patch.staleness import fingerprints, functions, positions
from covbot.analysis.patch.staleness.source import CERTAIN, STRONG, Mismatch, Source
from covbot.model.coverage import FileCoverage
from covbot.model.diff import FileDiff

# The first mismatch is the one that a message names, so the checks that are easiest to follow come first.
_CHECKS = (
    fingerprints.lengths,
    fingerprints.checksums,
    functions.misplaced_functions,
    positions.listed_lines,
    positions.go_blocks,
    positions.script_statements,
)
# Their compilers turn templates into code, and map it back only roughly.
_TEMPLATES = "vue", "svelte"
# The weight, and the share of the listed lines, from which mismatches are too many for any tool's inexactness.
_MANY = 4
_ONE_IN = 8


class Finding(NamedTuple):
    fact: str
    is_proof: bool


def weigh(coverage: FileCoverage, source: Source, diff: FileDiff) -> Finding | None:
    """None if nothing suggests that the report was made from another version of the file."""
    found = mismatches(coverage, source)
    if not found:
        return None
    if certain := [mismatch for mismatch in found if mismatch.weight == CERTAIN]:
        return Finding(certain[0].fact, is_proof=True)
    explained = _explained_by_the_change(found, coverage, source, diff)
    if _weight(explained) >= STRONG:
        return Finding(explained[0].fact, is_proof=True)
    if _are_many(found, coverage, source):
        # Tools differ most in where they put a function, so functions alone are no proof.
        return Finding(found[0].fact, is_proof=found != list(functions.misplaced_functions(coverage, source)))
    suspicious = explained or [mismatch for mismatch in found if mismatch.weight == STRONG]
    return Finding(suspicious[0].fact, is_proof=False) if suspicious else None


def mismatches(coverage: FileCoverage, source: Source) -> list[Mismatch]:
    if not source.lines or source.has_line_directives or source.has_other_line_ends:
        return []
    return [mismatch for check in _CHECKS for mismatch in check(coverage, source)]


def _explained_by_the_change(
    found: Sequence[Mismatch], coverage: FileCoverage, source: Source, diff: FileDiff
) -> list[Mismatch]:
    """The mismatches that the old version of the file does not have, if the report fits that version far better."""
    old = Source(source.path, diff.old_lines(source.lines))
    if not old.lines or (coverage.last_line > len(old.lines) and source.language != "kotlin"):
        return []
    now, before = {mismatch.line for mismatch in found}, mismatches(coverage, old)
    lines_before = {mismatch.line for mismatch in before}
    only_now = [mismatch for mismatch in found if mismatch.line not in lines_before]
    only_before = [mismatch for mismatch in before if mismatch.line not in now]
    return only_now if _weight(only_now) > 4 * _weight(only_before) else []


def _are_many(found: Sequence[Mismatch], coverage: FileCoverage, source: Source) -> bool:
    """This catches a report of a version in between. An edit shifts every line after it, so only those are counted."""
    lines = {mismatch.line for mismatch in found if mismatch.line}
    if not lines or source.language in _TEMPLATES or _weight(found) < _MANY:
        return False
    first = min(lines)
    return len(lines) * _ONE_IN >= sum(line >= first for line in coverage.listed())


def _weight(found: Iterable[Mismatch]) -> int:
    """One line counts once, however many checks it fails."""
    return sum(dict(sorted(mismatch[:2] for mismatch in found)).values())
