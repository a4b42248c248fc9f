"""Folding the functions that no hunk touches only saves time."""

from random import Random

import pytest

from covbot.analysis.edits.edit import find_edit, match, outline_of
from covbot.languages.registry import language_of
from tests.support.changes import counted_code, judged, line_diff, partly_run, unfolded_edit
from tests.support.programs import DIALECTS, ROUNDS, Layout, blocks, printed, random_file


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


def folded_edit(diff, lines):
    versions = language_of(diff.path).reader.folded_outlines(diff, lines)
    return versions and match(*versions, diff.origins(len(lines)))


AWKWARD = [
    '"""Doc\nat the margin."""',
    "z = '''\ndef fake(a):\n    b = 1\n    c = 2\n    d = 3\n'''",
    "z = [\n1,\n]",
    "z = 1 + \\\n2",
    "z = 'a\\\nb'  # it's \"\"\"",
    "pass\n# at the margin",
]


def test_folding_changes_no_edit_in_python():
    folded = 0
    for seed in range(150):
        random = Random(seed)
        old = printed(random_file(random, "f", 6)[:-1], "py", random.choice([Layout(), Layout(width=40)]))[0]
        for _ in range(random.randrange(3)):
            at = random.choice([n for n, line in enumerate(old) if line.startswith("    return")])
            indent = old[at].removesuffix(old[at].lstrip())
            old[at:at] = [f"{indent}z = 0", f"{indent}z += 1"]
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
                    new[at] = new[at].replace('"', "'").replace("load", "fetch", random.randrange(2))
                case 4:
                    new.insert(at, f"{indent}{random.choice(['@cached', '# note', 'import os', 'pass'])}")
                case 5:
                    new[at:other] = [f"{indent}if ready:", *(f"    {line}" for line in new[at:other])]
                case _:
                    new.insert(at, new.pop(other))
        for before, after in (old, new), (new, old):
            diff = line_diff("m.py", before, after)
            if found := folded_edit(diff, after):
                folded += 1
                assert essence(found) == essence(unfolded_edit(diff, after)), seed
    assert folded > 30


@pytest.mark.parametrize("ending", [ending for ending in DIALECTS if ending != "py"])
def test_folding_changes_no_edit(ending):
    folded = 0
    for seed in range(9 * ROUNDS):
        random = Random(f"{ending} {seed}")
        old = printed(random_file(random, "f", 4), ending, random.choice([Layout(), Layout(width=40)]))[0]
        new = list(old)
        for _ in range(random.randint(1, 2)):
            at = random.randrange(1, len(new))
            other = random.randrange(at, min(at + 12, len(new)))
            match random.randrange(6):
                case 0:
                    del new[at : at + random.randint(1, 3)]
                case 1:
                    new.insert(at, new[other])
                case 2:
                    new[at:other] = ["/*", *new[at:other], "*/"]
                case 3:
                    new[at] = new[at].replace("(", "(7, ", 1)
                case 4:
                    new[at:other] = ["if (ready) {", *new[at:other], "}"]
                case _:
                    new.insert(at, new.pop(other))
        before, after = random.sample([old, new], 2)
        diff = line_diff(f"m.{ending}", before, after)
        if found := folded_edit(diff, after):
            folded += 1
            # Around a syntax error the two may pair other statements, and still must rule alike.
            if parses(diff.path, before) and parses(diff.path, after):
                assert essence(found) == essence(unfolded_edit(diff, after)), seed
            else:
                versions = {diff.path: before}, {diff.path: after}
                assert rulings(*versions) == rulings(*versions, read=unfolded_edit), seed
    assert folded >= 2 * ROUNDS


def braced(header):
    return [f"{header} {{", "  a();", "  b();", "  c();", "}"]


def indented(name):
    return [f"def {name}(x, y):", "    a()", "    b()", "    c()"]


@pytest.mark.parametrize(
    ("path", "lines", "folded"),
    [
        ("row.js", [*braced("function f()"), "// Next.", "let n = 0;", *braced("function g()"), "edit();"], 1),
        ("calls.js", [*braced("function f()"), *braced("run(() =>")[:-1], "});", "edit();"], 2),
        (
            "Flat.java",
            ["class A {", *braced("void f()"), "}", "class B {", *braced("void g()"), "void h() { edit(); }", "}"],
            2,
        ),
        (
            "cases.c",
            [
                "int f()",
                "{ switch (n) {",
                "case 1:",
                *braced("if (a)"),
                "case 2:",
                *braced("if (b)"),
                *[""] * 3,
                "edit();",
                "}}",
            ],
            0,
        ),
        (
            "clauses.php",
            ["<?php if ($a) {}", *braced("elseif ($b)"), *braced("if ($c)"), "else {", *[""] * 3, "edit();", "}"],
            1,
        ),
        ("row.py", [*indented("f"), "", "# Next.", "@cached", *indented("g"), "edit()"], 1),
        ("hidden.py", ["from typing import cast", *indented("f"), *indented("cast"), "cast(int, edit())"], 2),
        ("text.py", [*indented("f"), "@note('''", *indented("g"), "''')", *indented("h"), "edit()"], None),
    ],
)
def test_untouched_functions_in_a_row_are_folded_as_one_only_where_that_hides_nothing(path, lines, folded):
    after = [line.replace("edit(", "edit(1") for line in lines]
    diff = line_diff(path, lines, after)
    versions = language_of(path).reader.folded_outlines(diff, after)
    assert (versions and len(versions[1].folded)) == folded

    def seen(edit):
        return [
            (found.key, [block.code for block in found.blocks], found.enclosing[:1] and found.enclosing[0].name)
            for found in edit.new.statements.values()
        ]

    assert seen(find_edit(diff, after)) == seen(unfolded_edit(diff, after))


def parses(path, lines):
    outline = outline_of(path, lines)
    return outline and all(outline.statement(n).kind != "unparsed" for n in range(len(outline.places)))


def rulings(before, after, **options):
    patches = judged(before, after, partly_run, with_baseline=True, **options).values()
    return [([row[:5] for row in patch.counted.values()], patch.uncounted, patch.inherited) for patch in patches]


@pytest.mark.parametrize("ending", DIALECTS)
def test_a_change_that_only_adds_gets_the_same_rulings_unfolded(ending):
    for seed in range(3 * ROUNDS):
        random = Random(f"{ending} {seed}")
        program = random_file(random, "f")
        after = {f"a.{ending}": printed(program, ending)[0]}
        for block in (block for block in blocks(program) if len(block) > 1 and random.random() < 0.5):
            del block[0]
        before = {f"a.{ending}": printed(program[1:], ending)[0]}
        assert rulings(before, after) == rulings(before, after, read=unfolded_edit), seed


@pytest.mark.parametrize(
    ("path", "opening", "added", "closing"),
    [
        ("a.cpp", "void f() {", "ok = n > 1'000 and n < 2'000;", "}"),
        ("A.cs", "class A { void F() {", r'ok = @"C:\" + name is "a" or "b";', "} }"),
        ("a.php", "<?php function f() {", "open() /* it's needed */ or stop('no');", "}"),
    ],
)
def test_a_condition_between_what_only_looks_like_quotes_is_seen(path, opening, added, closing):
    before, after = [opening, "start();", closing], [opening, "start();", added, closing]
    (statement,) = find_edit(line_diff(path, before, after), after).new.statements.values()
    assert statement.conditions


@pytest.mark.parametrize(
    ("ending", "opening", "closing"),
    [
        ("js", "x = `", "`;"),
        ("go", "var x = `", "`"),
        ("java", 'class A { String x = """', '"""; }'),
        ("kt", 'val x = """', '"""'),
        ("cs", 'var x = @"', '";'),
        ("cpp", 'auto x = R"(', ')";'),
        ("rs", 'fn f() { println!("', '"); }'),
        ("rb", "x = <<TEXT", "TEXT"),
        ("php", "<?php $x = <<<TEXT", "TEXT;"),
        ("swift", 'let x = """', '"""'),
    ],
)
def test_indentation_inside_a_string_is_a_change(ending, opening, closing):
    assert counted_code(*({f"a.{ending}": f"{opening}\n{indent}text\n{closing}\n"} for indent in ("", "  ")))


@pytest.mark.parametrize("ending", ["py", "js"])
@pytest.mark.parametrize(("far_away", "counted"), [("other", False), ("calc", True), ("total", True)])
def test_a_rename_sees_its_names_in_functions_that_no_hunk_touches(ending, far_away, counted):
    def source(name):
        function = indented if ending == "py" else lambda name: braced(f"function {name}()")
        uses = [line.replace("b()", f"{far_away}()") for line in function("far")]
        lines = [*function(name), "", f"{name}()", "", *function("near"), "", *uses, "", *function("last")]
        return {f"a.{ending}": "\n".join(lines)}

    assert ("total()" in counted_code(source("calc"), source("total"))) == counted


@pytest.mark.parametrize("attribute", [[], ["#[derive(Clone)]"]])
def test_a_type_whose_attribute_changes_leaves_the_rest_of_its_file_folded(attribute):
    rest = ["struct Cart {", "    a: u8,", "    b: u8,", "}", "", *braced("fn total()")]
    after = ["use a::b;", "#[derive(Debug)]", *rest]
    diff = line_diff("m.rs", ["use a::b;", *attribute, *rest], after)
    assert essence(folded_edit(diff, after)) == essence(unfolded_edit(diff, after))
