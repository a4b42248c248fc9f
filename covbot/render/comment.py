"""What is posted. The comment, the check's summary and the job summary are one template, shrunk to fit each."""

import traceback
from collections.abc import Iterable, Mapping
from functools import cache
from typing import Any, Literal, NamedTuple
from urllib.parse import quote

from jinja2 import ChoiceLoader, Environment, FunctionLoader, Template, TemplateNotFound, TemplateSyntaxError, Undefined
from markupsafe import Markup

from covbot.errors import TemplateError
from covbot.model.naming import check_name
from covbot.model.notice import counted, some
from covbot.model.outcome import Flag, Gate, Outcome
from covbot.model.posting import Failure, Posting
from covbot.model.tally import Tally, Totals
from covbot.render import figures, markdown, wording
from covbot.render.engine import built_in_templates, environment
from covbot.render.figures import runs
from covbot.render.gaps import WORDS, ListedGap, advice_pieces, list_gaps
from covbot.render.json_document import failure_document, outcome_document, plain
from covbot.render.safe_text import cut, visible

_BUILT_IN = "comment.md.j2"
_OWN = "<own>"
_CUT = "*The end of this report is left out, to fit the size limit.*\n\n"
_ICONS = {"failed": "❌", "caution": "⚠️", "passed": "✅", "neutral": "⚪"}
_LONGEST_IN_SUMMARY = 60  # characters of each part of the advice that a closed fold shows

_GAP = "   "
_DiffRow = tuple[str, str, str, str]  # the label, the base, the head and the change

_COMMENT_HEADINGS = {
    "start": "Comment:",
    "update": "Comment (only if there is one to update):",
    "none": "Comment (turned off):",
}


class Room(NamedTuple):
    """How much one place can hold."""

    size: int  # bytes, with a margin below GitHub's limit, which is the lowest
    rows: int  # that each list may show, until the text is found to be too long


COMMENT, CHECK, SUMMARY = Room(64_000, 20), Room(64_000, 100), Room(1_000_000, 1000)


class OwnTemplate(NamedTuple):
    name: str
    text: str


# `other` is a CI system of its own, such as Jenkins, that posts to GitHub or Gitea.
ForgeName = Literal["github", "gitea", "gitlab", "other"]


class _Forge(NamedTuple):
    """What the comment says and links differently on each forge."""

    files: str  # what stands between the repository's address and a commit, in a file's address
    range_end: str  # what stands before the last line of a range, as in `#L18-L19`
    baseline_job: tuple[str, str]  # Markdown before and after the base branch's name: where snapshots come from


_FORGES: dict[ForgeName, _Forge] = {
    "github": _Forge("blob", "-L", ("on `push` to ", ", with `contents: write`")),
    "gitea": _Forge("src/commit", "-L", ("on `push` to ", ", with a token that can push")),
    "gitlab": _Forge("-/blob", "-", ("in the pipeline of ", ", with a token that can push")),
    # Gitea redirects GitHub's form of address.
    "other": _Forge("blob", "-L", ("in the builds of ", ", with credentials that can push")),
}


class Links(NamedTuple):
    """Where the comment is posted, and so where it can link to."""

    repository: str | None = None  # the address of its web page
    report: str | None = None  # the attached HTML page
    forge: ForgeName = "github"


def render_markdown(outcome: Outcome, links: Links, room: Room, own: OwnTemplate | None = None) -> str:
    try:
        template = _environment(own).get_template(_OWN if own else _BUILT_IN)
        text = _fitted(template, _variables(outcome, links), room)
        return _with_changed_settings(text, outcome) if own and text.strip() else text
    except Exception as error:  # a template can divide by zero
        if own is None:
            raise
        raise TemplateError(_explained(error, own)) from None


def _with_changed_settings(text: str, outcome: Outcome) -> str:
    """The change may have brought the template too. The line comes first, where no comment or fold can hide it."""
    keys = outcome.context.changed_settings
    if not keys:
        return text
    return f"> ⚠️ This change edits its coverage settings: {markdown.text(cut(some(keys, 10), 500))}\n\n{text}"


def render_failure(failure: Failure) -> str:
    return _environment(None).get_template("failure.md.j2").render(failure_document(failure))


def _fitted(template: Template, variables: Mapping[str, Any], room: Room) -> str:
    rows = room.rows
    while len(text := template.render(variables, rows=rows).encode(errors="replace")) > room.size:
        if not rows:
            return _CUT + markdown.shortened(text.decode(), room.size - len(_CUT))
        rows //= 2
    return text.decode()


@cache
def _environment(own: OwnTemplate | None) -> Environment:
    """Kept, because compiling the template takes far longer than rendering it, and a run renders it three times."""
    ours = FunctionLoader(lambda name: (own.text, _OWN, None) if own and name == _OWN else None)
    found = environment(ChoiceLoader([ours, built_in_templates()]), finalize=_as_text)
    found.filters.update(code=markdown.code, cell=markdown.cell, fenced=markdown.fenced, counted=counted)
    found.filters.update(ranges=_ranges, listing=_listing, advised=_advised, quoting=markdown.quoting)
    return found


def _as_text(value: object) -> object:
    return value if isinstance(value, Markup | Undefined) else "" if value is None else markdown.text(value)


def _variables(outcome: Outcome, links: Links) -> dict[str, Any]:
    document = outcome_document(outcome)
    by_path = {file["path"]: file for file in document["files"]}
    forge, gaps = _FORGES[links.forge], list_gaps(outcome)
    to_test = [gap for gap in gaps if gap.kind != "unchecked"]

    def tally(counts: Mapping[str, int] | None) -> Tally | None:
        return Tally(counts["hits"], counts["misses"], counts["partials"]) if counts else None

    def url(path: str, where: Mapping[str, int] | None = None, commit: str | None = None) -> Markup:
        commit = commit or outcome.commits.head
        if not links.repository or not commit or outcome.context.uncommitted or ".." in path.split("/"):
            return Markup()
        lines = f"#L{where['start']}" if where else ""
        if where and where["end"] > where["start"]:
            lines += f"{forge.range_end}{where['end']}"
        return Markup(f"{links.repository}/{forge.files}/{quote(f'{commit}/{path}', errors='replace')}{lines}")

    flags: dict[str, Flag] = {flag.name: flag for flag in outcome.flags}
    return document | {
        "result": wording.verdict(outcome),
        "headline": wording.headline(outcome),
        "icon": _ICONS[wording.severity(outcome)],
        "waiver": wording.waiver(outcome),
        "subject": wording.subject(outcome),
        "inherited": wording.inherited(outcome),
        "excused": wording.excused(outcome),
        "tried": wording.tried(outcome),
        "loss": wording.loss(outcome),
        "gap_count": len(gaps),
        "to_test": [plain(gap, outcome.rounding) | {"label": WORDS[gap.kind]} for gap in to_test],
        "notable": {
            "gates": plain(wording.notable_gates(outcome.gates), outcome.rounding),
            "flags": plain(wording.notable_parts(outcome.flags, "flag"), outcome.rounding),
            "components": plain(wording.notable_parts(outcome.components, "component"), outcome.rounding),
        },
        "first_advice": _first_advice(to_test[0]) if to_test else "",
        "baseline_job": [Markup(part) for part in forge.baseline_job],
        "notes": wording.warnings(outcome),
        "provenance": figures.provenance(outcome),
        "coverage_diff": coverage_diff(outcome),
        "worst_files": [by_path[file.path] for file in outcome.worst_files],
        "unmeasured_files": [by_path[file.path] for file in outcome.unmeasured_files],
        "report_url": Markup(links.report or ""),
        "url": url,
        "describe": lambda gate: wording.gate_description(Gate(**gate)),
        "check_name": lambda gate: check_name(outcome.context.name, gate["name"]),
        "percent": lambda counts: figures.percent(tally(counts), outcome.rounding),
        "change": lambda head, base: figures.change(tally(head), tally(base), outcome.rounding),
        "carried": lambda flag: figures.carried(flags[flag["name"]]),
    }


def _advised(entry: Mapping[str, Any]) -> Markup:
    return markdown.advice(advice_pieces(entry["text"], entry["code"]))


def _first_advice(gap: ListedGap) -> Markup:
    return markdown.advice_in_html([cut(piece, _LONGEST_IN_SUMMARY) for piece in gap.pieces])


def _ranges(lines: Iterable[int]) -> list[dict[str, int]]:
    return [where._asdict() for where in runs(lines)]


def _listing(excerpt: Mapping[str, Any]) -> str:
    """For a `diff` fence, which colours the lines that start with `!`. A minus would read as deleted."""
    rows = excerpt["lines"]
    width = max((len(str(row["number"])) for row in rows), default=0)
    lines = [f"{'!' if row['missed'] else ' '} {row['number']:>{width}} | {row['text']}".rstrip() for row in rows]
    lines = [visible(line.expandtabs(4)) for line in lines]
    return "\n".join([*lines, "  …"] if rows and rows[-1]["number"] < excerpt["range"]["end"] else lines)


def _explained(error: Exception, own: OwnTemplate) -> str:
    lines = [frame.lineno for frame in traceback.extract_tb(error.__traceback__) if frame.filename == _OWN]
    line = error.lineno if isinstance(error, TemplateSyntaxError) else lines[-1] if lines else None
    cause = error.message if isinstance(error, TemplateSyntaxError) else str(error) or type(error).__name__
    if isinstance(error, TemplateNotFound):
        cause = f"there is no template {error.name}; only {_BUILT_IN} can be extended"
    place = f"{own.name}:{line}" if line else own.name
    advice = "Correct it; docs/templates.md lists the variables."
    return f"{place}: the template is broken: {str(cause).rstrip('.')[:300]}. {advice}"


def coverage_diff(outcome: Outcome) -> str:
    """The "Coverage Diff" block, laid out as Codecov's. Empty without a base."""
    head, base, rounding, context = outcome.project.head, outcome.project.base, outcome.rounding, outcome.context
    if base is None or base.coverage is None or head.coverage is None:
        return ""
    change = rounding.number(head.coverage - base.coverage)
    shown = rounding.change(head.coverage - base.coverage) if change else ""
    coverage = f"{_marker(change)} Coverage", rounding.percent(base.coverage), rounding.percent(head.coverage), shown
    groups = [
        [coverage],
        _counts(base, head, files=0, lines=0),
        _counts(base, head, hits=1, misses=-1, partials=-1),
    ]
    before = visible(context.base_branch or "") if context.has_patch else ""
    after = f"#{context.pr}" if context.pr else "head"
    header = "##", before or (outcome.commits.baseline or "base")[:7], after, "+/-"
    widths = [max(map(len, column)) for column in zip(header, *(row for group in groups for row in group), strict=True)]

    def line(row: _DiffRow, tail: str) -> str:
        figures = (figure.rjust(width) for figure, width in zip(row[1:], widths[1:], strict=True))
        return _GAP.join([row[0].ljust(widths[0]), *figures, tail])

    top = line(header, "##")
    lines = [f"@@{'Coverage Diff':^{len(top) - 4}}@@", top]
    for group in groups:
        lines += ["=" * len(top), *(line(row, "  ") for row in group)]
    return "\n".join(lines)


def _counts(base: Totals, head: Totals, **better: int) -> list[_DiffRow]:
    """`better` is 1 for a count that should rise, and -1 for one that should fall."""
    counts = ((name, sign, getattr(base, name), getattr(head, name)) for name, sign in better.items())
    return [
        (f"{_marker(sign * (new - old))} {name.title()}", str(old), str(new), f"{new - old:+}" if new != old else "")
        for name, sign, old, new in counts
        if old or new
    ]


def _marker(improvement: float) -> str:
    return "+" if improvement > 0 else "-" if improvement < 0 else " "


def render_dry_run(posting: Posting, comment: str, *, is_push: bool, has_snapshot: bool) -> str:
    """What `covbot publish --dry-run` prints in place of posting."""
    lines = ["Dry run: nothing is posted or stored.", ""]
    if is_push:
        lines += [f"Snapshot: {f'would be stored for {posting.head[:7]}' if has_snapshot else 'none'}", ""]
    if not posting.outcome or not posting.outcome.context.has_patch:
        return "\n".join([*lines, "Job summary:", "", comment])
    lines += [_COMMENT_HEADINGS[posting.commenting], "", comment, f"Checks on {posting.head[:7]}:"]
    lines += [visible(f"  {check.name}: {check.conclusion}: {check.title}") for check in posting.checks]
    notes = posting.outcome.annotations
    lines += ["", "Annotations:" if notes else "No annotations."]
    lines += [visible(f"  {note.path}:{note.start_line}: {note.title}: {note.message}") for note in notes]
    return "\n".join(lines)
