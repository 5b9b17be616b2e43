"""Where each heredoc opens and ends, as bash finds it."""

import re
from collections.abc import Iterator

from msgspec.structs import replace

from rules.shell.script import Redirect
from rules.shell.words import read_word

_IN_CODE = re.compile(
    r"""\\.|\$'(?:[^'\\]++|\\.)*+'?|'[^']*+'?|(?<![^\s;&|(])#[^\n]*+|<<<|\(\(|["()\n]"""
    r"""|(?P<operator><<-?)[ \t]*+(?P<delimiter>(?:[^ \t\n;&|<>()'"\\]++|\\.|'[^'\n]*+'|"[^"\n]*+")++)""",
    re.DOTALL,
)
_IN_QUOTES = re.compile(r'\\.|"|\$\(\(?', re.DOTALL)
_LEADING_TABS = re.compile(r"^\t+", re.MULTILINE)


def find_heredocs(source: str) -> Iterator[tuple[re.Match[str], Redirect, int, int]]:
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
                redirect, end = read_body(source, opener, position)
                yield opener, redirect, position, end
                position = end
            waiting.clear()
    for opener in waiting:
        yield opener, read_body(source, opener, len(source))[0], len(source), len(source)


def read_body(source: str, opener: re.Match[str], start: int) -> tuple[Redirect, int]:
    """The heredoc whose body begins at `start`, and the offset after its last line."""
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
