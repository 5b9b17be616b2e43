"""A copy of the shell text that tree-sitter can take, with every offset unchanged.

The grammar crashes on some code points, loses escaped characters, ends heredocs early and is slow on long
ones. So it gets plain ASCII, and sees each heredoc as `< file`.
"""

import re
from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

from msgspec.structs import replace

from rules.shell.script import Redirect
from rules.shell.words import read_word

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
_IN_CODE = re.compile(
    r"""\\.|\$'(?:[^'\\]++|\\.)*+'?|'[^']*+'?|(?<![^\s;&|(])#[^\n]*+|<<<|\(\(|["()\n]"""
    r"""|(?P<operator><<-?)[ \t]*+(?P<delimiter>(?:[^ \t\n;&|<>()'"\\]++|\\.|'[^'\n]*+'|"[^"\n]*+")++)""",
    re.DOTALL,
)
_IN_QUOTES = re.compile(r'\\.|"|\$\(\(?', re.DOTALL)
_LEADING_TABS = re.compile(r"^\t+", re.MULTILINE)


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
        for opener, redirect, start, end in _heredocs(source):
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


def _heredocs(source: str) -> Iterator[tuple[re.Match[str], Redirect, int, int]]:
    """Each `<<` that is outside quotes, comments and arithmetic, with the span of its body and last line."""
    opened: list[str] = []
    waiting: list[re.Match[str]] = []
    position = arithmetic = 0
    while token := (_IN_QUOTES if opened[-1:] == ['"'] else _IN_CODE).search(source, position):
        text, position = token[0].lstrip("$"), token.end()
        if text == '"' and opened[-1:] == ['"']:
            opened.pop()
        elif text in ('"', "("):
            opened.append(text)
        elif text == "((":
            opened += ["(", text]
            arithmetic += 1
        elif text == ")" and opened:
            arithmetic -= opened.pop() == "(("
        elif token.lastgroup and not arithmetic:
            waiting.append(token)
        elif text == "\n":
            for opener in waiting:
                redirect, end = _body(source, opener, position)
                yield opener, redirect, position, end
                position = end
            waiting.clear()
    for opener in waiting:
        yield opener, _body(source, opener, len(source))[0], len(source), len(source)


def _body(source: str, opener: re.Match[str], start: int) -> tuple[Redirect, int]:
    delimiter, dash = read_word(opener["delimiter"]), opener["operator"] == "<<-"
    closing = _closing(source, delimiter.text, start, dash)
    position, end = closing or (len(source), len(source))
    if closing is None:
        # Bash takes the rest, but a terminal goes on waiting for more.
        delimiter = replace(delimiter, literal=False)
    body = _LEADING_TABS.sub("", source[start:position]) if dash else source[start:position]
    if delimiter.raw == delimiter.text and (body.endswith("\\\n") or (dash and "\\\n" in body)):
        # The shell joins such lines before it looks for the end or strips tabs.
        delimiter = replace(delimiter, literal=False)
    return Redirect("<<", "", delimiter, body), end


def _closing(source: str, delimiter: str, start: int, dash: bool) -> tuple[int, int] | None:
    """The span of the first line that holds the delimiter alone."""
    while start < len(source) and (found := source.find(delimiter, start)) >= 0:
        start = source.rfind("\n", 0, found) + 1
        end = source.find("\n", found) + 1 or len(source)
        line = source[start:end].removesuffix("\n")
        if (line.lstrip("\t") if dash else line) == delimiter:
            return start, end
        start = end
    return None
