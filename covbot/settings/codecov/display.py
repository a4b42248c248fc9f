"""What is shown, and where: `comment`, `github_checks`, precision and rounding."""

import re
from typing import Literal, get_args

from covbot.model.settings import SECTIONS, Occasion, Settings
from covbot.model.tally import Rounding
from covbot.settings.codecov.entry import HOSTED, SWITCHES, UNUSED, UPLOADS, Entry, shown

_MODES: dict[str, Literal["down", "up", "nearest"]] = {"down": "down", "up": "up", "nearest": "nearest"}
_PRECISIONS = {str(places): places for places in range(11)}
_OCCASIONS: dict[str, Occasion] = {word: word for word in get_args(Occasion)}
_COMMENT_KEYS = ("behavior", "hide_project_coverage", "layout", "require_changes")
_COMMENT_INERT = {
    **dict.fromkeys(("bundle_change_threshold", "require_bundle_changes", "show_critical_paths"), HOSTED),
    **dict.fromkeys(("branches", "flags", "hide_comment_details", "paths"), UNUSED),
    **dict.fromkeys(("require_base", "require_head"), UNUSED),
    "after_n_builds": UPLOADS,
    "show_carryforward_flags": "carried flags are always shown, marked as carried.",
}
# The section that each word of a layout turns on. Codecov's file tables are where it links to indirect changes.
_LAYOUT: dict[str, str | None] = {
    "diff": "diff",
    **dict.fromkeys(("flag", "flags"), "flags"),
    **dict.fromkeys(("component", "components"), "components"),
    **dict.fromkeys(("changes", "condensed_files", "file", "files", "newfiles", "tree"), "indirect"),
    **dict.fromkeys(("condensed_footer", "condensed_header", "footer", "header", "newfooter", "newheader")),
}
_HOSTED_LAYOUT = ("betaprofiling", "feedback", "reach", "suggestions", "sunburst", "uncovered")


def rounding(coverage: Entry) -> Rounding:
    usual = Rounding()
    precision = coverage["precision"].choice(_PRECISIONS, usual.precision, "a whole number from 0 to 10")
    chosen = Rounding(precision, coverage["round"].choice(_MODES, usual.mode))
    if coverage["precision"].given or coverage["round"].given:
        coverage.carry(f"Percentages have precision {chosen.precision} and round {chosen.mode}.")
    return chosen


def with_checks(settings: Settings, entry: Entry) -> Settings:
    if entry.is_off:
        entry.carry("Gates are posted as commit statuses, with no annotations.")
        return settings._replace(gates_as="statuses", annotations="none")
    if entry.has_keys:
        entry.section(("annotations",))
    annotated = entry["annotations"].switch(True)
    if entry["annotations"].given:
        entry.carry(f"Annotations are {'on' if annotated else 'off'}.")
    return settings if annotated else settings._replace(annotations="none")


def with_comment(settings: Settings, entry: Entry) -> Settings:
    if entry.is_off:
        entry.carry("No comment is posted.")
        return settings._replace(comment="never")
    if not entry.has_keys:
        return settings
    entry.section(_COMMENT_KEYS, _COMMENT_INERT)
    if entry["behavior"].node.value not in (None, "default"):
        entry["behavior"].drop("there is one comment, edited in place.")
    settings = settings._replace(sections=_sections(entry))
    if groups := _occasions(entry["require_changes"]):
        condition = ", and on ".join(" or ".join(sorted(group)) for group in groups)
        entry.carry(f"A comment starts only on {condition}.")
        return settings._replace(comment="changes", comment_when=groups)
    return settings


def _sections(comment: Entry) -> tuple[str, ...]:
    layout = comment["layout"]
    wanted: set[str | None] = {"files", "excerpts"} if layout.given else {*SECTIONS}
    for item in layout.items():
        # A word may carry a row limit, as in `files:20`.
        for word in re.findall(r"([^\s,:]+)(?::\s*\d+)?", item.text('words with commas, such as "diff, files"')):
            if word in _LAYOUT:
                wanted.add(_LAYOUT[word])
            elif word in _HOSTED_LAYOUT:
                layout.drop(f"{word} {HOSTED}")
            else:
                layout.warn(f'has the unknown word "{shown(word)}", which is ignored. Check its spelling.')
                layout.drop(f"{shown(word)} is not a known word.")
    if comment["hide_project_coverage"].switch():
        wanted -= {"diff", "indirect"}
    sections = tuple(section for section in SECTIONS if section in wanted)
    if layout.given or sections != SECTIONS:
        comment.carry(f"The comment's sections are {', '.join(sections)}.")
    return sections


def _occasions(entry: Entry) -> tuple[frozenset[Occasion], ...]:
    """In Codecov, OR binds tighter than AND."""
    wanted = f"true, false, or any of {', '.join(_OCCASIONS)} joined by AND or OR"
    text = entry.text(wanted).lower() if entry.given else "false"
    if text in SWITCHES:
        return (frozenset({"any_change"}),) if SWITCHES[text] else ()
    groups = [group.split(" or ") for group in " ".join(text.split()).split(" and ")]
    if any(word not in _OCCASIONS for group in groups for word in group):
        raise entry.unusable(wanted)
    return tuple(frozenset(_OCCASIONS[word] for word in group) for group in groups)
