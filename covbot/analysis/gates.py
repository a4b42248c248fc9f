"""Gates: from figures to passed, failed or skipped, each with its sentence."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from fractions import Fraction
from typing import NamedTuple

from covbot.analysis.project.scopes import Scope
from covbot.errors import SettingsError
from covbot.model.notice import counted
from covbot.model.outcome import Gate, Status
from covbot.model.settings import GateRule, Settings
from covbot.model.tally import Tally, total


class Circumstances(NamedTuple):
    has_patch: bool
    has_reports: bool
    lacking: Sequence[str]  # flags with neither a report nor carried data
    branch: str | None
    patch_lines: int  # of the whole patch
    unmeasured: Sequence[str]
    baseline: str  # how to name it


class _Ruling(NamedTuple):
    status: Status
    description: str
    actual: Fraction | None = None
    target: Fraction | None = None


def gate_rules(settings: Settings, flags: Iterable[str]) -> list[GateRule]:
    rules = list(settings.gates)
    for name in dict.fromkeys([*(rule.name for rule in settings.flags), *flags]):
        own = settings.flag_rule(name).gates
        rules += [rule._replace(label=rule.label + name, flags=name.__eq__) for rule in own]
    names = set()
    for rule in rules:
        if rule.name.lower() in names:  # GitHub ignores case in the names of statuses
            raise SettingsError(f"Two gates are named {rule.name}. Rename one of the flags, components or statuses.")
        names.add(rule.name.lower())
    return rules


def decide(
    rules: Iterable[GateRule], scope: Callable[[GateRule], Scope], now: Circumstances, settings: Settings
) -> Iterator[Gate]:
    def gate(name: str, ruling: _Ruling, informational: bool) -> Gate:
        actual, target = (None if n is None else settings.rounding.number(n) for n in (ruling.actual, ruling.target))
        suffix = " (informational)" if informational and ruling.status == "failed" else ""
        return Gate(name, ruling.status, informational, actual, target, ruling.description + suffix)

    for rule in rules:
        off_branch = rule.branches and now.branch and not rule.branches(now.branch)
        if not off_branch and (now.has_patch or not rule.only_pulls):
            judge = {"patch": _patch, "project": _project, "changes": _changes}[rule.kind]
            ruling = judge(rule, scope(rule), now, settings)
            if ruling.status == "failed" and not now.has_reports:
                ruling = ruling._replace(status="skipped", description=f"{ruling.description}; no report in this run")
            yield gate(rule.name, ruling, rule.informational or settings.informational)
    if settings.unmeasured == "fail":
        ruling = _Ruling("passed", "No changed file lacks coverage data")
        if now.unmeasured:
            ruling = _Ruling("failed", f"No coverage data for {counted(len(now.unmeasured), 'changed file')}")
        yield gate("unmeasured", ruling, settings.informational)


def _patch(rule: GateRule, scope: Scope, now: Circumstances, settings: Settings) -> _Ruling:
    percent, actual = settings.rounding.percent, scope.patch.coverage
    if rule.flags and not scope.ran:
        return _Ruling("skipped", "No report for its flags in this run", None, rule.target)
    if actual is None:
        lacking = sum(not rule.paths or rule.paths(path) for path in now.unmeasured if not rule.flags)
        but = f", but there is no data for {counted(lacking, 'changed file')}" if lacking else ""
        return _Ruling("passed", f"Coverage not affected{but}", None, rule.target)
    hit = f"{percent(actual)} of diff hit"
    if now.patch_lines < settings.min_patch_lines:
        return _Ruling(
            "skipped", f"{hit} (fewer than {counted(settings.min_patch_lines, 'line')}, so not judged)", actual
        )
    target, source = rule.target, ""
    if target is None and scope.base:
        target = scope.base.coverage
    if target is None and rule.without_base == "skip":
        target, source = scope.outside_patch.coverage, ", the coverage outside the patch"
    if target is None:
        return _no_base(rule, f"{hit} (no baseline and no other code to take a target from)", actual)
    return _against(target, actual, hit, source, rule, settings)


def _project(rule: GateRule, scope: Scope, now: Circumstances, settings: Settings) -> _Ruling:
    percent, actual = settings.rounding.percent, scope.head.coverage
    if actual is None:
        return _no_base(rule, "No coverage data to judge", None)
    if rule.target is not None:
        ruling = _against(rule.target, actual, percent(actual), "", rule, settings)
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
    """The sentence gives the baseline as stored. The ruling is on what the author changed."""
    removed, entered = total(row.removed for row in scope.rows), total(row.entered for row in scope.rows)

    def why_it_holds(kept: Tally) -> str | None:
        bases = {"other commits": kept + removed}
        if rule.removed_code == "adjust_base":
            bases["removed code"] = kept
        bases["old code that the baseline did not measure"] = kept + entered + removed
        known = ((why, tally.coverage) for why, tally in bases.items() if tally.coverage is not None)
        return next((why for why, coverage in known if actual >= coverage - rule.tolerance), None)

    why = why_it_holds(total(row.kept for row in scope.rows))
    passed = why is not None
    description = (
        f"{settings.rounding.percent(actual)} ({settings.rounding.change(actual - base)}) compared to {now.baseline}"
    )
    if not passed and now.lacking and any(row.head is None and row.lost for row in scope.rows):
        return _Ruling("skipped", f"{description}, not judged because {now.lacking[0]} has no data", actual, base)
    if passed != bool(why_it_holds(total(row.kept_if_others or row.kept for row in scope.rows))):
        return _Ruling(
            "skipped", f"{description}, not judged because later commits on the base may be why", actual, base
        )
    if passed and actual < base - rule.tolerance:
        description += f", passed because the drop comes from {why}"
    elif not passed and actual >= base - rule.tolerance:
        description += ", failed because the gain comes from other commits"
    return _Ruling("passed" if passed else "failed", description, actual, base)


def _rescue(rule: GateRule, scope: Scope) -> str | None:
    if any(row.lost or row.gained for row in scope.rows):
        return None
    if rule.removed_code == "fully_covered_patch" and not scope.patch.missing:
        return "the patch is fully covered and nothing else changed"
    if (
        rule.removed_code == "removals_only"
        and not scope.patch.lines
        and total(row.removed for row in scope.rows).lines > 0
    ):
        return "this change only removed code"
    return None
