"""The HTML page as it is written. What its scripts draw is tested in test_html_browser.py."""

import json
import re
from html import unescape
from typing import get_args

import pytest

from covbot.model.listing import Listing, TrendPoint
from covbot.model.outcome import Advice, ChangedFile, Context, Mark, Outcome, Reason, Uncalled, Unchecked
from covbot.model.tally import Rounding, Tally
from covbot.render.html.change import MARKS
from covbot.render.html.data import MOST_SOURCE
from covbot.render.html.page import render_html
from covbot.render.trend import chart
from tests.render.page_samples import DETAIL, ORDERS, OUTCOME, RETRY, STOCK, detail_for, measured
from tests.render.samples import EXPORT, SHOP, SHOP_LISTINGS, detail_of, history, saying, untested
from tests.support import project as depot

pytestmark = pytest.mark.slow

SHOP_DETAIL = detail_for(*SHOP_LISTINGS)


def words(markup):
    markup = re.sub(r"<(script|style).*?</\1>", "", markup, flags=re.S)
    return " ".join(unescape(re.sub(r"<[^>]*>", " ", markup)).split())


def section(page, name):
    return re.search(rf'<section id="{name}".*?</section>', page, re.S)[0]


def gaps(page, name="gaps"):
    return [words(item) for item in re.findall(r"<li>.*?</li>", section(page, name), re.S)]


def data(page):
    return json.loads(re.search(r'id="data">(.*?)</script>', page)[1])


@pytest.fixture(scope="module")
def page():
    return render_html(SHOP, SHOP_DETAIL, history(880, 900, 920))


def test_the_verdict_and_gates(page):
    assert "<title>Failed: Patch coverage is 50.00% with 3 lines missing coverage</title>" in page
    assert "patch failed 50.00% of diff hit (target 80.00%)" in words(page)
    assert "90.00% -2.00% 90 of 100 lines in 3 files 92.00% at the base" in words(page)


def test_each_gap_is_listed_with_what_to_do():
    page = render_html(OUTCOME._replace(unmeasured=(ORDERS,)), DETAIL, [])
    assert gaps(page) == [
        f"◐ partial {ORDERS}:17 amount < 0 was never false Inherited: it was as untested before this change"
        " Test to extend: tests/test_orders.py::test_credit",
        f"∅ not called {ORDERS}:23-26 No test calls refund",
    ]
    assert gaps(page, "lost") == [f"↓ lost {RETRY}:20 Unchanged, and better covered at the base: step_20()"]
    assert f'href="#change/{ORDERS}:L29-30"' in section(page, "unmeasured")


def test_advice_is_not_pinned_on_a_gap_beyond_code_that_ran():
    outcome = OUTCOME._replace(uncalled=(Uncalled(ORDERS, "weight", 11),), advice=())
    assert gaps(render_html(outcome, DETAIL, []))[0] == f"∅ not called {ORDERS}:11 No test calls weight"


def test_a_gap_in_several_places_links_each():
    outcome, detail = untested({"a.py": ["x = 1"] * 9}, missed=(2, 5, 8))
    outcome = outcome._replace(advice=(Advice("a.py", 2, "One cause", repeats=(5, 8)),))
    assert gaps(render_html(outcome, detail, [])) == ["✗ missed a.py:2 One cause Also at 5 , 8"]


def test_without_source_advice_keeps_its_words_and_functions_their_names():
    outcome = OUTCOME._replace(unchecked=(Unchecked(ORDERS, 18, "No test fails if `secret` becomes `other`"),))
    page = render_html(outcome, DETAIL, [], "none")
    assert "No test fails if … becomes …" in words(page) and "No test calls refund" in words(page)
    assert "secret" not in page


def test_every_mark_and_reason_has_a_word():
    assert {*get_args(Mark), *get_args(Reason)} <= MARKS.keys()


def test_quoted_code_may_hold_backticks():
    outcome = OUTCOME._replace(advice=(Advice(ORDERS, 17, "`a == `b`` was never true", code="a == `b`"),))
    assert "<p><code>a == `b`</code> was never true</p>" in render_html(outcome, DETAIL, [])


def test_waivers_uncommitted_work_and_lines_that_do_not_count_are_named():
    text = words(render_html(OUTCOME, DETAIL, []))
    assert "Failed (waived)" in text and "label coverage-waived" in text and "uncommitted work" in text
    assert "Not counted: moved (lines 11-12); not code (lines 16, 25)" in text
    assert f"{RETRY} line 7" in text.partition("Flaky lines")[2]


@pytest.mark.parametrize(("choice", "held"), [("all", {ORDERS, RETRY, STOCK}), ("changed", {ORDERS}), ("none", set())])
def test_the_page_says_whose_source_it_holds(choice, held):
    page = render_html(OUTCOME, DETAIL, [], choice)
    assert dict(data(page)["sources"]).keys() == held
    assert ("step_20()" in page, "amount + tax" in page, "0</code> was never false" in page) == (
        RETRY in held,
        ORDERS in held,
        ORDERS in held,
    )
    assert (f"holds the source of {len(held)} file" if held else "holds no file's source") in words(page)
    assert data(page)["files"][0]["gaps"] == [[2500, 2503, "missed"], [4900, 4900, "partial"]]


def test_a_real_run_holds_unchanged_files_unless_told_not_to(project):
    project.append(depot.STOCK, depot.RESTOCK).measure()

    def held(*options):
        project.covbot("check", "--html", "page.html", *options)
        return dict(data(project.read("page.html"))["sources"])

    assert held().keys() > {depot.STOCK}
    assert held("--html-source", "changed") == {depot.STOCK: project.read(depot.STOCK).removesuffix("\n")}
    assert held("--html-source", "none") == {} and "return shelf" not in project.read("page.html")


def test_source_that_does_not_fit_leaves_its_ranges():
    def large(path, missed):
        lines = ["x" * 399] * (MOST_SOURCE // 700)
        return Listing(path, lines, frozenset(), {}, classes=measured(path, 9, missed).classes)

    page = render_html(
        Outcome(), detail_for(large("better.py", [2]), large("worse.py", [2, 3]), measured("a.py", 1)), []
    )
    assert dict(data(page)["sources"]).keys() == {"worse.py", "a.py"}
    assert data(page)["tooLarge"] == ["better.py"] and data(page)["files"][1]["gaps"] == [[2, 2, "missed"]]
    assert "only the line numbers for 1 file" in words(page)


def test_a_folder_adds_up_its_files():
    folders = {
        each["path"]: (each["files"], each["percent"]) for each in data(render_html(OUTCOME, DETAIL, []))["folders"]
    }
    assert folders == {"": (3, "99.80%"), "src/": (3, "99.80%"), "src/shop/": (2, "99.84%"), "src/net/": (1, "93.33%")}


def test_the_other_sections(page):
    assert f"{EXPORT} no report lists it" in words(section(page, "unmeasured"))
    assert "browser carried forward from 77d01be, 3 days old 75.00%" in words(section(page, "flags"))
    assert "checkout 80.00% +5.00% 50.00%" in words(section(page, "components"))
    assert "adds a no-cover pragma" in section(page, "warnings")
    assert "88.00% to 92.00% (+4.00%) over 3 snapshots" in section(page, "project")


def test_a_push_has_no_patch():
    page = render_html(Outcome(context=Context(has_patch=False), project=SHOP.project), SHOP_DETAIL, [])
    assert re.findall(r'<section id="(\w+)"', page) == ["project"]
    assert "<h2>Patch</h2>" not in page


def test_nothing_measured_claims_nothing():
    outcome = Outcome(files=(ChangedFile("README.md", None, "not-source"),))
    text = words(render_html(outcome, detail_of([], []), []).partition("</head>")[2])
    assert "Not judged" in text and "No coverage data" in text and "README.md not source code" in text


def test_undecodable_names_and_control_characters_are_spelled_out():
    page = render_html(*saying("caf\udce9\ud800\x00\u202e.py"), []).encode().decode()
    assert r"caf\xe9\ud800\x00\u202e.py" in page
    assert not {"\x00", "\u202e"} & set(page)


def test_a_minified_line_is_cut_and_says_so():
    page = render_html(*untested({"a.js": ["f(1);" * 100_000]}), [])
    assert "line cut short" in page and len(page) < 80_000


def test_a_huge_change_is_bounded_and_says_what_it_leaves_out():
    page = render_html(*untested({f"src/m{n}.txt": ["value = compute(1)"] for n in range(1200)}), [])
    assert len(gaps(page)) == 500 and "1,200 gaps" in page and "700 more gaps left out" in page
    assert "200 more files of the change" in page and len(data(page)["files"]) == 1200


def test_the_trend_says_whose_it_is(page):
    assert "Trend of the default branch" in page
    others = [point._replace(default_branch=False) for point in history(880, 900)]
    assert "Trend of all stored branches" in render_html(SHOP, SHOP_DETAIL, others)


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
