"""Shell words with their quotes taken off."""

import re
from collections.abc import Mapping
from functools import lru_cache

from msgspec import Struct

_SPECIAL = re.compile(r"""['"\\$`*?\[{~(]""")
_QUOTED = re.compile(r"""'[^']*+'|"[^"\\$`]*+\"""")
_PIECE = re.compile(
    r"""'(?P<single>[^']*+)'|"(?P<double>(?:[^"\\]++|\\.)*+)"|\$'(?P<ansi>(?:[^'\\]++|\\.)*+)'"""
    r"""|\\(?P<escaped>.)|(?P<bare>(?:[^'"\\$]++|\$(?!'))++|.)""",
    re.DOTALL,
)
_EXPANDS = (
    r"\$(?:(?P<name>[A-Za-z_][A-Za-z0-9_]*+)|\{(?P<braced>[A-Za-z_][A-Za-z0-9_]*+)\}|[\d@*#?$!({\[-])|`"
)
_IN_QUOTES = re.compile(r'\\(?P<escaped>[$`"\\\n])|' + _EXPANDS)
_IN_HEREDOC = re.compile(r"\\(?P<escaped>[$`\\\n])|" + _EXPANDS)
_PATTERN = re.compile(r"[*?(]|\[.|\{(?!\}$)|(?:^|[=:])~|\$$", re.DOTALL)
_ESCAPE = re.compile(r"\\(?:[0-7]{1,4}|x[0-9a-fA-F]{1,2}|.)", re.DOTALL)
_ESCAPES = {
    "\\" + letter: meaning for letter, meaning in zip("abefnrtv\\", "\a\b\x1b\f\n\r\t\v\\", strict=True)
}


class Word(Struct, frozen=True):
    text: str
    """Without quotes. What the shell would expand stays as written."""
    literal: bool
    """The program got exactly this text: the word holds no variable, glob or substitution."""
    raw: str


@lru_cache(maxsize=4096)
def read_word(raw: str) -> Word:
    return fill_word(raw, {})


def fill_word(raw: str, variables: Mapping[str, str]) -> Word:
    """Unquote a word, and fill in those of its variables that are given."""
    if not _SPECIAL.search(raw):
        return Word(raw, True, raw)
    if _QUOTED.fullmatch(raw):
        return Word(raw[1:-1], True, raw)
    parts, literal = [], True
    for piece in _PIECE.finditer(raw):
        kind = piece.lastgroup or 0
        text, sure = piece[kind], True
        if kind == "double":
            text, sure = _expand(_IN_QUOTES, text, variables)
        elif kind == "ansi":
            text, sure = unescape(text, also="'\"")
        elif kind == "escaped":
            text = text.strip("\n")
        elif kind == "bare":
            text, sure = _expand(_IN_QUOTES, text, variables)
            # Outside quotes a variable's value is split at blanks, and vanishes when empty.
            sure = sure and text.split() == [text] and text not in "'\"" and not _PATTERN.search(text)
        parts.append(text)
        literal = literal and sure
    return Word("".join(parts), literal, raw)


def read_heredoc(body: str, delimiter: Word, variables: Mapping[str, str]) -> Word:
    """The text that a heredoc hands over. Quoting its delimiter turns expansion off."""
    if delimiter.raw != delimiter.text:
        return Word(body, True, body)
    return Word(*_expand(_IN_HEREDOC, body, variables), body)


def unescape(text: str, also: str = "") -> tuple[str, bool]:
    """Turn `\\n` and its kin into characters, and say whether every escape was one that all shells share."""
    sure = True

    def replace(match: re.Match[str]) -> str:
        nonlocal sure
        if match[0][1] in also:
            return match[0][1]
        sure = sure and match[0] in _ESCAPES
        return _ESCAPES.get(match[0], match[0])

    return _ESCAPE.sub(replace, text), sure


def _expand(pattern: re.Pattern[str], text: str, variables: Mapping[str, str]) -> tuple[str, bool]:
    sure = True

    def replace(match: re.Match[str]) -> str:
        nonlocal sure
        if match["escaped"]:
            return match["escaped"].strip("\n")
        value = variables.get(match["name"] or match["braced"])
        sure = sure and value is not None
        return match[0] if value is None else value

    return pattern.sub(replace, text), sure
