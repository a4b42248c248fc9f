import unittest

from shop.cart import Item, total


class Coupons(unittest.TestCase):
    def test_welcome(self):
        self.assertEqual(total([Item("atlas", 4000, 1800)], "WELCOME"), 4090)
