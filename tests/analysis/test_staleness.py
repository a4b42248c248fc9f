"""A report of other code is refused, and a fresh one never is."""

import json
import re
from base64 import b64encode
from difflib import SequenceMatcher
from hashlib import md5
from pathlib import Path
from random import Random

import pytest

from covbot.analysis.patch.staleness.version import Version
from covbot.analysis.patch.staleness.weighing import weigh
from covbot.model.coverage import HIT, FileCoverage, Fingerprint, Function, Span, pack
from covbot.model.diff import FileDiff, Hunk
from covbot.model.symbols import name_in_source
from covbot.reports.registry import read_report
from tests.support.project import Project, lcov

FIXTURES = Path(__file__).parents[1] / "fixtures" / "staleness"
CI = {"CI": "true"}
# A report, its source, and the start of a line above which the tests make their edits.
REAL = [
    ("babel.json", "hard.ts", "export class Cart"),
    ("babel.info", "hard.ts", "export class Cart"),
    ("ts-jest.json", "hard.ts", "export class Cart"),
    ("vitest.json", "hard.ts", "export class Cart"),
    ("c8.info", "hard.ts", "export namespace Geo"),
    ("vue.json", "Card.vue", "const count"),
    ("go.out", "hard.go", "\tdouble :="),
    ("jacoco.xml", "Hard.java", "    enum Kind"),
    ("jacoco.xml", "Pick.kt", "interface Priced"),
    ("gcovr.info", "hard.cpp", "static int helper"),
    ("clang.info", "hard.cpp", "namespace shop"),
    ("rust.info", "lib.rs", "impl Cart"),
    ("simplecov.json", "hard.rb", "Shop.label"),
]
DETAILED = "babel.json", "vitest.json", "go.out", "gcovr.info", "simplecov.json"
each_real_report = pytest.mark.parametrize(("report", "name", "anchor"), REAL, ids=[f"{r}-{n}" for r, n, _ in REAL])


def text_of(name):
    return (FIXTURES / name).read_text(encoding="utf-8")


def coverage_of(report, name):
    files = read_report(FIXTURES / report, report, lambda _: True).files
    return next(file.coverage for file in files if file.path.endswith(name))


def listing(*lines, **details):
    return FileCoverage(pack(dict.fromkeys(lines, HIT)), **details)


def finding(coverage, name, text, base=""):
    """What the checks make of a report, when the change turns `base` into `text`."""
    old, new = base.split("\n")[:-1], text.split("\n")[:-1]
    steps = SequenceMatcher(None, old, new).get_opcodes()
    hunks = tuple(Hunk(a + 1, c + 1, old[a:b], new[c:d]) for step, a, b, c, d in steps if step != "equal")
    return weigh(coverage, Version(name, new), FileDiff(name, name, hunks))


def ruling(*arguments, **base):
    found = finding(*arguments, **base)
    return "fits" if found is None else "refused" if found.is_proof else "doubted"


def with_lines_above(anchor, text, count=3):
    assert f"\n{anchor}" in text
    return text.replace(f"\n{anchor}", "\n" + "step();\n" * count + anchor, 1)


def check(tmp_path, base, head, reports, *options):
    project = Project.start(tmp_path / "app", {".gitignore": "/report*\n"} | base).write(head).commit()
    return project.write(reports).check(*reports, *options, env=CI)


@each_real_report
def test_a_fresh_report_is_not_refused_whatever_the_change_was(report, name, anchor):
    coverage, text, random = coverage_of(report, name), text_of(name), Random(name)
    assert ruling(coverage, name, text) == "fits"
    for _ in range(60):
        base = text.splitlines(keepends=True)
        start = random.randrange(len(base))
        base[start : start + random.randrange(6)] = random.choices([*base, "step();\n"], k=random.randrange(6))
        assert ruling(coverage, name, text, base="".join(base)) != "refused"


@each_real_report
def test_the_report_of_the_base_is_refused(report, name, anchor):
    base = text_of(name)
    assert ruling(coverage_of(report, name), name, with_lines_above(anchor, base), base=base) == "refused"


@pytest.mark.parametrize(("report", "name", "anchor"), [case for case in REAL if case[0] in DETAILED])
def test_the_report_of_an_earlier_commit_of_the_branch_is_refused(report, name, anchor):
    assert ruling(coverage_of(report, name), name, with_lines_above(anchor, text_of(name))) == "refused"


@pytest.mark.parametrize(
    ("report", "name", "old", "new", "fact"),
    [
        ("go.out", "hard.go", "weight > 20", "weight > 200", "a block at hard.go:7:24"),
        ("vitest.json", "hard.ts", "x > origin", "x >= origin", "line 15 of hard.ts 22 characters"),
        ("gcovr.info", "hard.cpp", "return 2;", "return 3;", "checksum of line 64 of hard.cpp"),
    ],
)
def test_columns_and_checksums_show_an_edit_that_moves_no_line(report, name, old, new, fact):
    base = text_of(name)
    found = finding(coverage_of(report, name), name, base.replace(old, new), base=base)
    assert found.is_proof
    assert fact in found.fact


@pytest.mark.parametrize(
    ("report", "name"),
    [("vitest.json", "hard.ts"), ("go.out", "hard.go"), ("gcovr.info", "hard.cpp"), ("simplecov.json", "hard.rb")],
)
def test_a_checkout_with_other_line_ends_and_a_byte_order_mark_fits(tmp_path, report, name):
    saved = text_of(name).replace("\n", "\r\n").encode("utf-8-sig")
    result = check(tmp_path, {"go.mod": "module shop\n"}, {name: saved}, {"report": text_of(report)})
    assert result.file(name)["state"] == "measured"
    assert not result.warnings & {"stale-report", "report-mismatch"}


def test_a_refusal_names_the_report_and_the_fact(tmp_path):
    base = text_of("hard.ts")
    head = with_lines_above("export function over(a: string)", base)
    result = check(tmp_path, {"hard.ts": base}, {"hard.ts": head}, {"report.info": text_of("babel.info")}, "--literal")
    assert result.refused("report.info was made from other code", "function over on line 66 of hard.ts", "tests again")


def test_one_weak_mismatch_is_only_a_warning(tmp_path):
    base, head = "start();\nstop();\n", "start();\n\nstop();\n"
    result = check(tmp_path, {"run.js": base}, {"run.js": head}, {"report.info": lcov({"run.js": {2: 1}})})
    assert (result.code, result.warnings) == (0, {"report-mismatch"})


@pytest.mark.parametrize(
    ("name", "text", "refused"),
    [
        ("Pick.kt", "fun big(all: List<Int>) =\n    all.filter { it > 9 }\n", False),
        ("scan.c", "#line 40\nint scan() { return 1; }\n", False),
        ("Pick.java", "class Pick {\n    int one() { return 1; } }\n", True),
    ],
)
def test_a_line_past_the_end_is_no_proof_where_the_compiler_renumbers(tmp_path, name, text, refused):
    result = check(tmp_path, {}, {name: text}, {"report.info": lcov({name: {2: 1, 40: 1}})})
    assert result.refused("line 40") == refused


def test_one_stale_run_in_a_result_set_is_enough(tmp_path):
    runs = {"Unit": [1, 1, None, None], "System": [1, 0, None]}
    report = {run: {"coverage": {"/app/a.rb": {"lines": lines}}, "timestamp": 1} for run, lines in runs.items()}
    result = check(tmp_path, {}, {"a.rb": "def a\n  1\nend\n\n"}, {"report.json": json.dumps(report)})
    assert result.refused("3 lines of a.rb, which has 4")


@pytest.mark.parametrize(("tail", "expected"), [("end\n\n# done\n", "fits"), ("end\nrun\n", "refused")])
def test_an_array_that_stops_at_its_last_statement(tail, expected):
    coverage = listing(1, 2, fingerprint=Fingerprint(line_counts=frozenset([2])))
    assert ruling(coverage, "a.rb", "def a\n  1\n" + tail) == expected


def test_go_blocks_that_end_at_the_start_of_a_line_fit():
    """Go 1.27 splits blocks at blank lines. These are written by hand, in the way that it does."""
    text = "package a\n\nfunc F() int {\n\ta := 1\n\n\treturn a\n}\n"
    blocks = Span(4, 2, 5, 1, True), Span(6, 2, 7, 1, True)
    assert ruling(listing(4, 5, 6, 7, blocks=blocks), "a.go", text) == "fits"


@pytest.mark.parametrize(("comment", "expected"), [("//line a.go:2", "fits"), ("// a note", "refused")])
def test_a_line_directive_turns_off_the_checks_of_go_blocks(comment, expected):
    text = f"package a\n\n{comment}\nfunc F() {{\n\ta()\n}}\nfunc G() {{\n\ta()\n}}\n"
    blocks = Span(2, 10, 4, 2, True), Span(5, 10, 7, 2, True)
    assert ruling(listing(3, 6, blocks=blocks), "a.go", text) == expected


@pytest.mark.parametrize(("name", "listed"), [("a.rs", range(2, 7)), ("a.js", range(1, 8))])
def test_code_that_becomes_a_comment_may_stay_listed(name, listed):
    base = "first();\nouter {\n  a();\n  b();\n  c();\n}\nlast();\n"
    head = base.replace("  ", "  // ").replace("last", "// last")
    assert ruling(listing(*listed), name, head, base=base) == "fits"


def test_a_template_is_refused_only_on_evidence_from_the_base():
    text = "<template>\n" + "  <p />\n\n" * 6 + "</template>\n"
    coverage = listing(3, 5, 7, 9, 11)
    assert (ruling(coverage, "A.vue", text), ruling(coverage, "A.java", text)) == ("fits", "refused")


@pytest.mark.parametrize(
    ("checksum", "expected"),
    [
        (lambda line: md5(line).hexdigest(), "refused"),
        (lambda line: b64encode(md5(line).digest()).decode().rstrip("="), "refused"),
        (lambda line: md5(line + b"salt").hexdigest(), "fits"),
    ],
)
def test_checksums_of_lines_count_only_if_covbot_can_compute_them(checksum, expected):
    base = "a();\nb();\nc();\n"
    sums = frozenset((number, checksum(line)) for number, line in enumerate(base.encode().splitlines(), 1))
    coverage = listing(1, 2, 3, fingerprint=Fingerprint(line_digests=sums))
    assert ruling(coverage, "a.c", base) == "fits"
    assert ruling(coverage, "a.c", base.replace("b", "d"), base=base) == expected


@pytest.mark.parametrize(
    "recorded",
    [
        Fingerprint(digests=frozenset([md5(b"a();\r\nb();").hexdigest()])),
        Fingerprint(sources=frozenset(["\ufeffa();\r\nb();"])),
    ],
)
def test_a_checksum_or_copy_of_the_whole_file(recorded):
    coverage, measured, edited = listing(1, 2, fingerprint=recorded), "a();\nb();\n", "a();\nc();\n"
    assert ruling(coverage, "a.c", measured) == "fits"
    assert ruling(coverage, "a.c", edited, base=measured) == "refused"
    assert ruling(coverage, "a.c", edited) == "doubted"


def test_a_version_that_is_no_checksum_says_nothing():
    assert ruling(listing(1, fingerprint=Fingerprint(digests=frozenset(["v1.2"]))), "a.c", "a();\n") == "fits"


def test_phpunit_states_the_length_give_or_take_a_line():
    base = "<?php\na();\n"
    coverage = listing(2, fingerprint=Fingerprint(stated_lengths=frozenset([3])))
    assert ruling(coverage, "a.php", base) == "fits"
    assert ruling(coverage, "a.php", base + "b();\n" * 3, base=base) == "doubted"


def test_a_generated_function_may_share_its_name_with_a_written_one():
    text = "class A {\n  int x;\n  class B {\n    int size() {\n      return 1;\n    }\n  }\n}\n"
    base = text.replace("int x;", "int size() { return 2; }")
    generated, written = Function("size", 2), Function("size", 5)
    assert ruling(listing(2, 5, functions=(generated, written)), "A.java", text, base=base) == "fits"
    assert ruling(listing(2, functions=(generated,)), "A.java", text, base=base) == "doubted"


@pytest.mark.parametrize(
    ("reported", "name"),
    [
        ("Cart.total", "total"),
        ("_ZNK4shop4Cart5totalEv", "total"),
        ("hard.cpp:_ZL6helperi", "helper"),
        ("_ZN4shop4Cart5total17h0123456789abcdefE", "total"),
        ("_RNvMCs4fqI2P2rA04_3libNtB2_4Cart4size", "size"),
        ("_RNvNtCs4fqI2P2rA04_3lib4cart3sumCs9_5tests", "sum"),
        ("_RNCNvCs4fqI2P2rA04_3lib3sum0B3_", None),
        ("_ZNK4shop4CartltERKS0_", None),
        ("_ZN4shop3BoxIiE4sizeEv", None),
        ("lambda$describe$0", None),
        ("(anonymous_3)", None),
    ],
)
def test_the_name_that_a_reported_function_has_in_the_source(reported, name):
    assert name_in_source(reported) == name


@pytest.mark.parametrize(
    ("name", "piece", "listed"),
    [
        pytest.param("a.rs", "a();\n\n// why\nb();\n", (1, 2, 4), id="comments-filtered-out"),
        pytest.param("a.c", "a();\n\n#if 0\nb();\n#endif\n", (1, 2), id="preprocessor"),
        pytest.param("a.js", "a();\n/* node:coverage ignore next */\nb();\n", (1, 2), id="marker"),
        pytest.param("a.go", "a()\n\n// why\nb()\n", (1, 2, 4), id="converted-go-profile"),
        pytest.param("a.js", "a(`\n/*.js\n`);\nb();\n\n", (1, 4), id="glob-in-a-string"),
        pytest.param("page.html", "<p>\n\n{% endif %}\n", (1, 2), id="template"),
    ],
)
def test_runs_of_listed_lines_that_tools_cut_short_fit(name, piece, listed):
    size = piece.count("\n")
    coverage = listing(*(copy * size + line for copy in range(6) for line in listed))
    assert ruling(coverage, name, piece * 6) == "fits"


@pytest.mark.parametrize("whole_lines", [True, False])
def test_a_report_merged_from_istanbul_and_v8_fits(whole_lines):
    spans = (*coverage_of("babel.json", "hard.ts").statements, *(Span(n, 1, n, 1, True) for n in (3, 6, 10, 13, 18)))
    coverage = listing(2, statements=spans, fingerprint=Fingerprint(whole_lines=whole_lines))
    assert ruling(coverage, "hard.ts", text_of("hard.ts")) == "fits"


def test_misplaced_functions_alone_need_evidence_from_the_base():
    text = "".join(f"function f{n}() {{\n  a();\n}}\n" for n in range(6))
    coverage = listing(2, functions=tuple(Function(f"f{n}", 3 * n + 2) for n in range(6)))
    assert ruling(coverage, "a.js", text) == "doubted"
    assert ruling(coverage, "a.js", text, base="a();\n" + text) == "refused"


# Reports of a file with the functions `post` and `tax`, which both ran.
each_report_of_two_functions = pytest.mark.parametrize(
    ("report", "name"),
    [
        ("jacoco.xml", "Fees.java"),
        ("rust.info", "fees.rs"),
        ("vitest.info", "fees.ts"),
        ("istanbul.info", "arrows.js"),
        ("c8.info", "arrows.js"),
    ],
)


def two_functions(report, name):
    """The coverage, the source, and the source of `tax`."""
    text = text_of(f"displaced/{name}")
    tax = re.search(r"^.*tax.*\n.*\n.*\n", text, re.M)[0]
    return coverage_of(f"displaced/{report}", name), text, tax


def with_a_twin_above(function, text):
    return text.replace(function, function.replace("tax", "refund").replace("/ 5", "* 2") + "\n" + function)


@each_report_of_two_functions
def test_a_new_function_does_not_get_the_hits_of_the_one_that_it_pushes_down(tmp_path, report, name):
    _, base, tax = two_functions(report, name)
    result = check(
        tmp_path, {name: base}, {name: with_a_twin_above(tax, base)}, {"report": text_of(f"displaced/{report}")}
    )
    assert result.refused("other code", name)


@each_report_of_two_functions
def test_the_fresh_report_of_a_function_that_took_anothers_place_fits(report, name):
    coverage, head, tax = two_functions(report, name)
    renamed = head.replace("tax", "duty")
    swapped = head.replace("tax", "?").replace("post", "tax").replace("?", "post")
    for base in renamed, swapped, with_a_twin_above(tax, head), head.replace(tax, ""):
        assert ruling(coverage, name, head, base=base) == "fits"


@pytest.mark.parametrize(
    ("report", "name"), [("jacoco.xml", "Fees.java"), ("rust.info", "fees.rs"), ("vitest.info", "fees.ts")]
)
def test_a_new_function_does_not_get_the_hits_of_the_one_that_it_replaces(report, name):
    coverage, base, _ = two_functions(report, name)
    for replaced in "post", "tax":
        found = finding(coverage, name, base.replace(replaced, "refund"), base=base)
        assert found.is_proof
        assert replaced in found.fact


@pytest.mark.parametrize(
    "new",
    ["static int tax(long big) {\n        return 2;", "static int twice(int sum) {\n        return tax(sum) * 2;"],
)
def test_a_new_method_that_holds_the_old_ones_name_does_not_get_its_hits(new):
    coverage, base, tax = two_functions("jacoco.xml", "Fees.java")
    assert ruling(coverage, "Fees.java", base.replace(tax, f"    {new}\n    }}\n\n{tax}"), base=base) == "refused"


def test_a_comment_that_still_names_the_replaced_method_hides_nothing():
    base = "class A {\n  /** The tax. */\n  int tax() {\n    return 1;\n  }\n}\n"
    coverage = listing(4, functions=(Function("tax", 4),))
    assert ruling(coverage, "A.java", base.replace("tax()", "refund()"), base=base) == "refused"


@pytest.mark.parametrize(
    ("name", "record", "base", "head"),
    [
        ("a.kt", "getTotal", "fun getTotal(): Int {\n  return 1\n}\n", "val total: Int get() {\n  return 1\n}\n"),
        ("a.kt", "total", "\nfun total() {\n  a()\n}\n", '@JvmName("total") fun sum() {\n  a()\n}\n\n'),
        ("a.c", "shop_open", "int shop_open(void) {\n  return 1;\n}\n", "int begin(void) {\n  return 1;\n}\n"),
        ("a.js", "Cart", "\nfunction Cart() {\n  a();\n}\n", "class Cart {\n  constructor() {\n    a();\n}}\n"),
    ],
)
def test_a_function_that_its_compiler_gives_the_old_name_is_not_refused(name, record, base, head):
    assert ruling(listing(2, functions=(Function(record, 2),)), name, head, base=base) != "refused"


@pytest.mark.parametrize(
    ("name", "record", "start", "old", "end"),
    [
        ("a.js", "(anonymous_0)", "\n", "const tax = /* istanbul ignore next */ () => {\n  a();\n};\n", ""),
        ("a.js", "(anonymous_0)", "class A {\n", "tax() {\n  a();\n}\n", "}\n"),
        ("a.rs", "_RNvCs1_3lib3tax", "\n", "#[cfg(windows)] fn tax() {\n  a();\n}\n", ""),
        ("A.java", "tax", "class A {\n", "@Generated void tax() {\n  a();\n}\n", "}\n"),
    ],
)
def test_a_function_that_the_tool_may_leave_out_can_be_pushed_down(name, record, start, old, end):
    new = old.replace("/* istanbul ignore next */", "").replace("windows", "unix").replace("@Generated", "")
    new = new.replace("tax", "refund") if record.startswith("(") else new.replace("()", "(b)", 1)
    coverage = listing(3, functions=(Function(record, 2),))
    assert ruling(coverage, name, start + new + old + end, base=start + old + end) == "fits"


@pytest.mark.parametrize("blank", ["\n", ""])
def test_a_report_with_a_row_for_each_line_must_be_as_long_as_the_file(blank):
    base = f"function total() {{\n  a();\n{blank}  b();\n}}\nc();\n"
    coverage = listing(*range(1, base.count("\n") + 1))
    assert ruling(coverage, "a.js", base.replace("b();", "b();\n  d();"), base=base) == "refused"
    assert ruling(coverage, "a.js", base + "\n\n", base=base) == "fits"
    assert ruling(coverage, "a.js", base + "/* c8 ignore next */\nd();\n", base=base) == "fits"


def test_types_after_the_last_row_of_a_file_without_blank_lines_fit():
    base = "export function total() {\n  a();\n}\n"
    assert ruling(listing(1, 2, 3), "a.ts", base + "\nexport interface A {\n  b: 1;\n}\n", base=base) == "fits"


def test_an_overload_that_stays_does_not_explain_the_one_that_was_replaced():
    base = "class A {\n  int tax(int a) {\n    return a;\n  }\n  int tax() {\n    return 1;\n  }\n}\n"
    coverage = listing(3, 6, functions=(Function("tax", 3), Function("tax", 6)))
    assert ruling(coverage, "A.java", base.replace("tax()", "refund()"), base=base) == "refused"
