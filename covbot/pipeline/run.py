"""The steps from a session to an outcome."""

from collections.abc import Callable
from typing import NamedTuple

from covbot.model.listing import Detail
from covbot.model.outcome import Outcome
from covbot.model.snapshot import Snapshot
from covbot.pipeline import inputs
from covbot.pipeline.background import in_background
from covbot.pipeline.baselines import given_baseline, stored_baseline
from covbot.pipeline.reports import Placer, place_head_reports, start_reading
from covbot.pipeline.revisions import Change, read_patch
from covbot.pipeline.session import Session
from covbot.pipeline.sources import Sources
from covbot.pipeline.uncommitted import check_uncommitted
from covbot.pipeline.waivers import apply_waiver
from covbot.settings.changes import changed_settings

_MANY_FILES = 500


class Analysis(NamedTuple):
    change: Change
    outcome: Outcome
    detail: Detail
    snapshot: Snapshot | None  # of the head; none without a whole set of coverage


def analyse(session: Session, change: Change, step: Callable[[str], None] = lambda _: None) -> Analysis:
    host, repository, settings = session.host, session.repository, session.settings
    found, missing, about_inputs = inputs.gather(settings, host.cwd, repository)
    base_found = inputs.require(settings.base_reports, host.cwd, repository) if found else []
    base_raw = start_reading(base_found)

    step("Reading the reports and the change")
    head_raw = start_reading(found, unless_huge=True)
    files = frozenset(repository.files())
    is_slow = not settings.diff and len(files) > _MANY_FILES
    read_change = in_background(lambda: read_patch(session, change, files), is_slow)
    # Loading the analysis takes as long as reading a report of 100,000 lines, so the two overlap.
    from covbot.pipeline.judging import Material, judge_change

    raws = head_raw()
    patch = read_change()
    diff = patch.diff
    sources = Sources(repository, patch.committed, diff)
    placer = Placer(repository.root, files, sources.lines, settings)
    reports, about_reports = place_head_reports(found, raws, placer, settings)
    about_evidence = inputs.check_evidence(found, missing, diff, settings)
    notices = [*session.loaded.notices, *change.notices, *about_inputs, *about_evidence, *about_reports]
    notices += check_uncommitted(session, diff, found, reports)

    step("Finding the baseline")
    if base_found:
        baseline, problems = given_baseline(session, base_found, base_raw(), files, diff, sources)
    else:
        baseline, problems = stored_baseline(session, change, bool(reports))
    notices += problems

    step("Reading the changed code")
    config = repository.relative(session.loaded.own_file) if session.loaded.own_file else None
    notices += changed_settings(diff, config, sources.lines)
    read = Material(files, diff, patch.uncommitted, sources, reports, baseline, notices)
    outcome, detail, snapshot = judge_change(session, change, read)
    return Analysis(change, apply_waiver(session, outcome, diff, sources), detail, snapshot)
