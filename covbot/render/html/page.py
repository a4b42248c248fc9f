"""The outcome as one self-contained HTML page."""

import base64
import hashlib
from collections.abc import Sequence
from urllib.parse import quote

from markupsafe import Markup

from covbot.model.listing import Detail, TrendPoint
from covbot.model.notice import counted
from covbot.model.outcome import Outcome
from covbot.model.overview import Overview
from covbot.render import figures, wording
from covbot.render import overview as phrases
from covbot.render.engine import built_in_templates, environment
from covbot.render.figures import runs, spelled
from covbot.render.gaps import list_gaps
from covbot.render.html.change import MARKS, SourceChoice, has_code_to_show, shown_files
from covbot.render.html.data import MOST_SOURCE, page_data
from covbot.render.safe_text import visible
from covbot.render.trend import chart

MOST_NAMED = 500  # in each list of gaps or of files without code

# They become one script, in this order.
_SCRIPTS = "common", "colours", "code", "change", "project", "trend", "stepper", "navigation"


def render_html(
    outcome: Outcome,
    detail: Detail,
    trend: Sequence[TrendPoint],
    source: SourceChoice = "all",
    overview: Overview | None = None,
) -> str:
    """`trend` is oldest first. `source` says which files' text the page holds. An `overview` replaces the verdict."""
    rounding = outcome.rounding
    templates = environment(finalize=_shown)
    templates.globals |= {
        "counted": counted,
        "figures": figures,
        "wording": wording,
        "percent": lambda tally: figures.percent(tally, rounding),
        "change": lambda head, base: figures.change(head, base, rounding),
        "line_list": lambda numbers: spelled(runs(numbers)),
        "link": _link,
        "runs": runs,
        "phrases": phrases,
        "marks": MARKS,
        "most_named": MOST_NAMED,
    }
    style = templates.get_template("report/style.css.j2").render()
    script = "\n".join(built_in_templates().get_source(templates, f"report/{name}.js")[0] for name in _SCRIPTS)
    gaps = list_gaps(outcome)
    files, more_files = shown_files(outcome, gaps, detail, source)
    marks_used = {mark for file in files for mark in file.marks.values()}
    if any(file.continued for file in files):
        marks_used.add("continued")
    unmeasured = set(outcome.unmeasured)
    return templates.get_template("report/page.html.j2").render(
        outcome=outcome,
        overview=overview,
        files=files,
        more_files=more_files,
        gaps=[(file, gap) for file in files for gap in file.gaps],
        gap_count=len(gaps),
        losses=[(file, stop) for file in files for stop in file.stops if stop.kind == "lost"],
        legend=[name for name in MARKS if name in marks_used],
        unmeasured=outcome.unmeasured_files,
        others=[file for file in outcome.files if not has_code_to_show(file) and file.path not in unmeasured],
        chart=chart(trend, rounding, overview.ref if overview else None),
        data=page_data(outcome, detail, files, source),
        source=source,
        most_source=MOST_SOURCE,
        style=Markup(style),
        script=Markup(script),
        style_hash=_digest(style),
        script_hash=_digest(script),
    )


def render_no_verdict(message: str) -> str:
    """The page that replaces the last run's when a run has no verdict."""
    return environment().get_template("report/no-verdict.html.j2").render(message=visible(message))


def _link(view: str, path: str, start: int = 0, end: int = 0) -> str:
    """`#change/src/cart.py:L16-18`. It names only the path and the lines, so it holds in a later run's page."""
    lines = f":L{start}-{end}" if end > start else f":L{start}" if start else ""
    return f"#{view}/{quote(visible(path))}{lines}"


def _shown(value: object) -> object:
    return visible(value) if isinstance(value, str) and not isinstance(value, Markup) else value


def _digest(text: str) -> str:
    """How a content security policy names the one inline script or style sheet that it allows."""
    return "sha256-" + base64.b64encode(hashlib.sha256(text.encode()).digest()).decode()
