"""Coverage as Cobertura XML, from which GitLab marks the lines of a merge request's diff."""

import posixpath
import re
from collections.abc import Iterable
from html import escape

from covbot.model.coverage import HIT, MISS, PARTIAL, Branches, Coverage, FileCoverage
from covbot.model.memo import Memo

SIGNATURE = "<!-- Written by covbot -->"
_NOT_IN_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")


def render_cobertura(coverage: Coverage, time: int) -> str:
    """It names no `<source>`, so paths start at the repository's root. A line's `hits` is 0 or 1."""
    folders: dict[str, list[str]] = {}
    for path in sorted(coverage):
        folders.setdefault(posixpath.dirname(path), []).append(path)
    counts = {path: _counts(coverage[path]) for path in coverage}
    ran, lines, taken, branches = _sum(counts.values())
    parts = [
        f'<?xml version="1.0" encoding="UTF-8"?>\n{SIGNATURE}',
        f'<coverage {_rates(counts.values())} lines-covered="{ran}" lines-valid="{lines}" branches-covered="{taken}" '
        f'branches-valid="{branches}" version="covbot" timestamp="{time * 1000}">\n<packages>',
    ]
    for folder, paths in folders.items():
        parts.append(f'<package name="{_text(folder or ".")}" {_rates(counts[path] for path in paths)}><classes>')
        for path in paths:
            name = _text(posixpath.splitext(path)[0])
            parts.append(f'<class name="{name}" filename="{_text(path)}" {_rates([counts[path]])}><methods/><lines>')
            parts.append(f"{_rows(coverage[path])}</lines></class>")
        parts.append("</classes></package>")
    return "\n".join([*parts, "</packages>", "</coverage>", ""])


def _rows(file: FileCoverage) -> str:
    known = file.branches.get
    return "".join(_ROWS.all((line, state, known(line)) for line, state in enumerate(file.lines) if state))


def _row(row: tuple[int, int, Branches | None]) -> str:
    line, state, known = row
    taken, total = _branches(state, known)
    branch = f' branch="true" condition-coverage="{100 * taken // total}% ({taken}/{total})"' if total else ""
    return f'<line number="{line}" hits="{int(state != MISS)}"{branch}/>\n'


_ROWS = Memo(_row)


def _branches(state: int, known: Branches | None) -> tuple[int, int]:
    """Taken and total. Readers tell a partial line from a hit by these alone, so they must fit the line's class."""
    taken, total = (known.taken, known.total) if known else (0, 0)
    if state == PARTIAL:
        return (taken, total) if taken < total else (1, 2)
    return (taken, taken) if state == HIT else (0, total)


def _counts(file: FileCoverage) -> tuple[int, ...]:
    """Lines that ran, all lines, branches taken and all branches."""
    tally, known = file.tally, file.branches
    branching = (line for line, state in enumerate(file.lines) if state == PARTIAL or (state and line in known))
    branches = [_branches(file.lines[line], known.get(line)) for line in branching]
    taken, total = sum(taken for taken, _ in branches), sum(total for _, total in branches)
    return tally.lines - tally.misses, tally.lines, taken, total


def _sum(counts: Iterable[tuple[int, ...]]) -> tuple[int, ...]:
    return tuple(map(sum, zip((0, 0, 0, 0), *counts, strict=True)))


def _rates(counts: Iterable[tuple[int, ...]]) -> str:
    ran, lines, taken, branches = _sum(counts)
    return f'line-rate="{_rate(ran, lines)}" branch-rate="{_rate(taken, branches)}" complexity="0"'


def _rate(part: int, whole: int) -> str:
    """Rounded down, so that 1 means all."""
    return f"{part * 10_000 // whole / 10_000:g}" if whole else "0"


def _text(text: str) -> str:
    # A parser would read a bare tab or line break in an attribute as a space.
    return re.sub("[\t\n\r]", lambda match: f"&#{ord(match[0])};", escape(_NOT_IN_XML.sub("\ufffd", text)))
