"""Choosing among the candidates of a report's paths, by what the report as a whole shows."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from itertools import takewhile
from typing import NamedTuple

from covbot.languages.kinds import is_support, is_test
from covbot.model.paths import ancestors, folder
from covbot.model.report import RawFile
from covbot.model.settings import Selector
from covbot.reports.paths.candidates import Candidate, Shift, is_jvm
from covbot.reports.paths.evidence import IMPOSSIBLE, PathEvidence

_BUILD_OUTPUT = r"(?:^|/)(?:dist|build|out|lib|target|obj|gen|generated)$"
# A leading folder is taken for another project's if fewer paths under it fit than this, and less than this share.
_ENOUGH_FITTING, _ENOUGH_FITTING_SHARE = 3, 1 / 4
_ANCHORS_FOR_A_FOLDER = 4
# Tools and workflows use these whatever is measured.
_USUAL = frozenset(
    {"artifact", "artifacts", "build", "clover", "cobertura", "cover", "coverage", "jacoco", "lcov", "report"}
    | {"reports", "site", "src", "target", "test", "tests"}
)
_MOST_WORDS = 12


def _names_in(text: str) -> frozenset[str]:
    """`coverage-ui-kit` gives `ui`, `kit`, `ui-kit` and so on."""
    found = set()
    for part in text.split("/"):
        words = list(re.finditer(r"[^-_.: ]+", part))[-_MOST_WORDS:]
        found |= {part[first.start() : last.end()] for index, first in enumerate(words) for last in words[index:]}
    return frozenset(name for name in found - _USUAL if not name.isdigit())


class Origin(NamedTuple):
    """What is known of a report besides its content."""

    path: str  # from the repository's root
    flag: str = ""
    selected: Selector | None = None  # its flag's paths

    @property
    def names(self) -> frozenset[str]:
        return _names_in(re.sub(r"\.\w+(?:\.gz)?$", "", self.path)) | _names_in(self.flag)


class ListedFile:
    """One file of a report, on its way to a file of the repository."""

    def __init__(self, file: RawFile, written: str, fulls: Sequence[str]) -> None:
        self.file = file
        self.written = written  # normalised
        self.fulls = fulls  # joined to each source root
        self.candidates: list[Candidate] = []
        self.undecidable = False  # other files fit as well as these, so even a single candidate is no answer
        self.chosen_by = ""  # what ruled the others out
        self.why_none = ""  # the reason to give if no candidate is left
        self.is_ignored = False
        self.is_foreign = False  # a dependency or build output, which says nothing of where the rest belong


def narrow(entries: Sequence[ListedFile], origin: Origin, evidence: PathEvidence) -> None:
    """Removes each entry's doubtful candidates, and then all but the best of the rest."""
    # The entries that each shift gives a file.
    support: defaultdict[Shift, set[int]] = defaultdict(set)
    for number, entry in enumerate(entries):
        for candidate in entry.candidates:
            support[candidate.shift].add(number)
    # For each leading folder: how many of the report's paths lie below it, and how many find a file without it.
    below = Counter(drop for entry in entries if not entry.is_foreign for drop in set(_drops(entry)))
    explained = Counter(drop for entry in entries for drop in {found.shift.drop for found in entry.candidates})
    ranking = _Ranking(support, origin, len({entry.file.module for entry in entries}) > 1)

    def doubt(entry: ListedFile, candidate: Candidate) -> str:
        """Why the match may be a coincidence. Empty if it is sound."""
        drop, add = candidate.shift
        if candidate.rule or (not drop and (not add or candidate.shared > 1)):
            return ""
        alone = len(support[candidate.shift]) < 2
        if drop and explained[drop] < min(_ENOUGH_FITTING, _ENOUGH_FITTING_SHARE * below[drop]):
            return f"few other paths under {drop} fit, so they look like another project's"
        if not candidate.whole and candidate.shared == 1:
            is_relative = not drop.startswith("/")
            is_unfounded = alone and add and not ranking.is_indicated(candidate.shift)
            if is_unfounded or (is_relative and (alone or add)) or (add and re.search(_BUILD_OUTPUT, drop)):
                return "they share only the file name"
        doubtful = (alone and candidate.shared == 1) or 2 * explained[drop] <= below[drop]
        if doubtful and evidence.fit(candidate.path, entry.file.coverage) == IMPOSSIBLE:
            return "the lines listed do not fit that file"
        return ""

    for entry in entries:
        _reject(entry, doubt)
        ranking.choose(entry)
    _drop_strays(entries, ranking)


def _reject(entry: ListedFile, doubt: Callable[[ListedFile, Candidate], str]) -> None:
    doubts = [(candidate, doubt(entry, candidate)) for candidate in entry.candidates]
    entry.candidates = [candidate for candidate, why in doubts if not why]
    if doubts and not entry.candidates:
        candidate, why = max(doubts, key=lambda pair: pair[0].shared)
        entry.why_none = f"not taken for {candidate.path}: {why}"


def _drops(entry: ListedFile) -> Iterator[str]:
    """The leading folders that a shift could drop: `a/b/c.py` gives the empty one, `a/b` and `a`."""
    for path in entry.fulls:
        if not path.startswith("../"):
            yield "/" if path.startswith("/") else ""
        yield from ancestors(folder(path))


def _drop_strays(entries: Sequence[ListedFile], ranking: "_Ranking") -> None:
    """Rejects a match that goes against the shift which the report's other paths agree on, the *anchor*.

    If `/app` stands for `api`, then `/app/old.py` is a file that `api` no longer has. It is not `web/old.py`.
    """
    chosen = Counter(entry.candidates[0].shift for entry in entries if len({c.shift for c in entry.candidates}) == 1)
    anchors: defaultdict[str, list[Shift]] = defaultdict(list)
    for shift, _ in chosen.most_common():
        if len(anchors[shift.drop]) < _ANCHORS_FOR_A_FOLDER or ranking.is_home(shift):
            anchors[shift.drop].append(shift)

    def overruled(entry: ListedFile, candidate: Candidate) -> str:
        shift = candidate.shift
        for drop in () if candidate.rule else _drops(entry):
            for anchor in anchors.get(drop, ()) if len(drop) <= len(shift.drop) else ():
                stronger = chosen[anchor] >= chosen[shift]
                if drop == shift.drop:
                    wins = anchor != shift and stronger and ranking.is_home(anchor) and not ranking.is_home(shift)
                else:
                    wins = shift.drop.startswith(drop) and (stronger or not anchor.add)
                if wins:
                    return f"in this report {anchor.meaning}, which lacks it"
        return ""

    for entry in entries:
        if not (is_jvm(entry.written) and not entry.written.startswith("/")):  # packages have many source folders
            _reject(entry, overruled)


class _Ranking:
    def __init__(self, support: dict[Shift, set[int]], origin: Origin, is_aggregate: bool) -> None:
        self.support = support
        # The place and the name of a report of several modules say nothing about any one of them.
        self.report_folder = "" if is_aggregate else folder(origin.path)
        self.report_names = frozenset() if is_aggregate else origin.names
        self.selected = origin.selected
        self._beaten: dict[tuple[Shift, Shift], bool] = {}

    def is_home(self, shift: Shift) -> bool:
        """Whether the shift leads to a folder that the report lies in."""
        return f"{self.report_folder}/".startswith(f"{shift.add}/") or not shift.add

    def is_indicated(self, shift: Shift) -> bool:
        """Whether the report lies in the shift's folder, or is named after it."""
        return self.is_home(shift) or bool(self._named(shift))

    def choose(self, entry: ListedFile) -> None:
        if len(entry.candidates) < 2:
            return
        # Each test scores the shifts, and keeps the best. Of very many namesakes only some are candidates; the last
        # column says whether the winner of that test is always among them.
        tests: list[tuple[str, Callable[[Shift], int], bool]] = [
            ("the module that the report names", lambda shift: self._in_module(entry, shift), True),
            ("where the report lies", lambda shift: self._nearness(entry, shift), True),
            ("the report's other files", lambda shift: self._is_unbeaten(entry, shift), False),
            ("its flag's paths", lambda shift: self._is_selected(entry, shift), False),
            ("the report's name", lambda shift: self._named(shift) * self._is_best(entry, shift), True),
            ("the longest match", lambda shift: -len(shift.drop), False),
            ("being the exact path", lambda shift: not shift.add, True),
            ("not being a test", lambda shift: not (is_test(f"{shift.add}/") or is_support(f"{shift.add}/")), False),
        ]
        for name, test, is_sure in tests:
            shifts = {candidate.shift for candidate in entry.candidates}
            if len(shifts) < 2:
                return
            scores = {shift: test(shift) for shift in shifts}
            best = max(scores.values())
            kept = [candidate for candidate in entry.candidates if scores[candidate.shift] == best]
            if {candidate.path for candidate in kept} != {candidate.path for candidate in entry.candidates}:
                entry.chosen_by = name
                entry.undecidable &= not is_sure
            entry.candidates = kept

    def _in_module(self, entry: ListedFile, shift: Shift) -> int:
        names = _names_in(entry.file.module) | {entry.file.module} if entry.file.module else frozenset()
        return sum(map(len, names.intersection(shift.add.split("/"))))

    def _named(self, shift: Shift) -> int:
        names = shift.add.split("/")
        return sum(len(name) for name in names if name in self.report_names) if names[-1] in self.report_names else 0

    def _is_selected(self, entry: ListedFile, shift: Shift) -> bool:
        paths = (candidate.path for candidate in entry.candidates if candidate.shift == shift)
        return self.selected is not None and any(map(self.selected, paths)) and self._is_best(entry, shift)

    def _is_best(self, entry: ListedFile, shift: Shift) -> bool:
        """Whether a weak hint, such as the report's name, may decide for this shift.

        It may not if another shift explains over twice as many of the report's paths. Nor may it if another matches
        more of this path. For an absolute path, that other shift must also explain as many paths and have a hint too.
        """
        for rival in (candidate.shift for candidate in entry.candidates):
            ours, theirs = len(self.support[shift]), len(self.support[rival])
            is_longer = len(rival.drop) < len(shift.drop)
            if is_longer and (not shift.drop.startswith("/") or (theirs >= ours and self.is_indicated(rival))):
                return False
            if 2 * ours < theirs and not is_jvm(entry.written):
                return False
        return True

    def _nearness(self, entry: ListedFile, shift: Shift) -> int:
        """How many leading folders the file shares with the report. 0 if a better match overrules that."""
        if not self.report_folder:
            return 0
        path = next(candidate.path for candidate in entry.candidates if candidate.shift == shift)
        pairs = zip(path.split("/")[:-1], self.report_folder.split("/"), strict=False)
        shared = len(list(takewhile(lambda pair: pair[0] == pair[1], pairs)))
        return shared if shared and self._is_best(entry, shift) else 0

    def _is_unbeaten(self, entry: ListedFile, shift: Shift) -> int:
        """0 if another shift explains every path that this one does, and more."""
        for rival in entry.candidates:
            pair = shift, rival.shift
            if pair not in self._beaten:
                self._beaten[pair] = self.support[shift] < self.support[rival.shift]
            if self._beaten[pair]:
                return 0
        return 1
