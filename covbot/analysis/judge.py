"""From everything that was read to the outcome."""

from collections.abc import Iterable, Iterator, Mapping, Sequence

from covbot.analysis.advice import advise, without_repeats
from covbot.analysis.gaps import Gap, annotate, excerpts, gaps_to_annotate, listings, missed_gaps, partial_gaps
from covbot.analysis.gates import Circumstances, decide, gate_rules
from covbot.analysis.patch.files import FilePatch, Known, PatchFinder, needs_parsing
from covbot.analysis.patch.kinds import FileKinds
from covbot.analysis.patch.mechanical import find_excuses
from covbot.analysis.patch.staleness import check_freshness
from covbot.analysis.patch.uncalled import find_uncalled
from covbot.analysis.patch.warnings import counting_notices
from covbot.analysis.project.compare import Comparer, FileComparison, follow, others_may_be_why, removed_tests
from covbot.analysis.project.completeness import (
    comparison_notices,
    idle_gates,
    is_only_prose,
    missing_reports,
    touches_code,
    unreported_files,
)
from covbot.analysis.project.measured import Measured, as_counted, measure, measured_languages
from covbot.analysis.project.scopes import Layer, Scopes
from covbot.analysis.workspace import Workspace
from covbot.errors import ReportError
from covbot.languages.language import POINTED_AT_TESTS
from covbot.languages.registry import language_of
from covbot.model.coverage import MISS, PARTIAL, Coverage, FileCoverage
from covbot.model.diff import Diff
from covbot.model.listing import Detail
from covbot.model.merge import merge_coverage
from covbot.model.notice import Notice, some
from covbot.model.outcome import (
    ChangedFile,
    Component,
    FileTotals,
    Flag,
    IndirectChange,
    Outcome,
    Project,
    Reason,
    ReportUsed,
    Uncounted,
)
from covbot.model.report import Report
from covbot.model.settings import Settings
from covbot.model.snapshot import Baseline, Snapshot
from covbot.model.tally import Tally

_DAY = 86400


def judge(
    about: Outcome,
    diff: Diff,
    reports: Sequence[Report],
    baseline: Baseline | None,
    notices: Sequence[Notice],
    workspace: Workspace,
    settings: Settings,
) -> tuple[Outcome, Detail, Snapshot | None]:
    """Fills in `about`, which has only the commits and the context. There is a snapshot if there is any coverage."""
    workspace = workspace.with_reports(reports)
    kinds = FileKinds(workspace, settings, measured_languages(reports, baseline))
    edits = {(file.old_path, file.path): workspace.edit(file) for file in diff if needs_parsing(file, kinds, settings)}
    excuses = find_excuses(diff, edits, workspace, kinds.is_test)
    measured = measure(reports, baseline, diff, excuses, settings)
    _refuse_reports_of_tests_alone(measured, kinds, settings)

    whole, flags = as_counted(measured, baseline, settings)
    fresh = whole.fresh or {}
    since = baseline.since if baseline else ()
    in_doubt = others_may_be_why(diff, since)
    # Moved code that has lost its tests is charged, unless it may have lost them to someone else.
    before = {} if in_doubt else follow(whole.base or {}, since)
    patches = PatchFinder(diff, workspace, kinds, _known(measured, whole, before), settings).find(edits, excuses)
    notices = [*about.warnings, *notices, *check_freshness(reports, patches, fresh, workspace)]
    notices.sort(key=lambda notice: notice.code != "stale-report")
    refuse_stale(notices, settings)

    scopes = Scopes(whole, flags, patches, Comparer(diff, since, patches, workspace.files, others_may_be_why=in_doubt))
    everything = scopes.of()
    gaps = {patch.path: missed_gaps(patch) for patch in patches}
    stored = baseline.snapshot.commit if baseline else ""  # one from --base-report has no commit
    rules = gate_rules(settings, flags)
    now = Circumstances(
        has_patch=about.context.has_patch,
        has_reports=bool(reports),
        lacking=measured.awaited,
        branch=workspace.branch() if any(rule.branches for rule in rules) else None,
        patch_lines=everything.patch.lines,
        unmeasured=_unmeasured(patches, settings),
        baseline=(stored or about.commits.base or "")[:7] or "the base",
        project_moved=everything.moved,
        files=[_changed_file(patch, gaps[patch.path], fresh) for patch in patches],
        uncalled=find_uncalled(patches),
        touches_code=touches_code(diff, kinds),
        unreported=unreported_files(patches, baseline),
        missing_reports=missing_reports(measured, baseline, everything, workspace.files),
        only_prose=is_only_prose(diff),
    )
    gates = tuple(decide(rules, lambda rule: scopes.of(rule.paths, rule.flags), now, settings))

    missed = [gap for found in gaps.values() for gap in found]
    partial = [gap for patch in patches for gap in partial_gaps(patch)]
    advice = advise([*missed, *partial], workspace)
    advice_at = {(entry.path, entry.line): entry.text for entry in advice}
    marked = gaps_to_annotate(missed, partial, gates, everything.patch, settings)
    annotations, omitted = annotate(marked, advice_at, fresh, settings.max_annotations)
    indirect = [IndirectChange(row.path, row.lost, row.gained) for row in everything.rows if row.lost or row.gained]
    notices += comparison_notices(everything.rows, measured, baseline, now)
    notices += idle_gates(settings, measured, baseline, workspace.files)
    if not settings.literal:
        notices += counting_notices(patches, diff, edits, workspace)

    # On a laptop, people run a few tests at a time.
    is_laptop = workspace.modified is not None
    edits_tests = any(kinds.is_test(file.old_path) for file in diff if file.old_path)
    may_be_a_few_tests = is_laptop and not edits_tests and all(rule.kind == "patch" for rule in rules)
    is_lower = everything.base is not None and everything.reads_lower
    time = workspace.commit_time()
    outcome = about._replace(
        commits=about.commits._replace(baseline=stored or None),
        context=about.context._replace(
            baseline_behind=baseline.behind if baseline else 0,
            loss_in_doubt=is_lower and (may_be_a_few_tests or (now.missing_reports > 0 and not edits_tests)),
        ),
        reports=tuple(ReportUsed(report.path, report.format, report.flag) for report in reports),
        patch=everything.patch,
        project=Project(everything.head, everything.base, _changes(everything.rows) if everything.base else ()),
        files=tuple(now.files),
        unmeasured=tuple(now.unmeasured),
        unreported=tuple(now.unreported),
        indirect=tuple(sorted(indirect, key=lambda change: (-len(change.lost_lines), change.path))),
        flags=tuple(_flags(flags, scopes, measured, time)),
        components=tuple(_components(settings, scopes)),
        gates=gates,
        annotations=annotations,
        annotations_omitted=omitted,
        excerpts=excerpts(missed, fresh, workspace),
        warnings=tuple(notices),
        uncalled=tuple(now.uncalled),
        advice=without_repeats(advice, workspace),
        flaky=scopes.flaky(),
        deleted=tuple(sorted(file.old_path for file in diff if file.old_path and not file.path)),
        removed_tests=tuple(removed_tests(diff, edits, lambda path: kinds.of(path) == "test")),
    )
    detail = Detail(listings(patches, indirect, advice_at, fresh, workspace), lambda: _project_files(everything.rows))
    if not measured.report_count:
        return outcome, detail, None
    snapshot = measured.snapshot(about.commits.head or "", time, settings.name)
    return outcome, detail, snapshot._replace(partial=now.missing_reports > 0 and is_lower)


def refuse_stale(notices: Iterable[Notice], settings: Settings) -> None:
    """Raises for the first stale report, unless the settings allow one."""
    stale = next((notice for notice in notices if notice.code == "stale-report"), None)
    if stale and settings.stale == "fail":
        raise ReportError(f"{stale.message} (--stale warn gives a verdict all the same.)", "stale-report")


def _refuse_reports_of_tests_alone(measured: Measured, kinds: FileKinds, settings: Settings) -> None:
    """Such reports would pass any change to the product, with a project coverage near 100%."""
    if settings.count_tests or settings.literal:
        return
    tests = []
    for path in (path for path, file in measured.fresh.items() if file.lines):
        if kinds.is_test(path):
            tests.append(path)
        elif kinds.of(path) != "support":
            return
    if tests and not measured.carried and not kinds.is_all_that_gates_judge(tests):
        language = language_of(tests[0])
        advice = language.only_tests_advice if language else POINTED_AT_TESTS
        message = f"{measured.reports[0].path} holds only test code ({some(tests)}). {advice}"
        raise ReportError(f"{message} If these are no tests, say so with --tests '!PATH'.", "only-tests")


def _known(measured: Measured, whole: Layer, before: Coverage) -> Known:
    def is_awaited(path: str) -> bool:
        return any(rule.paths(path) if rule.paths else rule.reports for rule in measured.lacking)

    carried = merge_coverage(suite.coverage for suite in measured.carried.values())
    return Known(whole.fresh or {}, carried, before, whole.flaky, is_awaited)


def _unmeasured(patches: Sequence[FilePatch], settings: Settings) -> list[str]:
    if settings.literal and settings.unmeasured != "fail":
        return []
    return [patch.path for patch in patches if patch.state == "unmeasured" or patch.unlisted]


def _changed_file(patch: FilePatch, gaps: Sequence[Gap], fresh: Coverage) -> ChangedFile:
    # Blank lines and whole test files would bury the rest, so of those it lists only what a report does.
    listed = fresh.get(patch.path, FileCoverage()).at
    reasons: dict[Reason, list[int]] = {}
    for line, reason in sorted(patch.uncounted.items()):
        if reason not in ("not-code", "test", "generated", "ignored") or listed(line):
            reasons.setdefault(reason, []).append(line)
    return ChangedFile(
        path=patch.path,
        old_path=patch.diff.renamed_from,
        state=patch.state,
        reason=patch.reason,
        patch=patch.tally,
        missed_lines=patch.lines(MISS),
        partial_lines=patch.lines(PARTIAL),
        moved_lines=tuple(reasons.get("moved", ())),
        reformatted_lines=tuple(reasons.get("reformatted", ())),
        missed_ranges=tuple(gap.range for gap in gaps),
        inherited_lines=patch.inherited,
        unlisted_lines=patch.unlisted,
        uncounted=tuple(Uncounted(reason, tuple(lines)) for reason, lines in reasons.items()),
        generated=patch.generated,
    )


def _changes(rows: Sequence[FileComparison]) -> tuple[FileTotals, ...]:
    changed = [row for row in rows if (row.head or Tally()) != (row.base or Tally())]
    changed.sort(key=lambda row: ((row.base or Tally()).missing - (row.head or Tally()).missing, row.path))
    return tuple(FileTotals(row.path, row.head, row.base) for row in changed)


def _project_files(rows: Sequence[FileComparison]) -> list[FileTotals]:
    listed = sorted((row for row in rows if row.head is not None), key=lambda row: row.path)
    return [FileTotals(row.path, row.head, row.base) for row in listed]


def _flags(flags: Mapping[str, Layer], scopes: Scopes, measured: Measured, time: int) -> Iterator[Flag]:
    for name in flags:
        scope = scopes.of(flags=name.__eq__)
        flag = Flag(name, scope.head, scope.patch, scope.base)
        if suite := measured.carried.get(name):
            days = max(time - suite.time, 0) // _DAY
            flag = flag._replace(carried=True, carried_from=suite.commit, carried_days=days)
        yield flag


def _components(settings: Settings, scopes: Scopes) -> Iterator[Component]:
    for rule in settings.components:
        scope = scopes.of(rule.paths, rule.flags)
        yield Component(rule.name, scope.head, scope.patch, scope.base)
