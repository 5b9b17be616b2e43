"""A copy of the shell text that tree-sitter can take, with every offset unchanged.

The grammar crashes on some code points, loses escaped characters, ends heredocs early and is slow on long
ones. So it gets plain ASCII, and sees each heredoc as `< file`.
"""

import re
from itertools import islice
from typing import NamedTuple

from rules.shell.heredocs import find_heredocs
from rules.shell.script import Redirect

# The grammar takes quadratic time over some broken input. Past these only the start of a command is read.
MAX_TOKENS = 20_000
MAX_NESTING = 2_000
"""Pipes and opening brackets."""

_LIMITS = ((re.compile(rb"\w+|\S"), MAX_TOKENS), (re.compile(rb"[|(\[{`]"), MAX_NESTING))
_PLAIN_STRING = re.compile(rb"""\\.|(?<!\S)#[^\n]*+|'[^']*+'|"(?:[^"\\$`]++|\\.|\$(?!\())*+\"""", re.DOTALL)
_PRINTABLE = bytes(n if 32 <= n < 127 or n in b"\t\n" else ord("_") for n in range(256))
_BEYOND_ASCII = re.compile(r"[^\x00-\x7f]")
_STAND_INS = ((b"<<<", b"<  "), (b"` `", b"`_`"), (b"time {", b"     {"), (b"time for ", b"     for "))
_ESCAPED = re.compile(rb"""\\[^'"\n]""")


class Masked(NamedTuple):
    code: bytearray
    heredocs: dict[int, Redirect]
    """By the offset of their `<<`."""
    whole: bool
    """False where the code was cut at a limit."""


def mask(source: str) -> Masked:
    plain = (source if source.isascii() else _BEYOND_ASCII.sub("_", source)).encode().translate(_PRINTABLE)
    plain = _ESCAPED.sub(b"__", plain)
    for misread, stand_in in _STAND_INS:
        plain = plain.replace(misread, stand_in)
    code, heredocs = bytearray(plain), {}
    if "<<" in source:
        for opener, redirect, start, end in find_heredocs(source):
            heredocs[opener.start()] = redirect
            code[opener.start() : opener.end()] = b"<".ljust(len(opener[0]), b"_")
            code[start:end] = b" " * (end - start)
    code = code.rstrip() + b"\n"
    if len(code) - code.count(b" ") <= MAX_NESTING or _readable(code) == len(code):
        return Masked(code, heredocs, True)
    code = bytearray(_PLAIN_STRING.sub(_filled, code))
    end = _readable(code)
    return Masked(code[:end], heredocs, end == len(code))


def _readable(code: bytearray) -> int:
    """The offset at which the code passes a limit, or else its length."""
    excess = (next(islice(kind.finditer(code), limit, None), None) for kind, limit in _LIMITS)
    return min((match.start() for match in excess if match), default=len(code))


def _filled(match: re.Match[bytes]) -> bytes:
    """A string's text is no code, and does not count towards the limits."""
    text = match[0]
    return text[:1] + b"x" * (len(text) - 2) + text[-1:] if text[:1] in b"'\"" else text
