"""The sentences that the comment, the terminal and the HTML page share. All are plain text."""

from collections import defaultdict

from covbot.model.notice import Notice, counted
from covbot.model.outcome import Outcome


def verdict(outcome: Outcome) -> str:
    if outcome.verdict == "failed":
        return "Failed" if outcome.exit_code else "Failed (informational)"
    return "Passed" if any(gate.status == "passed" for gate in outcome.gates) else "Not judged"


def headline(outcome: Outcome) -> str:
    """Claims that all is covered only when every changed file was measured."""
    patch, unmeasured = outcome.patch, len(outcome.unmeasured)
    no_data = f"{counted(unmeasured, 'changed file')} {'has' if unmeasured == 1 else 'have'} no coverage data"
    if not outcome.context.has_patch:
        project = outcome.project.head.coverage
        return "No coverage data" if project is None else f"Project coverage is {outcome.rounding.percent(project)}"
    if patch.coverage is None:
        return no_data if unmeasured else "Coverage not affected"
    if patch.missing:
        percent = outcome.rounding.percent(patch.coverage)
        return f"Patch coverage is {percent} with {counted(patch.missing, 'line')} missing coverage"
    if unmeasured:
        return f"The measured lines are covered, but {no_data}"
    return "All modified and coverable lines are covered by tests"


def excused(outcome: Outcome) -> str:
    """`41 moved lines not counted`, or nothing."""
    moved = sum(len(file.moved_lines) for file in outcome.files)
    reformatted = sum(len(file.reformatted_lines) for file in outcome.files)
    parts = [
        counted(count, f"{kind} line") for count, kind in ((moved, "moved"), (reformatted, "reformatted")) if count
    ]
    return f"{' and '.join(parts)} not counted" if parts else ""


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
