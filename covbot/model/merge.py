"""Merging what several runs saw of the same files. The order of the runs never matters."""

from collections import defaultdict
from collections.abc import Iterable, Sequence

from covbot.model.coverage import HIT, MISS, PARTIAL, Branches, Coverage, FileCoverage, Span

# One bit for each class, so that a single integer OR merges a whole file.
_AS_BITS = bytes([0, 1, 3, 7]).ljust(256, b"\0")
_FROM_BITS = bytes([0, MISS, 0, PARTIAL, 0, 0, 0, HIT]).ljust(256, b"\0")


def merge_coverage(runs: Iterable[Coverage]) -> dict[str, FileCoverage]:
    found: defaultdict[str, list[FileCoverage]] = defaultdict(list)
    for run in runs:
        for path, file in run.items():
            found[path].append(file)
    return {path: merge_files(files) for path, files in found.items()}


def merge_files(files: Sequence[FileCoverage]) -> FileCoverage:
    """A line ran if it ran in any run; a run without branch data never erases a partial."""
    first = files[0]
    if all(file == first for file in files[1:]):
        return first
    lines = bytearray(best_classes(file.lines for file in files))
    seen: defaultdict[int, set[Branches]] = defaultdict(set)
    for file in files:
        for line, found in file.branches.items():
            seen[line].add(found)
    branches = {line: merge_branches(found) for line, found in seen.items()}
    for line, merged in branches.items():
        if line < len(lines) and lines[line] > MISS:
            lines[line] = HIT if merged.taken >= merged.total else PARTIAL
    return FileCoverage(
        bytes(lines),
        branches,
        merge_spans(span for file in files for span in file.statements),
        merge_spans(span for file in files for span in file.blocks),
        tuple(sorted({function for file in files for function in file.functions}, key=lambda f: (f.start, f))),
    )


def best_classes(runs: Iterable[bytes]) -> bytes:
    """For each line, the best class that any run gives it."""
    bits = 0
    for lines in runs:
        bits |= int.from_bytes(lines.translate(_AS_BITS), "little")
    return bits.to_bytes((bits.bit_length() + 7) // 8, "little").translate(_FROM_BITS)


def merge_branches(seen: Iterable[Branches]) -> Branches:
    """By identity among runs that name the same arms, else by the best count."""
    comparable: dict[tuple[str, int], Branches] = {}
    for found in seen:
        key = found.scheme, found.total
        other = comparable.get(key, found)
        missed = found.missed & other.missed
        comparable[key] = Branches(max(found.taken, other.taken), found.total, found.scheme, missed)
    merged = (
        found._replace(taken=max(found.taken, found.total - len(found.missed))) if found.scheme else found
        for found in comparable.values()
    )
    return max(merged, key=lambda found: (found.taken, -found.total, found.scheme))


def merge_spans(spans: Iterable[Span]) -> tuple[Span, ...]:
    """One span for each position, in order."""
    return tuple({span[:4]: span for span in sorted(spans)}.values())
