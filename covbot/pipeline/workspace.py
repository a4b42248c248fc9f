"""Answering the analysis's questions about the checkout."""

from collections.abc import Callable, Collection, Sequence
from functools import cache
from itertools import islice
from pathlib import Path

from covbot.analysis.edits.edit import Edit, Edits, find_edit
from covbot.analysis.patch.files import needs_parsing
from covbot.analysis.patch.kinds import FileKinds
from covbot.analysis.workspace import Workspace
from covbot.errors import GitError
from covbot.git import search
from covbot.languages.registry import language_name
from covbot.model.diff import Diff, FileDiff
from covbot.model.settings import Settings
from covbot.pipeline.pool import Start, in_this_process
from covbot.pipeline.revisions import Patch
from covbot.pipeline.session import Session
from covbot.pipeline.sources import Sources
from covbot.reports.coveragepy.settings import CoveragePy
from covbot.reports.left_out import ToolSettings

# Starting the pool takes as long as parsing about half as many files of a few hundred lines.
_FILES_WORTH_A_POOL = 20
# Handing over a task costs a tenth of parsing a file. These are still enough for the workers to end together.
_MOST_TASKS = 64


def is_much_to_parse(diff: Diff, settings: Settings) -> bool:
    return not settings.literal and len(_languages(diff)) >= _FILES_WORTH_A_POOL


def open_workspace(session: Session, patch: Patch, start: Start) -> Workspace:
    """Also starts parsing the changed files."""
    repository, sources = session.repository, patch.sources
    coveragepy = CoveragePy(repository.root)
    changed = [] if session.settings.literal else [file.path for file in patch.diff if file.path]
    attributes = search.attributes(repository, changed, ("linguist-generated", "linguist-vendored"))
    parsing: dict[tuple[str | None, str | None], Callable[[], Edits]] = {}

    def files_holding(words: Sequence[str], endings: Sequence[str]) -> Collection[str] | None:
        try:
            return search.files_mentioning(repository, words, suffixes=endings).intersection(patch.files)
        except GitError:
            return None

    def edit(file: FileDiff) -> Edit | None:
        key = file.old_path, file.path
        if result := parsing.pop(key, None):
            return result()[key]
        return _find_edit(file, sources)

    workspace = Workspace(
        files=patch.files,
        lines=sources.lines,
        edit=edit,
        statements=cache(lambda path: coveragepy.statements(path, "\n".join(sources.lines(path)) + "\n")),
        left_out=_left_out_rule(coveragepy, ToolSettings(repository.root)),
        left_out_before=lambda paths: _left_out_before(repository.root, patch, paths),
        modified=None if session.platform.in_ci else sources.modified,
        files_holding=files_holding,
        linguist_generated=attributes["linguist-generated"],
        linguist_vendored=attributes["linguist-vendored"],
        branch=lambda: session.run.branch or repository.branch(),
        commit_time=lambda: repository.commit_time(repository.head),
    )
    if start is not in_this_process:
        kinds = FileKinds(workspace, session.settings, set(_languages(patch.diff)))
        wanted = (item for item in enumerate(patch.diff) if needs_parsing(item[1], kinds, session.settings))
        while batch := dict(islice(wanted, 1 + len(patch.diff) // _MOST_TASKS)):
            result = start(_find_edits, patch, list(batch))
            parsing.update({(file.old_path, file.path): result for file in batch.values()})
    return workspace


def _find_edit(file: FileDiff, sources: Sources) -> Edit | None:
    return find_edit(file, sources.lines(file.path) if file.path else [])


def _find_edits(patch: Patch, indexes: Sequence[int]) -> Edits:
    files = (patch.diff[index] for index in indexes)
    return {(file.old_path, file.path): _find_edit(file, patch.sources) for file in files}


def _languages(diff: Diff) -> list[str]:
    """The language of each source file whose lines changed."""
    names = (language_name(file.path or file.old_path or "") for file in diff if file.hunks)
    return [name for name in names if name]


def _left_out_rule(coveragepy: CoveragePy, other_tools: ToolSettings) -> Callable[[str], bool]:
    return lambda path: (coveragepy if language_name(path) == "python" else other_tools).leaves_out(path)


def _left_out_before(root: Path, patch: Patch, paths: Sequence[str]) -> set[str]:
    """Those of the paths that the coverage tools' settings left out as they were before the change."""
    import tempfile

    added = {root / file.path for file in patch.diff if file.path}
    edited = {root / file.old_path: file.old_path for file in patch.diff if file.old_path}
    with tempfile.TemporaryDirectory(prefix="covbot-") as scratch:

        @cache
        def as_before(file: Path) -> Path:
            """coverage.py reads settings only from a file, so the old text is written to one."""
            if file not in edited:
                return Path(scratch, "absent") if file in added else file
            copy = Path(tempfile.mkdtemp(dir=scratch), file.name)
            copy.write_bytes("\n".join(patch.sources.old_lines(edited[file])).encode(errors="replace"))
            return copy

        return set(filter(_left_out_rule(CoveragePy(root, as_before), ToolSettings(root, as_before)), paths))
