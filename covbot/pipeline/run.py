"""The steps from a session to an outcome."""

from collections.abc import Callable
from typing import NamedTuple

from covbot.model.listing import Detail
from covbot.model.outcome import Outcome
from covbot.model.snapshot import Snapshot
from covbot.pipeline import inputs
from covbot.pipeline.background import in_background
from covbot.pipeline.reading import are_huge, read_all, start_reading
from covbot.pipeline.revisions import Change, read_patch
from covbot.pipeline.session import Session

_MANY_FILES = 500


class Analysis(NamedTuple):
    change: Change
    outcome: Outcome
    detail: Detail
    snapshot: Snapshot | None  # of the head; none without a whole set of coverage


def analyse(session: Session, change: Change, step: Callable[[str], None] = lambda _: None) -> Analysis:
    host, repository, settings = session.host, session.repository, session.settings
    head = inputs.gather(settings, host.cwd, repository)
    base_found = inputs.require(settings.base_reports, host.cwd, repository) if head.found else []

    step("Reading the reports and the change")
    base_reports = start_reading(base_found)
    head_reports = None if are_huge(head.found) else start_reading(head.found)
    files = frozenset(repository.files())
    is_slow = not settings.diff and len(files) > _MANY_FILES
    read_change = in_background(lambda: read_patch(session, change, files), is_slow)
    # Loading the rest of covbot takes as long as reading a report of 100,000 lines, so the two overlap.
    from covbot.pipeline.changed_code import load_parsers
    from covbot.pipeline.judging import judge_change
    from covbot.pipeline.material import Raw, assemble
    from covbot.pipeline.waivers import apply_waiver

    if head_reports:
        patch = read_change()
        load_parsers(patch.diff, settings)
        raws = head_reports()
    else:
        raws = read_all(head.found)
        patch = read_change()
    read = assemble(session, change, Raw(files, patch, head, raws, base_found, base_reports), step)

    step("Reading the changed code")
    outcome, detail, snapshot = judge_change(session, change, read)
    return Analysis(change, apply_waiver(session, outcome, read.diff, read.sources), detail, snapshot)
