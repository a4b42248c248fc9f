import re
from html import unescape

import pytest

from covbot.model.listing import Listing, TrendPoint
from covbot.model.outcome import ChangedFile, Context, FileTotals, IndirectChange, Outcome
from covbot.model.tally import Rounding, Tally
from covbot.render.html.highlight import coloured
from covbot.render.html.page import render_html
from covbot.render.html.trend import chart
from tests.render.samples import EXPORT, SHOP, detail_of, history, saying, untested


def words(markup):
    return " ".join(unescape(re.sub(r"<[^>]*>", " ", markup)).split())


def section(page, name):
    return re.search(rf'<section id="{name}".*?</section>', page, re.S)[0]


def marks(markup):
    """The word beside each line that has one."""
    rows = re.findall(r'"number">(\d+)</span><span class="mark"><b[^>]*>.</b><i>(\w+)', markup)
    return {int(number): word for number, word in rows}


@pytest.fixture(scope="module")
def page():
    return render_html(SHOP, detail_of(), history(880, 900, 920))


def test_the_verdict_and_gates(page):
    assert "<title>Failed: Patch coverage is 50.00% with 3 lines missing coverage</title>" in page
    assert "patch failed 50.00% of diff hit (target 80.00%)" in words(page)
    assert "90.00% -2.00% 90 of 100 lines in 3 files 92.00% at the base" in words(page)


def test_each_line_is_marked_with_a_word(page):
    assert marks(section(page, "patch")) == detail_of().listing(SHOP.files[0].path).marks
    assert "Never taken: the jump to line 19" in section(page, "patch")
    assert marks(section(page, "indirect")) == {6: "lost"}


def test_the_other_sections(page):
    assert f"{EXPORT} no report lists it" in words(section(page, "unmeasured"))
    assert "browser carried forward from 77d01be, 3 days old 75.00%" in words(section(page, "flags"))
    assert "checkout 80.00% +5.00% 50.00%" in words(section(page, "components"))
    assert "adds a no-cover pragma" in section(page, "warnings")
    assert "88.00% to 92.00% (+4.00%) over 3 snapshots" in section(page, "trend")


def test_a_push_has_no_patch():
    page = render_html(Outcome(context=Context(has_patch=False), project=SHOP.project), detail_of(), [])
    assert re.findall(r'<section id="(\w+)"', page) == ["project"]
    assert "<h2>Patch</h2>" not in page


def test_nothing_measured_claims_nothing():
    outcome = Outcome(files=(ChangedFile("README.md", None, "not-source"),))
    text = words(render_html(outcome, detail_of([], []), []).partition("<body>")[2])
    assert "Not judged" in text and "No coverage data" in text and "README.md not source code" in text


def test_undecodable_names_and_control_characters_are_spelled_out():
    page = render_html(*saying("caf\udce9\ud800\x00\u202e.py"), []).encode().decode()
    assert r"caf\xe9\ud800\x00\u202e.py" in page
    assert not {"\x00", "\u202e"} & set(page)


def test_a_string_that_began_in_a_fold_keeps_its_colour():
    assert coloured("a.py", ['"""', "if", '"""', "if"])[1::2] == [
        '<span class="s">if</span>',
        '<span class="k">if</span>',
    ]


@pytest.mark.parametrize(
    "extension", ["py", "js", "ts", "tsx", "go", "rs", "java", "kt", "cs", "rb", "c", "h", "swift"]
)
def test_common_languages_are_coloured(extension):
    assert coloured(f"a.{extension}", ["", "return 1"])[1].startswith('<span class="k">return</span>')


def test_a_minified_line_is_cut_and_says_so():
    page = render_html(*untested({"a.js": ["f(1);" * 100_000]}), [])
    assert "line cut short" in page and len(page) < 40_000


def test_a_long_file_shows_its_missed_lines_before_its_covered_ones():
    outcome, _ = untested({"a.py": [""]}, missed=[4000])
    numbers = range(1, 5001)
    listing = Listing("a.py", ["x = 1"] * 5000, frozenset(numbers), dict.fromkeys(numbers, "hit") | {4000: "missed"})
    patch = section(render_html(outcome, detail_of([listing]), []), "patch")
    assert marks(patch)[4000] == "missed"
    assert "3,996 lines not shown, 3,996 of them changed" in patch


def test_a_huge_change_is_bounded_and_says_what_it_leaves_out():
    outcome, detail = untested({f"src/m{n}.txt": ["value = compute(1)"] * 100 for n in range(3000)})
    outcome = outcome._replace(indirect=tuple(IndirectChange(file.path, (1,), ()) for file in outcome.files))
    files = [FileTotals(f"src/m{n}.txt", Tally(5, n), None) for n in range(10_400)]
    page = render_html(outcome, detail._replace(project_files=lambda: files), [])
    assert len(page) < 5_000_000
    assert "2,900 more measured files, whose code is left out" in page and "2,400 more files left out" in page
    assert "2,950 more files, whose code is left out" in section(page, "indirect")
    table = section(page, "project")
    assert "400 with the fewest missed lines are left out" in table
    assert "src/m400.txt" in table and "src/m399.txt" not in table


def test_the_chart_spans_round_figures():
    drawn = chart(history(871, 900, 919), Rounding())
    assert [rule.label for rule in drawn.rules] == ["86%", "88%", "90%", "92%"]
    assert drawn.dots[1] == (50, 33.33, "90.00% at 0000002, 2025-03-02")


@pytest.mark.parametrize("hits", [(0, 0), (1000, 1000), (500, 500), (0, 1000)])
def test_the_chart_stays_within_the_possible(hits):
    drawn = chart(history(*hits), Rounding())
    assert all(0 <= float(rule.label[:-1]) <= 100 for rule in drawn.rules)
    assert all(0 <= dot.y <= 100 for dot in drawn.dots)


def test_a_trend_needs_two_snapshots_with_lines():
    assert chart([*history(900), TrendPoint("f" * 40, 0, Tally())], Rounding()) is None
