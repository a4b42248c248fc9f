"""What a customer is about to buy."""

from dataclasses import dataclass

from shop import coupons, shipping


@dataclass
class Item:
    name: str
    price: int
    grams: int
    quantity: int = 1


def subtotal(items):
    return sum(item.price * item.quantity for item in items)


def total(items, code=None):
    amount = subtotal(items)
    if code:
        amount -= coupons.discount(code, amount)
    return amount + shipping.postage(items)
