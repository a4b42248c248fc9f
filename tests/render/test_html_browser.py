"""The HTML page in a real browser, used by mouse and keyboard, with its content security policy in force."""

import pytest

from covbot.model.listing import Listing
from covbot.model.outcome import Advice, Outcome
from covbot.render.html.page import render_html
from scripts.browser import find_chromium, start
from tests.render.page_samples import DETAIL, ORDERS, OUTCOME, RETRY, STOCK, detail_for, measured
from tests.render.samples import SHOP, history, saying, untested

CHROMIUM = find_chromium()

pytestmark = pytest.mark.skipif(CHROMIUM is None, reason="needs chromium on PATH")


@pytest.fixture(scope="module")
def browser():
    with start(CHROMIUM) as running:
        yield running


@pytest.fixture
def show(browser, tmp_path):
    def show(outcome=OUTCOME, detail=DETAIL, source="all", **window):
        page = tmp_path / "report.html"
        page.write_text(render_html(outcome, detail, history(880, 900, 920), source), encoding="utf-8")
        browser.open(page, **window)
        return page

    yield show
    assert browser.events("Runtime.exceptionThrown") == []


def texts(browser, selector):
    """Of the elements that are not hidden or folded away."""
    found = f"[...document.querySelectorAll({selector!r})]"
    return browser.evaluate(f"{found}.filter(each => each.checkVisibility()).map(each => each.textContent)")


def names(browser):
    return texts(browser, "#project td.path")


def chosen(browser):
    """The address, and the chosen lines' numbers, if the first is on the screen with nothing over it."""
    assert browser.evaluate("""(row => (box => row.contains(document.elementFromPoint(box.x + 9, box.y + 9)))
        (row.getBoundingClientRect()))(document.querySelector('.chosen'))""")
    return browser.evaluate("location.hash"), [int(number) for number in texts(browser, ".chosen .number")]


def test_the_page_loads_nothing_else_and_runs_only_its_own_script(browser, show):
    page = show()
    assert browser.evaluate("getComputedStyle(document.querySelector('.line')).display") == "grid"
    assert [event["request"]["url"] for event in browser.events("Network.requestWillBeSent")] == [page.as_uri()]
    assert browser.events("Log.entryAdded") == []
    browser.evaluate("document.body.append(Object.assign(document.createElement('script'), {text: 'ran = 1'}))")
    assert browser.evaluate("typeof ran") == "undefined"


def test_the_marks_add_up_to_the_counts(browser, show):
    show()
    marks = texts(browser, ".file:first-child .line .mark i")
    assert [marks.count(word) for word in ("hit", "missed", "partial")] == [4, 2, 1]
    assert set(marks) == {"hit", "missed", "partial", "with 23", "moved", "not code", "no data"}
    assert texts(browser, ".tag") == ["inherited"]
    assert texts(browser, ".note p")[-1] == "No test calls refund"


def test_keys_and_buttons_step_through_the_gaps_and_back_retraces_them(browser, show):
    show()
    browser.press("n")
    assert chosen(browser) == (f"#change/{ORDERS}:L17", [17])
    browser.click("[aria-label='Next gap']")
    assert chosen(browser) == (f"#change/{ORDERS}:L23-26", [23, 24, 25, 26])
    browser.press("Enter")
    browser.press("n")
    assert chosen(browser) == (f"#change/{RETRY}:L20", [20])
    assert texts(browser, ".stepper [role=status]") == ["Gap 4 of 4"]
    browser.press("p")
    assert chosen(browser)[1] == [29, 30]
    browser.back()
    assert chosen(browser)[1] == [20]


def test_back_returns_to_where_the_reader_was(browser, show):
    show()
    browser.evaluate("scrollTo(0, 120)")
    browser.click("#gaps li:last-child a")
    assert chosen(browser)[1] == [20]
    browser.back()
    assert browser.evaluate("[scrollY, location.hash]") == [120, ""] and not texts(browser, ".chosen")


def test_a_fold_opens_and_a_click_on_line_numbers_makes_a_link(browser, show):
    show()
    assert "from shop import tax" not in texts(browser, ".line code")
    browser.click(".code summary")
    browser.click(".number[href$=':L6']")
    browser.click(".number[href$=':L8']", shift=True)
    assert chosen(browser) == (f"#change/{ORDERS}:L6-8", [6, 7, 8])


def test_a_link_from_another_run_opens_its_fold_or_says_what_is_gone(browser, show):
    show(place=f"#change/{STOCK}:L4000")  # the file has left the change
    assert chosen(browser)[1] == [4000] and texts(browser, ".chosen code") == ["step_4000()"]
    browser.press("p")
    assert chosen(browser) == (f"#project/{STOCK}:L2500-2503", [2500, 2501, 2502, 2503])
    browser.visit("#project/src/shop/gone.py:L3")
    assert texts(browser, "#message") == ["This run has no coverage data for src/shop/gone.py."]
    assert names(browser) == ["stock.py", "orders.py"]
    browser.visit(f"#change/{ORDERS}:L99")
    assert texts(browser, "#message") == [f"{ORDERS} has no line 99 in this run."]


def test_the_project_is_browsed_by_folder(browser, show):
    show()
    browser.click(".tabs a:last-child")
    assert names(browser) == ["shop/", "net/"] and not texts(browser, "h1")
    browser.click("td.path a")
    browser.click("td.path a")
    assert texts(browser, ".line.missed .number") == ["2500", "2501", "2502", "2503"]
    assert len(texts(browser, ".line")) == 17
    browser.back()
    assert names(browser) == ["stock.py", "orders.py"]
    browser.click(".crumbs a")
    browser.click("input[type=checkbox]")
    browser.press("Tab")
    browser.press("Tab")
    browser.press("Enter")  # on the column Coverage
    assert names(browser) == ["shop/orders.py", "net/retry.py", "shop/stock.py"]


def test_a_long_table_is_paged_but_sorted_and_searched_as_a_whole(browser, show):
    show(Outcome(), detail_for(*(measured(f"n{n}.py", n * 5) for n in range(251))), place="#project/")
    browser.click("[data-key=lines] button")
    assert names(browser) == [f"n{n}.py" for n in range(250, 150, -1)]
    browser.click(".paging button")
    browser.click("[data-key=percent] button")
    assert names(browser)[250:] == ["n0.py"]  # it has no percentage
    for key in "/n25":
        browser.press(key)
    assert sorted(names(browser)) == ["n25.py", "n250.py"]


def test_every_gap_of_a_huge_file_can_be_reached_though_few_lines_are_drawn(browser, show):
    show(*untested({"a.py": ["x = 1"] * 9_000}, missed=range(1, 9_000, 3)))
    assert browser.evaluate("document.querySelectorAll('.line').length") <= 2000
    browser.press("p")
    assert chosen(browser)[1] == [8_998]


def test_without_source_the_gaps_are_ranges(browser, show):
    show(source="none", place=f"#project/{STOCK}")
    assert texts(browser, ".ranges .line a") == ["Lines 2500-2503", "Line 4900"]
    browser.press("p")
    assert texts(browser, ".chosen a") == ["Line 4900"]


def test_markup_stays_text(browser, show):
    text = "</code></script></title>\"'><img src=x onerror=ran=1><script>ran=1</script><!--&amp;%#:L1.py"
    outcome, detail = saying(text)
    show(outcome._replace(advice=(Advice(text, 1, f"`{text}` ran", (text,), text),), indirect=()), detail)
    browser.click("#gaps a")
    assert texts(browser, ".chosen code") == texts(browser, ".gates strong") == [text]
    assert texts(browser, ".note code") == texts(browser, "#gaps code") == [text, text]
    browser.click("td.path a")
    assert texts(browser, "#project .line code") == [text]
    assert browser.evaluate("[document.images.length, document.scripts.length, typeof ran]") == [0, 2, "undefined"]


def test_colours_follow_each_language_and_keep_the_text(browser, show):
    samples = {
        "a.py": (['"""', "if", '"""', "if x: # it's 1"], ['"""', "if", '"""'], ["# it's 1"]),
        "a.ts": (["if (/['\"]/.test(a / b / c)) f(`x", "y`) // z"], ["/['\"]/", "`x", "y`"], ["// z"]),
        "a.rs": (["fn f<'a>(x: &'a str) { if '\"' /* y */ }"], ["'\"'"], ["/* y */"]),
        "a.unknown": (["if <b>"], [], []),
        "a.go": (['if s := `\\`; s == "//" {'], ["`\\`", '"//"'], []),
    }
    show(Outcome(), detail_for(*(Listing(path, lines, frozenset(), {}) for path, (lines, *_) in samples.items())))
    for path, expected in samples.items():
        browser.click(".tabs a:last-child")
        browser.click(f"td a[href$='{path}']")
        assert tuple(texts(browser, kind) for kind in (".line code", ".string", ".comment")) == expected
        assert texts(browser, ".keyword").count("if") == (path != "a.unknown")


def test_a_phone_in_the_dark_has_nothing_cut_off(browser, show):
    outcome, detail = saying("long_" * 60)
    show(outcome._replace(project=SHOP.project), detail, width=320, scheme="dark")
    assert browser.evaluate(r"+getComputedStyle(document.body).backgroundColor.match(/\d+/)[0]") < 40
    assert browser.evaluate("document.documentElement.scrollWidth") == 320
    cells = "[...document.querySelectorAll('td, th')]"
    assert browser.evaluate(f"{cells}.every(cell => cell.scrollWidth <= cell.clientWidth + 12)")
