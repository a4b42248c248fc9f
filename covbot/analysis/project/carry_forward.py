"""Following coverage through a diff."""

from collections.abc import Mapping

from covbot.analysis.patch.mechanical import Excuses, line_pairs
from covbot.model.coverage import HIT, PARTIAL, Coverage, FileCoverage, pack
from covbot.model.diff import Diff, by_old_path
from covbot.model.merge import best_classes, merge_coverage
from covbot.model.settings import Settings
from covbot.model.snapshot import Baseline, Suite


def follow(coverage: Coverage, diff: Diff) -> Coverage:
    """The same lines under their new paths and numbers. Removed lines drop out, and added ones have no class."""
    changes = by_old_path(diff)
    followed = {path: file for path, file in coverage.items() if path not in changes}
    for path, change in changes.items():
        if change.path and path in coverage:
            followed[change.path] = FileCoverage(change.shift(coverage[path].lines))
    return followed


def to_head(coverage: Coverage, baseline: Baseline, diff: Diff, excuses: Excuses) -> Coverage:
    """From the baseline's lines to the head's. Moved and reformatted code takes its class along."""
    at_base = follow(coverage, baseline.since)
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


def carry_forward(
    baseline: Baseline | None, diff: Diff, excuses: Excuses, ran: Mapping[str, object], settings: Settings
) -> dict[str, Suite]:
    """The suites that did not run and may be carried, laid over the head's lines."""
    carried = {}
    for name, suite in baseline.snapshot.flags.items() if baseline else ():
        rule = settings.flag_rule(name)
        if baseline and rule.carryforward and name not in ran:
            coverage = to_head(suite.coverage, baseline, diff, excuses)
            kept = {path: file for path, file in coverage.items() if not rule.paths or rule.paths(path)}
            carried[name] = Suite(kept, suite.commit, suite.time, suite.reports)
    return carried


def with_carried(fresh: Coverage, carried: Mapping[str, Suite], before: Coverage) -> Coverage:
    """This run's coverage merged with the carried suites'. `before` is the baseline's total, on the head's lines.

    A snapshot does not say which branches ran. Say the unit tests take an `if`'s true branch and the carried suite its
    false one: each has a partial, and together they had a hit. While both still have a partial, the line stays a hit.
    """
    if not carried:
        return fresh
    merged = dict(fresh)
    for path, old in merge_coverage(suite.coverage for suite in carried.values()).items():
        new, total = fresh.get(path), before.get(path, old)
        lines = bytearray(best_classes([old.lines, new.lines if new else b""]))
        for line, state in enumerate(old.lines) if PARTIAL in old.lines else ():
            if state == PARTIAL and total.at(line) == HIT and (new is None or new.at(line) == PARTIAL):
                lines[line] = HIT
        merged[path] = FileCoverage(bytes(lines))
    return merged
