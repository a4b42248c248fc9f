"""Missed ranges, and the annotations and excerpts that show them."""

from collections.abc import Sequence
from typing import NamedTuple

from covbot.analysis.patch.files import FilePatch
from covbot.analysis.workspace import Tree
from covbot.languages.outline import CODE
from covbot.model.coverage import MISS, PARTIAL, Branches, Coverage, FileCoverage
from covbot.model.outcome import Annotation, Excerpt, ExcerptLine, Range
from covbot.model.settings import Settings

_EXCERPTS, _EXCERPT_LINES, _CONTEXT, _EXCERPT_WIDTH = 3, 12, 2, 160


class Gap(NamedTuple):
    """Missed lines in a row."""

    patch: FilePatch
    range: Range
    size: int


def find_gaps(patch: FilePatch) -> list[Gap]:
    gaps: list[Gap] = []
    end = 0  # of the last missed statement
    for row in patch.counted.values():
        if row.state != MISS:
            end = 0
            continue
        if end and (row.line <= end + 1 or (patch.edit and CODE not in patch.edit.mask[end + 1 : row.line])):
            _, known, size = gaps.pop()
            gaps.append(Gap(patch, Range(known.start, max(known.end, row.changed_to)), size + 1))
        else:
            gaps.append(Gap(patch, Range(row.line, row.changed_to), 1))
        end = max(end, row.end)
    return gaps


def annotate(
    gaps: Sequence[Gap], patches: Sequence[FilePatch], fresh: Coverage, settings: Settings
) -> tuple[tuple[Annotation, ...], int]:
    """The largest ranges and then partial lines, in the order of the files; and how many were left out."""
    if settings.annotations == "none":
        return (), 0
    largest = sorted(gaps, key=lambda gap: -gap.size)[: settings.max_annotations]
    partials = [(patch, line) for patch in patches if settings.annotations == "all" for line in patch.lines(PARTIAL)]
    found = [_missed(gap, fresh) for gap in largest]
    found += [_partial(patch, line, fresh) for patch, line in partials[: settings.max_annotations - len(found)]]
    found.sort(key=lambda note: (note.path, note.start_line))
    return tuple(found), len(gaps) + len(partials) - len(found)


def excerpts(gaps: Sequence[Gap], fresh: Coverage, tree: Tree) -> tuple[Excerpt, ...]:
    found = []
    for patch, where, _ in sorted(gaps, key=lambda gap: -gap.size)[:_EXCERPTS]:
        text = tree.lines(patch.path)
        first = max(1, where.start - _CONTEXT)
        last = min(where.end + 1, where.start + _EXCERPT_LINES - 1, len(text))
        shown = [n for n in range(first, last + 1) if where.start <= n <= where.end or text[n - 1].strip()]
        shown = list(range(shown[0], shown[-1] + 1)) if shown else []
        lines = tuple(ExcerptLine(n, text[n - 1][:_EXCERPT_WIDTH], where.start <= n <= where.end) for n in shown)
        found.append(Excerpt(patch.path, where, _function(patch, where, fresh), lines))
    return tuple(found)


def never_taken(branches: Branches) -> str:
    """Empty where the report only counts them."""
    labels = sorted({arm.label for arm in branches.missed if arm.label})
    return f"Never taken: {', '.join(labels[:5])}" if labels else ""


def _missed(gap: Gap, fresh: Coverage) -> Annotation:
    start, end = gap.range.start, gap.range.end
    subject = f"Added line #L{start} was" if start == end else f"Added lines #L{start} - L{end} were"
    title = _title("Not covered", gap.patch, gap.range, fresh)
    return Annotation(gap.patch.path, start, end, "missed", f"{subject} not covered by tests", title)


def _partial(patch: FilePatch, line: int, fresh: Coverage) -> Annotation:
    message = f"Added line #L{line} was only partly covered by tests"
    if branches := fresh[patch.path].branches.get(line):
        message += f" ({branches.taken} of {branches.total} branches)"
        message += f". {named}" if (named := never_taken(branches)) else ""
    return Annotation(
        patch.path, line, line, "partial", message, _title("Partly covered", patch, Range(line, line), fresh)
    )


def _title(kind: str, patch: FilePatch, where: Range, fresh: Coverage) -> str:
    function = _function(patch, where, fresh)
    return f"{kind} in {function}" if function else kind


def _function(patch: FilePatch, where: Range, fresh: Coverage) -> str | None:
    """The innermost function around the range, by the source if it shows any, else by the report."""
    known = (patch.edit.functions if patch.edit else ()) or fresh.get(patch.path, FileCoverage()).functions
    named = [function for function in known if not function.name.startswith(("(anonymous", "<"))]
    around = [
        function for function in named if function.start <= where.start and where.end <= (function.end or where.end)
    ]
    return max(around, key=lambda function: function.start).name[:200] if around else None
