"""The order list."""

from shop.paging import page, page_count

PAGE_SIZE = 10


def order_list(orders, number=1):
    """One page of orders, newest first."""
    newest_first = sorted(orders, reverse=True)
    return {"orders": page(newest_first, number, PAGE_SIZE), "pages": page_count(len(orders), PAGE_SIZE)}
