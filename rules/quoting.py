"""Evidence, cut from a trial's own text."""

_LONGEST = 300


def clipped(text: str) -> str:
    """The start of the text, still word for word."""
    return text.lstrip()[:_LONGEST].rstrip()


def line_at(text: str, position: int) -> str:
    """The line around a position, or as much of it as a quotation holds."""
    earliest = max(0, position - _LONGEST // 2)
    start = max(text.rfind("\n", earliest, position) + 1, earliest)
    return text[start : start + _LONGEST].partition("\n")[0].strip()
