"""What `--explain` prints: every changed line with its ruling."""

from covbot.model.listing import Detail, Listing
from covbot.model.outcome import ChangedFile, Outcome
from covbot.render import figures, wording
from covbot.render.safe_text import source_line
from covbot.render.terminal.layout import INDENT, item, labelled, page, paragraph, titled
from covbot.render.terminal.style import Style, Tone
from covbot.render.terminal.uncovered import LONGEST_LINE, Places

_COUNTED = {"hit": "covered", "missed": "missed", "partial": "partial"}
_TONES: dict[str, Tone] = {"covered": "good", "missed": "bad", "partial": "caution", "no data": "caution"}
_PART_OF = "part of"
_MEANINGS: dict[str, str] = {
    "covered": "counts: it ran",
    "missed": "counts: it never ran",
    "partial": "counts: it ran, but not all of it",
    _PART_OF: "belongs to the statement on that line, which counts once",
    "no data": "no report says whether it ran",
    **{str(reason): f"does not count: {why}" for reason, why in wording.REASONS.items()},
}


def render_explanation(outcome: Outcome, detail: Detail, style: Style, *, cwd: str = "") -> str:
    """Nothing is left out for length: the line that somebody asks about must be there."""
    places, sections, others, used = Places(style, cwd), [], [], set()
    for file in outcome.files:
        if why := _left_out_whole(file):
            others += places.entry(file.path, None, why)
            continue
        listing = detail.listing(file.path)
        rulings = {number: _ruling(listing, number) for number in _changed_lines(listing)}
        used |= {ruling.rstrip("L0123456789 ") for ruling in rulings.values()}
        uncalled = {each.line for each in outcome.uncalled if each.path == file.path}
        sections.append(_file(file, listing, rulings, uncalled, places))
    if others:
        sections.append([*paragraph(style, "No line of these files counts", "strong"), *others])
    if not sections:
        return page(paragraph(style, "No line was added or changed, so there is no ruling to explain."))
    legend = paragraph(style, "The ruling on every changed line", "strong")
    width = max(map(len, used), default=0)
    for name in (name for name in _MEANINGS if name in used):
        label = INDENT + style.paint(name.ljust(width), _TONES.get(name, "faint"))
        legend += labelled(style, label, _MEANINGS[name], "faint")
    return page(legend, *sections)


def _left_out_whole(file: ChangedFile) -> str:
    """Why none of the file's lines is judged, or nothing. Such a file's source, often a lock file's, is not shown."""
    if file.patch.lines:
        return ""
    if file.state == "ignored":
        return wording.REASONS["generated"] if file.generated else file.reason or wording.REASONS["ignored"]
    if file.state == "test":
        return wording.REASONS["test"]
    return (file.reason or "not source code") if file.state == "not-source" else ""


def _changed_lines(listing: Listing) -> list[int]:
    """A statement counts on its first line, which is listed even if only a later line of it changed."""
    return sorted(listing.added.union(listing.counted_at.values()))


def _ruling(listing: Listing, number: int) -> str:
    first, mark = listing.counted_at.get(number, number), listing.marks.get(number)
    if first != number:
        return f"{_PART_OF} L{first}"
    if mark in _COUNTED:
        return _COUNTED[mark]
    return listing.uncounted.get(number) or (mark if mark in wording.REASONS else None) or "no data"


def _file(
    file: ChangedFile, listing: Listing, rulings: dict[int, str], uncalled: set[int], places: Places
) -> list[str]:
    style = places.style
    facts = [f"{figures.share(file.patch)} covered" if file.patch.lines else "no line counts", file.reason]
    lines = titled(style, places.path(file.path), "; ".join(filter(None, facts)))
    if not rulings:
        return lines + item(style, "No line was added.", "faint")
    width, digits = max(map(len, rulings.values())), len(str(max(rulings)))
    margin, bar = len(INDENT) + width + digits + 5, style.pick("│", "|")
    room = max(min(style.width - margin, LONGEST_LINE), 10) if style.width else LONGEST_LINE
    aside = " " * (margin - 2) + style.paint(bar, "faint") + style.pick(" ↑ ", " ^ ")
    inherited, previous = set(file.inherited_lines), min(rulings) - 1
    for number, ruling in rulings.items():
        if number > previous + 1:
            lines.append(" " * (margin - 2) + style.paint(style.pick("┊", ":"), "faint"))
        previous = number
        source = source_line(listing.lines[number - 1], LONGEST_LINE) if number <= len(listing.lines) else ""
        gutter = style.paint(f"{ruling:<{width}}  {number:>{digits}} {bar}", _TONES.get(ruling, "faint"))
        lines.append(f"{INDENT}{gutter} {style.cut(style.safe(source), room)}".rstrip())
        remarks = (
            listing.untaken.get(number),
            "This function is not called" if number in uncalled else "",
            "" if number in listing.added else "This line is unchanged, but its statement changed",
            "It had no test before the change either" if number in inherited else "",
        )
        for remark in filter(None, remarks):
            lines += paragraph(style, remark, "faint", lead=aside)
    return lines
