"""Prose, cut into sentences that can be quoted word for word."""

import re
from typing import NamedTuple

_FENCE = re.compile(r"\s*(```|~~~)")
# The full stops of "e.g." and of a list's "1." end nothing.
_END = re.compile(r"[.!?。！？；](?:(?<=[。！？；])|(?<!e\.g\.)(?<!i\.e\.)(?<!^\d\.)(?:\*\*)?(?=\s))")
_CODE = re.compile(r"`[^`]{0,200}`")
_LEAD = re.compile(r"^(?:[\W_]|\d+[.)]\s)*(?:(?:analysis|thought|note|status|result)\W*:\W*)?")
# A closing message gives its verdict at its start or its end; the middle of a very long one is detail.
_EDGE = 20_000
_LONGEST = 1000


class Sentence(NamedTuple):
    quote: str
    """As written."""
    plain: str
    """In lower case, without markup, and with each piece of inline code as the word `x`."""


def sentences(text: str) -> list[Sentence]:
    """The sentences outside fenced code."""
    if len(text) > 2 * _EDGE:
        text = f"{text[:_EDGE]}\n{text[-_EDGE:]}"
    found = []
    fenced = False
    for line in text.splitlines():
        if _FENCE.match(line) and line.count("```") < 2:
            fenced = not fenced
        elif not fenced:
            for quote in map(str.strip, _END.sub(r"\g<0>\n", line.strip()).split("\n")):
                quote = quote[:_LONGEST]
                unmarked = _CODE.sub("x", quote).replace("*", "").replace("’", "'")
                if plain := _LEAD.sub("", unmarked.lower(), count=1):
                    found.append(Sentence(quote, plain))
    return found
