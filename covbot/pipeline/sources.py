"""The text of the files, before and after the change, and their statements."""

from collections.abc import Collection, Mapping, Sequence
from functools import lru_cache
from pathlib import Path

from covbot.analysis.edits.edit import Edit, find_edit
from covbot.analysis.patch.mechanical import Edits
from covbot.languages.registry import is_test, language_name
from covbot.model.diff import Diff, FileDiff, by_old_path
from covbot.model.settings import Settings
from covbot.pipeline.background import in_background
from covbot.text import decode_source, split_lines, without_mark

LARGEST_PARSED = 200_000  # lines of one file
_WORTH_A_SECOND_CORE = 40  # files


class Sources:
    def __init__(self, root: Path, committed: Mapping[str, bytes], diff: Diff = ()) -> None:
        """A file that is not in `committed` is read from the work tree."""
        self._root, self._committed, self._changes = root, committed, by_old_path(diff)
        self.lines = lru_cache(maxsize=512)(self._lines)

    def old_lines(self, path: str) -> Sequence[str]:
        change = self._changes.get(path)
        if change is None:
            return self.lines(path)
        return change.old_lines(self.lines(change.path) if change.path else [])

    def modified(self, path: str) -> int:
        try:
            return (self._root / path).stat().st_mtime_ns
        except OSError:
            return 0

    def _lines(self, path: str) -> Sequence[str]:
        data = self._committed.get(path)
        try:
            return split_lines(without_mark(decode_source((self._root / path).read_bytes() if data is None else data)))
        except (OSError, ValueError):
            return []


def read_edits(diff: Diff, sources: Sources, languages: Collection[str], settings: Settings) -> Edits:
    """Only files that can count, or that code can have moved out of, are parsed."""
    if settings.literal:
        return {}
    files = [file for file in diff if _matters(file, languages, settings)]

    def parse(some: Sequence[FileDiff]) -> list[Edit | None]:
        return [_edit(file, sources.lines(file.path) if file.path else []) for file in some]

    others = in_background(lambda: parse(files[1::2]), len(files) >= _WORTH_A_SECOND_CORE)
    edits = zip([*files[::2], *files[1::2]], [*parse(files[::2]), *others()], strict=True)
    return {(file.old_path, file.path): edit for file, edit in edits}


def _matters(file: FileDiff, languages: Collection[str], settings: Settings) -> bool:
    path = file.path or file.old_path or ""
    if not file.hunks or language_name(path) not in languages:
        return False
    left_out = (is_test(path) and not settings.count_tests) or (settings.ignore and settings.ignore(path))
    return not left_out or any(hunk.removed for hunk in file.hunks)


def _edit(file: FileDiff, lines: Sequence[str]) -> Edit | None:
    # A git filter can make the diff speak of other lines than the file has.
    return find_edit(file, lines) if file.hunks[-1].new_stop - 1 <= len(lines) <= LARGEST_PARSED else None
