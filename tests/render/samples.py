"""Outcomes made by hand, with the source that the views show."""

from covbot.model.listing import Detail, Listing, TrendPoint
from covbot.model.notice import Notice
from covbot.model.outcome import (
    Advice,
    Annotation,
    ChangedFile,
    Commits,
    Component,
    Context,
    FileTotals,
    Flag,
    FlakyLines,
    Gate,
    IndirectChange,
    Outcome,
    Project,
    Range,
    ReportUsed,
    Uncalled,
    Uncounted,
)
from covbot.model.tally import Tally, Totals

CART, TAX, EXPORT = "src/shop/cart.py", "src/shop/tax.py", "src/tools/export.py"
CART_SOURCE = '''\
"""A shopping cart.

Prices are in cents.
"""

from shop import tax

LIMIT = 100


def count(items):
    return sum(item.quantity for item in items)


def total(items, coupon=None):
    amount = sum(item.price * item.quantity for item in items)
    if coupon:
        amount -= coupon.value
    return amount + tax.due(amount)


def weight(items):
    grams = [item.grams for item in items]
    return sum(grams)


def refund(order, reason):
    order.history.append(
        f"refunded: {reason}",
    )
    return -order.total
'''
TAX_SOURCE = "RATE = 0.2\n\n\ndef due(amount):\n    if amount < 0:\n        return 0\n    return round(amount * RATE)\n"
PATCH_GATE = Gate("patch", "failed", False, 50.0, 80.0, "50.00% of diff hit (target 80.00%)")
PARTLY = "Added line #L17 was only partly covered by tests (1 of 2 branches). Never taken: the jump to line 19"

SHOP = Outcome(
    commits=Commits("4f2a9c1" + "0" * 33, "9c1e77b" + "0" * 33, "4f2a9c1" + "0" * 33),
    context=Context(base_branch="main"),
    reports=(ReportUsed("coverage.xml", "cobertura", "unit"),),
    patch=Tally(3, 2, 1),
    project=Project(Totals(90, 9, 1, 3), Totals(92, 8, 0, 3)),
    files=(
        ChangedFile(CART, None, "measured", None, Tally(3, 2, 1), (28, 31), (17,), (22, 23, 24)),
        ChangedFile(EXPORT, None, "unmeasured", "no report lists it"),
    ),
    unmeasured=(EXPORT,),
    indirect=(IndirectChange(TAX, (6,), ()),),
    flags=(
        Flag("unit", Totals(90, 9, 1, 3), Tally(3, 2, 1), Totals(92, 8, 0, 3)),
        Flag("browser", Totals(3, 1, 0, 1), Tally(), Totals(3, 1, 0, 1), True, "77d01be" + "0" * 33, 3),
    ),
    components=(Component("checkout", Totals(40, 10, 0, 2), Tally(3, 2, 1), Totals(30, 10, 0, 2)),),
    gates=(PATCH_GATE, Gate("project", "passed", False, 90.0, 85.0, "90.00% (target 85.00%)")),
    annotations=(
        Annotation(CART, 17, 17, "partial", PARTLY, "Partly covered in total"),
        Annotation(CART, 28, 31, "missed", "Added lines #L28 - L31 were not covered by tests", "Not covered in refund"),
    ),
    warnings=(Notice("exclusion-added", "src/shop/cart.py adds a no-cover pragma.", CART),),
)
SHOP_LISTINGS = (
    Listing(
        CART,
        CART_SOURCE.splitlines(),
        frozenset(range(16, 32)) - {19},
        {16: "hit", 17: "partial", 18: "hit", 27: "hit"}
        | dict.fromkeys((22, 23, 24), "moved")
        | dict.fromkeys((28, 29, 30, 31), "missed"),
        {17: "Never taken: the jump to line 19"},
    ),
    Listing(EXPORT, ["import csv", "", "print(csv.list_dialects())"], frozenset({1, 2, 3}), {}),
    Listing(TAX, TAX_SOURCE.splitlines(), frozenset(), {6: "lost"}),
)
SHOP_FILES = (
    FileTotals(CART, Tally(9, 2, 1), Tally(8, 0, 0)),
    FileTotals("src/shop/stock.py", Tally(77, 6, 0), Tally(79, 8, 0)),
    FileTotals(TAX, Tally(4, 1, 0), Tally(5, 0, 0)),
)

# The same change as a run that knows more sees it: with advice, a waiver, and every kind of line that does not count.
WHEN_FALSE = Advice(CART, 17, "`coupon` was never false", ("tests/test_cart.py::test_coupon", "test_sale"), "coupon")
GUIDED = SHOP._replace(
    files=(
        SHOP.files[0]._replace(
            missed_ranges=(Range(28, 31),),
            inherited_lines=(17,),
            uncounted=(Uncounted("moved", (22, 23, 24)), Uncounted("renamed", (19,)), Uncounted("not-code", (20, 21))),
        ),
        ChangedFile("src/shop/cart_pb2.py", None, "ignored", generated=True),
        ChangedFile(TAX, None, "measured", "no report has a row for this code", unlisted_lines=(5, 6)),
        SHOP.files[1],
        ChangedFile("tests/test_cart.py", None, "test", uncounted=(Uncounted("test", (1, 2)),)),
    ),
    unmeasured=(TAX, EXPORT),
    gates=(PATCH_GATE._replace(informational=True, waived="label coverage-waived"), SHOP.gates[1]),
    uncalled=(Uncalled(CART, "refund", 27), Uncalled(TAX, "due", 4)),
    advice=(WHEN_FALSE, Advice(CART, 28, "No test calls `refund`", code="refund")),
    flaky=(FlakyLines("src/shop/retry.py", (7, 8)),),
)


def detail_of(listings=SHOP_LISTINGS, project_files=SHOP_FILES):
    return Detail({listing.path: listing for listing in listings}.__getitem__, lambda: project_files)


def untested(sources, missed=None):
    """An outcome and its detail for new files, `{path: lines}`, in which the `missed` lines (or all) never ran."""
    files, listings = [], []
    for path, lines in sources.items():
        numbers = tuple(missed or range(1, len(lines) + 1))
        files.append(ChangedFile(path, None, "measured", None, Tally(0, len(numbers)), numbers))
        listings.append(Listing(path, lines, frozenset(numbers), dict.fromkeys(numbers, "missed")))
    patch = sum((file.patch for file in files), Tally())
    outcome = Outcome(patch=patch, files=tuple(files), gates=(PATCH_GATE,))
    return outcome, detail_of(listings, [FileTotals(file.path, file.patch, None) for file in files])


def saying(text):
    """An outcome and its detail with the text in every place that comes from outside."""
    outcome, detail = untested({text: [text]})
    outcome = outcome._replace(
        commits=SHOP.commits,
        context=Context(name=text, base_branch=text),
        reports=(ReportUsed(text, "lcov", text),),
        files=(outcome.files[0]._replace(old_path=text, reason=text, moved_lines=(1,)),),
        unmeasured=(text,),
        indirect=(IndirectChange(text, (1,), ()),),
        flags=(Flag(text, Totals(1, 1, 0, 1), Tally()),),
        components=(Component(text, Totals(1, 1, 0, 1), Tally()),),
        gates=(Gate(text, "failed", False, 0.0, 80.0, text),),
        annotations=(Annotation(text, 1, 1, "missed", text, text), Annotation(text, 1, 1, "partial", text, text)),
        warnings=(Notice("odd", text, text),),
    )
    return outcome, detail


def history(*hits):
    """A snapshot a day from 1 March 2025, each of 1,000 lines."""
    return [
        TrendPoint(f"{day + 1:07d}".ljust(40, "a"), 1_740_830_400 + day * 86_400, Tally(count, 1000 - count))
        for day, count in enumerate(hits)
    ]
