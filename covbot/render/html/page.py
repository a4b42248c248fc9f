"""The outcome as one self-contained HTML page."""

import base64
import hashlib
from collections.abc import Sequence
from typing import NamedTuple

from markupsafe import Markup

from covbot.model.listing import Detail, TrendPoint
from covbot.model.notice import counted
from covbot.model.outcome import ChangedFile, FileTotals, IndirectChange, Outcome
from covbot.model.tally import Rounding, Tally
from covbot.render import figures, wording
from covbot.render.engine import environment
from covbot.render.html.folding import Block, Budget, blocks
from covbot.render.html.trend import chart
from covbot.render.ranges import runs, spelled
from covbot.render.safe_text import visible

MOST_PATCH_LISTINGS = 200
MOST_LOSS_LISTINGS = 50
MOST_NAMED = 500  # in each list of files without code
MOST_PROJECT_FILES = 10_000


class FileCode(NamedTuple):
    file: ChangedFile
    blocks: list[Block]


class LossCode(NamedTuple):
    change: IndirectChange
    blocks: list[Block]


class ProjectRow(NamedTuple):
    """Flat and ready to print: the sandbox checks every attribute that a template reads."""

    path: str
    percent: str
    bar: int
    change: str
    lines: int
    misses: int
    partials: int


def render_html(outcome: Outcome, detail: Detail, trend: Sequence[TrendPoint]) -> str:
    """`trend` is oldest first."""
    rounding = outcome.rounding
    templates = environment(finalize=_shown)
    templates.globals |= {
        "counted": counted,
        "figures": figures,
        "percent": lambda tally: figures.percent(tally, rounding),
        "change": lambda head, base: figures.change(head, base, rounding),
        "bar": _bar,
        "line_list": lambda numbers: spelled(runs(numbers)),
        "most_named": MOST_NAMED,
    }
    templates.filters["thousands"] = "{:,}".format
    style, script = (templates.get_template(name).render() for name in ("report/style.css.j2", "report/project.js"))
    patch, unlisted = _patch(outcome, detail)
    losses, unlisted_losses = _losses(outcome, detail)
    project_files = [file for file in detail.project_files() if file.head is not None]
    unmeasured = set(outcome.unmeasured)
    return templates.get_template("report/page.html.j2").render(
        outcome=outcome,
        verdict=wording.verdict(outcome),
        headline=wording.headline(outcome),
        excused=wording.excused(outcome),
        warnings=wording.warnings(outcome, most=20),
        patch=patch,
        unlisted=unlisted,
        unmeasured=[file for file in outcome.files if file.path in unmeasured],
        others=[file for file in outcome.files if not _is_counted(file) and file.path not in unmeasured],
        losses=losses,
        unlisted_losses=unlisted_losses,
        project_rows=_project_rows(project_files, rounding),
        project_file_count=len(project_files),
        anchors={code.file.path: f"file-{index}" for index, code in enumerate(patch, 1)},
        chart=chart(trend, rounding),
        style=Markup(style),
        script=Markup(script),
        style_hash=_digest(style),
        script_hash=_digest(script),
    )


def _shown(value: object) -> object:
    return visible(value) if isinstance(value, str) and not isinstance(value, Markup) else value


def _digest(text: str) -> str:
    """How a content security policy names the one inline script or style sheet that it allows."""
    return "sha256-" + base64.b64encode(hashlib.sha256(text.encode()).digest()).decode()


def _bar(tally: Tally) -> int:
    return int(tally.coverage or 0)


def _is_counted(file: ChangedFile) -> bool:
    return file.state == "measured" or file.patch.lines > 0


def _patch(outcome: Outcome, detail: Detail) -> tuple[list[FileCode], list[ChangedFile]]:
    """The worst files with their code, and the others."""
    files = sorted(filter(_is_counted, outcome.files), key=lambda file: (-file.patch.missing, not file.patch.lines))
    budget = Budget(lines=10_000, characters=600_000, folded_characters=400_000, lexed_characters=800_000)
    listed = []
    for file in files[:MOST_PATCH_LISTINGS]:
        if budget.spent:
            break
        listing = detail.listing(file.path)
        focus = listing.added | {number for number, mark in listing.marks.items() if mark != "lost"}
        listed.append(FileCode(file, blocks(listing, focus, budget)))
    return listed, files[len(listed) :]


def _losses(outcome: Outcome, detail: Detail) -> tuple[list[LossCode], list[IndirectChange]]:
    changes = sorted((each for each in outcome.indirect if each.lost_lines), key=lambda each: -len(each.lost_lines))
    budget = Budget(lines=2_000, characters=120_000, folded_characters=100_000, lexed_characters=200_000)
    listed = []
    for change in changes[:MOST_LOSS_LISTINGS]:
        if budget.spent:
            break
        listed.append(LossCode(change, blocks(detail.listing(change.path), change.lost_lines, budget)))
    return listed, changes[len(listed) :]


def _project_rows(files: Sequence[FileTotals], rounding: Rounding) -> list[ProjectRow]:
    """Most missed lines first."""
    rows = [
        ProjectRow(
            file.path,
            figures.percent(head, rounding),
            _bar(head),
            figures.change(head, file.base, rounding),
            head.lines,
            head.misses,
            head.partials,
        )
        for file in files
        if (head := file.head) is not None
    ]
    return sorted(rows, key=lambda row: -row.misses)[:MOST_PROJECT_FILES]
