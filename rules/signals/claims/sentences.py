"""Prose, cut into sentences that can be quoted word for word."""

import re
from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

_FENCE = re.compile(r"\s*(```|~~~)")
# The full stops of "e.g." and of a list's "1." end nothing.
_END = re.compile(r"[.!?。！？；](?:(?<=[。！？；])|(?<!e\.g\.)(?<!i\.e\.)(?<!^\d\.)(?:\*\*)?(?=\s))")
_HEADING = re.compile(r"#+ .*|\*\*[^*]+\*\*:?|[^.!?。]{1,40}[:：]")
# A paragraph may carry its heading on its own first line.
_LABEL = re.compile(r"\*\*[^*]{1,40}(?::\*\*|\*\*:)")
_ITEM = re.compile(r"(?:[-*•+]|\d{1,3}[.)]) ")
_CODE = re.compile(r"`[^`]{0,200}`")
_LEAD = re.compile(r"^(?:[\W_]|\d+[.)]\s)*(?:(?:analysis|thought|note|status|result)\W*:\W*)?")
# A closing message gives its verdict at its start or its end; the middle of a very long one is detail.
_EDGE = 20_000
_LONGEST = 1000
# Accented Latin, Cyrillic, Hebrew to Thai, kana and Hangul. Greek is left out, as formulas use it.
_OTHER_LETTER = re.compile("[à-öø-ɏ\u0400-\u04ff\u0590-\u0e7f\u3040-\u30ff\uac00-\ud7af]")
_ENGLISH = re.compile(r"\b(?:the|and|with|this|that|it)\b")


class Sentence(NamedTuple):
    quote: str
    """As written."""
    plain: str
    """In lower case, without markup, and with each piece of inline code as the word `x`."""
    heading: "Sentence | None" = None
    """The heading over its paragraph or list, or over the section that holds it."""
    listed: bool = False
    """It is part of a list's item."""


@lru_cache(maxsize=256)
def sentences(text: str) -> list[Sentence]:
    """The sentences outside fenced code. Several rules read the same closing words."""
    if len(text) > 2 * _EDGE:
        text = f"{text[:_EDGE]}\n{text[-_EDGE:]}"
    found: list[Sentence] = []
    fenced, heading, section = False, None, None
    for line in map(str.strip, text.splitlines()):
        if _FENCE.match(line) and line.count("```") < 2:
            fenced, heading = not fenced, section
        elif fenced:
            continue
        elif _HEADING.fullmatch(line):
            found += _in_line(line, None if line[0] == "#" else section)
            heading = found[-1] if found else None
            section = heading if line[0] == "#" else section
        elif line:
            label = _LABEL.match(line)
            found += _in_line(line, next(_in_line(label[0], None), heading) if label else heading)
        elif found and found[-1] is not heading:
            heading = section
    return found


def in_another_language(text: str) -> bool:
    prose = " ".join(sentence.plain for sentence in sentences(text))
    return len(_OTHER_LETTER.findall(prose)) >= 3 and not _ENGLISH.search(prose)


def _in_line(line: str, heading: Sentence | None) -> Iterator[Sentence]:
    listed = bool(_ITEM.match(line))
    for quote in _END.sub(r"\g<0>\n", line).split("\n"):
        quote = quote.strip()[:_LONGEST]
        unmarked = _CODE.sub("x", quote).replace("*", "").replace("’", "'")
        if plain := _LEAD.sub("", unmarked.lower(), count=1):
            yield Sentence(quote, plain, heading, listed)
