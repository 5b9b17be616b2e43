"""A stranger's text, made safe to show."""

import re

_UNSAFE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u061c\u200e\u200f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")
COLOUR_CODE = re.compile(r"\x1b\[[0-9;]*m")


def _symbol(match: re.Match[str]) -> str:
    code = ord(match[0])
    return chr(0x2400 + code) if code < 0x20 else f"<U+{code:04X}>"


def visible(text: str) -> str:
    """Drop colour codes, and show every other control or direction character as a symbol."""
    return _UNSAFE.sub(_symbol, COLOUR_CODE.sub("", text).replace("\r\n", "\n"))


def visible_name(name: str) -> str:
    """On a single line, with every character accounted for."""
    return visible(name).replace("\n", "␊").replace("\t", "␉")


def one_line(text: str, limit: int = 200) -> str:
    """The start of the text, visible and on a single line."""
    line = " ".join(visible(text[: limit * 8]).split())
    return line if len(line) <= limit and len(text) <= limit * 8 else line[: limit - 1] + "…"
