"""Most shell text is only words and operators. Splitting that is several times quicker than a parse."""

import re

from rules.shell.script import Command, Join, Redirect
from rules.shell.words import read_word

_WORD = r"""(?:[^\s'"\\`()<>&|;#$]++|'[^']*+'|"(?:[^"\\`$]++|\\.)*+")++"""
_KEYWORDS = "if|then|elif|else|fi|for|select|while|until|do|done|case|esac|function|coproc|time"
_WORDS = rf"(?!(?:{_KEYWORDS})\b)(?=[\w./:])(?:{_WORD}(?!>) *+)++"
_OUTPUT = rf"([12]?)(>>|>&(?=[12](?![^\s;|&]))|>) *+({_WORD})(?!>) *+"

_ONE_WORD = re.compile(_WORD, re.DOTALL)
_ONE_OUTPUT = re.compile(_OUTPUT, re.DOTALL)
_COMMAND = re.compile(_WORDS, re.DOTALL)
_LIST_ITEM = re.compile(
    rf"(?P<text>(?P<words>{_WORDS})(?:{_OUTPUT})*)(?:(?P<join>&&|\|\|?)[ \n]*+(?!\Z)|[;\n][ \n]*+|\Z)",
    re.DOTALL,
)
_JOINS = {None: Join.NEXT} | {join.value: join for join in Join}


def plain_command(text: str) -> Command | None:
    return _command(text, text) if _COMMAND.fullmatch(text) else None


def plain_list(text: str) -> list[Command] | None:
    """Commands of plain words and output redirects, with `&&`, `||`, `|`, `;` or a new line between them."""
    commands, position, join = [], 0, Join.NEXT
    while position < len(text):
        if not (item := _LIST_ITEM.match(text, position)):
            return None
        command = _command(item["text"].rstrip(" "), item["words"])
        for descriptor, operator, target in _ONE_OUTPUT.findall(text, item.end("words"), item.end("text")):
            command.redirects.append(Redirect(operator, descriptor, read_word(target)))
        command.before, command.after = join, _JOINS[item["join"]]
        commands.append(command)
        position, join = item.end(), command.after
    return commands


def _command(text: str, words: str) -> Command:
    raws = _ONE_WORD.findall(words) if "'" in words or '"' in words else words.split()
    return Command(text, words=list(map(read_word, raws)))
