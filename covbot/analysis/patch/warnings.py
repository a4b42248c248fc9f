"""Warnings about how a patch was counted."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence

from covbot.analysis.edits.edit import Edits
from covbot.analysis.patch.files import FilePatch
from covbot.analysis.workspace import Workspace
from covbot.languages.exclusions import with_marker
from covbot.languages.kinds import has_generated_name, has_generator_mark
from covbot.model.diff import Diff
from covbot.model.notice import Notice, some
from covbot.text import encodable


def counting_notices(patches: Sequence[FilePatch], diff: Diff, edits: Edits, workspace: Workspace) -> Iterator[Notice]:
    # A marker that was removed from one place may have moved to another.
    removed = Counter(_bare(line) for file in diff for line in with_marker(file.removed_lines()))
    attributes_changed = any(
        "linguist-generated" in text
        for file in diff
        if (file.path or "").endswith(".gitattributes")
        for _, text in file.added_text()
    )
    for patch in patches:
        path = patch.path
        if patch.generated and _is_newly_generated(patch, workspace, attributes_changed):
            yield Notice("exclusion-added", f"This change marks {path} as generated, so it is not counted.", path)
        if patch.state in ("ignored", "test") or (patch.state == "not-source" and not patch.edit):
            continue
        if edits.get((patch.diff.old_path, path), True) is None:
            cause = "does not parse, or is too large or minified"
            yield Notice("unparsed", f"{path} {cause}, so its added lines count just as the report lists them.", path)
        elif lines := _unparsed_lines(patch):
            where = f"{path} (line {some([str(line) for line in lines])})"
            message = f"Changed code in {where} could not be parsed, so it counts just as the report lists it."
            yield Notice("unparsed", message, path)
        if line := _added_marker(patch, removed):
            yield Notice("exclusion-added", f"{path} adds an exclusion from coverage: {line[:120]}", path)
    for path in _newly_left_out(patches, workspace):
        yield Notice("exclusion-added", f"This change leaves {path} out of coverage, so it is not counted.", path)


def _newly_left_out(patches: Sequence[FilePatch], workspace: Workspace) -> list[str]:
    """The files that the coverage tool's settings leave out only since this change edited them, or moved the file."""
    excluded = (patch for patch in patches if patch.state == "not-source" and patch.uncounted_as("excluded"))
    old_paths = {patch.path: patch.diff.old_path or patch.path for patch in excluded if workspace.left_out(patch.path)}
    before = workspace.left_out_before(list(old_paths.values())) if old_paths else ()
    return [path for path, old_path in old_paths.items() if old_path not in before]


def _is_newly_generated(patch: FilePatch, workspace: Workspace, attributes_changed: bool) -> bool:
    old_path = patch.diff.old_path
    if old_path is None or has_generated_name(old_path):
        return False
    if has_generator_mark(old_path, patch.diff.old_lines(workspace.lines(patch.path))):
        return False
    return attributes_changed or old_path != patch.path or patch.path not in workspace.linguist_generated


def _unparsed_lines(patch: FilePatch) -> list[int]:
    """The first added line of each piece of code that the parser did not understand."""
    statements = patch.edit.new.statements.values() if patch.edit else ()
    broken = [statement for statement in statements if statement.kind == "unparsed"]
    added = set(patch.diff.added_lines()) if broken else set()
    return sorted({min(lines) for statement in broken if (lines := added.intersection(statement.lines))})


def _bare(line: str) -> str:
    return re.sub(r"""[\s'"]""", "", line)


def _added_marker(patch: FilePatch, removed: Counter[str]) -> str | None:
    if not with_marker([line for hunk in patch.diff.hunks for line in hunk.added]):
        return None
    for hunk in patch.diff.hunks:
        added = with_marker(hunk.added)
        if added and len(added) > len(with_marker(hunk.removed)):
            for line in added:
                removed[_bare(line)] -= 1
                if removed[_bare(line)] < 0 or not patch.mechanical:
                    return encodable(line.strip())
    return None
