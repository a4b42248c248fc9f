"""Code that a formatter or a linter respells has the same statements, and code that means something else has not."""

import pytest

from covbot.languages.registry import language_of
from tests.languages.samples import SAMPLES


def pairs(mark):
    for line in (SAMPLES / "spellings.txt").read_text(encoding="utf-8").splitlines():
        if line[0] == "#":
            extension, _, frame = line[2:].partition(" ")
        elif line[0] == mark:
            sides = [(frame or "…").replace("…", side).split("⏎") for side in line[2:].split(" ¦ ")]
            yield pytest.param(extension, *sides, id=f"{extension}: {line[2:]}")


def statements(extension, lines):
    outline = language_of(f"a.{extension}").reader.outline(lines)
    found = [outline.statement(position) for position in range(len(outline.places))]
    assert found and "unparsed" not in [statement.kind for statement in found]
    return [(one.depth, one.key) for one in found if one.kind not in ("bracket", "declaration")]


@pytest.mark.parametrize(("extension", "one", "other"), list(pairs("=")))
def test_another_spelling_is_the_same_code(extension, one, other):
    assert statements(extension, one) == statements(extension, other)


@pytest.mark.parametrize(("extension", "one", "other"), list(pairs("!")))
def test_another_meaning_is_other_code(extension, one, other):
    assert statements(extension, one) != statements(extension, other)


def test_a_variable_called_end_is_code_on_its_line_and_no_bracket():
    outline = language_of("a.js").reader.outline(["cut(", "  start,", "  end", ");"])
    assert outline.statement(0).solid == (1, 2, 3)
