"""What `echo` and `printf` print, as bash has them."""

import re

from rules.shell import Word
from rules.shell.words import unescape
from rules.workspace.text import MAX_TEXT, TOO_LONG, Text

_ECHO_OPTION = re.compile(r"-[neE]+")
_DIRECTIVE = re.compile(r"(%[-+ #0-9.*]*+.?)", re.DOTALL)
_NUMBER = re.compile(r"0|-?[1-9][0-9]{0,15}")
_ODD_ESCAPE = "it holds an escape that is shown as written"


def as_text(word: Word) -> Text:
    return Text(word.text, "" if word.literal else "the shell expanded a part, which is shown as written")


def echo(words: list[Word]) -> Text:
    count = next((n for n, word in enumerate(words) if not _ECHO_OPTION.fullmatch(word.text)), len(words))
    options = "".join(word.text for word in words[:count])
    text, sure = " ".join(word.text for word in words[count:]), True
    if options.rfind("e") > options.rfind("E"):
        text, sure = unescape(text)
    return Text(text if "n" in options else text + "\n", _doubt(words, sure))


def printf(words: list[Word]) -> Text:
    if words and words[0].text == "--":
        words = words[1:]
    elif not words or words[0].text.startswith("-"):
        return Text(None, "printf was given an option")
    pieces = _DIRECTIVE.split(words[0].text) if words else []
    directives = [piece for piece in pieces[1::2] if piece != "%%"]
    values = [word.text for word in words[1:]]
    rounds = max(1, -(-len(values) // len(directives))) if directives else 1
    if rounds * sum(len(piece) + 1 for piece in pieces) > MAX_TEXT:
        return TOO_LONG
    unescaped = [unescape(piece, also="'\"") for piece in pieces[::2]]
    sure = all(
        fine and not piece.endswith("\\") for (_, fine), piece in zip(unescaped, pieces[::2], strict=True)
    )
    parts, remaining = [], iter(values)
    for _ in range(rounds):
        for n, piece in enumerate(pieces):
            if n % 2 == 0 or piece == "%%":
                parts.append("%" if n % 2 else unescaped[n // 2][0])
                continue
            value = next(remaining, "")
            if piece != "%s" and not (piece == "%d" and _NUMBER.fullmatch(value)):
                return Text(None, f"printf's {piece[:12]} is not rebuilt")
            parts.append(value)
    return Text("".join(parts), _doubt(words, sure))


def _doubt(words: list[Word], plain_escapes: bool) -> str:
    expanded = next((as_text(word).doubt for word in words if not word.literal), "")
    return expanded or ("" if plain_escapes else _ODD_ESCAPE)
