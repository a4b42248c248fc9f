import unittest

from shop.cart import Item, total


class Total(unittest.TestCase):
    def test_a_light_order_goes_as_a_letter(self):
        self.assertEqual(total([Item("pencil", 150, 10, quantity=2)]), 480)

    def test_a_heavy_order_goes_as_a_parcel(self):
        self.assertEqual(total([Item("atlas", 4000, 1800)]), 4490)
