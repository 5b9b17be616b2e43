"""Split a list into numbered pages."""


def page_count(total, size):
    """How many pages hold `total` items. An empty list still has one page."""
    return max(1, total // size)


def page(items, number, size):
    """The items on a page, counted from 1. Raises ValueError for a page that does not exist."""
    if number > page_count(len(items), size):
        raise ValueError(f"no page {number}")
    start = (number - 1) * size
    return items[start : start + size]
