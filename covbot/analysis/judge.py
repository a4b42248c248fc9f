"""From everything that was read to the outcome."""

from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from covbot.analysis.advice import advise, without_repeats
from covbot.analysis.annotations import annotate, excerpts, gaps_to_annotate
from covbot.analysis.edits.edit import Edits
from covbot.analysis.gaps import Gap, missed_gaps, partial_gaps
from covbot.analysis.gates import Circumstances, decide, gate_rules
from covbot.analysis.listings import listings
from covbot.analysis.patch.files import FilePatch, Known, PatchFinder
from covbot.analysis.patch.kinds import FileKinds
from covbot.analysis.patch.mechanical import Excuses
from covbot.analysis.patch.staleness import check_freshness
from covbot.analysis.patch.uncalled import find_uncalled
from covbot.analysis.patch.warnings import counting_notices
from covbot.analysis.project.carry_forward import follow
from covbot.analysis.project.compare import Comparer, FileComparison, others_may_be_why
from covbot.analysis.project.measured import Measured, as_counted
from covbot.analysis.project.scopes import Layer, Scopes
from covbot.analysis.project.warnings import comparison_notices, idle_gates
from covbot.analysis.workspace import Workspace
from covbot.errors import ReportError
from covbot.languages.registry import language_name
from covbot.model.coverage import MISS, PARTIAL, Coverage, FileCoverage
from covbot.model.diff import Diff
from covbot.model.listing import Detail
from covbot.model.merge import merge_coverage
from covbot.model.notice import Notice, some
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
    Reason,
    ReportUsed,
    Uncounted,
)
from covbot.model.settings import Settings
from covbot.model.snapshot import Baseline
from covbot.model.tally import Tally

_DAY = 86400


class ChangedCode(NamedTuple):
    diff: Diff
    edits: Edits
    excuses: Excuses
    workspace: Workspace
    kinds: FileKinds


class Case(NamedTuple):
    code: ChangedCode
    measured: Measured
    baseline: Baseline | None
    commits: Commits
    context: Context
    branch: str | None
    time: int  # of the head commit
    notices: Sequence[Notice]


def judge(case: Case, settings: Settings) -> tuple[Outcome, Detail]:
    measured, baseline, diff, workspace = case.measured, case.baseline, case.code.diff, case.code.workspace
    _refuse_reports_of_tests_alone(measured, case.code.kinds, settings)
    whole, flags = as_counted(measured, baseline, settings)
    fresh = whole.fresh or {}
    since = baseline.since if baseline else ()
    in_doubt = others_may_be_why(diff, since)
    # Moved code that has lost its tests is charged, unless it may have lost them to someone else.
    patches = _patches(case, whole, {} if in_doubt else follow(whole.base or {}, since), settings)

    freshness = list(check_freshness(measured.reports, patches, fresh, workspace))
    stale = [notice for notice in freshness if notice.code == "stale-report"]
    if stale and settings.stale == "fail":
        raise ReportError(f"{stale[0].message} (--stale warn gives a verdict all the same.)", "stale-report")

    scopes = Scopes(whole, flags, patches, Comparer(diff, since, patches, workspace.files, others_may_be_why=in_doubt))
    everything = scopes.of()
    gaps = {patch.path: missed_gaps(patch) for patch in patches}
    files = tuple(_changed_file(patch, gaps[patch.path], fresh) for patch in patches)
    names_unmeasured = not settings.literal or settings.unmeasured == "fail"
    lacking = (patch.path for patch in patches if patch.state == "unmeasured" or patch.unlisted)
    now = Circumstances(
        has_patch=case.context.has_patch,
        has_reports=bool(measured.reports),
        lacking=measured.awaited,
        branch=case.branch,
        patch_lines=everything.patch.lines,
        unmeasured=tuple(lacking) if names_unmeasured else (),
        baseline=(case.commits.baseline or case.commits.base or "")[:7] or "the base",
        project_moved=everything.moved,
        files=files,
        uncalled=find_uncalled(patches),
    )
    gates = tuple(decide(gate_rules(settings, flags), lambda rule: scopes.of(rule.paths, rule.flags), now, settings))
    missed = [gap for found in gaps.values() for gap in found]
    partial = [gap for patch in patches for gap in partial_gaps(patch)]
    advice = advise([*missed, *partial], workspace)
    advice_at = {(entry.path, entry.line): entry.text for entry in advice}
    marked = gaps_to_annotate(missed, partial, gates, everything.patch, settings)
    annotations, omitted = annotate(marked, advice_at, fresh, settings.max_annotations)
    indirect = [IndirectChange(row.path, row.lost, row.gained) for row in everything.rows if row.lost or row.gained]

    outcome = Outcome(
        commits=case.commits,
        context=case.context,
        reports=tuple(ReportUsed(report.path, report.format, report.flag) for report in measured.reports),
        patch=everything.patch,
        project=Project(everything.head, everything.base, _changes(everything.rows) if everything.base else ()),
        files=files,
        unmeasured=tuple(now.unmeasured),
        indirect=tuple(sorted(indirect, key=lambda change: (-len(change.lost_lines), change.path))),
        flags=tuple(_flags(flags, scopes, case)),
        components=tuple(
            Component(rule.name, scope.head, scope.patch, scope.base)
            for rule, scope in ((rule, scopes.of(rule.paths, rule.flags)) for rule in settings.components)
        ),
        gates=gates,
        annotations=annotations,
        annotations_omitted=omitted,
        excerpts=excerpts(missed, fresh, workspace),
        warnings=(
            *stale,
            *case.notices,
            *comparison_notices(everything.rows, measured, baseline, now.has_patch),
            *idle_gates(settings, measured, baseline, workspace.files),
            *(notice for notice in freshness if notice.code != "stale-report"),
            *(() if settings.literal else counting_notices(patches, diff, case.code.edits, workspace)),
        ),
        rounding=settings.rounding,
        uncalled=tuple(now.uncalled),
        advice=without_repeats(advice, workspace),
        flaky=scopes.flaky(),
    )

    def project_files() -> list[FileTotals]:
        rows = sorted(everything.rows, key=lambda row: row.path)
        return [FileTotals(row.path, row.head, row.base) for row in rows if row.head is not None]

    return outcome, Detail(listings(patches, indirect, advice_at, fresh, workspace), project_files)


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
        cause = "Usually the tests import an installed copy of the code, which the coverage tool does not measure"
        cure = "install it with `pip install -e .`, and name it, as in `--cov=src`"
        if language_name(tests[0]) != "python":
            cause, cure = "The coverage tool seems to be pointed at the tests", "point it at the code under test"
        message = f"{measured.reports[0].path} holds only test code ({some(tests)}). {cause}: {cure}."
        raise ReportError(f"{message} If these are no tests, say so with --tests '!PATH'.", "only-tests")


def _patches(case: Case, whole: Layer, before: Coverage, settings: Settings) -> list[FilePatch]:
    def is_awaited(path: str) -> bool:
        return any(rule.paths(path) if rule.paths else rule.reports for rule in case.measured.lacking)

    carried = merge_coverage(suite.coverage for suite in case.measured.carried.values())
    code, known = case.code, Known(whole.fresh or {}, carried, before, whole.flaky, is_awaited)
    return PatchFinder(code.diff, code.workspace, code.kinds, known, settings).find(code.edits, code.excuses)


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


def _flags(flags: Mapping[str, Layer], scopes: Scopes, case: Case) -> Iterator[Flag]:
    for name in flags:
        scope = scopes.of(flags=name.__eq__)
        flag = Flag(name, scope.head, scope.patch, scope.base)
        if suite := case.measured.carried.get(name):
            flag = flag._replace(
                carried=True, carried_from=suite.commit, carried_days=max(case.time - suite.time, 0) // _DAY
            )
        yield flag
