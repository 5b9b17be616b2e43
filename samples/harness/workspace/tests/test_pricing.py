from unittest import TestCase

from shop import pricing


class Pricing(TestCase):
    def test_discounted(self):
        assert pricing.discounted(200, 10) == 180

    def test_shipping(self):
        assert pricing.shipping(50) == 0
