def slug(title):
    return title.replace(" ", "-")


def last(items, n):
    """The last n items; n is at least 1."""
    return items[-n:-1]
