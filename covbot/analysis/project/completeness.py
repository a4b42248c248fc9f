"""Whether the reports are the whole of the evidence, and the warnings where a figure or a gate has only a part."""

from collections.abc import Collection, Iterator, Sequence

from covbot.analysis.gates import Circumstances, gate_rules
from covbot.analysis.patch.files import FilePatch
from covbot.analysis.patch.kinds import FileKinds
from covbot.analysis.project.compare import FileComparison, follow
from covbot.analysis.project.measured import Measured
from covbot.analysis.project.scopes import Scope
from covbot.languages.registry import language_name
from covbot.model.diff import Diff
from covbot.model.notice import Notice, counted, some
from covbot.model.settings import Settings
from covbot.model.snapshot import Baseline


def touches_code(diff: Diff, kinds: FileKinds) -> bool:
    """Whether the change touches product code or tests."""
    paths = (path for file in diff for path in (file.path, file.old_path) if path and language_name(path))
    return any(kinds.of(path) in ("product", "test") for path in paths)


def is_only_prose(diff: Diff) -> bool:
    """Any other file, such as a test runner's settings or a list of dependencies, may change which lines run."""
    return all(path.endswith((".md", ".rst", ".adoc")) for file in diff for path in (file.path, file.old_path) if path)


def unreported_files(patches: Sequence[FilePatch], baseline: Baseline | None) -> dict[str, list[str]]:
    """The files with changed statements that the baseline measured and no report lists, each with its flags there."""
    lacking = [patch for patch in patches if patch.state == "unmeasured" and _adds_code(patch)]
    if not baseline or not lacking:
        return {}
    measured = follow(baseline.snapshot.coverage, baseline.since)
    suites = {name: follow(suite.coverage, baseline.since) for name, suite in baseline.snapshot.flags.items()}
    found = {}
    for patch in lacking:
        path = patch.diff.old_path or ""
        if path in measured and measured[path].lines:
            found[patch.path] = [name for name, files in suites.items() if path in files]
    return found


def missing_reports(measured: Measured, baseline: Baseline | None, whole: Scope, files: Collection[str]) -> int:
    """How many fewer reports there are than the baseline had, unless carry-forward or deleted code explains it."""
    if not baseline or not measured.reports:
        return 0
    fewer = baseline.snapshot.reports - measured.report_count - measured.replaced
    deleted_files = any(row.head is None and row.path not in files for row in whole.rows)
    if deleted_files and not whole.reads_lower:
        return 0
    return max(fewer, 0)


def _adds_code(patch: FilePatch) -> bool:
    return any(line not in patch.uncounted for line in patch.diff.added_lines())


def idle_gates(
    settings: Settings, measured: Measured, baseline: Baseline | None, files: Collection[str]
) -> Iterator[Notice]:
    """Warns of gates whose paths or flags match nothing."""
    components = {rule.name: rule.paths for rule in settings.components}
    parts = {f"the component {name}": paths for name, paths in components.items()}
    parts |= {f"the gate {rule.name}": rule.paths for rule in settings.gates if rule.label not in components}
    for part, paths in parts.items():
        if paths and not any(map(paths, files)):
            yield Notice("empty-paths", f"No file is in {part}, so it judges nothing. Check its paths.")
    if measured.reports:
        yield from _unmatched_flags(settings, measured, baseline)


def _unmatched_flags(settings: Settings, measured: Measured, baseline: Baseline | None) -> Iterator[Notice]:
    present = [*measured.flags, *measured.carried]
    rules = gate_rules(settings, present)
    with_gates = {rule.label for rule in rules}
    parts = {rule.name: rule.flags for rule in rules}
    parts |= {f"the component {part.name}": part.flags for part in settings.components if part.name not in with_gates}
    unmatched = {name: flags for name, flags in parts.items() if flags and not any(map(flags, present))}
    # A suite that the baseline has, or that is awaited, just did not run this time.
    known = [*(baseline.snapshot.flags if baseline else ()), *measured.awaited]
    if unmatched and not measured.flags:
        message = (
            f"No report has a flag, so all reports count toward {some([*unmatched])}. "
            "Name each report with --flag NAME=REPORT."
        )
        yield Notice("unflagged-reports", message)
    elif names := [name for name, flags in unmatched.items() if not any(map(flags, known))]:
        message = (
            f"No report has the flags of {some(names)}, so nothing is judged there. "
            f"Check their spelling; this run has {some(present, 10)}."
        )
        yield Notice("unknown-flag", message)


def comparison_notices(
    rows: Sequence[FileComparison], measured: Measured, baseline: Baseline | None, now: Circumstances
) -> Iterator[Notice]:
    if names := measured.awaited:
        message = (
            f"There is no report for {some(names)}, and no stored data to carry forward, so project coverage leaves "
            "that out. Run every suite once on a push."
        )
        yield Notice("nothing-to-carry", message)
    if not baseline or not measured.reports:
        return
    if baseline.behind:
        doubted = sum(row.kept_if_others is not None for row in rows)
        also = f" It may have changed the coverage of {counted(doubted, 'file')} outside the patch." if doubted else ""
        message = (
            f"The base has no snapshot, so the baseline is {baseline.snapshot.commit[:7]}, "
            f"{counted(baseline.behind, 'commit')} earlier. What changed in between is not charged here.{also}"
        )
        if now.has_patch:
            yield Notice("baseline-behind", message)
    if now.missing_reports:
        message = (
            f"{counted(measured.report_count, 'report')} arrived and the baseline had {baseline.snapshot.reports}, so "
            "coverage may read too low. Check that every test job uploaded its report. A suite that may be skipped "
            "needs a flag with carryforward."
        )
        yield Notice("missing-reports", message)
    elif gone := [row.path for row in rows if row.head is None and row.lost]:
        yield Notice("left-reports", f"The baseline measured {some(gone)}, and no report lists it now.")
