"""This run's coverage: its reports merged, with the suites that were carried forward."""

from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple

from covbot.analysis.patch.mechanical import Excuses, line_pairs
from covbot.analysis.project.compare import follow
from covbot.analysis.project.scopes import Layer
from covbot.languages.registry import language_name
from covbot.model.coverage import HIT, PARTIAL, Coverage, FileCoverage, pack
from covbot.model.diff import Diff
from covbot.model.merge import best_classes, merge_coverage
from covbot.model.report import Report
from covbot.model.settings import FlagRule, Settings
from covbot.model.snapshot import Baseline, History, Snapshot, Suite

_Follow = Callable[[Coverage], Coverage]  # from the baseline's lines to the head's


class Measured(NamedTuple):
    reports: Sequence[Report]
    fresh: Coverage
    flags: Mapping[str, Coverage]  # those that ran
    carried: Mapping[str, Suite]
    total: Coverage
    lacking: Sequence[FlagRule]  # the suites that were to be carried, and that the baseline does not have
    # The worst class of each flaky line, by the head's line numbers: under `None` for the total, and for each flag.
    flaky: Mapping[str | None, Coverage]
    replaced: int = 0  # the reports of suites that are not carried, since their files are gone or have fresh data

    @property
    def awaited(self) -> list[str]:
        """The names of the lacking suites whose reports this run was told to read."""
        return [rule.name for rule in self.lacking if rule.reports]

    @property
    def report_count(self) -> int:
        return len(self.reports) + _report_count(self.carried)

    def snapshot(self, commit: str, time: int, name: str | None = None) -> Snapshot:
        flags = {
            flag: Suite(coverage, commit, time, sum(report.flag == flag for report in self.reports))
            for flag, coverage in self.flags.items()
        }
        return Snapshot(commit, time, self.total, self.report_count, {**flags, **self.carried}, name)


def measured_languages(reports: Sequence[Report], baseline: Baseline | None) -> set[str]:
    """The languages in the reports or in the baseline. A language whose report got lost is still expected."""
    paths = {path for report in reports for path in report.coverage}
    paths.update(baseline.snapshot.coverage if baseline else ())
    return {name for name in map(language_name, paths) if name}


def measure(
    reports: Sequence[Report], baseline: Baseline | None, diff: Diff, excuses: Excuses, settings: Settings
) -> Measured:
    fresh = merge_coverage(report.coverage for report in reports)
    names = sorted({report.flag for report in reports if report.flag})
    flags = {name: merge_coverage(report.coverage for report in reports if report.flag == name) for name in names}
    wanted = [rule for rule in settings.flags if rule.carryforward and rule.name not in flags] if reports else []
    if not baseline:
        return Measured(reports, fresh, flags, carried={}, total=fresh, lacking=wanted, flaky={})

    def to_head(coverage: Coverage) -> Coverage:
        return _followed_with_excuses(follow(coverage, baseline.since), diff, excuses)

    stored = baseline.snapshot
    on_offer = _suites_to_carry(stored, flags, to_head, settings)
    if not reports and _report_count(on_offer) < stored.reports:
        on_offer = {}  # the carried suites alone are only a part of the project, and would be shown as all of it
    carried = _without_fresh_files(_still_there(on_offer, flags, stored), reports, stored)
    return Measured(
        reports=reports,
        fresh=fresh,
        flags=flags,
        carried=carried,
        total=_with_carried(fresh, carried, to_head(stored.coverage)) if carried else fresh,
        lacking=[rule for rule in wanted if rule.name not in on_offer],
        flaky=_flaky(stored.history, to_head),
        replaced=_report_count(on_offer) - _report_count(carried),
    )


def as_counted(measured: Measured, baseline: Baseline | None, settings: Settings) -> tuple[Layer, dict[str, Layer]]:
    """The total and each flag, with today's `ignore` and `partials` applied to the head and the baseline alike."""

    counted = settings.counted

    def layer(name: str | None, fresh: Coverage | None, head: Coverage, base: Snapshot | Suite | None) -> Layer:
        now = counted(head)
        ran = None if fresh is None else now if fresh is head else counted(fresh)
        return Layer(ran, now, counted(base.coverage) if base and head else None, measured.flaky.get(name, {}))

    stored = baseline.snapshot.flags if baseline else {}
    flags = {name: layer(name, coverage, coverage, stored.get(name)) for name, coverage in measured.flags.items()}
    flags |= {name: layer(name, None, suite.coverage, stored[name]) for name, suite in measured.carried.items()}
    whole = layer(None, measured.fresh, measured.total, baseline.snapshot if baseline else None)
    return whole, dict(sorted(flags.items()))


def _report_count(suites: Mapping[str, Suite]) -> int:
    return sum(suite.reports for suite in suites.values())


def _suites_to_carry(
    stored: Snapshot, ran: Mapping[str, Coverage], to_head: _Follow, settings: Settings
) -> dict[str, Suite]:
    """The suites that did not run and may be carried, laid over the head's lines."""
    carried = {}
    for name, suite in stored.flags.items():
        rule = settings.flag_rule(name)
        if rule.carryforward and name not in ran:
            kept = {path: file for path, file in to_head(suite.coverage).items() if not rule.paths or rule.paths(path)}
            carried[name] = suite._replace(coverage=kept)
    return carried


def _still_there(carried: dict[str, Suite], ran: Mapping[str, Coverage], stored: Snapshot) -> dict[str, Suite]:
    """Less the suites that were deleted or renamed, which would be carried for ever and hide every later loss.

    A suite has a new name if flags that the baseline lacks list each of its files, and run each line that it ran.
    """
    if not carried:
        return carried
    new = merge_coverage(coverage for name, coverage in ran.items() if name not in stored.flags)

    def adds_nothing(old: Coverage) -> bool:
        if not old.keys() <= new.keys():
            return False
        return all(best_classes([file.lines, new[path].lines]) == new[path].lines for path, file in old.items())

    return {name: suite for name, suite in carried.items() if not adds_nothing(suite.coverage)}


def _without_fresh_files(carried: dict[str, Suite], reports: Sequence[Report], stored: Snapshot) -> dict[str, Suite]:
    """Where all of the baseline's reports had flags, one without a flag must be of some of those same suites."""
    if not carried or stored.reports > _report_count(stored.flags):
        return carried
    listed = {path for report in reports if not report.flag for path in report.coverage}
    kept = {}
    for name, suite in carried.items():
        if others := {path: file for path, file in suite.coverage.items() if path not in listed}:
            kept[name] = suite._replace(coverage=others)
    return kept


def _flaky(history: History, to_head: _Follow) -> dict[str | None, Coverage]:
    from covbot.analysis.project.flaky import flaky_lines

    histories = [(None, history.total), *history.flags.items()]
    return {name: to_head(lines) for name, flips in histories if (lines := flaky_lines(flips))}


def _followed_with_excuses(at_base: Coverage, diff: Diff, excuses: Excuses) -> Coverage:
    """From the base's lines to the head's. Moved and reformatted code takes its class along."""
    followed = dict(follow(at_base, diff))
    for path, found in excuses.items():
        taken = {
            new: state
            for excuse in found
            for old, new in (line_pairs(excuse) if excuse.old_path in at_base else ())
            if (state := at_base[excuse.old_path].at(old))
        }
        if taken:
            followed[path] = FileCoverage(best_classes([followed.get(path, FileCoverage()).lines, pack(taken)]))
    return followed


def _with_carried(fresh: Coverage, carried: Mapping[str, Suite], before: Coverage) -> Coverage:
    """This run's coverage merged with the carried suites'. `before` is the baseline's total, on the head's lines.

    A snapshot does not say which branches ran. Say the unit tests take an `if`'s true branch and the carried suite its
    false one: each has a partial, and together they had a hit. While both still have a partial, the line stays a hit.
    """
    merged = dict(fresh)
    for path, old in merge_coverage(suite.coverage for suite in carried.values()).items():
        new, total = fresh.get(path), before.get(path, old)
        lines = bytearray(best_classes([old.lines, new.lines if new else b""]))
        for line, state in enumerate(old.lines) if PARTIAL in old.lines else ():
            if state == PARTIAL and total.at(line) == HIT and (new is None or new.at(line) == PARTIAL):
                lines[line] = HIT
        merged[path] = FileCoverage(bytes(lines))
    return merged
