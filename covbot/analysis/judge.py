"""From everything that was read to the outcome."""

from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from covbot.analysis import freshness
from covbot.analysis.annotations import annotate, excerpts, find_gaps
from covbot.analysis.compare import Comparer, Row
from covbot.analysis.gates import Circumstances, decide, gate_rules
from covbot.analysis.lineage import follow
from covbot.analysis.listings import listings
from covbot.analysis.measured import Measured, as_counted
from covbot.analysis.patch import Edits, FilePatch, find_patch
from covbot.analysis.remarks import remarks
from covbot.analysis.scopes import Layer, Scopes
from covbot.analysis.tree import Tree
from covbot.errors import ReportError
from covbot.model.coverage import MISS, PARTIAL
from covbot.model.diff import Diff
from covbot.model.listing import Detail
from covbot.model.merge import merge_coverage
from covbot.model.notice import Notice, counted, some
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
    tree: Tree
    measured: Measured
    baseline: Baseline | None
    notices: Sequence[Notice]


def judge(case: Case, settings: Settings) -> tuple[Outcome, Detail]:
    measured, baseline, tree = case.measured, case.baseline, case.tree
    whole, flags = as_counted(measured, baseline, settings)
    fresh = whole.fresh or {}
    since = baseline.since if baseline else ()
    carried = merge_coverage(suite.coverage for suite in measured.carried.values())
    patches = find_patch(case.diff, case.edits, tree, fresh, carried, follow(whole.base or {}, since), settings)

    stale = list(freshness.proofs_of_staleness(measured.reports, patches, tree))
    if stale and settings.stale == "fail":
        raise ReportError(f"{stale[0].message} (--stale warn gives a verdict all the same.)", "stale-report")

    scopes = Scopes(whole, flags, patches, Comparer(case.diff, since, patches, tree.files))
    everything = scopes.of()
    names_unmeasured = not settings.literal or settings.unmeasured == "fail"
    unmeasured = tuple(patch.path for patch in patches if patch.state == "unmeasured" and names_unmeasured)
    label = (case.commits.baseline or case.commits.base or "")[:7] or "the base"
    now = Circumstances(case.context.has_patch, case.branch, everything.patch.lines, unmeasured, label)
    gaps = {patch.path: find_gaps(patch) for patch in patches}
    all_gaps = [gap for found in gaps.values() for gap in found]
    annotations, omitted = annotate(all_gaps, patches, fresh, settings)
    indirect = [IndirectChange(row.path, row.lost, row.gained) for row in everything.rows if row.lost or row.gained]

    outcome = Outcome(
        commits=case.commits,
        context=case.context,
        reports=tuple(ReportUsed(report.path, report.format, report.flag) for report in measured.reports),
        patch=everything.patch,
        project=Project(everything.head, everything.base, _changes(everything.rows) if everything.base else ()),
        files=tuple(
            _changed_file(patch)._replace(missed_ranges=tuple(gap.range for gap in gaps[patch.path]))
            for patch in patches
        ),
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
            *_comparison_notices(everything.rows, case),
            *_empty_components(settings, tree),
            *freshness.doubts(measured.reports, patches, fresh, tree),
            *(() if settings.literal else remarks(patches, case.edits)),
        ),
        rounding=settings.rounding,
    )

    def project_files() -> list[FileTotals]:
        rows = sorted(everything.rows, key=lambda row: row.path)
        return [FileTotals(row.path, row.head, row.base) for row in rows if row.head is not None]

    return outcome, Detail(listings(patches, indirect, fresh, tree), project_files)


def _changed_file(patch: FilePatch) -> ChangedFile:
    lines = patch.lines(MISS), patch.lines(PARTIAL), patch.moved, patch.reformatted
    return ChangedFile(patch.path, patch.diff.renamed_from, patch.state, patch.reason, patch.tally, *lines)


def _changes(rows: Sequence[Row]) -> tuple[FileTotals, ...]:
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


def _empty_components(settings: Settings, tree: Tree) -> Iterator[Notice]:
    for rule in settings.components:
        if rule.paths and not any(map(rule.paths, tree.files)):
            message = f"No file is in the component {rule.name}, so its gates judge nothing. Check its paths."
            yield Notice("empty-component", message)


def _comparison_notices(rows: Sequence[Row], case: Case) -> Iterator[Notice]:
    baseline, measured = case.baseline, case.measured
    if not baseline or not measured.reports:
        return
    if baseline.behind:
        doubted = sum(row.kept_if_others is not None for row in rows)
        also = f" They may be why coverage changed in {counted(doubted, 'file')} outside the patch." if doubted else ""
        message = (
            f"The base has no snapshot, so the baseline is {baseline.snapshot.commit[:7]}, "
            f"{counted(baseline.behind, 'commit')} earlier. What changed in between is not charged here.{also}"
        )
        if case.context.has_patch:
            yield Notice("baseline-behind", message)
    if measured.report_count < baseline.snapshot.reports:
        message = (
            f"{counted(measured.report_count, 'report')} arrived and the baseline had {baseline.snapshot.reports}, so "
            "coverage may read too low. Check that every test job uploaded its report; --expect-reports enforces it."
        )
        yield Notice("missing-reports", message)
    elif gone := [row.path for row in rows if row.head is None and row.lost]:
        yield Notice("left-reports", f"The baseline measured {some(gone)}, and no report lists it now.")
