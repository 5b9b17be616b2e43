"""The plainest uses of `sed -i`: replace fixed text, or delete lines by number."""

import re

from rules.shell import Word
from rules.workspace.path_context import PathContext
from rules.workspace.text import MAX_TEXT, TOO_LONG, UNSEEN, Text

_SCRIPT = re.compile(
    r"(?:(?P<first>[1-9]\d{0,8})(?:,(?P<last>[1-9]\d{0,8}))?)?(?:d|s(?P<mark>[/|#@])"
    r"(?P<old>(?:(?!(?P=mark))[^\\\n*\[^$]|\\[/.*\[\]^$])++)(?P=mark)"
    r"(?P<new>(?:(?!(?P=mark))[^\\\n&]|\\[/&.])*+)(?P=mark)(?P<all>g?))"
)
_PIECE = re.compile(r"\\?.")
_WRITES = re.compile(r"(?:^|[\d$/;{|#@])[gpI ]{0,4}[wW] \S")


def edit(text: Text, script: str) -> Text:
    parts = _SCRIPT.fullmatch(script)
    if text.value is None or parts is None:
        return Text(None, f"edited by sed {script[:120]}".strip())
    head, body, tail = "", text.value, ""
    if parts["first"]:
        first = int(parts["first"])
        start, end = _line_start(body, first), _line_start(body, max(first, int(parts["last"] or 0)) + 1)
        head, body, tail = body[:start], body[start:end], body[end:]
    if not parts["mark"]:
        return Text(head + tail, text.doubt)
    pieces = _PIECE.findall(parts["old"])
    old = "".join("." if piece == "." else re.escape(piece[-1]) for piece in pieces)
    new = "".join(piece[-1] for piece in _PIECE.findall(parts["new"]))
    if len(re.findall(old, body)) * len(new) > MAX_TEXT:
        return TOO_LONG
    # Taking the rest of the line along leaves its later matches alone.
    body = re.sub(old + ("()" if parts["all"] else "(.*)"), new + r"\g<1>", body)
    by_locale = "." in pieces and not text.value.isascii()
    return Text(head + body + tail, text.doubt).doubted("what `.` matches depends on the locale" * by_locale)


def _line_start(text: str, number: int) -> int:
    lines = text.split("\n", number - 1)
    return len(text) - len(lines[-1]) if len(lines) == number else len(text)


def apply(here: PathContext, words: list[Word]) -> None:
    """Run `sed` with these arguments, one of which is `-i`."""
    scripts, operands, options, expects = [], [], [], False
    for word in words:
        if expects:
            scripts.append(word)
        elif word.text.startswith("-"):
            options.append(word.text)
        elif word.text:
            operands.append(word)
        expects = not expects and word.text in ("-e", "-f", "--expression", "--file")
    if not scripts:
        scripts, operands = operands[:1], operands[1:]
    plain = set(options) <= {"-i", "-e"} and len(scripts) == 1 and scripts[0].literal
    if not plain or _WRITES.search(scripts[0].text):
        here.disk.doubt_all("sed may have changed it")
    for place in here.all_of(operands):
        script = " ".join(word.text for word in scripts)
        here.disk.write(place, edit(here.disk.read(place) if plain else UNSEEN, script), existed=True)
