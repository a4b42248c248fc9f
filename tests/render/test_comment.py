"""The comment, as GitHub's own Markdown parser reads it."""

import re

import pytest

from covbot.model.notice import Notice
from covbot.model.outcome import ChangedFile, Commits, Context, Excerpt, ExcerptLine, Outcome, Project, Range
from covbot.model.tally import Tally, Totals
from covbot.render.comment import CHECK, COMMENT, SUMMARY, Links, OwnTemplate, coverage_diff, render_markdown
from tests.render.samples import CART, GUIDED, PATCH_GATE, SHOP, TAX
from tests.support.project import RESTOCK, ROUTES, STOCK, SUITE

LINKS = Links("http://127.0.0.1/acme/depot")
SITE = {"GITHUB_SERVER_URL": "http://127.0.0.1", "GITHUB_REPOSITORY": "acme/depot"}


def missing(path, count=1):
    ranges = tuple(Range(2 * n + 1, 2 * n + 1) for n in range(count))
    return ChangedFile(path, None, "measured", patch=Tally(0, count), missed_ranges=ranges)


def test_verdict_then_the_worst_file_with_linked_lines(project):
    project.append(STOCK, RESTOCK).append(ROUTES, "\n\ndef idle():\n    return 0\n").commit().measure()
    lines = project.covbot("check", "--format=markdown", "--target=80", env=SITE).out.splitlines()
    blob = f"http://127.0.0.1/acme/depot/blob/{project.sha()}"
    assert lines[0] == "### ❌ Patch coverage is 40.00% with 3 lines missing coverage"
    assert lines[2] == "**Failed** `covbot/patch`: 40.00% of diff hit (target 80.00%)"
    assert lines[6] == f"| [`{STOCK}`]({blob}/{STOCK}) | 33.33% | [18\u201319]({blob}/{STOCK}#L18-L19) |"
    assert lines[7].endswith(f"| 50.00% | [11]({blob}/{ROUTES}#L11) |")
    assert any(line.endswith("19 |     return shelf") for line in lines)


def test_all_is_claimed_covered_only_when_it_is(project):
    claim = "All modified and coverable lines are covered by tests"
    assert project.measure().comment().startswith("### ✅ No new lines to cover")
    assert claim in project.append(STOCK, RESTOCK).append(SUITE, "stock.restock({'count': 1}, 1)\n").measure().comment()
    assert "1 changed file has no coverage data" in project.write({"tool.py": "print(1)\n"}).comment().splitlines()[0]


def test_the_coverage_diff_block():
    project = Project(Totals(850, 140, 10, files=12), Totals(800, 100, 20, files=11))
    assert coverage_diff(Outcome(context=Context(pr=12, base_branch="main"), project=project)).splitlines() == [
        "@@            Coverage Diff             @@",
        "##             main      #12      +/-   ##",
        "==========================================",
        "- Coverage   86.95%   85.00%   -1.96%     ",
        "==========================================",
        "  Files          11       12       +1     ",
        "  Lines         920     1000      +80     ",
        "==========================================",
        "+ Hits          800      850      +50     ",
        "- Misses        100      140      +40     ",
        "+ Partials       20       10      -10     ",
    ]


def unfolded(markdown):
    """The lines that show before any fold is opened."""
    return [line for line in re.sub(r"(?s)</summary>.*?</details>", "", markdown).splitlines() if line]


def test_each_gap_says_what_to_test_and_where():
    text = render_markdown(GUIDED, LINKS, COMMENT)
    place = f"[`{CART}:17`]({LINKS.repository}/blob/{SHOP.commits.head}/{CART}#L17)"
    tests = "`tests/test_cart.py::test_coupon` or `test_sale`"
    assert f"- `coupon` was never false, at {place} (partial, inherited). Extend {tests}." in unfolded(text)
    assert (text.count("No test calls `refund`"), text.count("No test calls `due`")) == (1, 1)


@pytest.mark.parametrize(("count", "fold"), [(3, "The uncovered code"), (30, "27 more gaps, and the uncovered code")])
def test_the_first_three_gaps_are_unfolded(count, fold):
    excerpt = Excerpt("a.py", Range(1, 1), None, (ExcerptLine(1, "pay()", True),))
    text = render_markdown(Outcome(files=(missing("a.py", count),), excerpts=(excerpt,)), Links(), COMMENT)
    first = [f"- Line {line} never ran, at `a.py:{line}`." for line in (1, 3, 5)]
    assert unfolded(text)[-6:-1] == [f"**What to test** ({count} gaps)", *first, f"<details><summary>{fold}"]
    assert text.count("never ran") == min(count, COMMENT.rows)
    assert ("and 10 more gaps, left out" in text) == (count == 30)


@pytest.mark.parametrize("indirect", [SHOP.indirect, ()])
def test_flaky_lines_are_named_once_in_a_fold(indirect):
    text = render_markdown(GUIDED._replace(indirect=indirect), LINKS, COMMENT)
    assert text.count("retry.py`") == 1 and "retry.py" not in "".join(unfolded(text))


def test_what_is_waived_inherited_unlisted_and_not_counted():
    lines = unfolded(render_markdown(GUIDED, Links(), COMMENT))
    assert lines[0] == "### ⚠️ Patch coverage is 50.00% with 3 lines missing coverage (waived)"
    assert lines[1].endswith("(target 80.00%) (waived: label coverage-waived)")
    assert f"| `{TAX}` 5\u20136 | no report has a row for this code |" in lines
    not_counted = "3 moved lines, 1 renamed line and 1 generated file not counted"
    assert f"1 of 3 uncovered lines had no test before. {not_counted}." in lines


@pytest.mark.parametrize(
    ("missed", "inherited", "sentence"),
    [
        ((1, 2, 3, 4), (1, 2, 4), "3 of these 4 lines had no test before."),
        ((1, 2), (1, 2), "These 2 lines had no test before either."),
        ((1,), (1,), "This line had no test before either."),
    ],
)
def test_lines_that_had_no_test_before(missed, inherited, sentence):
    file = missing("a.py", len(missed))._replace(missed_lines=missed, inherited_lines=inherited)
    assert sentence in unfolded(render_markdown(Outcome(patch=file.patch, files=(file,)), LINKS, COMMENT))


def test_punctuation_stays_outside_a_word_that_is_made_inert():
    outcome = Outcome(warnings=(Notice("odd", "Ask @octo (see #1), or call pay_out()."),))
    assert "Ask `@octo` (see `#1`), or call `pay_out()`." in render_markdown(outcome, LINKS, COMMENT)


def test_uncommitted_work_is_not_passed_off_as_the_commit():
    text = render_markdown(SHOP._replace(context=Context(uncommitted=True)), LINKS, COMMENT)
    assert "covbot on uncommitted work on top of 9c1e77b." in text and "/blob/" not in text


def test_a_failed_gate_is_never_among_those_left_out():
    gates = (*(PATCH_GATE._replace(name=f"patch/{n}", status="passed") for n in range(50)), PATCH_GATE)
    text = render_markdown(SHOP._replace(gates=gates), LINKS, COMMENT)
    assert "**Failed** `covbot/patch`" in text and "50 more gates: 50 passed" in text


@pytest.mark.parametrize(
    ("forge", "address", "job"),
    [
        ("github", "/depot/blob/{}#L28-L31)", "on `push` to `main`, with `contents: write`."),
        ("gitea", "/depot/src/commit/{}#L28-L31)", "on `push` to `main`, with a token that can push."),
        ("gitlab", "/depot/-/blob/{}#L28-31)", "in the pipeline of `main`, with a token that can push."),
        ("other", "/depot/blob/{}#L28-L31)", "in the builds of `main`, with credentials that can push."),
    ],
)
def test_links_and_the_way_to_a_baseline_are_the_forges(forge, address, job):
    outcome = GUIDED._replace(project=Project(SHOP.project.head))
    text = render_markdown(outcome, LINKS._replace(forge=forge), COMMENT)
    assert address.format(f"{SHOP.commits.head}/{CART}") in text and f"also run covbot {job}" in text


def test_a_branch_older_than_every_snapshot_is_not_told_to_add_a_job():
    outcome = SHOP._replace(project=Project(SHOP.project.head), warnings=(Notice("base-too-old", "Rebase it."),))
    text = render_markdown(outcome, LINKS, COMMENT)
    assert "Rebase it." in text and "also run covbot" not in text


@pytest.mark.slow
@pytest.mark.parametrize("room", [COMMENT, CHECK, SUMMARY])
def test_rows_are_dropped_to_fit_and_the_comment_says_so(room):
    files = tuple(missing(f"{'folder/' * 40}{n}.py", 30) for n in range(1200))
    text = render_markdown(Outcome(Commits(head="a" * 40), patch=Tally(0, 36000), files=files), LINKS, room)
    shown = text.count("\n| [")
    assert len(text.encode()) <= room.size and 0 < shown < room.rows
    assert f"and {1200 - shown:,} more files, left out" in text


def test_a_template_that_never_fits_is_cut():
    own = OwnTemplate("own.j2", "{% for file in files %}é {{ file.path }}\n{% endfor %}")
    text = render_markdown(Outcome()._replace(files=(missing("a" * 100),) * 2000), LINKS, COMMENT, own)
    assert len(text.encode()) <= COMMENT.size and "size limit" in text


def test_a_template_extends_blocks_and_sees_the_document(project):
    template = (
        '{% extends "comment.md.j2" %}{% block footer %}\n{{ patch.misses }} in {{ files[1].path }}{% endblock %}'
    )
    comment = project.append(STOCK, RESTOCK).write({"own.j2": template}).measure().comment("--template=own.j2")
    assert comment.startswith("### ❌ Patch coverage") and comment.endswith(f"2 in {STOCK}\n")


@pytest.mark.parametrize(
    ("template", "words"),
    [
        ("ok\n{% if %}", "own.j2:2"),
        ("ok\n\n{{ pach.lines }}", "own.j2:3: the template is broken: 'pach' is undefined"),
        ("{{ 1 / patch.lines }}", "division by zero"),
        ("{{ url.__globals__ }}", "unsafe"),
        ("{{ files.clear() }}", "unsafe"),
        ("{% include '../pyproject.toml' %}", "no template"),
        ("{% macro f() %}{{ f() }}{% endmacro %}{{ f() }}", "recursion"),
        ("{# nothing #}", "empty comment"),
    ],
)
def test_a_broken_template_gives_no_verdict(project, template, words):
    assert project.write({"own.j2": template}).measure().check("--template=own.j2").refused("own.j2", words)


def test_a_template_cannot_link_out_of_the_repository(project, tmp_path):
    (tmp_path / "secret").write_text("hidden")
    (project.root / "own.j2").symlink_to(tmp_path / "secret")
    assert project.measure().check("--template=own.j2").refused("own.j2", "outside")
    assert project.check("--template=missing.j2").refused("missing.j2")


def test_a_base_given_as_a_hash_is_named_once(project):
    base = project.sha()
    assert f"compared with {base[:7]}." in project.append(STOCK, RESTOCK).commit().measure().comment("--base", base)


def test_an_uncalled_function_is_named_once_for_all_its_gaps(project):
    project.land({ROUTES: "def fin():\n    return 0\n"})
    wrapped = "def fin():\n    try:\n        return 0\n    finally:\n        print()\n"
    assert (
        project.write({ROUTES: wrapped, SUITE: "import depot.routes\n"}).measure().comment().count("calls `fin`") == 1
    )
