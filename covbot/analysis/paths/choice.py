"""Choosing among the candidates of a report's paths, by what the report as a whole shows."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import takewhile

from covbot.analysis.paths.candidates import Candidate, Shift, is_jvm, is_third_party
from covbot.analysis.paths.evidence import IMPOSSIBLE, Evidence
from covbot.analysis.paths.index import ancestors
from covbot.model.kinds import folder, is_support, is_test
from covbot.model.report import RawFile

_BUILD_OUTPUT = re.compile(r"(?:^|/)(?:dist|build|out|lib|target|obj|gen|generated)$")


@dataclass
class Entry:
    """One file of a report, on its way to a file of the repository."""

    file: RawFile
    written: str  # normalised
    fulls: Sequence[str]  # joined to each source root
    candidates: list[Candidate] = field(default_factory=list)
    crowded: bool = False  # there are more candidates than these
    evidence: str = ""  # what ruled the others out


def narrow(entries: Sequence[Entry], report_path: str, evidence: Evidence) -> None:
    """Leaves each entry the candidates that nothing speaks against."""
    support: defaultdict[Shift, set[int]] = defaultdict(set)
    for number, entry in enumerate(entries):
        for candidate in entry.candidates:
            support[candidate.shift].add(number)
    below = Counter(drop for entry in entries if not is_third_party(entry.fulls[0]) for drop in set(_drops(entry)))
    explained = Counter(drop for entry in entries for drop in {found.shift.drop for found in entry.candidates})
    judge = _Judge(support, report_path)

    def is_plausible(entry: Entry, candidate: Candidate) -> bool:
        drop, add = candidate.shift
        if candidate.rule or (not drop and (not add or candidate.shared > 1)):
            return True
        alone = len(support[candidate.shift]) < 2
        if explained[drop] < 3 and 4 * explained[drop] < below[drop] and drop:
            return False  # another project, which happens to have a few of our names
        if not candidate.whole and candidate.shared == 1:
            is_relative = not drop.startswith("/")
            if (alone and (add or is_relative)) or (add and (is_relative or _BUILD_OUTPUT.search(drop))):
                return False
        doubtful = (alone and candidate.shared == 1) or 2 * explained[drop] <= below[drop]
        return not doubtful or evidence.fit(candidate.path, entry.file.coverage) != IMPOSSIBLE

    for entry in entries:
        entry.candidates = [candidate for candidate in entry.candidates if is_plausible(entry, candidate)]
        judge.choose(entry)
    _respect_anchors(entries, judge)


def _drops(entry: Entry) -> Iterator[str]:
    """Every leading part of the entry's paths, the empty one included where a path is plainly relative."""
    for path in entry.fulls:
        if not path.startswith("../"):
            yield "/" if path.startswith("/") else ""
        yield from ancestors(folder(path))


def _respect_anchors(entries: Sequence[Entry], judge: "_Judge") -> None:
    """Once a folder of the report is known to be one of ours, a path in it that we lack is not a namesake of ours."""
    chosen = Counter(entry.candidates[0].shift for entry in entries if len({c.shift for c in entry.candidates}) == 1)
    anchors: defaultdict[str, list[Shift]] = defaultdict(list)
    for shift, _ in chosen.most_common():
        if len(anchors[shift.drop]) < 4 or judge.is_home(shift):
            anchors[shift.drop].append(shift)

    def is_overruled(entry: Entry, shift: Shift) -> bool:
        for drop in set(_drops(entry)):
            for anchor in anchors.get(drop, ()) if len(drop) <= len(shift.drop) else ():
                stronger = chosen[anchor] >= chosen[shift]
                if drop == shift.drop:
                    if anchor != shift and stronger and judge.is_home(anchor) and not judge.is_home(shift):
                        return True
                elif shift.drop.startswith(drop) and (stronger or not anchor.add):
                    return True
        return False

    for entry in entries:
        if not (is_jvm(entry.written) and not entry.written.startswith("/")):  # packages have many source folders
            entry.candidates = [c for c in entry.candidates if c.rule or not is_overruled(entry, c.shift)]


class _Judge:
    def __init__(self, support: dict[Shift, set[int]], report_path: str) -> None:
        self.support = support
        self.report_folder = folder(report_path)
        self.report_words = {*report_path.split("/"), *re.split(r"[-_./]", report_path)} - {""}
        self._outdone: dict[tuple[Shift, Shift], bool] = {}

    def is_home(self, shift: Shift) -> bool:
        return f"{self.report_folder}/".startswith(f"{shift.add}/") or not shift.add

    def choose(self, entry: Entry) -> None:
        tests: list[tuple[str, Callable[[Entry, Shift], int]]] = [
            ("the module that the report names", self._in_module),
            ("where the report lies", self._nearness),
            ("the report's other files", self._undominated),
            ("the longest match", lambda _, shift: -len(shift.drop)),
            ("the report's name", lambda _, shift: shift.add.rpartition("/")[2] in self.report_words),
            ("being the exact path", lambda _, shift: not shift.add),
            ("not being a test", lambda _, shift: not (is_test(f"{shift.add}/") or is_support(f"{shift.add}/"))),
        ]
        for name, test in tests:
            shifts = {candidate.shift for candidate in entry.candidates}
            if len(shifts) < 2:
                return
            scores = {shift: test(entry, shift) for shift in shifts}
            best = max(scores.values())
            kept = [candidate for candidate in entry.candidates if scores[candidate.shift] == best]
            if {candidate.path for candidate in kept} != {candidate.path for candidate in entry.candidates}:
                entry.evidence = name
                entry.crowded &= name == "not being a test"
            entry.candidates = kept

    def _in_module(self, entry: Entry, shift: Shift) -> int:
        return bool(entry.file.module) and entry.file.module in shift.add.split("/")

    def _nearness(self, entry: Entry, shift: Shift) -> int:
        """How many folders the file shares with the report, for a match that is otherwise as good as any."""
        rivals = [candidate.shift for candidate in entry.candidates]
        if len(shift.drop) > min(len(rival.drop) for rival in rivals):
            return 0
        if 2 * len(self.support[shift]) < max(len(self.support[rival]) for rival in rivals) and not is_jvm(
            entry.written
        ):
            return 0
        path = next(candidate.path for candidate in entry.candidates if candidate.shift == shift)
        pairs = zip(path.split("/")[:-1], self.report_folder.split("/"), strict=False)
        return len(list(takewhile(lambda pair: pair[0] == pair[1], pairs)))

    def _undominated(self, entry: Entry, shift: Shift) -> int:
        for rival in entry.candidates:
            pair = shift, rival.shift
            if pair not in self._outdone:
                self._outdone[pair] = self.support[shift] < self.support[rival.shift]
            if self._outdone[pair]:
                return 0
        return 1
