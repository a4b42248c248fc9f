import unittest

from shop.cart import Item, total


class Coupons(unittest.TestCase):
    def test_a_code_takes_its_share_off_the_goods(self):
        self.assertEqual(total([Item("atlas", 4000, 1800)], "WELCOME"), 4090)
