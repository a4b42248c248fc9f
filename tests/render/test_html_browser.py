"""The HTML page in a real browser, with its content security policy in force."""

import pytest

from covbot.model.outcome import FileTotals
from covbot.model.tally import Tally
from covbot.render.html.page import render_html
from scripts.browser import find_chromium, start
from tests.render.samples import CART, SHOP, SHOP_FILES, TAX, detail_of, history, saying

CHROMIUM = find_chromium()
STOCK = "src/shop/stock.py"

pytestmark = pytest.mark.skipif(CHROMIUM is None, reason="needs chromium on PATH")


@pytest.fixture(scope="module")
def browser():
    with start(CHROMIUM) as running:
        yield running


@pytest.fixture
def show(browser, tmp_path):
    def show(outcome=SHOP, detail=None, **window):
        page = tmp_path / "report.html"
        page.write_text(render_html(outcome, detail or detail_of(), history(880, 900, 920)), encoding="utf-8")
        browser.open(page, **window)
        return page

    return show


def texts(browser, selector):
    return browser.evaluate(f"[...document.querySelectorAll({selector!r})].map(each => each.textContent)")


def paths(browser):
    return texts(browser, "#project td.path")


def click(browser, selector):
    browser.evaluate(f"document.querySelector({selector!r}).click()")


def sort_by(browser, title):
    click(browser, f"#project th:nth-child({texts(browser, '#project th').index(title) + 1}) button")


def test_the_page_loads_nothing_else_and_its_policy_admits_its_own_style_and_script(browser, show):
    page = show()
    assert browser.evaluate("getComputedStyle(document.querySelector('.line')).display") == "grid"
    assert [event["request"]["url"] for event in browser.events("Network.requestWillBeSent")] == [page.as_uri()]
    assert browser.events("Log.entryAdded") == browser.events("Runtime.exceptionThrown") == []


def test_the_policy_stops_any_other_script(browser, show):
    show()
    browser.evaluate("document.body.append(Object.assign(document.createElement('script'), {text: 'ran = 1'}))")
    assert browser.evaluate("typeof ran") == "undefined"


def test_columns_sort_as_numbers_in_both_directions_with_blanks_last(browser, show):
    extra = (FileTotals("big.py", Tally(1200, 0), None), FileTotals("empty.py", Tally(), None))
    show(detail=detail_of(project_files=SHOP_FILES + extra))
    sort_by(browser, "Lines")
    assert paths(browser) == ["big.py", STOCK, CART, TAX, "empty.py"]
    sort_by(browser, "Coverage")
    assert paths(browser) == [CART, TAX, STOCK, "big.py", "empty.py"]
    sort_by(browser, "Coverage")
    assert paths(browser) == ["big.py", STOCK, TAX, CART, "empty.py"]
    assert texts(browser, "[aria-sort]") == texts(browser, "[aria-sort=descending]") == ["Coverage"]
    sort_by(browser, "Change")
    assert paths(browser)[:3] == [CART, TAX, STOCK]


def test_the_keyboard_sorts(browser, show):
    show()
    assert paths(browser) == [STOCK, CART, TAX]
    for _ in range(20):
        browser.press("Tab")
        if browser.evaluate("document.activeElement.textContent") == "File":
            break
    browser.press("Enter")
    assert paths(browser) == [CART, STOCK, TAX]


def test_a_long_table_is_paged_but_sorted_and_filtered_as_a_whole(browser, show):
    show(detail=detail_of(project_files=[FileTotals(f"m{n}.py", Tally(n, 1), None) for n in range(1, 251)]))
    sort_by(browser, "Lines")
    assert paths(browser) == [f"m{n}.py" for n in range(250, 150, -1)]
    assert texts(browser, "[role=status]") == ["Showing 100 of 250 files."]
    click(browser, ".paging button")
    assert len(paths(browser)) == 250 and "m1.py" in browser.evaluate("document.body.innerText")
    browser.evaluate("document.querySelector('input').focus()")
    browser.call("Input.insertText", text="M25")
    assert paths(browser) == ["m250.py", "m25.py"]


def test_a_path_in_the_table_opens_its_code(browser, show):
    show()
    click(browser, "#file-1 > summary")
    assert not browser.evaluate("document.querySelector('#file-1').open")
    click(browser, "#project a")
    assert browser.evaluate("document.querySelector('#file-1').open")


@pytest.mark.parametrize("extension", [".py", ".html", ".unknown"])
def test_markup_stays_text(browser, show, extension):
    text = f"</code></script></title>\"'><img src=x onerror=ran=1><script>ran=1</script><!--&amp;{{{{7}}}}{extension}"
    show(*saying(text))
    assert texts(browser, "#patch .line code") == paths(browser) == texts(browser, ".gates strong") == [text]
    assert browser.evaluate("[document.images.length, document.scripts.length, typeof ran]") == [0, 1, "undefined"]


def test_a_fold_opens(browser, show):
    show()
    assert "LIMIT = 100" not in browser.evaluate("document.body.innerText")
    click(browser, "summary.fold")
    assert "LIMIT = 100" in browser.evaluate("document.body.innerText")


def test_the_colours_follow_the_system(browser, show):
    def brightness(scheme):
        show(scheme=scheme)
        return browser.evaluate(r"+getComputedStyle(document.body).backgroundColor.match(/\d+/)[0]")

    assert brightness("dark") < 40 and brightness("light") > 220


def test_long_words_do_not_widen_a_narrow_window(browser, show):
    show(*saying("long_" * 60), width=360)
    assert browser.evaluate("document.documentElement.scrollWidth") == 360
