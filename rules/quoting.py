"""Evidence, cut from a trial's own text. No cut splits a word, since part of a key could not be masked."""

from string import ascii_letters, digits

_LONGEST = 300
_IN_A_KEY = ascii_letters + digits + "_-+/."


def clipped(text: str) -> str:
    """The start of the text, still word for word."""
    return _from(text.lstrip(), 0).rstrip()


def line_at(text: str, position: int) -> str:
    """The line around a position, or as much of it as a quotation holds."""
    earliest = max(0, position - _LONGEST // 2)
    start = max(text.rfind("\n", earliest, position) + 1, earliest)
    if start and text[start - 1] in _IN_A_KEY:
        start = position - len(text[start:position].lstrip(_IN_A_KEY))
    return _from(text, start).partition("\n")[0].strip()


def _from(text: str, start: int) -> str:
    piece, end = text[start : start + _LONGEST], start + _LONGEST
    if end < len(text) and text[end] in _IN_A_KEY:
        return piece.rstrip(_IN_A_KEY) or piece[:8]
    return piece
