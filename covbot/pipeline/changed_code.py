"""Reading the changed files as statements, and what else the analysis needs to know about the files."""

from collections.abc import Collection, Sequence

from covbot.analysis.edits.edit import Edit, Edits, find_edit
from covbot.analysis.patch.files import needs_parsing
from covbot.analysis.patch.kinds import FileKinds
from covbot.analysis.workspace import Workspace
from covbot.errors import GitError
from covbot.git import search
from covbot.languages.registry import language_of
from covbot.model.diff import Diff, FileDiff
from covbot.model.paths import extension
from covbot.model.report import Report, TestsByLine
from covbot.model.settings import Settings
from covbot.pipeline.background import share_work
from covbot.pipeline.left_out import left_out_before, left_out_rule
from covbot.pipeline.session import Session
from covbot.pipeline.sources import Sources
from covbot.reports.coveragepy.settings import CoveragePy
from covbot.reports.left_out import ToolSettings

_WORTH_A_SECOND_CORE = 12  # files


def open_workspace(
    session: Session, files: Collection[str], diff: Diff, sources: Sources, reports: Sequence[Report]
) -> Workspace:
    repository = session.repository
    coveragepy = CoveragePy(repository.root)
    changed = [] if session.settings.literal else [file.path for file in diff if file.path]
    attributes = search.attributes(repository, changed, ("linguist-generated", "linguist-vendored"))

    def files_holding(word: str, endings: Sequence[str]) -> Collection[str] | None:
        try:
            return search.files_mentioning(repository, [word], suffixes=endings).intersection(files)
        except GitError:
            return None

    def tests_by_line(path: str) -> TestsByLine:
        merged: dict[int, frozenset[str]] = {}
        for report in (report for report in reports if path in report.coverage):
            for line, tests in report.tests_by_line(path).items():
                merged[line] = merged.get(line, frozenset()) | tests
        return merged

    return Workspace(
        files=files,
        perhaps_listed={path for report in reports for placement in report.placements for path in placement.candidates},
        lines=sources.lines,
        statements=lambda path: coveragepy.statements(path, "\n".join(sources.lines(path)) + "\n"),
        left_out=left_out_rule(coveragepy, ToolSettings(repository.root)),
        left_out_before=lambda paths: left_out_before(repository.root, diff, sources, paths),
        modified=None if session.platform.in_ci else sources.modified,
        files_holding=files_holding,
        tests_by_line=tests_by_line,
        linguist_generated=attributes["linguist-generated"],
        linguist_vendored=attributes["linguist-vendored"],
        for_each=lambda items, work: share_work(items, work, len(items) >= _WORTH_A_SECOND_CORE)(),
    )


def load_parsers(diff: Diff, settings: Settings) -> None:
    """For a large change, loads them while another core reads the reports."""
    if len(diff) >= _WORTH_A_SECOND_CORE and not settings.literal:
        for ending in {extension(file.path) for file in diff if file.path and file.hunks}:
            if language := language_of(f"any.{ending}"):
                language.reader.outline([])


def read_edits(diff: Diff, sources: Sources, kinds: FileKinds, reports: Sequence[Report], settings: Settings) -> Edits:
    files = [file for file in diff if needs_parsing(file, kinds, settings)]
    only_adds = not any(hunk.removed for file in files for hunk in file.hunks)

    def parse(file: FileDiff) -> Edit | None:
        return find_edit(file, sources.lines(file.path) if file.path else [], only_adds=only_adds)

    finish = share_work(files, parse, len(files) >= _WORTH_A_SECOND_CORE)
    # The other core is parsing already. A report reads a file's detail on first use, and only this process needs it.
    for report in reports:
        for file in files:
            getattr(report.coverage.get(file.path or ""), "branches", None)
    return {(file.old_path, file.path): edit for file, edit in zip(files, finish(), strict=True)}
