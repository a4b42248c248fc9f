"""`covbot publish`: the verdict, posted."""

import contextlib
import json
import tempfile
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from covbot.errors import CovbotError, EventError, as_covbot_error
from covbot.github import runner, saved
from covbot.github.event import Site, read_event, read_site
from covbot.host import Host
from covbot.model.naming import artifact_name
from covbot.model.posting import Commenting, Failure, Posting, commenting
from covbot.model.settings import Settings
from covbot.model.tally import Rounding
from covbot.pipeline import views
from covbot.pipeline.analysis import Analysis, analyse
from covbot.pipeline.change import Change, find_change
from covbot.pipeline.session import Session, open_session
from covbot.render.comment import CHECK, SUMMARY, render_failure, render_markdown
from covbot.render.document import plain
from covbot.render.visible import visible
from covbot.settings.layering import apply


def run(host: Host, options: Mapping[str, Any]) -> int:
    dry_run = options.get("dry-run", False)
    site = None if dry_run else read_site(host.env)
    settings = apply(Settings(), options)  # until the files have been read
    change = None
    try:
        if not site and not dry_run:
            advice = "Outside GitHub Actions, use covbot check or --dry-run, or set it to OWNER/NAME."
            raise EventError(f"GITHUB_REPOSITORY does not say where to post. {advice}", "no-repository")
        if read_event(host.env).deleted:
            return _nothing_pushed(host, settings)
        session = open_session(host, options)
        settings = session.settings
        if site and not host.in_ci and not session.repository.is_clean():
            raise EventError("There are uncommitted changes, which a posted result could not point to. Commit them.")
        change = find_change(session)
        analysis = analyse(session, change)
        posted = views.as_posted(session, analysis)
        comment = views.render_comment(session, posted)
        attachments = views.write_files(session, analysis)
    except Exception as caught:
        error = as_covbot_error(caught)
        error.as_json = settings.format == "json"
        failure = Failure(error.code, host.redact(str(error))[: saved.LONGEST_TEXT])
        _publish_failure(host, site, settings, change, failure)
        raise

    links = views.links(session)
    runner.add_summary(host, render_markdown(posted, links, SUMMARY))
    runner.set_outputs(host, views.step_outputs(posted) | attachments)
    posting = Posting(
        analysis.change.posted_head, posted.context.pr, settings.name, commenting(posted, settings), posted
    )
    if dry_run and settings.format == "text":
        host.print(_rehearsal(session, analysis, posting, comment))
    else:
        views.print_outcome(session, analysis, comment)
    if site and analysis.change.has_patch:
        _post(host, site, settings, posting, comment, render_markdown(posted, links, CHECK))
    if site and session.event.name == "push":
        _store(session, analysis)
    return posted.exit_code


def _post(host: Host, site: Site, settings: Settings, posting: Posting, comment: str, summary: str) -> None:
    from covbot.pipeline.delivery import deliver

    event = read_event(host.env)
    from_fork = event.from_fork and event.name != "pull_request_target"
    as_checks = settings.gates_as == "checks"
    delivery = deliver(host, site, posting, comment, summary, as_checks=as_checks, from_fork=from_fork)
    if posting.outcome and not delivery.annotated and host.in_actions:
        runner.annotate(host, posting.outcome.annotations)
    if not delivery.wrote and (delivery.refused or from_fork) and posting.pr and host.in_actions:
        _save_for_relay(host, posting)


def _save_for_relay(host: Host, posting: Posting) -> None:
    document = {"format": saved.FORMAT, **plain(posting, posting.outcome.rounding if posting.outcome else Rounding())}
    try:
        file = Path(tempfile.mkdtemp(prefix="covbot-", dir=host.env.get("RUNNER_TEMP") or None), "result.json")
        file.write_text(host.redact(json.dumps(document, separators=(",", ":"))))
    except OSError as error:
        runner.problem(host, f"Could not save the result for covbot relay: {error.strerror}.")
        return
    runner.set_outputs(host, {"result-file": str(file), "result-artifact": artifact_name("result", posting.name)})
    host.log("Nothing was posted. The result is in the job summary, and saved for covbot relay.")


def _store(session: Session, analysis: Analysis) -> None:
    from covbot.pipeline.storing import store_snapshot

    if not analysis.snapshot:
        session.host.log("No snapshot is stored.")
        return
    try:
        session.host.log(store_snapshot(session, analysis.snapshot, analysis.outcome))
    except CovbotError as error:
        runner.problem(session.host, str(error))


def _publish_failure(
    host: Host, site: Site | None, settings: Settings, change: Change | None, failure: Failure
) -> None:
    """An earlier run's green comment must not stand for this commit."""
    text = render_failure(failure)
    runner.add_summary(host, text)
    with contextlib.suppress(EventError):
        event = read_event(host.env)
        head = event.head or (change.posted_head if change and change.has_patch else None)
        if site and head:
            how: Commenting = "none" if settings.comment == "never" else "update"
            posting = Posting(head, event.pr or settings.pr, settings.name, how, failure=failure)
            _post(host, site, settings, posting, text, text)


def _nothing_pushed(host: Host, settings: Settings) -> int:
    from covbot.model.outcome import Context, Outcome
    from covbot.render.document import outcome_document, to_json

    outcome, text = (
        Outcome(context=Context(has_patch=False)),
        "This push deleted a ref, so there is nothing to measure.",
    )
    runner.add_summary(host, text + "\n")
    runner.set_outputs(host, views.step_outputs(outcome))
    host.print(to_json(outcome_document(outcome)) if settings.format == "json" else text)
    return 0


def _rehearsal(session: Session, analysis: Analysis, posting: Posting, comment: str) -> str:
    lines = ["Dry run: nothing is posted or stored.", ""]
    if session.event.name == "push":
        lines += [f"Snapshot: {f'would be stored for {posting.head[:7]}' if analysis.snapshot else 'none'}", ""]
    if not analysis.change.has_patch:
        return "\n".join([*lines, "Job summary:", "", comment])
    states = {
        "start": "Comment:",
        "update": "Comment (only if there is one to update):",
        "none": "Comment (turned off):",
    }
    lines += [states[posting.commenting], "", comment, f"Checks on {posting.head[:7]}:"]
    lines += [visible(f"  {check.name}: {check.conclusion}: {check.title}") for check in posting.checks]
    notes = posting.outcome.annotations if posting.outcome else ()
    lines += ["", "Annotations:" if notes else "No annotations."]
    return "\n".join(
        [*lines, *(visible(f"  {note.path}:{note.start_line}: {note.title}: {note.message}") for note in notes)]
    )
