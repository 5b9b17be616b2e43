"""Cutting a stream of JSON into the pieces that could be rows, without parsing it."""

import re
from collections.abc import Collection, Iterator
from itertools import chain
from typing import NamedTuple

from store.readers.compression import MAX_BYTES
from store.readers.files import Unreadable

TOO_LARGE = f"past the limit of {MAX_BYTES / 1e6:,.0f} MB a trial"
# A string ends at its line's end too, so that a lost quote spoils one line and not all that follow.
_TO_BRACKET = re.compile(rb'(?:[^"\[\]{}]++|"(?:[^"\\\n]++|\\.)*+["\n])*+', re.DOTALL)
_KEY = re.compile(rb'"([^"]*)"\s*:\s*\Z')
_TWO_LINES = re.compile(rb"\s*+([\[{])[^\n]*[\]}][ \t\r]*+\n\s*+\1")
_SPREAD = re.compile(rb"\s*+(?:\[|\{[ \t\r]*+\n)")
_MARGIN = re.compile(rb"\n[ \t]*\Z")


class Piece(NamedTuple):
    place: str
    """Such as "line 3", for messages."""
    start: int
    length: int
    data: bytes
    """Empty if it is too large."""
    key: str | None = ""
    """That of the list which holds it. None for an outermost value, whose lists' items are each cut to 0."""


def pieces(chunks: Iterator[bytes], *, named_as_lines: bool, whole: Collection[str]) -> Iterator[Piece]:
    """The lines, or the items of a list, or of an object's lists. Lists under the `whole` keys stay in it."""
    first = next(chunks, b"")
    chunks = chain([first], chunks)
    if _TWO_LINES.match(first) or (named_as_lines and not _SPREAD.match(first)):
        return _lines(chunks)
    return _values(chunks, whole)


def _lines(chunks: Iterator[bytes]) -> Iterator[Piece]:
    number, start, length, parts = 0, 0, 0, list[bytes]()
    for chunk in chain(chunks, [b"\n"]):
        *ends, rest = chunk.split(b"\n")
        for end in ends:
            number, length = number + 1, length + len(end)
            line = b"".join([*parts, end]) if length <= MAX_BYTES else b""
            if length and not line.isspace():
                yield Piece(f"line {number}", start, length, line)
            start, length, parts = start + length + 1, 0, []
        length += len(rest)
        parts = [*parts, rest] if length <= MAX_BYTES else []


def _values(chunks: Iterator[bytes], whole: Collection[str]) -> Iterator[Piece]:
    buffer, outer = bytearray(), bytearray()
    # `base` is the buffer's place in the stream, and what lies before `taken` has been handed on.
    base = at = taken = outer_start = depth = list_depth = number = 0
    key, margin, in_item, one_line = "", b"", False, False

    def item() -> Piece:
        return Piece(f"row {number}", base + taken, at - taken, bytes(buffer[taken:at]), key)

    while True:
        at = _TO_BRACKET.match(buffer, at).end()  # type: ignore[union-attr]
        if at == len(buffer) or buffer[at] == ord('"'):
            del buffer[:taken]
            base, at, taken = base + taken, at - taken, 0
            if len(buffer) + len(outer) > MAX_BYTES:
                raise Unreadable(f"row {number or 1} is {TOO_LARGE}; nothing after it was read")
            if _extend(buffer, chunks, len(buffer) - at):
                continue
            if depth:
                raise Unreadable(f"the JSON is cut off {'in' if in_item else 'after'} row {number or 1}")
            return
        if buffer[at] in b"]}":
            at, depth = at + 1, depth - 1
            if in_item and depth == list_depth:
                yield (piece := item())
                taken, in_item, one_line = at, False, b"\n" not in piece.data
            elif depth < list_depth:
                list_depth = 0
            if depth == 0:
                data = bytes(outer + buffer[taken:at])
                yield Piece("its JSON", outer_start, base + at - outer_start, data, None)
            depth = max(depth, 0)
            continue
        if in_item:
            if margin and buffer[at] == ord("{") and buffer.endswith(margin, 0, at):
                # The next item begins, so this one has lost a bracket.
                yield item()
                taken, depth, number = at, list_depth, number + 1
        elif depth == 0:
            outer.clear()
            taken, outer_start, key, list_depth = at, base + at, "", int(buffer[at] == ord("["))
        elif depth == list_depth:
            outer += buffer[taken:at] + b"0"
            margin = _margin(buffer, at, one_line)
            taken, in_item, number = at, True, number + 1
        elif depth == 1 and buffer[at] == ord("[") and (named := _KEY.search(buffer[max(at - 200, 0) : at])):
            key, number, one_line = named[1].decode(errors="replace"), 0, False
            list_depth = 0 if key in whole else 2
        at, depth = at + 1, depth + 1


def _extend(buffer: bytearray, chunks: Iterator[bytes], least: int) -> bool:
    """A string that is not yet whole is searched again, so the buffer must grow by at least its length."""
    before = len(buffer)
    for chunk in chunks:
        buffer += chunk
        if len(buffer) > before + least:
            break
    return len(buffer) > before


def _margin(buffer: bytearray, at: int, one_line: bool) -> bytes:
    """What stands before each item, where the layout shows that nothing inside one begins a line so."""
    if not (found := _MARGIN.search(buffer[max(at - 40, 0) : at])):
        return b""
    margin = bytes(found[0])
    deeper = tuple(end + margin + space for end in (b"", b"\r") for space in (b" ", b"\t"))
    return margin if one_line or buffer.startswith(deeper, at + 1) else b""
