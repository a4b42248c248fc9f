"""`covbot publish`: the verdict, posted."""

import contextlib
from collections.abc import Mapping
from typing import Any

from covbot.errors import CovbotError, EventError, as_covbot_error
from covbot.host import Host
from covbot.model.posting import Failure, Posting, commenting
from covbot.model.settings import Settings
from covbot.pipeline import outputs
from covbot.pipeline.revisions import Change, find_change
from covbot.pipeline.run import Analysis, analyse
from covbot.pipeline.session import Session, open_session
from covbot.platforms.github import runner, saved
from covbot.platforms.github.event import Site, read_event, read_site
from covbot.platforms.github.posting import post
from covbot.render.comment.body import CHECK, SUMMARY, render_failure, render_markdown
from covbot.render.terminal.dry_run import render_rehearsal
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
        posted = outputs.as_posted(session, analysis)
        comment = outputs.render_comment(session, posted)
        attachments = outputs.write_files(session, analysis)
    except Exception as caught:
        error = as_covbot_error(caught)
        error.as_json = settings.format == "json"
        failure = Failure(error.code, host.redact(str(error))[: saved.LONGEST_TEXT])
        _publish_failure(host, site, settings, change, failure)
        raise

    links = outputs.links(session)
    runner.add_summary(host, render_markdown(posted, links, SUMMARY))
    runner.set_outputs(host, runner.step_outputs(posted) | attachments)
    posting = Posting(
        analysis.change.posted_head, posted.context.pr, settings.name, commenting(posted, settings), posted
    )
    if dry_run and settings.format == "text":
        is_push = session.event.name == "push"
        host.print(render_rehearsal(posting, comment, is_push=is_push, has_snapshot=analysis.snapshot is not None))
    else:
        outputs.print_outcome(session, analysis, comment)
    if site and analysis.change.has_patch:
        post(host, site, session.event, settings, posting, comment, render_markdown(posted, links, CHECK))
    if site and session.event.name == "push":
        _store(session, analysis)
    return posted.exit_code


def _store(session: Session, analysis: Analysis) -> None:
    from covbot.pipeline.snapshots import store_snapshot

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
        if site and head and not event.closed:  # a squash leaves nothing to judge, and the last verdict holds
            how = commenting(None, settings)
            gate = next((rule.name for rule in settings.gates), "patch")
            posting = Posting(head, event.pr or settings.pr, settings.name, how, failure=failure, gate=gate)
            post(host, site, event, settings, posting, text, text)


def _nothing_pushed(host: Host, settings: Settings) -> int:
    from covbot.model.outcome import Context, Outcome
    from covbot.render.json_document import outcome_document, to_json

    outcome, text = (
        Outcome(context=Context(has_patch=False)),
        "This push deleted a ref, so there is nothing to measure.",
    )
    runner.add_summary(host, text + "\n")
    runner.set_outputs(host, runner.step_outputs(outcome))
    host.print(to_json(outcome_document(outcome)) if settings.format == "json" else text)
    return 0
