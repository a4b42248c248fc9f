"""The headline and the other sentences that the comment, the terminal and the page share. All are plain text."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from typing import Literal

from covbot.model.notice import Notice, counted, some
from covbot.model.outcome import ChangedFile, Component, Flag, Gate, Outcome, Reason
from covbot.render.figures import percent

# `failed` blocks the merge. `caution` does not, but a reviewer should look. `neutral` is for a run that judged nothing.
Severity = Literal["failed", "caution", "passed", "neutral"]

_ALL_COVERED = "All modified and coverable lines are covered by tests"

# Why a line is not counted, as `--explain` and the page say it beside the line.
REASONS: dict[Reason, str] = {
    "moved": "moved from elsewhere",
    "reformatted": "only its layout changed",
    "retyped": "only its types changed",
    "renamed": "only names changed",
    "inherited": "as untested before the change",
    "test": "test code",
    "generated": "generated code",
    "excluded": "excluded from coverage",
    "unreachable": "can never run",
    "ignored": "ignored by the settings",
    "not-code": "nothing to run",
}
# The reasons that a summary mentions. Generated code is counted in files, and the others surprise nobody.
_NOTABLE: tuple[Reason, ...] = ("moved", "reformatted", "renamed", "retyped", "inherited", "excluded", "unreachable")

# Up to this many gates, flags or components are all shown. Of more, only those that tell something about the change.
_FEW = 6

Part = Flag | Component


def severity(outcome: Outcome) -> Severity:
    """Decides the icon or the colour beside the headline."""
    if outcome.exit_code:
        return "failed"
    unseen_function = outcome.uncalled and not outcome.patch.missing
    if (
        outcome.verdict == "failed"
        or outcome.unmeasured
        or outcome.unchecked
        or unseen_function
        or _other_loss(outcome)
    ):
        return "caution"
    if any(notice.code == "missing-reports" for notice in outcome.warnings) and outcome.context.loss_in_doubt:
        return "neutral"
    return "passed" if any(gate.status == "passed" for gate in outcome.gates) else "neutral"


def headline(outcome: Outcome) -> str:
    """The worst fact: a gate that blocks, else another failed gate, else a loss of coverage, else the patch."""
    failed = [gate for gate in outcome.gates if gate.status == "failed"]
    if failed:
        return _failed_gate(next((gate for gate in failed if gate.blocks), failed[0]), outcome)
    if not outcome.context.has_patch:
        project = outcome.project.head.coverage
        return "No coverage data" if project is None else f"Project coverage is {outcome.rounding.percent(project)}"
    if fact := _other_loss(outcome) or _patch_gaps(outcome):
        return f"{fact}, and {_no_data(outcome)}" if outcome.unmeasured else fact
    if outcome.unmeasured:
        return f"The measured lines are covered, but {_no_data(outcome)}" if outcome.patch.lines else _no_data(outcome)
    if outcome.uncalled:
        return _uncalled(outcome)
    if outcome.unchecked:
        return f"The patch is covered, but {_unchecked(outcome)}"
    return _all_is_well(outcome)


def _failed_gate(gate: Gate, outcome: Outcome) -> str:
    kind = gate.name.partition("/")[0]
    if kind == "patch" and outcome.unreported:
        count = len(outcome.unreported)
        what = outcome.unreported[0] if count == 1 else f"{count:,} changed files"
        return f"The tests that measure {what} did not report"
    if kind == "project" and any(notice.code == "missing-reports" for notice in outcome.warnings):
        return "Reports are missing, so project coverage reads too low"
    if kind in ("patch", "project"):
        return _missed_target(gate, outcome)
    if kind == "changes" and outcome.project.base is None:
        return f"The {gate.name} gate has no baseline to compare with"
    if kind == "changes" and _other_loss(outcome):
        return _other_loss(outcome)
    if kind == "unmeasured" and outcome.unmeasured:
        return _no_data(outcome)
    if kind == "uncalled" and outcome.uncalled:
        return _uncalled(outcome)
    if kind == "unchecked" and outcome.unchecked:
        return _unchecked(outcome)
    if kind == "files" and gate.target is not None:
        return f"Not every changed file reaches {_shown(gate.target, outcome)} patch coverage"
    return f"The {gate.name} gate failed"


def _missed_target(gate: Gate, outcome: Outcome) -> str:
    kind, _, label = gate.name.partition("/")
    if gate.actual is None:
        return f"The {gate.name} gate has no coverage data to judge"
    if gate.target is None:
        return f"The {gate.name} gate has no baseline to compare with"
    name = f"{kind.capitalize()} coverage{f' of {label}' if label else ''}"
    actual, target = _shown(gate.actual, outcome), _shown(gate.target, outcome)
    # Even the main gate can be limited to some paths or flags, and then the whole's figures are not its own.
    if gate.name == "patch" and outcome.patch.missing and actual == percent(outcome.patch, outcome.rounding):
        return _only_old_gaps(outcome, gate.target) or _patch_gaps(outcome)
    if actual == target:
        return f"{name} is just below the target of {target}"
    if gate.actual > gate.target:  # others' commits made up for the author's loss
        return f"This change lowers {name[0].lower()}{name[1:]}"
    if gate.name == "project" and target == percent(outcome.project.base, outcome.rounding):
        return f"{name} fell from {target} to {actual}"
    return f"{name} is {actual}, below the target of {target}"


def _other_loss(outcome: Outcome) -> str:
    """Coverage that was lost besides the patch's own gaps, or nothing."""
    if not outcome.context.has_patch or outcome.context.loss_in_doubt:
        return ""
    project, movement = outcome.project, _movement(outcome)
    if outcome.removed_tests and not project.base and not outcome.patch.lines:
        return "This change removes tests, and there is no baseline to show what that costs"
    fall = f"Project coverage {movement}" if movement.startswith("fell") else ""
    if lines := lost(outcome):
        if fall:
            return f"{fall}: {lines}"
        gained = _gained_count(outcome)
        return f"{lines} while {gained:,} gained it" if gained else lines
    # Deleting tested code lowers the figure too, and so do flaky lines and others' commits since the baseline.
    if not project.base or outcome.context.baseline_behind:
        return ""
    return fall if project.head.missing - project.base.missing > outcome.patch.missing + _flaky_count(outcome) else ""


def _all_is_well(outcome: Outcome) -> str:
    if outcome.context.loss_in_doubt:
        return _ALL_COVERED if outcome.patch.lines else "No new lines to cover"
    project, movement = outcome.project, _movement(outcome)
    if outcome.patch.lines:
        return f"The patch is covered, but project coverage {movement}" if movement.startswith("fell") else _ALL_COVERED
    if movement:
        return f"No new lines to cover; project coverage {movement}"
    if gained := _gained_count(outcome):
        return f"No new lines to cover; {counted(gained, 'line')} gained coverage"
    # Without a baseline, nothing shows that the change did not delete tests.
    unchanged = project.base is not None and project.base.coverage == project.head.coverage
    return "Coverage not affected" if unchanged else "No new lines to cover"


def _movement(outcome: Outcome) -> str:
    """`fell from 88.00% to 36.00%`, or nothing if the project's figure reads as before."""
    head, base = outcome.project.head, outcome.project.base
    if base is None or base.coverage is None or head.coverage is None:
        return ""
    before, after = percent(base, outcome.rounding), percent(head, outcome.rounding)
    return "" if before == after else f"{'fell' if head.coverage < base.coverage else 'rose'} from {before} to {after}"


def _inherited_count(outcome: Outcome) -> int:
    return sum(len({*file.inherited_lines} & {*file.missed_lines, *file.partial_lines}) for file in outcome.files)


def _only_old_gaps(outcome: Outcome, target: float) -> str:
    """For a patch that would reach its target without the gaps that the author found there."""
    patch, old = outcome.patch, _inherited_count(outcome)
    if not old or 100 * patch.hits < target * (patch.lines - old):
        return ""
    cause = f"only because of {counted(old, 'line')} that had no test before"
    return f"Patch coverage of {percent(patch, outcome.rounding)} fails {cause}: add a test, or set inherited to excuse"


def _patch_gaps(outcome: Outcome) -> str:
    if not outcome.patch.missing:
        return ""
    lines = counted(outcome.patch.missing, "line")
    return f"Patch coverage is {percent(outcome.patch, outcome.rounding)} with {lines} missing coverage"


def lacks_data_in_part(outcome: Outcome) -> bool:
    """Whether a file that is named as having no data has some for its other lines."""
    return any(file.unlisted_lines and file.state == "measured" for file in outcome.unmeasured_files)


def _no_data(outcome: Outcome) -> str:
    count = len(outcome.unmeasured)
    lack = "code without coverage data" if lacks_data_in_part(outcome) else "no coverage data"
    return f"{counted(count, 'changed file')} {'has' if count == 1 else 'have'} {lack}"


def _uncalled(outcome: Outcome) -> str:
    count = len(outcome.uncalled)
    return f"No test calls {outcome.uncalled[0].function if count == 1 else f'{count:,} new or changed functions'}"


def _unchecked(outcome: Outcome) -> str:
    return f"{counted(len(outcome.unchecked), 'changed line')} can be broken without a test failing"


def _gained_count(outcome: Outcome) -> int:
    return sum(len(change.gained_lines) for change in outcome.indirect)


def _flaky_count(outcome: Outcome) -> int:
    return sum(len(file.lines) for file in outcome.flaky)


def _shown(figure: float, outcome: Outcome) -> str:
    """A gate's figure, which is rounded already."""
    return f"{figure:.{outcome.rounding.precision}f}%"


def verdict(outcome: Outcome) -> str:
    if outcome.exit_code:
        return "Failed"
    if outcome.verdict == "failed":
        return "Failed (waived)" if waiver(outcome) else "Failed (informational)"
    return "Passed" if any(gate.status == "passed" for gate in outcome.gates) else "Not judged"


def waiver(outcome: Outcome) -> str:
    """`Waived: label coverage-waived`, or nothing."""
    causes = list(dict.fromkeys(gate.waived for gate in outcome.gates if gate.waived))
    return f"Waived: {some(causes)}" if causes else ""


def gate_description(gate: Gate) -> str:
    """The gate's own sentence, which ends by saying why if the gate failed and does not block."""
    if gate.status != "failed" or gate.blocks:
        return gate.description
    sentence = gate.description.removesuffix(" (informational)")
    return f"{sentence} (waived: {gate.waived})" if gate.waived else f"{sentence} (informational)"


def notable_gates(gates: Sequence[Gate]) -> tuple[list[Gate], str]:
    """The gates to show, and a phrase for the rest."""
    shown = [gate for gate in gates if len(gates) <= _FEW or gate.status == "failed" or "/" not in gate.name]
    statuses = Counter(gate.status for gate in gates) - Counter(gate.status for gate in shown)
    rest = ", ".join(f"{count:,} {status}" for status, count in sorted(statuses.items()))
    return shown, rest and f"{counted(len(gates) - len(shown), 'more gate')}: {rest}"


def notable_parts(parts: Sequence[Part], noun: str) -> tuple[list[Part], list[Part], str]:
    """The flags or components to show, the others, and a phrase for those: `43 flags carried forward`."""
    shown, others = [], []
    for part in parts:
        is_carried = isinstance(part, Flag) and part.carried
        has_moved = part.base is not None and part.base.coverage != part.head.coverage
        if len(parts) <= _FEW or part.patch.lines or (has_moved and not is_carried):
            shown.append(part)
        else:
            others.append(part)
    carried = sum(isinstance(part, Flag) and part.carried for part in others)
    counts = {"carried forward": carried, "with nothing in the patch": len(others) - carried}
    return shown, others, ", ".join(f"{counted(count, noun)} {what}" for what, count in counts.items() if count)


def inherited(outcome: Outcome) -> str:
    """`3 of these 4 lines had no test before`, or nothing. Views put it after the lines that need tests."""
    missing = outcome.patch.missing
    old = _inherited_count(outcome)
    if not old:
        return ""
    if outcome.unmeasured:  # "these" could be taken for the lines without data
        return f"{old:,} of {counted(missing, 'uncovered line')} had no test before"
    if old < missing:
        return f"{old:,} of these {missing:,} lines had no test before"
    return f"{'This line' if old == 1 else f'These {old:,} lines'} had no test before either"


def loss(outcome: Outcome) -> str:
    """Which tests went, which files lost coverage, and what to do. Nothing if the change removed no test."""
    if not outcome.removed_tests:
        return ""
    removed = f"This change removes tests ({some(outcome.removed_tests)})"
    if files := [change.path for change in outcome.indirect if change.lost_lines]:
        return f"{removed}, and lines of {some(files)} lost coverage. Restore them, or test those lines another way"
    if outcome.project.base is None and not outcome.patch.lines:
        return f"{removed}. Check that other tests run the same code"
    return ""


def not_counted(file: ChangedFile) -> dict[Reason, Sequence[int]]:
    """The file's lines that left the patch for a reason worth mentioning."""
    # A result that an older covbot saved has only the first two lists.
    lines: dict[Reason, Sequence[int]] = {"moved": file.moved_lines, "reformatted": file.reformatted_lines}
    lines |= {entry.reason: entry.lines for entry in file.uncounted}
    return {reason: lines[reason] for reason in _NOTABLE if lines.get(reason)}


def excused(outcome: Outcome) -> str:
    """`41 moved lines, 2 renamed lines and 1 generated file not counted`, or nothing."""
    counts: Counter[Reason] = Counter()
    for file in outcome.files:
        counts.update({reason: len(lines) for reason, lines in not_counted(file).items()})
    parts = [counted(counts[reason], f"{reason} line") for reason in _NOTABLE if counts[reason]]
    if generated := sum(file.generated for file in outcome.files):
        parts.append(counted(generated, "generated file"))
    if not parts:
        return ""
    return f"{', '.join(parts[:-1])}{' and ' if len(parts) > 1 else ''}{parts[-1]} not counted"


def lost(outcome: Outcome) -> str:
    """`3 lines outside the patch lost coverage`, or nothing."""
    count = sum(len(change.lost_lines) for change in outcome.indirect)
    return f"{counted(count, 'line')} outside the patch lost coverage" if count else ""


def flaky(outcome: Outcome) -> str:
    """`2 flaky lines not held against this change`, or nothing."""
    count = _flaky_count(outcome)
    return f"{counted(count, 'flaky line')} not held against this change" if count else ""


def tried(outcome: Outcome) -> str:
    """`Tests noticed 6 of 7 mutants tried; 3 more were not tried`, or nothing."""
    if outcome.mutants is None or not outcome.context.has_patch:
        return ""
    tried, survived, untried = outcome.mutants
    if not tried:
        return f"{counted(untried, 'mutant')} not tried" if untried else "No mutant is in a changed statement that ran"
    rest = f"; {untried:,} more not tried" if untried else ""
    return f"Tests noticed {tried - survived:,} of {counted(tried, 'mutant')}{rest}"


def subject(outcome: Outcome) -> str:
    """What was judged: `9c1e77b`, `uncommitted work on top of 9c1e77b`, or nothing."""
    head = (outcome.commits.head or "")[:7]
    if outcome.context.uncommitted:
        return f"uncommitted work on top of {head}" if head else "uncommitted work"
    return head


def warnings(outcome: Outcome, most: int = 3) -> list[str]:
    """The messages, with at most a few of each kind."""
    kinds: defaultdict[str, list[Notice]] = defaultdict(list)
    for notice in outcome.warnings:
        kinds[notice.code].append(notice)
    messages = []
    for code, notices in kinds.items():
        messages += [notice.message for notice in notices[:most]]
        if len(notices) > most:
            messages.append(f"{counted(len(notices) - most, f'more {code} warning')} left out; the JSON has them all.")
    return messages
