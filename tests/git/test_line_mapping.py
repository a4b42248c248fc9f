"""Seeded properties of the diff parser and the line mapping, against real git."""

from random import Random

import pytest
from hypothesis import given
from hypothesis import strategies as st

from covbot.errors import DiffError
from covbot.git.unified import parse_diff
from tests.support.changes import git_diff

TRICKY = ["", " ", "-- a/x", "++ b/x", "@@ -1 +1 @@", "diff --git a/x b/x", "\\ No newline", "same", "\x0c", "é\u2028"]


@pytest.mark.parametrize("context", [0, 3])
def test_every_surviving_line_is_found_again(tmp_path, context):
    for seed in range(120):
        random = Random(seed)
        old = [random.choice([*TRICKY, *[f"line {n}"] * 10]) for n in range(random.randrange(30))]
        new = list(old)
        for _ in range(random.randrange(5)):
            at = random.randint(0, len(new))
            new[at : at + random.randrange(4)] = random.choices(TRICKY, k=random.randrange(4))
        diff = git_diff(tmp_path, "file", old, new, context)

        assert diff.old_lines(new) == old, seed
        mapped = {number: line for number in range(1, len(old) + 1) if (line := diff.new_line(number))}
        assert all(old[number - 1] == new[line - 1] for number, line in mapped.items()), seed
        assert sorted([*mapped.values(), *diff.added_lines()]) == list(range(1, len(new) + 1)), seed
        assert all(1 <= diff.nearest_line(number) <= max(len(new), 1) for number in range(1, len(old) + 1)), seed
        classes = bytes([0, *(random.randint(1, 3) for _ in range(random.randint(0, len(old))))])
        shifted = {line: state for line, state in enumerate(diff.shift(classes)) if state}
        assert shifted == {line: classes[number] for number, line in mapped.items() if number < len(classes)}, seed


PIECES = [
    *(b"diff --git a/x b/x", b'diff --git "a/\\303" "b/\\9"', b"--- a/x", b"+++ b/x", b"+++ /dev/null", b"rename to y"),
    *(b"@@ -1,2 +1,2 @@", b"@@ -0,0 +1 @@", b"@@ -9 +0,0 @@", b"@@ x", b"+a", b"-a", b" a", b"", b"\\", b"\xff\0"),
]


@given(st.lists(st.sampled_from(PIECES), max_size=12))
def test_any_text_gives_a_diff_or_our_own_error(lines):
    try:
        files = parse_diff(b"\n".join(lines), "given")
    except DiffError as error:
        assert str(error).startswith("given:")
    else:
        assert all(hunk.old_start >= 1 and hunk.new_start >= 1 for file in files for hunk in file.hunks)
