"""`covbot publish`: the verdict, posted."""

import contextlib
import pickle
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from covbot.cli.skip import leave_error_to_newer_python, leave_to_newer_python, skip_if_nothing_to_judge
from covbot.errors import CovbotError, EventError, as_covbot_error
from covbot.host import Host
from covbot.model.posting import LONGEST_TEXT, Failure, Posting, commenting, first_gate
from covbot.model.settings import Settings
from covbot.pipeline import output_files, outputs
from covbot.pipeline.inputs import names_reports
from covbot.pipeline.revisions import Change, find_change
from covbot.pipeline.run import Analysis, analyse
from covbot.pipeline.session import Session, open_session
from covbot.platforms.detect import detect
from covbot.platforms.forge import Delivery, Forge, Texts
from covbot.platforms.interface import Platform
from covbot.render.comment import CHECK, SUMMARY, render_dry_run, render_failure, render_markdown
from covbot.settings.layering import apply
from covbot.settings.load import salvage_name


def run(host: Host, options: Mapping[str, Any]) -> int:
    platform, dry_run = detect(host), options.get("dry-run", False)
    forge = None if dry_run else platform.forge
    settings = apply(Settings(), options)  # until the files have been read
    session = change = None
    try:
        if not forge and not dry_run and platform.run.kind == "local":
            raise EventError(f"Nothing says where to post. {platform.remedies.no_forge}", "no-repository")
        followed = None if names_reports(options) else platform.follow()
        if followed and followed.pending:
            host.print(followed.pending)
            return 0
        if followed:
            from covbot.pipeline.relayed import enter_tested_commit

            host, options = enter_tested_commit(platform, followed, options)
        if skip_if_nothing_to_judge(platform, as_json=settings.format == "json"):
            return 0
        session = open_session(host, options, platform=platform)._replace(posts=bool(forge))
        settings = session.settings
        if file := host.env.get("COVBOT_POSTING"):
            _resume(session, Path(file))
            return 0
        if forge and not platform.in_ci and not settings.committed and not session.repository.is_clean():
            raise EventError("There are uncommitted changes, which a posted result could not point to. Commit them.")
        change = find_change(session)
        analysis = analyse(session, change)
        if leave_to_newer_python(platform, analysis.outcome.warnings):
            return 0
        posted = outputs.as_posted(session, analysis)
        attachments = outputs.write_files(session, analysis)
        awaits_link = bool(attachments) and not followed
        # A broken template must fail this step, which gives the verdict.
        is_comment_needed = not awaits_link or dry_run or settings.template or settings.format == "markdown"
        comment = outputs.render_comment(session, posted) if is_comment_needed else ""
    except Exception as caught:
        if leave_error_to_newer_python(platform, caught):
            return 0
        error = as_covbot_error(caught)
        if not session:
            settings = settings._replace(name=salvage_name(options, platform.host.cwd))
        _publish_failure(platform, forge, settings, change, Failure(error.code, host.redact(str(error))[:LONGEST_TEXT]))
        raise

    is_push = platform.run.kind == "push"
    how = "none" if platform.run.kind == "merge-queue" else commenting(posted, settings)
    posting = Posting(change.posted_head, posted.context.pr, settings.name, how, posted)
    if dry_run and settings.format == "text":
        host.print(render_dry_run(posting, comment, is_push=is_push, has_snapshot=analysis.snapshot is not None))
        if settings.explain:
            outputs.print_explanation(session, analysis)
    else:
        outputs.print_outcome(session, analysis, comment)
    has_news = not dry_run and _is_to_be_posted(change, posting.pr)
    if awaits_link:
        attachments["posting-file"] = _suspend(Path(attachments["html-file"]), posting, has_news)
    else:
        _announce(session, posting, has_news, comment)
    platform.set_outputs(posted, attachments)
    if is_push and not dry_run:
        _store(session, analysis)
    return 0 if followed else posted.exit_code  # a relay's check is the gate, and its jobs are not


def _announce(session: Session, posting: Posting, has_news: bool, comment: str) -> None:
    platform, links = session.platform, outputs.links(session)
    assert posting.outcome
    platform.add_summary(render_markdown(posting.outcome, links, SUMMARY))
    if has_news and platform.forge:
        texts = Texts(comment, render_markdown(posting.outcome, links, CHECK))
        _post(platform, platform.forge, posting, texts, session.settings)
    elif has_news:
        platform.problem(f"Nothing was posted, since nothing says where to. {platform.remedies.no_forge}")


def _post(platform: Platform, forge: Forge, posting: Posting, texts: Texts, settings: Settings) -> None:
    """The log and the relay stand in for what this run's token may not post."""
    if platform.run.relayed_by:
        platform.save_for_relay(posting)
        return
    delivery = Delivery(forge, platform, posting, texts, settings, is_read_only=platform.run.is_read_only)
    delivery.send()
    if posting.outcome and not delivery.annotated:
        platform.annotate(posting.outcome.annotations)
    if not delivery.wrote and (delivery.refused or delivery.is_read_only) and posting.pr:
        platform.save_for_relay(posting)


def _suspend(page: Path, posting: Posting, has_news: bool) -> str:
    """The page gets its address only once the Action has uploaded it. The Action then runs covbot again, to post.

    The file is for that step alone, and never leaves the job.
    """
    file = page.with_name("posting.pickle")
    output_files.write(file, pickle.dumps((posting, has_news)))
    return str(file)


def _resume(session: Session, file: Path) -> None:
    posting, has_news = pickle.loads(file.read_bytes())
    file.unlink()
    _announce(session, posting, has_news, outputs.render_comment(session, posting.outcome))


def _is_to_be_posted(change: Change, pr: int | None) -> bool:
    """A status against an assumed base could replace the one that the pull request's own run put on the same commit."""
    return change.has_patch and not (change.base_is_assumed and not pr)


def _store(session: Session, analysis: Analysis) -> None:
    from covbot.pipeline.snapshots import store_snapshot
    from covbot.render.markdown import code

    if not analysis.snapshot:
        session.host.log("No snapshot is stored.")
        return
    try:
        session.host.log(store_snapshot(session, analysis.snapshot, analysis.outcome))
    except CovbotError as error:
        session.platform.problem(str(error))
        session.platform.add_summary(f"\n> [!WARNING]\n> No snapshot was stored. {code(str(error))}\n")
        return
    if session.settings.site_branch:
        from covbot.pipeline.site import update_site

        update_site(session)


def _publish_failure(
    platform: Platform, forge: Forge | None, settings: Settings, change: Change | None, failure: Failure
) -> None:
    """An earlier run's green comment must not stand for this commit."""
    text = render_failure(failure)
    platform.add_summary(text)
    with contextlib.suppress(EventError):
        run = platform.run
        pr = run.pr or settings.pr
        head = run.head or (change.posted_head if change and _is_to_be_posted(change, pr) else None)
        if forge and head and not run.closed:  # a squash leaves nothing to judge, and the last verdict holds
            how = "none" if run.kind == "merge-queue" else commenting(None, settings)
            posting = Posting(head, pr, settings.name, how, failure=failure, gate=first_gate(settings))
            _post(platform, forge, posting, Texts(text, text), settings)
