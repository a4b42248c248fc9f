"""What `covbot publish --dry-run` prints in place of posting."""

from covbot.model.posting import Posting
from covbot.render.safe_text import visible

_COMMENT_HEADINGS = {
    "start": "Comment:",
    "update": "Comment (only if there is one to update):",
    "none": "Comment (turned off):",
}


def render_dry_run(posting: Posting, comment: str, *, is_push: bool, has_snapshot: bool) -> str:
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
