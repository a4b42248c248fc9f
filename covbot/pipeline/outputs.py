"""Showing an outcome: on standard output, and in the files that were asked for."""

import os
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING

from covbot.errors import CovbotError, SettingsError, TemplateError
from covbot.model.naming import artifact_name
from covbot.model.outcome import Outcome
from covbot.pipeline import output_files
from covbot.pipeline.run import Analysis
from covbot.pipeline.session import Session
from covbot.settings.load import Reader, read_text
from covbot.settings.places import WRITTEN, leads_outside

if TYPE_CHECKING:
    from covbot.render.comment import Links, OwnTemplate
    from covbot.render.html.change import SourceChoice

# How long the attached page is kept. upload-artifact takes 0 for the repository's own setting.
_PAGE_DAYS, _REPOSITORYS_DAYS = 14, 0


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
    from covbot.render.comment import Links

    platform = session.platform
    if not platform.forge or not (session.commits_only or session.repository.is_clean()):
        return Links(forge=platform.wording)
    return Links(platform.forge.url, platform.env.get("COVBOT_PAGE_URL") or None, platform.wording)


def own_template(name: str | None, cwd: Path, root: Path, read: Reader) -> "OwnTemplate | None":
    from covbot.render.comment import OwnTemplate

    if not name:
        return None
    file = cwd / name
    # A pull request could otherwise have any file of the runner's posted as its comment.
    if leads_outside(file, root):
        raise TemplateError(f"The template {name} leads outside the repository's files. Commit the file itself.")
    text = read_text(file, name, read)
    if text is None:
        raise TemplateError(f"The template {name} does not exist. Check --template.")
    return OwnTemplate(name, text)


def render_comment(session: Session, posted: Outcome) -> str:
    from covbot.render.comment import COMMENT, render_markdown

    _require_committed_template(session)
    template = own_template(session.settings.template, session.host.cwd, session.repository.root, session.read)
    text = render_markdown(posted, links(session), COMMENT, template)
    if template and not text.strip():
        raise TemplateError(f"The template {template.name} gives an empty comment. For none, use --comment never.")
    return text


def _require_committed_template(session: Session) -> None:
    """A branch's settings must not have `.env`, or the credentials that a job wrote, posted as the comment."""
    name, source, repository = session.settings.template, session.loaded.from_branch.get("template"), session.repository
    if not name or not source or not (file := session.host.cwd / name).is_file():
        return
    path = repository.relative(file.resolve()) or ""
    if not repository.is_tracked(path) and (session.platform.in_ci or path not in repository.untracked):
        raise SettingsError(f"{source}: the template {name} is not committed. Commit it, or use --template.")


def print_outcome(session: Session, analysis: Analysis, comment: str) -> None:
    host, form = session.host, session.settings.format
    if form == "json":
        from covbot.render.json_document import outcome_document, to_json

        host.print(to_json(outcome_document(analysis.outcome)))
    elif form == "markdown":
        host.print(comment)
    elif form == "gaps":
        _print_gaps(session, analysis.outcome)
    elif form == "ranges":
        _print_ranges(session, analysis)
    else:
        from covbot.render.terminal.style import style_for
        from covbot.render.terminal.verdict import render_terminal

        cwd = session.repository.relative(host.cwd) or ""
        host.print(render_terminal(analysis.outcome, analysis.detail, style_for(host.stdout, host.env), cwd=cwd))
    if session.settings.explain:
        print_explanation(session, analysis)


def _print_gaps(session: Session, outcome: Outcome) -> None:
    """The verdict goes to standard error, so that an empty list is not taken for a pass."""
    from covbot.render import wording
    from covbot.render.gaps import render_gap_lines
    from covbot.render.safe_text import visible

    host = session.host
    if lines := render_gap_lines(outcome, cwd=session.repository.relative(host.cwd) or ""):
        host.print("\n".join(lines))
    for message in wording.warnings(outcome):
        host.log(visible(f"Warning: {message}"))
    host.log(visible(f"{wording.verdict(outcome)}: {wording.headline(outcome)}"))


def _print_ranges(session: Session, analysis: Analysis) -> None:
    """The paths start at the current folder, where the engine will run."""
    from covbot.analysis.unchecked import lines_to_mutate
    from covbot.render.figures import runs
    from covbot.render.safe_text import visible

    for file in analysis.outcome.files:
        lines = lines_to_mutate(analysis.detail.listing(file.path)) if file.patch.lines else []
        path = Path(os.path.relpath(session.repository.root / file.path, session.host.cwd)).as_posix()
        for start, end in runs(lines):
            session.host.print(f"{visible(path)}:{start}-{end}")


def print_explanation(session: Session, analysis: Analysis) -> None:
    """Beside JSON or Markdown it goes to standard error, so that standard output stays one document."""
    from covbot.render.terminal.explain import render_explanation
    from covbot.render.terminal.style import style_for

    host = session.host
    stream, write = (host.stdout, host.print) if session.settings.format == "text" else (host.stderr, host.log)
    cwd = session.repository.relative(host.cwd) or ""
    write("\n" + render_explanation(analysis.outcome, analysis.detail, style_for(stream, host.env), cwd=cwd))


def write_files(session: Session, analysis: Analysis) -> dict[str, str]:
    """Returns the step outputs that let the Action attach the page."""
    settings = session.settings
    files = output_files.destinations(session, WRITTEN)
    renderers: dict[str, Callable[[Session, Analysis], str]] = {"html": _page, "badge": _badge, "cobertura": _cobertura}
    texts = {key: renderers[key](session, analysis) for key in files}
    for key, file in files.items():
        output_files.write(file, session.host.redact(texts[key]))
    folder = session.host.env.get("COVBOT_PAGE")
    if not folder or not (settings.html or session.posts):
        return {}
    return _page_to_attach(session, analysis, Path(folder), texts.get("html"))


def _page_to_attach(session: Session, analysis: Analysis, folder: Path, own: str | None) -> dict[str, str]:
    """`own` is the page that the user asked for. A file that is uploaded unzipped gives its artifact its name."""
    name = f"{artifact_name('report', session.settings.name)}.html"
    try:
        output_files.write(folder / name, session.host.redact(own or _page(session, analysis, "changed")))
    except CovbotError as error:
        session.platform.problem(f"The page is not attached. {error}")
        return {}
    days = _REPOSITORYS_DAYS if own else _PAGE_DAYS
    return {"html-file": str(folder / name), "html-artifact": name, "html-days": str(days)}


def _page(session: Session, analysis: Analysis, usual: "SourceChoice" = "all") -> str:
    from covbot.pipeline.snapshots import recent_trend
    from covbot.render.html.page import render_html

    return render_html(analysis.outcome, analysis.detail, recent_trend(session), session.settings.html_source or usual)


def _badge(session: Session, analysis: Analysis) -> str:
    from covbot.render.badge import render_badge

    return render_badge(analysis.outcome.project.head, analysis.outcome.rounding)


def _cobertura(session: Session, analysis: Analysis) -> str:
    """The coverage behind the project's totals: without ignored files, and with partial lines as they count."""
    from covbot.render.cobertura import render_cobertura

    merged = analysis.snapshot.coverage if analysis.snapshot else {}
    return render_cobertura(session.settings.counted(merged), session.repository.commit_time(analysis.change.head))
