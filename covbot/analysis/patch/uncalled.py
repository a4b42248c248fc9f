"""New or changed functions that no test calls."""

from bisect import bisect_left
from collections.abc import Iterator, Sequence

from covbot.analysis.patch.files import FilePatch
from covbot.analysis.patch.functions import shrunk_closures
from covbot.languages.outline import FunctionSpan
from covbot.model.coverage import HIT
from covbot.model.outcome import Uncalled

_NO_NAME = "(anonymous function)"


def find_uncalled(patches: Sequence[FilePatch]) -> tuple[Uncalled, ...]:
    return tuple(
        Uncalled(patch.path, function.name[:200] or _NO_NAME, function.start)
        for patch in patches
        if patch.state == "measured" or patch.counted
        for function in _never_called(patch)
    )


def _never_called(patch: FilePatch) -> Iterator[FunctionSpan]:
    """The outermost functions that hold a change, and never ran."""
    edit, evidence = patch.edit, patch.evidence
    if edit is None or evidence is None:
        return
    # A gap in a closure speaks for it, so only one without any needs naming.
    gaps = {line for row in patch.counted.values() if row.state != HIT for line in row.lines}
    shrunk = shrunk_closures(patch.diff, edit, patch.excuses)
    closures = {span for span in shrunk if gaps.isdisjoint(range(span.start, span.end + 1))}
    counted = (row.changed_to for row in patch.counted.values())
    changed = sorted({*patch.changed_code, *counted, *(span.start for span in closures)})
    exempt = evidence.excluded | {line for region in edit.regions for line in region.lines}
    exempt.update(line for line, reason in patch.uncounted.items() if reason in ("test", "excluded", "unreachable"))
    changed = [line for line in changed if line not in exempt]
    named_to = 0
    functions = {*edit.functions, *(span for found in edit.new.statements.values() for span in found.functions)}
    functions = {span for span in functions if span.name} | closures
    for function in sorted(functions, key=lambda function: (function.start, -function.end, not function.name)):
        first = bisect_left(changed, function.start)
        has_changed = first < len(changed) and changed[first] <= function.end
        if not has_changed or function.end <= named_to or function.end in exempt:
            continue
        if evidence.language.rows == "unknown":  # only the extents of its functions are known
            function = function._replace(body=function.header_end + 1)
        if evidence.is_listed(range(function.start, function.end + 1)) and evidence.was_called(function) is False:
            named_to = function.end
            yield function
