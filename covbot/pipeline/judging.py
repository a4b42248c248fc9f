"""From the reports, the diff and the baseline to the outcome."""

from covbot.analysis.judge import Case, ChangedCode, judge
from covbot.analysis.patch.kinds import FileKinds
from covbot.analysis.patch.mechanical import find_excuses
from covbot.analysis.project.measured import measure, measured_languages
from covbot.model.listing import Detail
from covbot.model.outcome import Commits, Context, Outcome
from covbot.model.snapshot import Snapshot
from covbot.pipeline.changed_code import open_workspace, read_edits
from covbot.pipeline.material import Material
from covbot.pipeline.revisions import Change
from covbot.pipeline.session import Session


def judge_change(session: Session, change: Change, read: Material) -> tuple[Outcome, Detail, Snapshot | None]:
    """There is a snapshot only if the head has a whole set of coverage."""
    repository, settings, diff, baseline = session.repository, session.settings, read.diff, read.baseline
    workspace = open_workspace(session, read.files, diff, read.sources, read.reports)
    kinds = FileKinds(workspace, settings, measured_languages(read.reports, baseline))
    edits = read_edits(diff, read.sources, kinds, read.reports, settings)
    excuses = find_excuses(diff, edits, workspace)
    measured = measure(read.reports, baseline, diff, excuses, settings)

    needs_time = bool(measured.carried) or not change.has_patch or session.run.kind == "push"
    needs_branch = any(gate.branches for gate in settings.gates)
    stored = (baseline.snapshot.commit or None) if baseline else None  # one from --base-report has no commit
    case = Case(
        ChangedCode(diff, edits, excuses, workspace, kinds),
        measured,
        baseline,
        commits=Commits(change.base, change.head, stored),
        context=Context(
            name=settings.name,
            pr=session.run.pr or settings.pr,
            base_branch=change.base_branch,
            has_patch=change.has_patch,
            baseline_behind=baseline.behind if baseline else 0,
            sections=settings.sections,
            uncommitted=read.uncommitted,
        ),
        branch=session.run.branch or (repository.branch() if needs_branch else None),
        time=repository.commit_time(change.head) if needs_time else 0,
        notices=read.notices,
    )
    snapshot = measured.snapshot(change.head, case.time, settings.name) if measured.report_count else None
    return *judge(case, settings), snapshot
