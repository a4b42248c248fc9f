"""Showing an outcome: on standard output, and in the files that were asked for."""

import contextlib
import os
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from covbot.errors import CovbotError, GitError, TemplateError
from covbot.model.listing import TrendPoint
from covbot.model.naming import artifact_name
from covbot.model.outcome import Outcome
from covbot.pipeline.run import Analysis
from covbot.pipeline.session import Session
from covbot.settings.load import Reader, is_own_file, read_text

if TYPE_CHECKING:
    from covbot.render.comment.body import Links, OwnTemplate

_TREND_POINTS = 60


def as_posted(session: Session, analysis: Analysis) -> Outcome:
    """With the paths and lines of the pull request's head."""
    change = analysis.change
    if change.posted_head == change.head:
        return analysis.outcome
    from covbot.analysis.remap_to_head import translate
    from covbot.git import changes

    return translate(
        analysis.outcome, change.posted_head, changes.between(session.repository, change.head, change.posted_head)
    )


def links(session: Session) -> "Links":
    from covbot.render.comment.body import Links

    platform = session.platform
    if not platform.forge or not (session.commits_only or session.repository.is_clean()):
        return Links(forge=platform.wording)
    return Links(platform.forge.url, platform.artifacts_url if session.settings.html else None, platform.wording)


def own_template(name: str | None, cwd: Path, root: Path, read: Reader) -> "OwnTemplate | None":
    from covbot.render.comment.body import OwnTemplate

    if not name:
        return None
    file = cwd / name
    # A pull request could otherwise have any file of the runner's posted as its comment.
    if Path(os.path.normpath(file)).is_relative_to(root) and not is_own_file(file, root):
        raise TemplateError(f"The template {name} leads outside the repository's files. Commit the file itself.")
    text = read_text(file, name, read)
    if text is None:
        raise TemplateError(f"The template {name} does not exist. Check --template.")
    return OwnTemplate(name, text)


def render_comment(session: Session, posted: Outcome) -> str:
    from covbot.render.comment.body import COMMENT, render_markdown

    template = own_template(session.settings.template, session.host.cwd, session.repository.root, session.read)
    text = render_markdown(posted, links(session), COMMENT, template)
    if template and not text.strip():
        raise TemplateError(f"The template {template.name} gives an empty comment. For none, use --comment never.")
    return text


def print_outcome(session: Session, analysis: Analysis, comment: str) -> None:
    host, form = session.host, session.settings.format
    if form == "json":
        from covbot.render.json_document import outcome_document, to_json

        host.print(to_json(outcome_document(analysis.outcome)))
    elif form == "markdown":
        host.print(comment)
    else:
        from covbot.render.terminal.style import style_for
        from covbot.render.terminal.verdict import render_terminal

        cwd = session.repository.relative(host.cwd) or ""
        host.print(render_terminal(analysis.outcome, analysis.detail, style_for(host.stdout, host.env), cwd=cwd))
    if session.settings.explain:
        _print_explanation(session, analysis)


def _print_explanation(session: Session, analysis: Analysis) -> None:
    """Beside JSON or Markdown it goes to standard error, so that standard output stays one document."""
    from covbot.render.terminal.explain import render_explanation
    from covbot.render.terminal.style import style_for

    host = session.host
    stream, write = (host.stdout, host.print) if session.settings.format == "text" else (host.stderr, host.log)
    cwd = session.repository.relative(host.cwd) or ""
    write("\n" + render_explanation(analysis.outcome, analysis.detail, style_for(stream, host.env), cwd=cwd))


def write_files(session: Session, analysis: Analysis) -> dict[str, str]:
    """Returns the step outputs that let the Action attach the page."""
    settings, outcome = session.settings, analysis.outcome
    if settings.badge:
        from covbot.render.badge import render_badge

        _write(session, settings.badge, render_badge(outcome.project.head, outcome.rounding))
    if not settings.html:
        return {}
    from covbot.render.html.page import render_html

    file = _write(session, settings.html, render_html(outcome, analysis.detail, _trend(session), settings.html_source))
    return {"html-file": str(file), "html-artifact": artifact_name("report", settings.name)}


def _trend(session: Session) -> Sequence[TrendPoint]:
    from covbot.baseline.store import Store, trend

    with contextlib.suppress(GitError):  # the search for the baseline has said so already
        entries = trend(Store(session.online, session.settings.name).entries()) if session.online else []
        return [
            TrendPoint(each.commit, each.time, each.tally, each.default_branch) for each in entries[-_TREND_POINTS:]
        ]
    return []


def _write(session: Session, name: str, text: str) -> Path:
    file = Path(os.path.normpath(session.host.cwd / name))  # upload-artifact refuses `..`
    try:
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_bytes(session.host.redact(text).encode(errors="replace"))
    except OSError as error:
        raise CovbotError(f"{name} cannot be written: {error.strerror}. Choose another path.", "unwritable") from None
    return file
