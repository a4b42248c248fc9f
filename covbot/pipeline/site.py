"""The page and the badges of a stored commit: as files, or on the branch of `--site-branch`."""

from collections.abc import Callable, Mapping
from typing import Literal

from covbot.baseline.store import AUTHOR_EMAIL, commit_files
from covbot.errors import CovbotError, GitError, SettingsError
from covbot.git.remote import FETCH, SCRATCH_REMOTE, Remote
from covbot.model.naming import slug
from covbot.model.outcome import Commits, Component, Context, Flag, IndirectChange, Outcome, Project
from covbot.model.tally import Tally
from covbot.pipeline import output_files
from covbot.pipeline.overview import Surveyed, read_detail, survey
from covbot.pipeline.session import Session
from covbot.pipeline.snapshots import find_pusher
from covbot.render.badge import render_badge

_ATTEMPTS = 3  # while other pushes get ahead of this one


def write_files(session: Session, surveyed: Surveyed) -> None:
    files, overview = output_files.destinations(session, ("html", "badge")), surveyed.overview
    if "html" in files:
        source = session.settings.html_source or "all"
        output_files.write(files["html"], _page(session, surveyed, source))
    if "badge" in files:
        output_files.write(files["badge"], render_badge(overview.head, overview.rounding))


def update_site(session: Session) -> None:
    """After a push has stored its snapshot. A failure costs only the site."""
    branch, pusher = session.settings.site_branch, find_pusher(session)
    if not branch or not pusher.is_default or not session.online:
        return
    try:
        if branch == pusher.name:
            raise SettingsError(f"{branch} is the default branch. Give --site-branch another name.")
        _keep_site(session.online, branch, session.settings.name, lambda: _site(session, pusher.name))
    except CovbotError as error:
        session.platform.problem(f"The site was not updated: {error}")
    else:
        session.host.log(f"The branch {branch} has the page and the badges.")


def _keep_site(remote: Remote, branch: str, name: str | None, render: Callable[[], Mapping[str, bytes]]) -> None:
    """The branch has one commit, which each push replaces.

    The files are rendered after the branch is read, so a slow run never replaces a newer page with an older one.
    """
    subject = f"Coverage site of {slug(name)}" if name else "Coverage site"
    for attempts_left in reversed(range(_ATTEMPTS)):
        old = remote.tip(branch)
        if old and _describe(remote, old) != ["", AUTHOR_EMAIL, AUTHOR_EMAIL, subject]:
            cause = f"{branch} exists, and is not as covbot made it{' for this --name' if name else ''}"
            raise SettingsError(f"{cause}. Give --site-branch another name, or delete that branch.")
        files = render()
        with remote.scratch() as git:
            try:
                remote.push(git, [(f"refs/heads/{branch}", old or "", commit_files(git, files, f"{subject}\n"))])
                return
            except GitError as error:
                if error.kind != "outdated" or not attempts_left:
                    raise


def _describe(remote: Remote, commit: str) -> list[str]:
    """Its parents, author, committer and subject."""
    with remote.scratch() as git:
        remote.run(*FETCH, "--filter=tree:0", "--depth=2", SCRATCH_REMOTE, commit, git=git)
        return git.text("rev-list", "--max-count=1", "--format=%P%n%ae%n%ce%n%s", commit).split("\n")[1:]


def _site(session: Session, branch: str) -> dict[str, bytes]:
    """Of the branch's newest snapshot, which a later push may have stored already."""
    remote = session.online
    tip = remote.tip(branch) if remote else None
    surveyed = survey(session, tip or session.repository.head)
    overview = surveyed.overview._replace(ref=branch, groups=(), warnings=())
    # Pages can be public for a private repository. A settings file's `html-source` was meant for the attached page.
    source: Literal["all", "none"] = "all" if session.options.get("html-source") == "all" else "none"
    files = {
        ".nojekyll": "",
        "index.html": _page(session, surveyed._replace(overview=overview), source),
        "badge.svg": render_badge(overview.head, overview.rounding),
    }
    comparison = surveyed.comparison
    kinds = {"flag": comparison.by_flag(), "component": comparison.by_component(session.settings.components)}
    for kind, groups in kinds.items():
        for group in groups:
            files[f"badge-{kind}-{slug(group.name)}.svg"] = render_badge(group.head, overview.rounding, group.name)
    return {name: text.encode(errors="replace") for name, text in files.items()}


def _page(session: Session, surveyed: Surveyed, source: Literal["all", "changed", "none"]) -> str:
    """The page of a push, with the overview in the place of a verdict."""
    from covbot.render.html.page import render_html

    overview, comparison = surveyed
    detail = read_detail(session, surveyed, with_source=source == "all")
    flags = comparison.by_flag() if overview.by != "flag" else []
    components = comparison.by_component(session.settings.components) if overview.by != "component" else []
    gone = tuple(file for file in detail.project_files() if file.head is None)
    outcome = Outcome(
        commits=Commits(head=overview.commit),
        context=Context(name=session.settings.name, has_patch=False),
        project=Project(overview.head, overview.base, gone),
        indirect=tuple(IndirectChange(file.path, file.lost_lines, ()) for file in overview.worse if file.lost_lines),
        flags=tuple(Flag(group.name, group.head, Tally(), group.base) for group in flags),
        components=tuple(Component(group.name, group.head, Tally(), group.base) for group in components),
        warnings=overview.warnings,
        rounding=overview.rounding,
    )
    return session.host.redact(render_html(outcome, detail, overview.trend, source, overview))
