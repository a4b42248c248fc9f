"""`covbot report`: a branch's coverage from its snapshots, without a test run."""

from collections.abc import Mapping
from typing import Any

from covbot.host import Host
from covbot.pipeline.overview import survey
from covbot.pipeline.session import open_session
from covbot.pipeline.snapshots import explaining_git
from covbot.render import overview as views
from covbot.render.json_document import to_json
from covbot.render.terminal.style import style_for

_QUESTION = "ref", "since", "by"  # what is asked, which is no setting


def run(host: Host, options: Mapping[str, Any]) -> int:
    session = open_session(host, {key: value for key, value in options.items() if key not in _QUESTION}, patient=True)
    with explaining_git("read"):
        surveyed = survey(session, **{key: options[key] for key in _QUESTION if key in options})
    if session.settings.html or session.settings.badge:
        from covbot.pipeline.site import write_files

        write_files(session, surveyed)
    if session.settings.format == "json":
        host.print(to_json(views.document(surveyed.overview)))
    elif session.settings.format == "markdown":
        host.print(views.render_markdown(surveyed.overview))
    else:
        host.print(views.render_text(surveyed.overview, style_for(host.stdout, host.env)))
    return 0
