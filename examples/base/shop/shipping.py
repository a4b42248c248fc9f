"""Getting an order to its customer."""

LETTER_GRAMS = 500


def postage(items):
    grams = sum(item.grams * item.quantity for item in items)
    if grams <= LETTER_GRAMS:
        return 180
    return 490
