"""The steps from a session to an outcome."""

from collections.abc import Callable
from typing import NamedTuple

from covbot.analysis.judge import judge
from covbot.model.listing import Detail
from covbot.model.outcome import Commits, Context, Outcome
from covbot.model.snapshot import Snapshot
from covbot.pipeline.baselines import find_baseline
from covbot.pipeline.evidence import check_evidence
from covbot.pipeline.inputs import find_reports
from covbot.pipeline.pool import open_pool
from covbot.pipeline.reports import are_several_large, read_reports, start_reading
from covbot.pipeline.revisions import Change, Patch, read_patch, settings_changes
from covbot.pipeline.session import Session
from covbot.pipeline.waivers import apply_waiver
from covbot.pipeline.workspace import is_much_to_parse, open_workspace
from covbot.settings.changes import SettingsChange


class Analysis(NamedTuple):
    change: Change
    outcome: Outcome
    detail: Detail
    snapshot: Snapshot | None  # of the head; none without any coverage


def analyse(session: Session, change: Change, step: Callable[[str], None] = lambda _: None) -> Analysis:
    step("Reading the change")
    inputs = find_reports(session)
    patch = read_patch(session, change)
    about = _describe(session, change, patch, settings_changes(session, change, patch))

    is_large = is_much_to_parse(patch.diff, session.settings) or are_several_large(inputs)
    with open_pool(patch, worthwhile=is_large) as start:
        reading = start_reading(inputs, patch, start)  # the longest tasks go first
        workspace = open_workspace(session, patch, start)
        step("Reading the reports")
        reports, base_reports, about_reports = read_reports(session, change, inputs, patch, workspace, reading)
        about_evidence = check_evidence(session, change, inputs, reports, patch, workspace)
        step("Finding the baseline")
        baseline, about_baseline = find_baseline(session, change, reports, base_reports)
        step("Judging the change")
        notices = *inputs.notices, *about_evidence, *about_reports, *about_baseline
        outcome, detail, snapshot = judge(about, patch.diff, reports, baseline, notices, workspace, session.settings)

    settings, packed = session.settings, [trial for report in reports for trial in report.trials]
    if (packed or settings.mutate or settings.mutants or settings.unchecked == "fail") and settings.format != "ranges":
        from covbot.pipeline.mutants import find_unchecked

        outcome = find_unchecked(session, outcome, detail, patch, packed, step)
    return Analysis(change, apply_waiver(session, outcome, patch), detail, snapshot)


def _describe(session: Session, change: Change, patch: Patch, edited: list[SettingsChange]) -> Outcome:
    """What is known of the outcome before any report is read."""
    settings = session.settings
    context = Context(
        name=settings.name,
        pr=session.run.pr or settings.pr,
        base_branch=change.base_branch,
        has_patch=change.has_patch,
        sections=settings.sections,
        uncommitted=patch.uncommitted,
        changed_settings=tuple(dict.fromkeys(key for file in edited for key in file.keys)),
    )
    warnings = *session.loaded.notices, *change.notices, *(file.notice for file in edited)
    return Outcome(Commits(change.base, change.head), context, warnings=warnings, rounding=settings.rounding)
