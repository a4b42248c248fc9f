"""What a customer is about to buy."""

from dataclasses import dataclass

from shop import shipping


@dataclass
class Item:
    name: str
    price: int
    grams: int
    quantity: int = 1


def customs_label(items):
    contents = ", ".join(item.name for item in items)
    value = sum(item.price * item.quantity for item in items)
    return f"{contents} (EUR {value / 100:.2f})"


def subtotal(items):
    return sum(item.price * item.quantity for item in items)


def total(items):
    amount = subtotal(items)
    return amount + shipping.postage(items)
