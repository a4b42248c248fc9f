"""Code that the diff shows as added, and that only moved or was reformatted."""

from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from covbot.analysis.edits.edit import Edit
from covbot.analysis.edits.moves import find_moves
from covbot.languages.outline import Unit
from covbot.model.diff import Diff

# For each file whose source was read as statements; none where it does not parse.
Edits = Mapping[tuple[str | None, str | None], Edit | None]


class Excuse(NamedTuple):
    """A unit that the diff shows as added, and the one that it was before."""

    old_path: str
    old: Unit
    new: Unit
    moved: bool


# By the file that holds them now.
Excuses = Mapping[str, Sequence[Excuse]]


def find_excuses(diff: Diff, edits: Edits) -> Excuses:
    parsed = [(file, edit) for file in diff if (edit := edits.get((file.old_path, file.path)))]
    moves = find_moves([edit for _, edit in parsed])
    return {
        file.path: [
            *(Excuse(file.old_path or "", old, new, moved=False) for old, new in edit.reformatted),
            *(Excuse(parsed[move.origin][0].old_path or "", move.old, move.new, moved=True) for move in moved),
        ]
        for (file, edit), moved in zip(parsed, moves, strict=True)
        if file.path
    }


def line_pairs(excuse: Excuse) -> Iterator[tuple[int, int]]:
    """The old and new lines whose coverage is comparable."""
    old, new = excuse.old, excuse.new
    if old.leads and new.leads:
        same_layout = len(old.lines) == len(new.lines)
        yield from zip(old.lines, new.lines, strict=True) if same_layout else [(old.first, new.first)]
