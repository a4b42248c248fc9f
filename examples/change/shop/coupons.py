"""Discount codes."""

PERCENT_OFF = {"WELCOME": 10, "SPRING": 25}
MINIMUM_ORDER = 2000


def discount(code, amount):
    saving = 0
    if amount >= MINIMUM_ORDER:
        saving = amount * PERCENT_OFF[code] // 100
    return saving


def refund(item, code, amount):
    """What a returned item cost, after its share of the discount."""
    share = item.price / amount
    saved = round(discount(code, amount) * share)
    return item.price - saved
