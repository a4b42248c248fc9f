"""The ruling on every added line of one parsed file: part of a counted statement, or left out for a reason."""

from bisect import bisect_left
from collections.abc import Iterable, Sequence, Set
from operator import itemgetter
from typing import NamedTuple

from covbot.analysis.edits.edit import Edit
from covbot.analysis.patch.counting import Counted, count_header, count_label, count_statement
from covbot.analysis.patch.evidence import Evidence
from covbot.analysis.patch.inherited import find_inherited
from covbot.analysis.patch.mechanical import MECHANICAL, Excuse
from covbot.analysis.patch.unmeasured import RowlessStatements, rowless_changes
from covbot.analysis.workspace import Workspace
from covbot.languages.outline import Statement
from covbot.model.coverage import HIT, MISS, PARTIAL, FileCoverage
from covbot.model.diff import FileDiff
from covbot.model.outcome import Reason
from covbot.model.settings import Settings


class ParsedFile(NamedTuple):
    """One changed file, with what the rulings on its lines rest on."""

    diff: FileDiff
    edit: Edit
    excuses: Sequence[Excuse]
    evidence: Evidence
    before: FileCoverage  # of the old version, in the baseline
    is_measured: bool
    with_tests: bool  # whether test code inside the file counts


class Rulings(NamedTuple):
    counted: dict[int, Counted]
    uncounted: dict[int, Reason]
    inherited: tuple[int, ...]
    unlisted: tuple[int, ...]


def rule_on_statements(file: ParsedFile, workspace: Workspace, settings: Settings) -> Rulings:
    added, evidence = set(file.diff.added_lines()), file.evidence
    reasons: dict[int, Reason] = dict.fromkeys(added, "not-code")
    for excuse in sorted(file.excuses, key=lambda excuse: MECHANICAL.index(excuse.reason)):
        reasons.update(dict.fromkeys(added.intersection(excuse.new.lines), excuse.reason))
    regions = _regions(file)
    reasons.update((line, regions[line]) for line in added.intersection(regions))

    rows: list[Counted] = []
    labels, unlisted = [], set[int]()
    rowless = RowlessStatements(file.diff.path or "", evidence, workspace)
    deletions = [hunk.new_start for hunk in file.diff.hunks if hunk.removed]
    statements = _new_statements(file)
    for statement in statements:
        if statement.first in regions:
            continue
        changed = _changed_lines(statement, added, deletions)
        if found := count_statement(statement, changed, evidence):
            rows += found
        elif statement.kind == "label" or (statement.function and count_header(statement, changed, evidence)):
            labels.append((statement, changed))
        elif (ruling := rowless.ruling(statement) if file.is_measured else "unlisted") == "unlisted":
            unlisted.update(changed)
        elif ruling == "excluded":
            reasons.update(dict.fromkeys(added.intersection(changed), "excluded"))
    unparsed = {line for found in statements if found.kind == "unparsed" for line in found.lines}
    if unparsed and file.is_measured:
        unlisted |= unparsed.intersection(rowless_changes(file.diff, evidence.coverage, evidence.language)) - {*regions}
    # A label or a function's header counts for the code under it, unless that code counts itself.
    taken = {row.row for row in rows}
    for label, changed in labels:
        if row := (count_header if label.function else count_label)(label, changed, evidence):
            rows += [row] if row.row not in taken else []
        elif file.is_measured and rowless.ruling(label) == "unlisted":
            unlisted.update(changed)
    if settings.partials == "hit":
        rows = [row._replace(state=HIT) if row.state == PARTIAL else row for row in rows]

    own = [excuse for excuse in file.excuses if excuse.old_path == file.diff.old_path]
    inherited = find_inherited(rows, file.edit, own, file.before)
    if settings.inherited == "excuse":
        for row in rows:
            reasons.update(dict.fromkeys(added.intersection(row.lines) if row.line in inherited else (), "inherited"))
        rows, inherited = [row for row in rows if row.line not in inherited], set()
    code = unlisted.union(*(row.lines for row in rows))
    uncounted = {line: reason for line, reason in reasons.items() if line not in code}
    return Rulings(_by_line(rows), uncounted, tuple(sorted(inherited)), tuple(sorted(unlisted)))


def _regions(file: ParsedFile) -> dict[int, Reason]:
    """The lines that do not count, whatever the report says of them."""
    found = {
        line: region.reason
        for region in file.edit.regions
        if region.reason != "test" or not file.with_tests
        for line in region.lines
    }
    return found | dict.fromkeys(file.evidence.excluded, "excluded")


def _new_statements(file: ParsedFile) -> list[Statement]:
    excused = {excuse.new.position: excuse.new for excuse in file.excuses}
    statements = {position: file.edit.new.statements[position] for position in file.edit.new.unpaired}
    # A statement that is the same but has lost its excuse, as a wrapped one does with its tests, counts again.
    statements.update((new.position, new) for _, new in file.edit.same)
    return [
        statement
        for position, statement in sorted(statements.items())
        if position not in excused and statement.kind not in ("bracket", "declaration")
    ]


def _changed_lines(statement: Statement, added: Set[int], deletions: Sequence[int]) -> list[int]:
    """Its added lines; else the one after which something was deleted; else all, since only its place changed."""
    if changed := [line for line in statement.lines if line in added]:
        return changed
    if statement.kind == "unparsed":
        return []
    index = bisect_left(deletions, statement.first + 1)
    if index < len(deletions) and deletions[index] <= statement.last:
        return [max(line for line in statement.lines if line < deletions[index])]
    return list(statement.lines)


def _by_line(rows: Iterable[Counted]) -> dict[int, Counted]:
    """Each line once. Of several statements on a line, the worst decides."""
    found: dict[int, Counted] = {}
    for row in sorted(rows, key=itemgetter(0, 1)):  # by line and state
        if known := found.get(row.line):
            lines = tuple(sorted({*known.lines, *row.lines}))
            state = PARTIAL if known.state == MISS and row.state > MISS else known.state
            row = known._replace(state=state, changed_to=max(known.changed_to, row.changed_to), lines=lines)
        found[row.line] = row
    return found
