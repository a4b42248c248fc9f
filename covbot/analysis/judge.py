"""From everything that was read to the outcome."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from typing import NamedTuple

from covbot.analysis.annotations import Gap, annotate, excerpts, find_gaps
from covbot.analysis.gates import Circumstances, decide, gate_rules
from covbot.analysis.listings import listings
from covbot.analysis.patch import staleness
from covbot.analysis.patch.files import FilePatch, Known, find_patch
from covbot.analysis.patch.mechanical import Edits, Excuses
from covbot.analysis.patch.warnings import remarks
from covbot.analysis.project.carry_forward import follow
from covbot.analysis.project.compare import Comparer, FileComparison, others_may_be_why
from covbot.analysis.project.measured import Measured, as_counted
from covbot.analysis.project.scopes import Layer, Scopes
from covbot.analysis.project.warnings import comparison_notices, idle_gates
from covbot.analysis.workspace import Tree
from covbot.errors import ReportError
from covbot.languages.registry import language_name
from covbot.model.coverage import MISS, PARTIAL, Coverage
from covbot.model.diff import Diff
from covbot.model.listing import Detail
from covbot.model.merge import merge_coverage
from covbot.model.notice import Notice
from covbot.model.outcome import (
    ChangedFile,
    Commits,
    Component,
    Context,
    FileTotals,
    Flag,
    IndirectChange,
    Outcome,
    Project,
    ReportUsed,
    Uncalled,
)
from covbot.model.settings import Settings
from covbot.model.snapshot import Baseline
from covbot.model.tally import Tally

_DAY = 86400


class Case(NamedTuple):
    commits: Commits
    context: Context
    branch: str | None
    time: int  # of the head commit
    diff: Diff
    edits: Edits
    excuses: Excuses
    tree: Tree
    languages: Collection[str]  # those that the reports or the baseline measure
    measured: Measured
    baseline: Baseline | None
    notices: Sequence[Notice]


def judge(case: Case, settings: Settings) -> tuple[Outcome, Detail]:
    measured, baseline, tree = case.measured, case.baseline, case.tree
    whole, flags = as_counted(measured, baseline, settings)
    fresh = whole.fresh or {}
    since = baseline.since if baseline else ()
    in_doubt = others_may_be_why(case.diff, since)
    # Moved code that has lost its tests is charged, unless it may have lost them to someone else.
    before = {} if in_doubt else follow(whole.base or {}, since)
    patches = find_patch(case.diff, case.edits, case.excuses, tree, _known(case, fresh, before), settings)

    stale = list(staleness.proofs_of_staleness(measured.reports, patches, tree))
    if stale and settings.stale == "fail":
        raise ReportError(f"{stale[0].message} (--stale warn gives a verdict all the same.)", "stale-report")

    scopes = Scopes(whole, flags, patches, Comparer(case.diff, since, patches, tree.files, others_may_be_why=in_doubt))
    everything = scopes.of()
    names_unmeasured = not settings.literal or settings.unmeasured == "fail"
    unmeasured = tuple(patch.path for patch in patches if patch.state == "unmeasured" and names_unmeasured)
    label = (case.commits.baseline or case.commits.base or "")[:7] or "the base"
    has_patch = case.context.has_patch
    gaps = {patch.path: find_gaps(patch) for patch in patches}
    files = tuple(_changed_file(patch, gaps[patch.path]) for patch in patches)
    uncalled: tuple[Uncalled, ...] = ()
    now = Circumstances(
        has_patch=has_patch,
        has_reports=bool(measured.reports),
        lacking=measured.awaited,
        branch=case.branch,
        patch_lines=everything.patch.lines,
        unmeasured=unmeasured,
        baseline=label,
        project_moved=everything.moved,
        files=files,
        uncalled=uncalled,
    )
    all_gaps = [gap for found in gaps.values() for gap in found]
    annotations, omitted = annotate(all_gaps, patches, fresh, settings)
    indirect = [IndirectChange(row.path, row.lost, row.gained) for row in everything.rows if row.lost or row.gained]

    outcome = Outcome(
        commits=case.commits,
        context=case.context,
        reports=tuple(ReportUsed(report.path, report.format, report.flag) for report in measured.reports),
        patch=everything.patch,
        project=Project(everything.head, everything.base, _changes(everything.rows) if everything.base else ()),
        files=files,
        unmeasured=unmeasured,
        indirect=tuple(sorted(indirect, key=lambda change: (-len(change.lost_lines), change.path))),
        flags=tuple(_flags(flags, scopes, case)),
        components=tuple(
            Component(rule.name, scope.head, scope.patch, scope.base)
            for rule, scope in ((rule, scopes.of(rule.paths, rule.flags)) for rule in settings.components)
        ),
        gates=tuple(decide(gate_rules(settings, flags), lambda rule: scopes.of(rule.paths, rule.flags), now, settings)),
        annotations=annotations,
        annotations_omitted=omitted,
        excerpts=excerpts(all_gaps, fresh, tree),
        warnings=(
            *stale,
            *case.notices,
            *comparison_notices(everything.rows, measured, baseline, has_patch),
            *idle_gates(settings, measured, baseline, tree.files),
            *staleness.doubts(measured.reports, patches, fresh, tree),
            *(() if settings.literal else remarks(patches, case.edits)),
        ),
        rounding=settings.rounding,
        uncalled=uncalled,
        flaky=scopes.flaky(),
    )

    def project_files() -> list[FileTotals]:
        rows = sorted(everything.rows, key=lambda row: row.path)
        return [FileTotals(row.path, row.head, row.base) for row in rows if row.head is not None]

    return outcome, Detail(listings(patches, indirect, fresh, tree), project_files)


def _known(case: Case, fresh: Coverage, before: Coverage) -> Known:
    def expected(path: str) -> bool:
        lacking = (rule.paths(path) if rule.paths else rule.reports for rule in case.measured.lacking)
        return language_name(path) in case.languages or any(lacking)

    carried = merge_coverage(suite.coverage for suite in case.measured.carried.values())
    return Known(fresh, carried, before, expected)


def _changed_file(patch: FilePatch, gaps: Sequence[Gap]) -> ChangedFile:
    lines = patch.lines(MISS), patch.lines(PARTIAL), patch.moved, patch.reformatted
    ranges = tuple(gap.range for gap in gaps)
    return ChangedFile(patch.path, patch.diff.renamed_from, patch.state, patch.reason, patch.tally, *lines, ranges)


def _changes(rows: Sequence[FileComparison]) -> tuple[FileTotals, ...]:
    changed = [row for row in rows if (row.head or Tally()) != (row.base or Tally())]
    changed.sort(key=lambda row: ((row.base or Tally()).missing - (row.head or Tally()).missing, row.path))
    return tuple(FileTotals(row.path, row.head, row.base) for row in changed)


def _flags(flags: Mapping[str, Layer], scopes: Scopes, case: Case) -> Iterator[Flag]:
    for name in flags:
        scope = scopes.of(flags=name.__eq__)
        flag = Flag(name, scope.head, scope.patch, scope.base)
        if suite := case.measured.carried.get(name):
            flag = flag._replace(
                carried=True, carried_from=suite.commit, carried_days=max(case.time - suite.time, 0) // _DAY
            )
        yield flag
