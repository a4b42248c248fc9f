"""Merging what several runs saw of the same files. The order of the runs never matters."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from functools import lru_cache, reduce

from covbot.model.coverage import HIT, MISS, PARTIAL, Arm, Branches, Coverage, FileCoverage, Fingerprint, Function, Span
from covbot.model.symbols import source_name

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
    if files.count(files[0]) == len(files):
        return files[0]
    lines = bytearray(best_classes(file.lines for file in files))
    seen: defaultdict[int, set[Branches]] = defaultdict(set)
    for file in files:
        for line, found in file.branches.items():
            # Where some runs count the line, only their branches decide its class.
            if file.at(line) or line >= len(lines) or not lines[line]:
                seen[line].add(found)
    branches = {line: merge_branches(frozenset(found)) for line, found in seen.items()}
    for line, merged in branches.items():
        if line < len(lines) and lines[line] > MISS:
            lines[line] = HIT if merged.taken >= merged.total else PARTIAL
    return FileCoverage(
        bytes(lines),
        branches=branches,
        statements=merge_spans(span for file in files for span in file.statements),
        blocks=merge_spans(span for file in files for span in file.blocks),
        functions=merge_functions([file.functions for file in files]),
        fingerprint=reduce(Fingerprint.union, (file.fingerprint for file in files)),
    )


def best_classes(runs: Iterable[bytes]) -> bytes:
    """For each line, the best class that any run gives it."""
    bits = 0
    for lines in runs:
        bits |= int.from_bytes(lines.translate(_AS_BITS), "little")
    return bits.to_bytes((bits.bit_length() + 7) // 8, "little").translate(_FROM_BITS)


@lru_cache(maxsize=4096)
def merge_branches(seen: frozenset[Branches]) -> Branches:
    """By identity among runs that name the same arms, else by the best count."""
    comparable: dict[tuple[str, int], Branches] = {}
    for found in seen:
        key = found.scheme, found.total
        other = comparable.get(key, found)
        missed = _missed_by_both(found.missed, other.missed)
        exceptions = sum(arm.kind == "exception" for arm in missed)
        comparable[key] = Branches(max(found.taken, other.taken), found.total, found.scheme, missed, exceptions)
    merged = (
        found._replace(taken=max(found.taken, found.total - len(found.missed))) if found.scheme else found
        for found in comparable.values()
    )
    return max(merged, key=lambda found: (found.taken, -found.total, found.scheme))


def _missed_by_both(first: frozenset[Arm], second: frozenset[Arm]) -> frozenset[Arm]:
    """Two tools may give one arm different columns, so arms are compared by id and label."""
    if first == second:
        return first
    others = {(arm.id, arm.label): arm for arm in second}
    return frozenset(max(arm, others[arm.id, arm.label]) for arm in first if (arm.id, arm.label) in others)


def merge_functions(runs: Sequence[Iterable[Function]]) -> tuple[Function, ...]:
    """One function for each place in the source, in order. It ran if any copy of it ran in any run."""
    on_line: defaultdict[int, list[tuple[int, Function]]] = defaultdict(list)
    for run, functions in enumerate(runs):
        for function in functions:
            on_line[function.start].append((run, function))
    merged = []
    for _, listed in sorted(on_line.items()):
        merged += [listed[0][1]] if len(listed) == 1 else _functions_of_one_line(listed)
    return tuple(merged)


def _functions_of_one_line(listed: Sequence[tuple[int, Function]]) -> list[Function]:
    """Columns tell functions apart, or else names. Each function comes with the number of its run."""
    columns: defaultdict[tuple[str, int], set[int]] = defaultdict(set)
    for run, function in listed:
        columns[source_name(function.name), run].add(function.column)
    # Tools disagree on where a function starts. A name that no run has in two places is one function in all of them.
    repeated = {name for (name, _), found in columns.items() if len(found) > 1}
    column_of: dict[str, int] = {}
    for (name, _), found in columns.items():
        column_of[name] = max(column_of.get(name, 0), *found)
    copies: defaultdict[int | str, list[Function]] = defaultdict(list)
    for _, function in listed:
        name = source_name(function.name)
        copies[(function.column if name in repeated else column_of[name]) or name].append(function)
    merged = []
    for same in copies.values():
        known = [function.ran for function in same if function.ran is not None]
        fullest = max(same, key=lambda function: (function.column, function.end, function.name))
        merged.append(fullest._replace(ran=any(known) if known else None))
    return sorted(merged, key=lambda function: (function.column, function.name))


def merge_spans(spans: Iterable[Span]) -> tuple[Span, ...]:
    """One span for each position, in order."""
    return tuple({span[:4]: span for span in sorted(spans)}.values())
