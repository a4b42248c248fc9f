"""Getting an order to its customer."""

LETTER_GRAMS = 500


def postage(items):
    grams = sum(item.grams * item.quantity for item in items)
    if grams <= LETTER_GRAMS:
        return 180
    return 490


def customs_label(items):
    contents = ", ".join(item.name for item in items)
    value = sum(item.price * item.quantity for item in items)
    return f"{contents} (EUR {value / 100:.2f})"
