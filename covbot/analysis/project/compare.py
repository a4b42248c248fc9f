"""The head's coverage beside the baseline's, file by file and line by line."""

import re
from collections.abc import Collection, Iterator, Sequence
from typing import NamedTuple

from covbot.analysis.edits.edit import Edits
from covbot.analysis.patch.files import FilePatch
from covbot.analysis.patch.mechanical import line_pairs
from covbot.languages.kinds import is_test
from covbot.languages.registry import language_name
from covbot.model.coverage import HIT, MISS, NONE, Coverage, FileCoverage, tally_of
from covbot.model.diff import Diff, FileDiff, Hunk, by_old_path
from covbot.model.settings import Selector
from covbot.model.tally import Tally

_PROSE = r"(?i)\.(?:md|rst|adoc|png|jpe?g|gif|svg)$|(?:^|/)(?:LICENSE|CHANGE)[^/]*$|^docs?/"
_UNCHANGED = FileDiff(None, None)
_NO_LINES = FileCoverage()


class FileComparison(NamedTuple):
    """One file's coverage at the head and in the baseline. A side whose reports lack the file has no tally."""

    path: str
    head: Tally | None
    base: Tally | None = None  # as the baseline has it
    # The base as the author found it: the lines that are still there, and those that the change removed.
    kept: Tally = Tally()
    removed: Tally = Tally()
    entered: Tally = Tally()  # old lines that the baseline did not measure
    lost: tuple[int, ...] = ()
    gained: tuple[int, ...] = ()
    # Set if lines changed class and the commits between the baseline and the base may have caused that.
    # It is what `kept` would be if they did.
    kept_if_others: Tally | None = None
    flaky: tuple[int, ...] = ()  # the flaky lines outside the patch
    flaky_correction: Tally = Tally()  # added to `head`, it gives those lines the class that the baseline has


class Comparer:
    def __init__(
        self, diff: Diff, since: Diff, patches: Sequence[FilePatch], files: Collection[str], *, others_may_be_why: bool
    ) -> None:
        """`since` is what others changed between the baseline and the base."""
        self._files = files
        self._others_may_be_why = others_may_be_why
        self._ours, self._theirs = by_old_path(diff), by_old_path(since)
        self._theirs_by_path = {file.path: file for file in since if file.path}
        self._patches = {patch.path: patch for patch in patches}

    def compare(self, head: Coverage, base: Coverage, flaky: Coverage) -> list[FileComparison]:
        """`flaky` has the worst class of each flaky line, by the head's line numbers."""
        at_base: dict[str, bytes] = {}
        arrived: dict[str, tuple[Tally, bytes]] = {}  # by the head's path
        rows = []
        for path, file in base.items():
            theirs = self._theirs.get(path)
            middle, lines = (theirs.path, theirs.shift(file.lines)) if theirs else (path, file.lines)
            ours = self._ours.get(middle or "")
            now = ours.path if ours else middle
            at_base[middle or ""] = lines
            if now and (now in head or now in self._files):
                arrived[now] = file.tally, lines
            else:
                rows.append(FileComparison(path, None, file.tally, removed=tally_of(lines) if middle else Tally()))
        for path in dict.fromkeys([*arrived, *head]):
            rows.append(self._file(path, head.get(path), arrived.get(path), at_base, flaky.get(path, _NO_LINES)))
        return rows

    def _file(
        self,
        path: str,
        head: FileCoverage | None,
        arrived: tuple[Tally, bytes] | None,
        at_base: dict[str, bytes],
        flaky: FileCoverage,
    ) -> FileComparison:
        base, lines = arrived or (None, b"")
        patch = self._patches.get(path)
        theirs = self._theirs_by_path.get((patch.diff.old_path or "") if patch else path)
        if head and base and not patch and not theirs and lines == head.lines:
            return FileComparison(path, base, base, base, flaky=tuple(filter(head.at, flaky.listed())))
        ours = patch.diff if patch else _UNCHANGED
        now = head or _NO_LINES
        kept = bytearray(ours.shift(lines).ljust(len(now.lines), b"\0"))
        # The baseline has no class for lines that others added, so they take their present one on both sides.
        by_others = [
            line for line in map(ours.new_line, theirs.added_lines() if theirs else ()) if line and now.at(line)
        ]
        for line in by_others:
            kept[line] = now.at(line)
        for line, state in _excused(patch, now, at_base) if patch else ():
            kept[line] = state

        is_new = patch is not None and not ours.old_path
        file_entered = base is None and not is_new
        counted = patch.counted if patch else {}
        added = set(ours.added_lines())
        # A line that only ever flipped between hit and partial, and is missed now, has really lost its test.
        flaky_lines = [
            line for line in flaky.listed() if now.at(line) >= flaky.at(line) and kept[line] and line not in counted
        ]
        passed_over = {*counted, *flaky_lines}
        lost, gained, entered = [], [], []
        for line, (before, after) in enumerate(zip(kept, now.lines.ljust(len(kept), b"\0"), strict=True)):
            if before == after or line in passed_over:
                continue
            is_old_code = line not in added
            if is_old_code and not before:
                entered.append(after)
            # A whole file that leaves or enters the reports is a change; one line that does is not.
            left_covered = head is None and before > MISS
            entered_covered = file_entered and is_old_code and after == HIT
            if NONE < after < before or left_covered:
                lost.append(line)
            elif NONE < before < after or entered_covered:
                gained.append(line)
        # Negative for a file that code moved into, which cancels the removal from the file that the code left.
        removed = tally_of(lines) + tally_of(map(now.at, by_others)) - tally_of(kept)
        comparison = FileComparison(
            path,
            head.tally if head else None,
            base,
            kept=tally_of(kept),
            removed=removed,
            entered=tally_of(entered),
            flaky=tuple(flaky_lines),
            flaky_correction=tally_of(kept[line] for line in flaky_lines) - tally_of(map(now.at, flaky_lines)),
        )
        if (lost or gained) and (theirs or self._others_may_be_why):
            for line in lost + gained:
                kept[line] = now.at(line)
            return comparison._replace(kept_if_others=tally_of(kept))
        return comparison._replace(lost=tuple(lost), gained=tuple(gained))


def follow(coverage: Coverage, diff: Diff) -> Coverage:
    """The same lines under their new paths and numbers. Removed lines drop out, and added ones have no class."""
    changes = by_old_path(diff)
    followed = {path: file for path, file in coverage.items() if path not in changes}
    for path, change in changes.items():
        if change.path and path in coverage:
            followed[change.path] = FileCoverage(change.shift(coverage[path].lines))
    return followed


def others_may_be_why(diff: Diff, since: Diff) -> bool:
    """Whether the commits since the baseline could have changed the coverage of files that they left alone.

    A commit that edits a test, a setting or existing code could. One that only adds code or edits the docs could not.
    If this change shortens tests and those commits removed no line of a test, a loss is taken to be this change's.
    """
    we_cut_tests = any(len(hunk.removed) > len(hunk.added) for hunk in _test_hunks(diff))
    if we_cut_tests and not any(hunk.removed for hunk in _test_hunks(since)):
        return False
    for file in since:
        path = file.path or file.old_path or ""
        only_adds_code = language_name(path) and not is_test(path) and not any(hunk.removed for hunk in file.hunks)
        if not only_adds_code and not re.search(_PROSE, path):
            return True
    return False


def removed_tests(diff: Diff, edits: Edits, is_test_file: Selector) -> Iterator[str]:
    """The test files that lose more lines of code than they gain, apart from lines that move to another."""
    source = (file for file in diff if language_name(file.old_path or file.path or ""))
    files = [file for file in source if is_test_file(file.old_path or file.path or "")]
    removed = [{line.strip() for hunk in file.hunks for line in hunk.removed} - {""} for file in files]
    added = [{line.strip() for hunk in file.hunks for line in hunk.added} - {""} for file in files]
    all_removed, all_added = set[str]().union(*removed), set[str]().union(*added)
    for file, lost, gained in zip(files, removed, added, strict=True):
        edit = edits.get((file.old_path, file.path))
        only_comments_or_layout = edit is not None and not edit.old.unpaired
        if file.old_path and len(lost - all_added) > len(gained - all_removed) and not only_comments_or_layout:
            yield file.old_path


def _test_hunks(diff: Diff) -> Iterator[Hunk]:
    return (hunk for file in diff if is_test(file.old_path or "") for hunk in file.hunks)


def _excused(patch: FilePatch, now: FileCoverage, at_base: dict[str, bytes]) -> Iterator[tuple[int, int]]:
    """Each coverable line that moved or was reformatted, with its class before."""
    shown = patch.mechanical
    yield from ((line, now.at(line)) for line in shown if now.at(line))
    for excuse in patch.excuses:
        before = FileCoverage(at_base.get(excuse.old_path, b""))
        for old, new in line_pairs(excuse):
            if new in shown and now.at(new) and before.at(old) != NONE:
                yield new, before.at(old)
