"""The places in a patch that need a test, and what shows them: annotations, excerpts and marked source."""

from collections.abc import Callable, Mapping, Sequence
from typing import Literal, NamedTuple

from covbot.analysis.patch.counting import Counted
from covbot.analysis.patch.files import FilePatch
from covbot.analysis.workspace import Workspace
from covbot.languages.outline import CODE
from covbot.model.coverage import HIT, MISS, PARTIAL, Branches, Coverage, FileCoverage
from covbot.model.listing import Listing
from covbot.model.outcome import Annotation, Excerpt, ExcerptLine, Gate, IndirectChange, Mark, Range
from covbot.model.settings import Settings
from covbot.model.tally import Tally
from covbot.text import encodable

_EXCERPTS, _EXCERPT_LINES, _CONTEXT, _EXCERPT_WIDTH = 3, 12, 2, 160

_MARKS: dict[int, Mark] = {HIT: "hit", MISS: "missed", PARTIAL: "partial"}


class Gap(NamedTuple):
    """Missed statements in a row, or one partial line."""

    patch: FilePatch
    range: Range
    rows: tuple[Counted, ...]

    @property
    def is_partial(self) -> bool:
        return self.rows[0].state == PARTIAL


def missed_gaps(patch: FilePatch) -> list[Gap]:
    """Missed statements make one gap if no other code stands between them."""
    groups: list[list[Counted]] = []
    missed_lines: set[int] = set()
    previous = None
    for row in patch.counted.values():
        if row.state != MISS:
            previous = None
            continue
        between = [line for line in range(previous.line + 1, row.line) if line not in missed_lines] if previous else []
        mask = patch.edit.mask if patch.edit else None
        if previous and (not between or (mask and all(mask[line] != CODE for line in between))):
            groups[-1].append(row)
        else:
            groups.append([row])
        missed_lines.update(row.lines)
        previous = row
    return [Gap(patch, Range(rows[0].line, max(row.changed_to for row in rows)), tuple(rows)) for rows in groups]


def partial_gaps(patch: FilePatch) -> list[Gap]:
    return [Gap(patch, Range(line, line), (row,)) for line, row in patch.counted.items() if row.state == PARTIAL]


def gaps_to_annotate(
    missed: Sequence[Gap], partial: Sequence[Gap], gates: Sequence[Gate], patch: Tally, settings: Settings
) -> list[Gap]:
    """By default the missed ones. Where a gate fails on partial lines alone, those too."""
    if settings.annotations == "none":
        return []
    if_partials_were_hits = Tally(patch.hits + patch.partials, patch.misses).coverage or 0
    failed = (gate for gate in gates if gate.status == "failed" and gate.name.startswith(("patch", "files")))
    needs_partials = any(not missed or if_partials_were_hits >= (gate.target or 0) for gate in failed)
    return [*missed, *(partial if settings.annotations == "all" or needs_partials else ())]


def annotate(
    gaps: Sequence[Gap], advice: Mapping[tuple[str, int], str], fresh: Coverage, most: int
) -> tuple[tuple[Annotation, ...], int]:
    """The largest missed ranges and then partial lines, in the order of the files; and how many were left out."""
    found = []
    for gap in sorted(gaps, key=lambda gap: (gap.is_partial, -len(gap.rows)))[:most]:
        path, (start, end) = gap.patch.path, gap.range
        kind: Literal["missed", "partial"] = "partial" if gap.is_partial else "missed"
        title = "Partly covered" if gap.is_partial else "Not covered"
        function = _function(gap, fresh)
        note = Annotation(path, start, end, kind, "", f"{title} in {function}" if function else title)
        branches = fresh[path].branches.get(gap.rows[0].branch_line or start) if gap.is_partial else None
        if branches and branches.taken < branches.total:
            note = note._replace(branches_taken=branches.taken, branches=branches.total)
        # coverage.py's labels hold line numbers, which would be wrong once the lines are mapped to the head's.
        labels = _never_taken(branches) if branches and branches.scheme != "coverage.py" else ""
        note = note._replace(advice=advice.get((path, start), labels))
        found.append(with_message(note))
    found.sort(key=lambda note: (note.path, note.start_line))
    return tuple(found), len(gaps) - len(found)


def with_message(note: Annotation) -> Annotation:
    """The annotation with the message that its lines call for."""
    if note.kind == "unchecked":  # its message names no line
        return note
    start, end = note.start_line, note.end_line
    subject = f"Added line #L{start} was" if start == end else f"Added lines #L{start} - L{end} were"
    if note.kind == "missed":
        return note._replace(message=f"{subject} not covered by tests")
    count = f" ({note.branches_taken} of {note.branches} branches)" if note.branches else ""
    return note._replace(message=f"{subject} only partly covered by tests{count}")


def excerpts(gaps: Sequence[Gap], fresh: Coverage, workspace: Workspace) -> tuple[Excerpt, ...]:
    found = []
    for gap in sorted(gaps, key=lambda gap: -len(gap.rows))[:_EXCERPTS]:
        text, where = workspace.lines(gap.patch.path), gap.range
        first = max(1, where.start - _CONTEXT)
        last = min(where.end + 1, where.start + _EXCERPT_LINES - 1, len(text))
        shown = [n for n in range(first, last + 1) if where.start <= n <= where.end or text[n - 1].strip()]
        shown = list(range(shown[0], shown[-1] + 1)) if shown else []
        starts = {n: encodable(text[n - 1][:_EXCERPT_WIDTH]) for n in shown}
        lines = tuple(ExcerptLine(n, start, where.start <= n <= where.end) for n, start in starts.items())
        found.append(Excerpt(gap.patch.path, where, _function(gap, fresh), lines))
    return tuple(found)


def _never_taken(branches: Branches) -> str:
    """In the report's words, for a file that was not parsed. Empty where the report only counts them."""
    labels = sorted({arm.label for arm in branches.missed if arm.label})
    return f"Never taken: {', '.join(labels[:5])}" if labels else ""


def _function(gap: Gap, fresh: Coverage) -> str | None:
    """The innermost named function around the gap, by the source if it shows any, else by the report."""
    edit, (first, last) = gap.patch.edit, gap.range
    known = (edit.functions if edit else ()) or fresh.get(gap.patch.path, FileCoverage()).functions
    spans = [(span.start, span.end or last, span.name) for span in known if not span.name.startswith(("(anonym", "<"))]
    around = [(start, name) for start, end, name in spans if start <= first and last <= end]
    return max(around)[1][:200] if around else None


def listings(
    patches: Sequence[FilePatch],
    indirect: Sequence[IndirectChange],
    advice: Mapping[tuple[str, int], str],
    fresh: Coverage,
    workspace: Workspace,
) -> Callable[[str], Listing]:
    """For any path, its source with a mark on each line that matters."""
    changed = {patch.path: patch for patch in patches}
    lost = {change.path: change.lost_lines for change in indirect}

    def listing(path: str) -> Listing:
        patch, lines, coverage = changed.get(path), workspace.lines(path), fresh.get(path, FileCoverage())
        marks: dict[int, Mark] = {}
        counted_at: dict[int, int] = {}
        untaken: dict[int, str] = {}
        if patch:
            marks |= dict.fromkeys(patch.uncounted_as("reformatted"), "reformatted")
            marks |= dict.fromkeys(patch.uncounted_as("moved"), "moved")
        marks |= dict.fromkeys(lost.get(path, ()), "lost")
        for row in patch.counted.values() if patch else ():
            marks |= dict.fromkeys([row.line, *row.lines], _MARKS[row.state])
            counted_at |= dict.fromkeys([row.line, *row.lines], row.line)
            if row.state == PARTIAL and (path, row.line) not in advice and (ways := coverage.branches.get(row.line)):
                untaken[row.line] = _never_taken(ways) or f"{ways.taken} of {ways.total} branches taken"
        return Listing(
            path,
            lines,
            added=frozenset(patch.diff.added_lines() if patch else ()),
            marks={line: mark for line, mark in marks.items() if line <= len(lines)},
            untaken=untaken,
            counted_at=counted_at,
            uncounted=patch.uncounted if patch else {},
            classes=coverage.lines,
        )

    return listing
