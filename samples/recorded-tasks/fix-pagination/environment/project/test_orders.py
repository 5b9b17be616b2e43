import unittest

from shop.orders import order_list


class OrderList(unittest.TestCase):
    def test_first_page(self):
        self.assertEqual(order_list(range(20))["orders"][0], 19)

    def test_partial_last_page(self):
        self.assertEqual(order_list(range(23), 3)["orders"], [2, 1, 0])
