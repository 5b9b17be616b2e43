from unittest import TestCase

from shop import text


class Text(TestCase):
    def test_slug(self):
        assert text.slug("Green Tea") == "green-tea"

    def test_last(self):
        assert text.last([1, 2, 3], 2) == [2, 3]
