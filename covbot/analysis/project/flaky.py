"""Flaky lines: those whose class keeps changing on the base branch while their text stays the same.

A line that is hit, missed, hit and missed in four snapshots has flipped three times, which makes it flaky. A line that
lost its test and got it back has flipped twice, and is not.
"""

from covbot.analysis.project.compare import follow
from covbot.model.coverage import NONE, Coverage, FileCoverage, pack
from covbot.model.diff import Diff, by_old_path
from covbot.model.merge import merge_coverage
from covbot.model.outcome import FlakyLines
from covbot.model.snapshot import WINDOW, Flips, History, Snapshot

_FLAKY_FROM = 3  # flips
_STEPS = WINDOW - 1
_STAYED = bytes([NONE])


def next_history(previous: Snapshot, previous_id: str, diff: Diff, snapshot: Snapshot) -> History:
    """The history of `snapshot`, from that of the one before it and the diff between their commits."""
    history = previous.history
    flags = {
        name: _next_flips(history.flags.get(name, {}), previous.flags[name].coverage, diff, suite.coverage)
        for name, suite in snapshot.flags.items()
        if name in previous.flags
    }
    # A suite that did not run this time keeps what is known of it.
    flags |= {name: _next_flips(flips, {}, diff, {}) for name, flips in history.flags.items() if name not in flags}
    return History(
        sources=(previous_id, *history.sources)[:_STEPS],
        total=_next_flips(history.total, previous.coverage, diff, snapshot.coverage),
        flags={name: flips for name, flips in flags.items() if flips},
    )


def flaky_lines(flips: Flips) -> Coverage:
    """Lists only the flaky lines, each with the worst class that it has flipped to or from."""
    found = {}
    for path, lines in flips.items():
        flipped = {line: steps.replace(_STAYED, b"") for line, steps in lines.items()}
        if worst := {line: min(classes) for line, classes in flipped.items() if len(classes) >= _FLAKY_FROM}:
            found[path] = FileCoverage(pack(worst))
    return found


def all_flaky_lines(history: History) -> list[FlakyLines]:
    """The lines that are flaky in the total or under any flag, by path."""
    merged = merge_coverage(map(flaky_lines, (history.total, *history.flags.values())))
    return [FlakyLines(path, tuple(merged[path].listed())) for path in sorted(merged)]


def _next_flips(flips: Flips, before: Coverage, diff: Diff, now: Coverage) -> Flips:
    result = _one_step_older(flips, diff)
    for path, old in follow(before, diff).items():
        new = now.get(path, old)
        if new.lines == old.lines:
            continue
        # A line that one side does not list has no class there, so a lost report flips nothing.
        for line, classes in enumerate(zip(old.lines, new.lines, strict=False)):
            if classes[0] != classes[1] and NONE not in classes:
                lines = result.setdefault(path, {})
                lines[line] = bytes([min(classes)]) + lines.get(line, b"")[1:]
    return result


def _one_step_older(flips: Flips, diff: Diff) -> dict[str, dict[int, bytes]]:
    """Follows the lines through the diff. A line that was edited or removed loses its past."""
    changes = by_old_path(diff)
    result: dict[str, dict[int, bytes]] = {}
    for old_path, lines in flips.items():
        change = changes.get(old_path)
        path = change.path if change else old_path
        for old_line, steps in lines.items():
            line = change.new_line(old_line) if change else old_line
            if path and line and (recent := (_STAYED + steps)[:_STEPS].rstrip(_STAYED)):
                result.setdefault(path, {})[line] = recent
    return result
