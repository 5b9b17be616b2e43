"""A copy of the shell text that tree-sitter can take, with every offset unchanged.

The grammar crashes on some code points, loses escaped characters, ends heredocs early and is slow on long
ones. So it gets plain ASCII, and sees each heredoc as `< file`.
"""

import re
from collections.abc import Iterator
from typing import NamedTuple

from rules.shell.script import Redirect
from rules.shell.words import read_word

_ODD = re.compile(r"[^\t\n -~]")
_ESCAPED = re.compile(r"""\\[^'"\n]""")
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
    size: int
    """Characters outside heredocs."""


def mask(source: str) -> Masked:
    plain = _ESCAPED.sub("%%", _ODD.sub("%", source)).replace("<<<", "<  ")
    code = bytearray(plain + "\n", "ascii")
    heredocs, size = {}, len(source)
    if "<<" in source:
        for opener, redirect, start, end in _heredocs(source):
            heredocs[opener.start()] = redirect
            code[opener.start() : opener.end()] = b"<".ljust(len(opener[0]), b"_")
            code[start:end] = b" " * (end - start)
            size -= end - start
    return Masked(code, heredocs, size)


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
    position = end = start
    while position < len(source):
        end = source.find("\n", position) + 1 or len(source)
        line = source[position:end].removesuffix("\n")
        if (line.lstrip("\t") if dash else line) == delimiter.text:
            break
        position = end
    else:
        # Never closed: bash takes the rest, but a terminal goes on waiting for more.
        delimiter = delimiter._replace(literal=False)
    body = _LEADING_TABS.sub("", source[start:position]) if dash else source[start:position]
    if delimiter.raw == delimiter.text and (body.endswith("\\\n") or (dash and "\\\n" in body)):
        # The shell joins such lines before it looks for the end or strips tabs.
        delimiter = delimiter._replace(literal=False)
    return Redirect("<<", "", delimiter, body), end
