"""The plainest uses of `sed -i`: replace fixed text, or delete lines by number."""

import re

from rules.shell import Word
from rules.workspace.diffs import split_lines
from rules.workspace.standpoint import Standpoint
from rules.workspace.text import MAX_TEXT, TOO_LONG, Text

_SCRIPT = re.compile(
    r"(?:(?P<first>[1-9]\d{0,8})(?:,(?P<last>[1-9]\d{0,8}))?)?(?:d|s(?P<mark>[/|#@])"
    r"(?P<old>(?:(?!(?P=mark))[^\\\n*\[^$]|\\[/.*\[\]^$])++)(?P=mark)"
    r"(?P<new>(?:(?!(?P=mark))[^\\\n&]|\\[/&.])*+)(?P=mark)(?P<all>g?))"
)
_PIECE = re.compile(r"\\?.")
_WRITES = re.compile(r"(?:^|[\d$/;{|#@])[gpI ]{0,4}[wW] \S")


def edit(text: Text, script: str) -> Text:
    parts = _SCRIPT.fullmatch(script)
    if text.value is None:
        return Text(None, "edited by sed, and its content is not known")
    if parts is None:
        return Text(None, "edited by a sed script that is not rebuilt")
    lines = split_lines(text.value)
    start = int(parts["first"] or 1) - 1
    end = max(start + 1, int(parts["last"] or 0)) if parts["first"] else len(lines)
    if not parts["mark"]:
        return Text("".join(lines[:start] + lines[end:]), text.doubt)
    pieces = _PIECE.findall(parts["old"])
    pattern = re.compile("".join("." if piece == "." else re.escape(piece[-1]) for piece in pieces))
    new = "".join(piece[-1] for piece in _PIECE.findall(parts["new"]))
    if len(pattern.findall(text.value)) * len(new) > MAX_TEXT:
        return TOO_LONG
    count = 0 if parts["all"] else 1
    lines[start:end] = [pattern.sub(lambda _: new, line, count) for line in lines[start:end]]
    by_locale = "." in pieces and not text.value.isascii()
    return Text("".join(lines), text.doubt).doubted("what `.` matches depends on the locale" * by_locale)


def apply(here: Standpoint, words: list[Word]) -> None:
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
        here.disk.write(place, edit(here.disk.read(place), scripts[0].text if plain else ""), existed=True)
