"""The steps from a session to an outcome."""

from collections.abc import Callable
from typing import NamedTuple

from covbot.analysis.judge import Case, ChangedCode, judge
from covbot.analysis.patch.kinds import FileKinds
from covbot.analysis.patch.mechanical import find_excuses
from covbot.analysis.project.measured import measure, measured_languages
from covbot.model.listing import Detail
from covbot.model.outcome import Commits, Context, Outcome
from covbot.model.snapshot import Snapshot
from covbot.pipeline import inputs
from covbot.pipeline.background import in_background
from covbot.pipeline.baselines import given_baseline, stored_baseline
from covbot.pipeline.changed_code import open_workspace, read_edits
from covbot.pipeline.reports import Placer, place_head_reports, read_all, start_reading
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
    files = frozenset(repository.files())
    is_slow = not settings.diff and len(files) > _MANY_FILES
    read_change = in_background(lambda: read_patch(session, change, files), is_slow)
    raws = read_all(found)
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
    workspace = open_workspace(session, files, diff, sources, reports)
    kinds = FileKinds(workspace, settings, measured_languages(reports, baseline))
    edits = read_edits(diff, sources, kinds, reports, settings)
    excuses = find_excuses(diff, edits, workspace)
    measured = measure(reports, baseline, diff, excuses, settings)
    config = repository.relative(session.loaded.own_file) if session.loaded.own_file else None
    notices += changed_settings(diff, config, sources.lines)
    commits = Commits(change.base, change.head, baseline.snapshot.commit if baseline and not base_found else None)
    behind = baseline.behind if baseline else 0
    pr = session.run.pr or settings.pr
    context = Context(
        settings.name, pr, change.base_branch, change.has_patch, behind, settings.sections, patch.uncommitted
    )
    needs_time = bool(measured.carried) or not change.has_patch or session.run.kind == "push"
    time = repository.commit_time(change.head) if needs_time else 0
    branch = session.run.branch or (repository.branch() if any(gate.branches for gate in settings.gates) else None)
    code = ChangedCode(diff, edits, excuses, workspace, kinds)
    case = Case(code, measured, baseline, commits=commits, context=context, branch=branch, time=time, notices=notices)
    snapshot = measured.snapshot(change.head, time, settings.name) if measured.report_count else None
    outcome, detail = judge(case, settings)
    return Analysis(change, apply_waiver(session, outcome, diff, sources), detail, snapshot)
