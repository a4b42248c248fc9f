"""New or changed functions that no test calls."""

from collections.abc import Iterator, Sequence

from covbot.analysis.patch.files import FilePatch
from covbot.languages.outline import FunctionSpan
from covbot.model.outcome import Uncalled


def find_uncalled(patches: Sequence[FilePatch]) -> tuple[Uncalled, ...]:
    return tuple(
        Uncalled(patch.path, function.name[:200], function.start)
        for patch in patches
        if patch.state == "measured" or patch.counted
        for function in sorted(set(_never_called(patch)), key=lambda function: function.start)
    )


def _never_called(patch: FilePatch) -> Iterator[FunctionSpan]:
    """For each changed statement, the outermost named function around it that never ran."""
    edit, evidence = patch.edit, patch.evidence
    if edit is None or evidence is None:
        return
    excused = {excuse.new.position for excuse in patch.excuses}
    unreachable = {line for region in edit.regions for line in region.lines}
    blocks_done = set()
    for position in edit.new.unpaired - excused:
        statement = edit.new.statements[position]
        if id(statement.block) in blocks_done and not statement.functions:
            continue
        is_code = statement.kind not in ("bracket", "declaration")
        if not is_code or patch.uncounted.get(statement.first) in ("test", "excluded", "unreachable", "inherited"):
            continue
        around = [*reversed(statement.enclosing), *statement.functions]
        if evidence.language.rows == "unknown":  # only the extents of its functions are known
            around = [span for span in edit.functions if span.start <= statement.first <= span.end]
            around = [span._replace(body=span.header_end + 1) for span in around]
        else:
            blocks_done.add(id(statement.block))
        for function in around:
            if function.name and function.end not in unreachable and evidence.was_called(function) is False:
                yield function
                break
