"""The comment, as GitHub's own Markdown parser reads it."""

import html
import re

import cmarkgfm
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from covbot.model.notice import Notice
from covbot.model.outcome import ChangedFile, Commits, Context, Excerpt, ExcerptLine, Outcome, Project, Range
from covbot.model.tally import Tally, Totals
from covbot.render.comment.body import CHECK, COMMENT, SUMMARY, Links, OwnTemplate, render_markdown
from covbot.render.comment.coverage_diff import coverage_diff
from tests.support.project import RESTOCK, ROUTES, STOCK, SUITE

LINKS = Links("http://127.0.0.1/acme/depot")
SITE = {"GITHUB_SERVER_URL": "http://127.0.0.1", "GITHUB_REPOSITORY": "acme/depot"}


def page(markdown):
    return cmarkgfm.github_flavored_markdown_to_html(markdown, options=cmarkgfm.Options.CMARK_OPT_UNSAFE)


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


PIECES = [*"|`\\*_[]()<>&#@~$! a:", "<img src=x>", "www.a.com", "a@b.co", "http://a", "```", "&amp;", "</details>"]


@settings(max_examples=150)
@given(st.lists(st.sampled_from(PIECES), min_size=1, max_size=8).map(lambda parts: f"x{''.join(parts)}x"))
def test_text_from_outside_stays_text(text):
    def rendered(words):
        outcome = Outcome(
            commits=Commits(head="a" * 40),
            context=Context(name=words, base_branch=words),
            patch=Tally(0, 1),
            project=Project(Totals(1), Totals(1)),
            files=(missing(words),),
            unmeasured=(words,),
            excerpts=(Excerpt(words, Range(1, 1), words, (ExcerptLine(1, words, True),)),),
            warnings=(Notice("code", f"see {words} here"),),
        )
        return page(render_markdown(outcome, LINKS, COMMENT))

    def tags(shown):
        return [tag for tag in re.findall(r"<(/?\w+)", shown) if tag.strip("/") != "code"]

    shown = rendered(text)
    assert tags(shown) == tags(rendered("plain"))
    assert [html.unescape(found) for found in re.findall(r"<code>(.*?)</code>", shown)].count(text) >= 4
    assert f"see {text} here" in html.unescape(re.sub(r"</?code>", "", shown))
    assert not re.search(r"[@#]", re.sub(r"(?s)<code.*?</code>|<[^>]*>", "", shown))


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
