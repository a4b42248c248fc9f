"""Gates: from figures to passed, failed or skipped, each with its sentence; and the waiver of failed ones."""

from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from fractions import Fraction
from typing import NamedTuple

from covbot.analysis.project.scopes import Scope
from covbot.errors import SettingsError
from covbot.model.naming import GateKind
from covbot.model.notice import counted, some
from covbot.model.outcome import ChangedFile, Gate, Mutants, Outcome, Status, Uncalled
from covbot.model.settings import GateRule, Settings
from covbot.model.tally import Tally, total

_PUSH = "A push has no patch to judge"
_UNFLAGGED = "unflagged"

LONGEST_REASON = 200
_BY_LABEL = "label "


class Circumstances(NamedTuple):
    """What the gates need to know of the run, beyond the figures of their own scope."""

    has_patch: bool
    has_reports: bool
    lacking: Sequence[str]  # flags with neither a report nor carried data
    branch: str | None
    patch_lines: int  # of the whole patch
    unmeasured: Sequence[str]
    baseline: str  # how to name it
    project_moved: bool
    files: Sequence[ChangedFile]
    uncalled: Sequence[Uncalled]
    touches_code: bool  # product code or tests
    unreported: Mapping[str, Sequence[str]]  # files that only the baseline measured, with the flags that did
    missing_reports: int
    only_prose: bool = False


class _Ruling(NamedTuple):
    status: Status
    description: str
    actual: Fraction | None = None
    target: Fraction | None = None


def gate_rules(settings: Settings, flags: Collection[str]) -> list[GateRule]:
    """The gates of the settings, and those of each flag that the settings name or that this run has."""
    of_flags = []
    for name in dict.fromkeys([*(rule.name for rule in settings.flags), *flags]):
        flag = settings.flag_rule(name)
        # A flag's paths are applied as its reports are read. Where other reports stand in, the gate must apply them.
        paths = None if name in flags else flag.paths
        of_flags += [
            rule._replace(label=rule.label + name, flags=name.__eq__, paths=rule.paths or paths) for rule in flag.gates
        ]
    if not flags and not of_flags:  # the gates that every flag is to have would otherwise vanish
        defaults = settings.other_flags.gates
        of_flags = [rule._replace(label=rule.label + _UNFLAGGED, flags=_UNFLAGGED.__eq__) for rule in defaults]
    rules = [*settings.gates, *of_flags]
    names = set()
    for rule in rules:
        if rule.name.lower() in names:  # GitHub ignores case in the names of statuses
            raise SettingsError(f"Two gates are named {rule.name}. Rename one of the flags, components or statuses.")
        names.add(rule.name.lower())
    return rules


def decide(
    rules: Iterable[GateRule], scope_of: Callable[[GateRule], Scope], now: Circumstances, settings: Settings
) -> Iterator[Gate]:
    for rule in rules:
        off_branch = rule.branches and now.branch and not rule.branches(now.branch)
        if not off_branch and (now.has_patch or not rule.only_pulls):
            scope = scope_of(rule)
            ruling = _SCOPED_GATES[rule.kind](rule, scope, now, settings)
            if rule.kind != "patch" and now.missing_reports:
                ruling = _on_a_part(ruling, scope, now)
            if ruling.status == "failed" and not now.has_reports:
                ruling = ruling._replace(status="skipped", description=f"{ruling.description}; no report in this run")
            yield _gate(rule.name, ruling, settings, informational=rule.informational)
    if settings.unmeasured == "fail":
        yield _gate("unmeasured", _unmeasured(now), settings)
    if settings.file_target is not None:
        yield _gate("files", _files(settings.file_target, now, settings), settings)
    if settings.uncalled == "fail":
        yield _gate("uncalled", _uncalled(now), settings)


def unchecked_gate(count: Mutants, lines: int, settings: Settings, *, has_patch: bool) -> Gate:
    """It is decided after the others, since mutants are tried only once the patch is known."""
    rest = f"; {count.untried:,} untried" if count.untried else ""
    if not has_patch:
        ruling = _Ruling("skipped", _PUSH)
    elif not count.tried:
        ruling = _Ruling("skipped", "No mutant is in a changed statement that ran")
    elif not lines:
        ruling = _Ruling("passed", f"Tests noticed every mutant ({count.tried:,} tried{rest})")
    else:
        tried = f"{counted(count.tried, 'mutant')} tried{rest}"
        ruling = _Ruling("failed", f"{counted(lines, 'changed line')} can be broken without a test failing ({tried})")
    return _gate("unchecked", ruling, settings)


def _gate(name: str, ruling: _Ruling, settings: Settings, *, informational: bool = False) -> Gate:
    informational = informational or settings.informational
    actual, target = (None if n is None else settings.rounding.number(n) for n in (ruling.actual, ruling.target))
    suffix = " (informational)" if informational and ruling.status == "failed" else ""
    return Gate(name, ruling.status, informational, actual, target, ruling.description + suffix)


def _on_a_part(ruling: _Ruling, scope: Scope, now: Circumstances) -> _Ruling:
    """A ruling on the whole project, from only some of its reports."""
    missing = "1 report is missing" if now.missing_reports == 1 else f"{now.missing_reports:,} reports are missing"
    if ruling.status == "failed" and now.touches_code:
        return ruling._replace(description=f"{ruling.description}, but {missing}")
    if ruling.status == "failed" or (ruling.status == "passed" and scope.lacks_files):
        return ruling._replace(status="skipped", description=f"{ruling.description}; not judged, since {missing}")
    return ruling


def _unreported(rule: GateRule, now: Circumstances) -> str:
    """Names the gate's changed files whose tests did not report, each with its suites."""
    names = []
    for path, suites in now.unreported.items():
        if (not rule.paths or rule.paths(path)) and (not rule.flags or any(map(rule.flags, suites))):
            names.append(f"{path} (suite {some(suites)})" if suites else path)
    return some(names)


def _unmeasured(now: Circumstances) -> _Ruling:
    if now.unmeasured:
        return _Ruling("failed", f"No coverage data for {counted(len(now.unmeasured), 'changed file')}")
    return _Ruling("passed", "No changed file lacks coverage data")


def _files(target: Fraction, now: Circumstances, settings: Settings) -> _Ruling:
    """Its `actual` is the patch coverage of the worst file."""
    percent, caveat = settings.rounding.percent, _but_no_data(len(now.unmeasured))
    if not now.has_patch:
        return _Ruling("skipped", _PUSH, None, target)
    ranked = sorted(
        (coverage, -file.patch.missing, file.path)
        for file in now.files
        if (coverage := file.patch.coverage) is not None
    )
    if not ranked:
        return _Ruling("passed", f"No new lines to cover{caveat}", None, target)
    worst = ranked[0][0]
    if now.patch_lines < settings.min_patch_lines:
        least = counted(settings.min_patch_lines, "line")
        return _Ruling("skipped", f"Fewer than {least}, so not judged", worst, target)
    below = [f"{path} ({percent(coverage)})" for coverage, _, path in ranked if coverage < target - settings.tolerance]
    if below:
        return _Ruling("failed", f"{counted(len(below), 'file')} below {percent(target)}: {some(below)}", worst, target)
    aim = "reaches" if worst >= target else f"is within {percent(settings.tolerance)} tolerance of"
    return _Ruling("passed", f"Each changed file {aim} {percent(target)}{caveat}", worst, target)


def _uncalled(now: Circumstances) -> _Ruling:
    if not now.has_patch:
        return _Ruling("skipped", _PUSH)
    if now.uncalled:
        return _Ruling("failed", f"No test calls {some([found.function for found in now.uncalled])}")
    return _Ruling("passed", f"No changed function is left uncalled{_but_no_data(len(now.unmeasured))}")


def _but_no_data(files: int) -> str:
    return f", but there is no data for {counted(files, 'changed file')}" if files else ""


def _patch(rule: GateRule, scope: Scope, now: Circumstances, settings: Settings) -> _Ruling:
    percent, actual = settings.rounding.percent, scope.patch.coverage
    can_fail = rule.target is None or rule.target > rule.tolerance
    if can_fail and (files := _unreported(rule, now)):
        description = f"No report lists {files}, which the baseline measured. Run those tests too"
        return _Ruling("failed", description, actual, rule.target)
    if rule.flags and not scope.ran:
        return _Ruling("skipped", "No report for its flags in this run", None, rule.target)
    if actual is None:
        return _Ruling("passed", _nothing_to_cover(rule, scope, now), None, rule.target)
    hit = f"{percent(actual)} of diff hit"
    if now.patch_lines < settings.min_patch_lines:
        least = counted(settings.min_patch_lines, "line")
        return _Ruling("skipped", f"{hit} (fewer than {least}, so not judged)", actual)
    target, source = rule.target, ""
    if target is None and scope.base:
        target = scope.base.coverage
    if target is None and rule.without_base == "skip":
        target, source = scope.outside_patch.coverage, ", the coverage outside the patch"
    if target is None:
        return _no_base(rule, f"{hit} (no baseline and no other code to take a target from)", actual)
    return _against(target, actual, hit, source, rule, settings)


def _nothing_to_cover(rule: GateRule, scope: Scope, now: Circumstances) -> str:
    """It says that coverage is not affected only where that is known."""
    lacking = sum(not rule.paths or rule.paths(path) for path in now.unmeasured if not rule.flags)
    is_comparable = scope.base is not None or now.only_prose
    is_in_doubt = lacking or now.uncalled or (now.missing_reports and now.touches_code)
    if not now.has_patch:
        lead = _PUSH
    elif (now.project_moved or scope.moved) and not now.missing_reports:
        lead = "No new lines to cover (project coverage changed)"
    elif is_comparable and not is_in_doubt:
        lead = "Coverage not affected"
    else:
        lead = "No new lines to cover"
    return lead + _but_no_data(lacking)


def _project(rule: GateRule, scope: Scope, now: Circumstances, settings: Settings) -> _Ruling:
    percent, actual = settings.rounding.percent, scope.head.coverage
    if actual is None:
        return _no_base(rule, "No coverage data to judge", None)
    steady = scope.steady_head.coverage or Fraction(0)
    if rule.target is not None:
        lead = percent(actual)
        if steady != actual:
            lead += f", or {percent(steady)} with flaky lines as in the baseline"
        ruling = _against(rule.target, steady, lead, "", rule, settings)._replace(actual=actual)
    elif not now.has_patch:
        return _Ruling("skipped", f"{percent(actual)} (a push is not compared with a base)", actual)
    elif scope.base is None or scope.base.coverage is None:
        return _no_base(rule, f"{percent(actual)} (no baseline to compare with)", actual)
    else:
        ruling = _against_base(scope.base.coverage, actual, rule, scope, now, settings)
    if ruling.status == "failed" and scope.base and (why := _rescue(rule, scope)):
        return ruling._replace(status="passed", description=f"{ruling.description}, passed because {why}")
    return ruling


def _changes(rule: GateRule, scope: Scope, now: Circumstances, settings: Settings) -> _Ruling:
    if not now.has_patch:
        return _Ruling("skipped", "A push is not compared with a base")
    if scope.base is None:
        return _no_base(rule, "No baseline to compare with", None)
    worse = sum(row.head is not None and len(row.lost) > len(row.gained) for row in scope.rows)
    if worse:
        return _Ruling("failed", f"{counted(worse, 'file')} lost coverage outside the patch")
    return _Ruling("passed", "No file lost coverage outside the patch")


def _no_base(rule: GateRule, description: str, actual: Fraction | None) -> _Ruling:
    return _Ruling("failed" if rule.without_base == "fail" else "skipped", description, actual, rule.target)


def _against(target: Fraction, actual: Fraction, lead: str, source: str, rule: GateRule, settings: Settings) -> _Ruling:
    percent = settings.rounding.percent
    passed = actual >= target - rule.tolerance
    aim = f"within {percent(rule.tolerance)} tolerance of" if passed and actual < target else "target"
    return _Ruling("passed" if passed else "failed", f"{lead} ({aim} {percent(target)}{source})", actual, target)


def _against_base(
    base: Fraction, actual: Fraction, rule: GateRule, scope: Scope, now: Circumstances, settings: Settings
) -> _Ruling:
    """The description gives the figures as measured, but the ruling is only on what the author changed.

    For example, deleting a covered function lowers the percentage. The head is then also compared with the base
    without that function, and passes if it is no worse than that.
    """
    steady = scope.steady_head.coverage or Fraction(0)
    removed, entered = total(row.removed for row in scope.rows), total(row.entered for row in scope.rows)

    def why_it_holds(kept: Tally) -> str | None:
        bases = {"other commits": kept + removed}
        if rule.removed_code == "adjust_base":
            bases["removed code"] = kept
        bases["old code that the baseline did not measure"] = kept + entered + removed
        known = ((why, tally.coverage) for why, tally in bases.items() if tally.coverage is not None)
        return next((why for why, coverage in known if steady >= coverage - rule.tolerance), None)

    why = why_it_holds(total(row.kept for row in scope.rows))
    passed = why is not None
    description = (
        f"{settings.rounding.percent(actual)} ({settings.rounding.change(actual - base)}) compared to {now.baseline}"
    )
    if not passed and now.lacking and any(row.head is None and row.lost for row in scope.rows):
        return _Ruling("skipped", f"{description}, not judged because {now.lacking[0]} has no data", actual, base)
    if passed != bool(why_it_holds(total(row.kept_if_others or row.kept for row in scope.rows))):
        return _Ruling(
            "skipped", f"{description}, not judged because later commits on the base may have caused it", actual, base
        )
    if passed != (actual >= base - rule.tolerance):
        cause = "flaky lines" if passed == (steady >= base - rule.tolerance) else why or "other commits"
        description += f", {'passed because the drop' if passed else 'failed because the gain'} comes from {cause}"
    return _Ruling("passed" if passed else "failed", description, actual, base)


def _rescue(rule: GateRule, scope: Scope) -> str | None:
    """Why a failed project gate passes after all, under Codecov's `removed_code_behavior`."""
    if any(row.lost or row.gained for row in scope.rows):
        return None
    if rule.removed_code == "fully_covered_patch" and not scope.patch.missing:
        return "the patch is fully covered and nothing else changed"
    removes_code = total(row.removed for row in scope.rows).lines > 0
    if rule.removed_code == "removals_only" and removes_code and not scope.patch.lines:
        return "this change only removed code"
    return None


_SCOPED_GATES: Mapping[GateKind, Callable[[GateRule, Scope, Circumstances, Settings], _Ruling]] = {
    "patch": _patch,
    "project": _project,
    "changes": _changes,
}


def waive(outcome: Outcome, reason: str | None) -> Outcome:
    """Turns failed gates into informational ones for one pull request, and records what did it.

    The gates keep their status, so the verdict is still `failed`. Only the exit code and the checks change.
    """
    if not reason:
        return outcome
    reason = reason if len(reason) <= LONGEST_REASON else reason[: LONGEST_REASON - 1] + "…"
    gates = (gate._replace(informational=True, waived=reason) if gate.blocks else gate for gate in outcome.gates)
    return outcome._replace(gates=tuple(gates))


def label_reason(waiver_label: str, labels: Iterable[str]) -> str | None:
    """`label coverage-waived`, if the pull request has that label. Case is ignored, as GitHub ignores it."""
    found = waiver_label and waiver_label.casefold() in map(str.casefold, labels)
    return _BY_LABEL + waiver_label if found else None


def rewaive_for_relay(outcome: Outcome, waiver_label: str, labels: Iterable[str]) -> Outcome:
    """Only the relay can vouch for a label, so a saved result's claim of one is dropped.

    A saved reason stands, since the fork's run could as well have lowered its target, but it says where it came from.
    """
    gates = []
    for gate in outcome.gates:
        if gate.waived and gate.waived.startswith(_BY_LABEL):
            gate = gate._replace(informational=False, waived=None)
        elif gate.waived:
            gate = gate._replace(waived=f"the pull request's own run: {gate.waived}")
        gates.append(gate)
    return waive(outcome._replace(gates=tuple(gates)), label_reason(waiver_label, labels))
