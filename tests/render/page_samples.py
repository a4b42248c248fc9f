"""Outcomes made by hand for the HTML page, with everything that it can show."""

from covbot.model.coverage import HIT, MISS, PARTIAL, pack, tally_of
from covbot.model.listing import Detail, Listing
from covbot.model.outcome import (
    Advice,
    ChangedFile,
    Commits,
    Context,
    FileTotals,
    FlakyLines,
    Gate,
    IndirectChange,
    Outcome,
    Project,
    Range,
    Uncalled,
)
from covbot.model.tally import Tally, total

ORDERS, RETRY, STOCK = "src/shop/orders.py", "src/net/retry.py", "src/shop/stock.py"
ORDERS_SOURCE = '''\
"""Orders.

Amounts are in cents.
"""

from shop import tax

LIMIT = 100


def weight(items):
    return sum(item.grams for item in items)


def credit(amount):
    # Refunds come first.
    if amount < 0:
        amount = 0
    return amount + tax.due(amount)


def refund(order, reason):
    order.history.append(
        f"refunded: {reason}",
    )
    return -order.total


if tax.LEGACY:
    LIMIT = 10
'''
ORDERS_LISTING = Listing(
    ORDERS,
    ORDERS_SOURCE.splitlines(),
    frozenset(range(11, 31)),
    {11: "moved", 12: "moved", 15: "hit", 17: "partial", 18: "hit", 19: "hit", 22: "hit"}
    | dict.fromkeys((23, 24, 26), "missed"),
    counted_at={line: line for line in (15, 17, 18, 19, 22, 23, 26)} | {24: 23},
    uncounted={11: "moved", 12: "moved", 13: "not-code", 16: "not-code", 25: "not-code"},
    classes=pack(dict.fromkeys((6, 8, 11, 12, 15, 18, 19, 22), HIT) | {17: PARTIAL, 23: MISS, 26: MISS}),
)


def measured(path, length, missed=(), partial=()):
    """An unchanged file in which every line is coverable."""
    classes = dict.fromkeys(range(1, length + 1), HIT) | dict.fromkeys(missed, MISS) | dict.fromkeys(partial, PARTIAL)
    lines = [f"step_{number}()" for number in range(1, length + 1)]
    return Listing(path, lines, frozenset(), {}, classes=pack(classes))


def detail_for(*listings):
    files = [FileTotals(listing.path, tally_of(listing.classes), None) for listing in listings]
    return Detail({listing.path: listing for listing in listings}.__getitem__, lambda: files)


_RETRY = measured(RETRY, 30, missed=(7, 20))
DETAIL = detail_for(
    Listing(RETRY, _RETRY.lines, frozenset(), {20: "lost"}, classes=_RETRY.classes),
    ORDERS_LISTING,
    measured(STOCK, 5000, missed=(2500, 2501, 2502, 2503), partial=(4900,)),
)
OUTCOME = Outcome(
    commits=Commits("4f2a9c1" + "0" * 33, "9c1e77b" + "0" * 33),
    context=Context(base_branch="main", uncommitted=True),
    patch=Tally(4, 2, 1),
    project=Project(total(file.head for file in DETAIL.project_files())),
    files=(
        ChangedFile(
            ORDERS,
            None,
            "measured",
            patch=Tally(4, 2, 1),
            missed_lines=(23, 26),
            partial_lines=(17,),
            moved_lines=(11, 12),
            missed_ranges=(Range(23, 26),),
            inherited_lines=(17,),
            unlisted_lines=(29, 30),
        ),
        ChangedFile("tests/test_orders.py", None, "test"),
    ),
    indirect=(IndirectChange(RETRY, (20,), ()),),
    gates=(Gate("patch", "failed", True, 57.14, 80.0, "57.14% of diff hit (target 80.00%)", "label coverage-waived"),),
    uncalled=(Uncalled(ORDERS, "refund", 22),),
    advice=(Advice(ORDERS, 17, "`amount < 0` was never false", ("tests/test_orders.py::test_credit",), "amount < 0"),),
    flaky=(FlakyLines(RETRY, (7,)),),
)
