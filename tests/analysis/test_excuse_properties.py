"""Seeded properties of telling new code from moved and reformatted code, on real git diffs."""

import copy
from itertools import pairwise
from random import Random

import pytest

from covbot.analysis.edits.alignment import align
from covbot.analysis.edits.edit import find_edit, plain_edit, quick_edit
from covbot.analysis.edits.moves import find_moves
from covbot.languages.registry import LANGUAGES
from covbot.model.diff import FileDiff, Hunk
from covbot.text import split_lines
from tests.support.programs import Layout, git_diff, printed, random_functions, statements

OTHER_LAYOUT = Layout('"', "  ", 34, "")
REAL_EDITS = {
    "renamed callee": lambda call: setattr(call, "callee", "erase"),
    "added argument": lambda call: call.arguments.append("c"),
    "dropped arguments": lambda call: call.arguments.clear(),
    "space in a string": lambda call: call.arguments.__setitem__(0, ["two  words"]),
    "other number": lambda call: call.arguments.__setitem__(-1, "1.5"),
    "name made a string": lambda call: call.arguments.__setitem__(0, ["a"]),
}


def new_statements(folder, before, after, layout, script):
    """For each of the files, the first lines of the statements that are not excused, and where each statement is."""
    edits, places = [], []
    for number, (old, new) in enumerate(zip(before, after, strict=True)):
        lines, where = printed(new, layout, script)
        diff = git_diff(folder, f"m{number}.{'js' if script else 'py'}", printed(old, Layout(), script)[0], lines)
        edits.append(find_edit(diff, lines))
        places.append(where)
    found = []
    for edit, moves in zip(edits, find_moves(edits), strict=True):
        units = (edit.new.statements[p] for p in edit.new.unpaired - {move.new.position for move in moves})
        found.append({unit.first for unit in units if not unit.bracket})
    return found, places


@pytest.mark.parametrize("script", [False, True], ids=["python", "javascript"])
@pytest.mark.parametrize("move", [False, True], ids=["in-place", "moved"])
@pytest.mark.parametrize("layout", [Layout(), OTHER_LAYOUT], ids=["as-is", "reformatted"])
def test_a_real_edit_is_never_excused(tmp_path, layout, move, script):
    for seed in range(40):
        random = Random(seed)
        before = [random_functions(random, 4, "f"), random_functions(random, 3, "g")]
        after = copy.deepcopy(before)
        function, home = random.choice(after[0]), 0
        if move:
            after[0].remove(function)
            home = random.randrange(2)
            after[home].insert(random.randint(0, len(after[home])), function)
        edited = random.choice(list(statements(function.body)))
        REAL_EDITS[random.choice(sorted(REAL_EDITS))](edited)

        found, places = new_statements(tmp_path, before, after, layout, script)
        assert places[home][id(edited)][0] in found[home], seed
        assert sum(map(len, found)) == 1, seed


@pytest.mark.parametrize("script", [False, True], ids=["python", "javascript"])
@pytest.mark.parametrize("layout", [Layout(), OTHER_LAYOUT], ids=["as-is", "reformatted"])
def test_functions_dealt_out_afresh_leave_nothing_new(tmp_path, layout, script):
    for seed in range(40):
        random = Random(seed)
        before = [random_functions(random, 5, "f"), random_functions(random, 3, "g")]
        functions = random.sample(before[0] + before[1], 8)
        cut = random.randint(1, 7)
        assert new_statements(tmp_path, before, [functions[:cut], functions[cut:]], layout, script)[0] == [
            set(),
            set(),
        ], seed


@pytest.mark.parametrize("script", [False, True], ids=["python", "javascript"])
def test_a_copy_is_new_in_full(tmp_path, script):
    for seed in range(30):
        random = Random(seed)
        before = [random_functions(random, 4, "f"), random_functions(random, 1, "g")]
        twin = copy.deepcopy(random.choice(before[0]))
        found, _ = new_statements(tmp_path, before, [before[0], [*before[1], twin]], Layout(), script)
        assert sum(map(len, found)) == 1 + len(list(statements(twin.body))), seed


def essence(edit):
    """An edit without the numbering of its units, which passing over functions changes."""

    def side(found):
        def units(positions):
            return sorted(
                (u.first, u.last, u.key, u.depth, len(u.extent)) for u in map(found.statements.get, positions)
            )

        neighbours = sorted((found.statements[p].first, p + 1 in found.statements) for p in found.statements)
        return units(found.unpaired), units(found.stray), units(found.statements), neighbours

    pairs = [(old.first, new.first) for old, new in edit.same]
    added = [edit.new.statements[position].first for position in edit.new.unpaired]
    around = {(line, name) for name, start, _, _, end, _ in edit.functions for line in added if start <= line <= end}
    return side(edit.old), side(edit.new), pairs, around, edit.declarations_only


AWKWARD = [
    '"""Doc\nat the margin."""',
    "z = '''\ndef fake(a):\n    b = 1\n    c = 2\n    d = 3\n'''",
    "z = [\n1,\n]",
    "z = 1 + \\\n2",
    "z = 'a\\\nb'  # it's \"\"\"",
    "pass\n# at the margin",
]


def test_the_quick_path_agrees_with_the_plain_one(tmp_path):
    quick = 0
    for seed in range(400):
        random = Random(seed)
        old = printed(random_functions(random, 6), random.choice([Layout(), Layout(width=40)]))[0]
        for _ in range(random.randrange(3)):
            at = random.choice([n for n, line in enumerate(old) if line.startswith("    ") and " = " in line])
            indent = old[at].removesuffix(old[at].lstrip())
            old[at:at] = (indent + random.choice(AWKWARD)).split("\n")
        if random.random() < 0.3:
            old = ["class Holder:", *(f"    {line}" if line else "" for line in old)]
        new = list(old)
        for _ in range(random.randint(1, 3)):
            at, other = sorted(random.sample(range(len(new)), 2))
            indent = new[at].removesuffix(new[at].lstrip())
            match random.randrange(7):
                case 0:
                    del new[at : at + random.randint(1, 3)]
                case 1:
                    new.insert(at, new[other])
                case 2:
                    new[at:other] = [f'{indent}z = """', *new[at:other], '"""']
                case 3:
                    new[at] = new[at].replace("'", '"').replace("load", "fetch", random.randrange(2))
                case 4:
                    new.insert(at, f"{indent}{random.choice(['@cached', '# note', 'import os', 'pass'])}")
                case 5:
                    new[at:other] = [f"{indent}if ready:", *(f"    {line}" for line in new[at:other])]
                case _:
                    new.insert(at, new.pop(other))
        for before, after in (old, new), (new, old):
            diff = git_diff(tmp_path, "m.py", before, after)
            if found := quick_edit(diff, after):
                quick += 1
                assert essence(found) == essence(plain_edit(diff, after)), seed
    assert quick > 100


SCRAPS = [
    *"(){}[];,'\"`\\#=:@<>/ ",
    "/*",
    "*/",
    "//",
    "=>",
    "if ",
    "def ",
    "function ",
    "end",
    "x",
    "1",
    "<?php ",
    "\n",
    "\n  ",
]


@pytest.mark.parametrize("extension", sorted(LANGUAGES))
def test_any_text_in_any_language_can_be_compared(extension):
    for seed in range(25):
        random = Random(seed)
        old, new = (split_lines("".join(random.choices(SCRAPS, k=random.choice([0, 5, 40])))) for _ in "ab")
        edit = find_edit(FileDiff(f"a.{extension}", f"a.{extension}", (Hunk(1, 1, old, new),)), new)
        for move in find_moves([edit])[0] if edit else ():
            assert move.old.key == move.new.key
        assert not edit or all(1 <= unit.first <= unit.last <= len(new) for unit in edit.new.statements.values()), seed


def test_alignment_pairs_equal_items_in_order_and_misses_few():
    for seed in range(60):
        random = Random(seed)
        old = [random.randrange(random.choice([2, 5, 400])) for _ in range(random.choice([0, 5, 40, 1500]))]
        kept = [item for item in old if random.random() > 0.1]
        new = [item for old_item in kept for item in [old_item, *([0] if random.random() < 0.1 else [])]]
        pairs = align(old, new)
        assert all(old[i] == new[j] for i, j in pairs)
        assert all(i < next_i and j < next_j for (i, j), (next_i, next_j) in pairwise(pairs))
        assert len(pairs) >= 0.95 * len(kept), seed
