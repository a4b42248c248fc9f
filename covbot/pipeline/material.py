"""Bringing the reports, the change and the baseline together."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from covbot.model.diff import Diff
from covbot.model.notice import Notice
from covbot.model.report import RawReport, Report
from covbot.model.snapshot import Baseline
from covbot.pipeline.baselines import given_baseline, stored_baseline
from covbot.pipeline.inputs import Found, Inputs, check_evidence
from covbot.pipeline.reports import Placer, place_head_reports
from covbot.pipeline.revisions import Change, Patch
from covbot.pipeline.session import Session
from covbot.pipeline.sources import Sources
from covbot.pipeline.uncommitted import check_uncommitted
from covbot.settings.changes import changed_settings


class Raw(NamedTuple):
    """The reports as their tools wrote them, and the change as git shows it."""

    files: frozenset[str]
    patch: Patch
    inputs: Inputs
    reports: Sequence[RawReport]
    base_found: Sequence[Found]
    base_reports: Callable[[], Sequence[RawReport]]  # which may still be being read


class Material(NamedTuple):
    """Everything that was read."""

    files: frozenset[str]
    diff: Diff
    uncommitted: bool
    sources: Sources
    reports: Sequence[Report]
    baseline: Baseline | None
    notices: Sequence[Notice]


def assemble(session: Session, change: Change, raw: Raw, step: Callable[[str], None]) -> Material:
    repository, settings, files, diff = session.repository, session.settings, raw.files, raw.patch.diff
    found, missing, about_inputs = raw.inputs
    sources = Sources(repository, raw.patch.committed, diff)
    placer = Placer(repository.root, files, sources.lines, settings)
    reports, about_reports = place_head_reports(found, raw.reports, placer, settings)
    about_evidence = check_evidence(found, missing, diff, settings)
    notices = [*session.loaded.notices, *change.notices, *about_inputs, *about_evidence, *about_reports]
    notices += check_uncommitted(session, diff, found, reports)

    step("Finding the baseline")
    if raw.base_found:
        baseline, problems = given_baseline(session, raw.base_found, raw.base_reports(), files, diff, sources)
    else:
        baseline, problems = stored_baseline(session, change, bool(reports))
    notices += problems

    config = repository.relative(session.loaded.own_file) if session.loaded.own_file else None
    notices += changed_settings(diff, config, sources.lines)
    return Material(files, diff, raw.patch.uncommitted, sources, reports, baseline, notices)
