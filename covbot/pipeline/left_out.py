"""Which files the settings of the project's coverage tools leave out, now and before the change."""

from collections.abc import Callable, Sequence
from functools import cache
from pathlib import Path

from covbot.languages.registry import language_name
from covbot.model.diff import Diff
from covbot.pipeline.sources import Sources
from covbot.reports.coveragepy.settings import CoveragePy
from covbot.reports.left_out import ToolSettings


def left_out_rule(coveragepy: CoveragePy, other_tools: ToolSettings) -> Callable[[str], bool]:
    return lambda path: (coveragepy if language_name(path) == "python" else other_tools).leaves_out(path)


def left_out_before(root: Path, diff: Diff, sources: Sources, paths: Sequence[str]) -> set[str]:
    """Those of the paths that the settings left out as they were before the change."""
    import tempfile

    added = {root / file.path for file in diff if file.path}
    edited = {root / file.old_path: file.old_path for file in diff if file.old_path}
    with tempfile.TemporaryDirectory(prefix="covbot-") as scratch:

        @cache
        def as_before(file: Path) -> Path:
            """coverage.py reads settings only from a file, so the old text is written to one."""
            if file not in edited:
                return Path(scratch, "absent") if file in added else file
            copy = Path(tempfile.mkdtemp(dir=scratch), file.name)
            copy.write_bytes("\n".join(sources.old_lines(edited[file])).encode(errors="replace"))
            return copy

        return set(filter(left_out_rule(CoveragePy(root, as_before), ToolSettings(root, as_before)), paths))
