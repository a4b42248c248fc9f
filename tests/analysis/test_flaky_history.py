"""The history that snapshots carry forward, against a twin that looks at all of the latest 50."""

import random
from difflib import SequenceMatcher
from itertools import count, pairwise

import pytest

from covbot.analysis.project.flaky import flaky_lines, next_history
from covbot.baseline.encoding import decode, encode
from covbot.model.coverage import HIT, MISS, NONE, PARTIAL, FileCoverage, pack
from covbot.model.diff import FileDiff, Hunk
from covbot.model.snapshot import Snapshot


def commits(rng, length):
    """Each is a path and its lines. A line is a text that no other line ever has, with its class."""
    texts, path = map(str, count()), "0.py"
    lines = {next(texts): HIT for _ in range(12)}
    for _ in range(length):
        edited = {}
        for text, state in lines.items():
            if rng.random() < 0.01:
                edited[next(texts)] = HIT
            if rng.random() > 0.01:
                edited[text] = rng.choice([NONE, MISS, PARTIAL, HIT]) if rng.random() < 0.12 else state
        path, lines = f"{next(texts)}.py" if rng.random() < 0.05 else path, edited
        yield path, lines


def diff_of(before, after):
    old, new = [*before[1]], [*after[1]]
    edits = SequenceMatcher(None, old, new, autojunk=False).get_opcodes()
    hunks = tuple(Hunk(a + 1, c + 1, old[a:b], new[c:d]) for tag, a, b, c, d in edits if tag != "equal")
    return [FileDiff(before[0], after[0], hunks)] if hunks or before[0] != after[0] else []


def snapshot_of(path, lines):
    return Snapshot("0" * 40, 0, {path: FileCoverage(pack(dict(enumerate(lines.values(), 1))))}, 1)


def twin(branch):
    path, lines = branch[-1]
    found = {}
    for number, text in enumerate(lines, 1):
        classes = [then.get(text, NONE) for _, then in branch[-50:]]
        flips = [min(pair) for pair in pairwise(classes) if pair[0] != pair[1] and NONE not in pair]
        if len(flips) >= 3:
            found[path, number] = min(flips)
    return found


@pytest.mark.parametrize("seed", range(12))
def test_the_carried_history_agrees_with_the_twin(seed):
    branch = list(commits(random.Random(seed), 130))
    previous, seen = snapshot_of(*branch[0]), 0
    for position, (before, after) in enumerate(pairwise(branch), 2):
        snapshot = snapshot_of(*after)
        history = next_history(previous, str(position), diff_of(before, after), snapshot)
        previous = decode(encode(snapshot._replace(history=history)))
        flaky = flaky_lines(previous.history.total)
        found = {(path, line): file.at(line) for path, file in flaky.items() for line in file.listed()}
        assert found == twin(branch[:position])
        seen += len(found)
    assert seen
    assert len(previous.history.sources) == 49
