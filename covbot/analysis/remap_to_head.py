"""From the lines of a test merge to those of the pull request's head, where links and annotations point."""

from collections.abc import Iterable

from covbot.analysis.gaps import with_message
from covbot.model.diff import Diff, FileDiff, by_old_path
from covbot.model.outcome import Annotation, ChangedFile, Excerpt, FlakyLines, IndirectChange, Outcome, Range

_SAME = FileDiff(None, None)


def translate(outcome: Outcome, head: str, to_head: Diff) -> Outcome:
    changes = by_old_path(to_head)

    def path(old: str) -> str:
        return changes.get(old, _SAME).path or old

    def line(old: str, number: int) -> int:
        change = changes.get(old, _SAME)
        return change.nearest_line(number) if change.path else number

    def lines(old: str, numbers: Iterable[int]) -> tuple[int, ...]:
        return tuple(line(old, number) for number in numbers)

    def span(old: str, where: Range) -> Range:
        return Range(line(old, where.start), line(old, where.end))

    def file(found: ChangedFile) -> ChangedFile:
        old = found.path
        return found._replace(
            path=path(old),
            missed_lines=lines(old, found.missed_lines),
            partial_lines=lines(old, found.partial_lines),
            moved_lines=lines(old, found.moved_lines),
            reformatted_lines=lines(old, found.reformatted_lines),
            missed_ranges=tuple(span(old, where) for where in found.missed_ranges),
            inherited_lines=lines(old, found.inherited_lines),
            unlisted_lines=lines(old, found.unlisted_lines),
            uncounted=tuple(entry._replace(lines=lines(old, entry.lines)) for entry in found.uncounted),
        )

    def annotation(note: Annotation) -> Annotation:
        start, end = lines(note.path, (note.start_line, note.end_line))
        return with_message(note._replace(path=path(note.path), start_line=start, end_line=end))

    def indirect(found: IndirectChange) -> IndirectChange:
        """Lines that only the base branch has cannot be shown on the head."""
        change = changes.get(found.path, _SAME)
        if change is not _SAME and not all(change.path and change.new_line(n) for n in found.lost_lines):
            return found._replace(commit=outcome.commits.head)
        return IndirectChange(
            path(found.path), lines(found.path, found.lost_lines), lines(found.path, found.gained_lines)
        )

    def excerpt(found: Excerpt) -> Excerpt:
        change = changes.get(found.path, _SAME)
        shown = tuple(row._replace(number=number) for row in found.lines if (number := change.new_line(row.number)))
        return Excerpt(path(found.path), span(found.path, found.range), found.function, shown)

    return outcome._replace(
        commits=outcome.commits._replace(head=head),
        project=outcome.project._replace(
            changes=tuple(row._replace(path=path(row.path)) for row in outcome.project.changes)
        ),
        files=tuple(map(file, outcome.files)),
        unmeasured=tuple(map(path, outcome.unmeasured)),
        unreported=tuple(map(path, outcome.unreported)),
        indirect=tuple(map(indirect, outcome.indirect)),
        annotations=tuple(map(annotation, outcome.annotations)),
        excerpts=tuple(map(excerpt, outcome.excerpts)),
        uncalled=tuple(it._replace(path=path(it.path), line=line(it.path, it.line)) for it in outcome.uncalled),
        advice=tuple(
            it._replace(path=path(it.path), line=line(it.path, it.line), repeats=lines(it.path, it.repeats))
            for it in outcome.advice
        ),
        unchecked=tuple(it._replace(path=path(it.path), line=line(it.path, it.line)) for it in outcome.unchecked),
        flaky=tuple(FlakyLines(path(it.path), lines(it.path, it.lines)) for it in outcome.flaky),
    )
