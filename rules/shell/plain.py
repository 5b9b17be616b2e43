"""Most shell text is only words and operators. Splitting that is several times quicker than a parse."""

import re

from rules.shell.heredocs import read_body
from rules.shell.script import Command, Join, Redirect
from rules.shell.words import read_word

_WORD = r"""(?:[^\s'"\\`()<>&|;#$]++|'[^']*+'|"(?:[^"\\`$]++|\\.)*+")++"""
_KEYWORDS = "if|then|elif|else|fi|for|select|while|until|do|done|case|esac|function|coproc|time"
_WORDS = rf"(?!(?:{_KEYWORDS})\b)(?=[\w./:])(?:{_WORD}(?![<>]) *+)++"
_OUTPUT = rf"([12]?)(>>|>&(?=[12](?![^\s;|&]))|>) *+({_WORD})(?![<>]) *+"
_HEREDOC = r"""(?P<operator><<) *+(?P<delimiter>\w++|'\w++'|"\w++")(?=[ \n]) *+"""

_ONE_WORD = re.compile(_WORD, re.DOTALL)
_ONE_REDIRECT = re.compile(f"{_OUTPUT}|{_HEREDOC}", re.DOTALL)
_COMMAND = re.compile(_WORDS, re.DOTALL)
_LIST_ITEM = re.compile(
    rf"(?P<text>(?P<words>{_WORDS})(?:{_OUTPUT})*+(?:{_HEREDOC}(?:{_OUTPUT})*+(?=\n))?)"
    r"(?:(?P<join>&&|\|\|?)[ \n]*+(?!\Z)|[;\n][ \n]*+|\Z)",
    re.DOTALL,
)
_BLANKS = re.compile(r"[ \n]*+")
_JOINS = {None: Join.NEXT} | {join.value: join for join in Join}


def plain_command(text: str) -> Command | None:
    return _command(text, text) if _COMMAND.fullmatch(text) else None


def plain_list(text: str) -> list[Command] | None:
    """Commands of plain words and output redirects, with `&&`, `||`, `|`, `;` or a new line between them.

    The last command of a line may have a heredoc.
    """
    commands, join = [], Join.NEXT
    position = _after_blanks(text, 0)
    while position < len(text):
        if not (item := _LIST_ITEM.match(text, position)):
            return None
        command, position = _command(item["text"].rstrip(" "), item["words"]), item.end()
        if item.end("words") < item.end("text"):
            for found in _ONE_REDIRECT.finditer(text, item.end("words"), item.end("text") + 1):
                if found["delimiter"]:
                    heredoc, end = read_body(text, found, item.end("text") + 1)
                    command.redirects.append(heredoc)
                    position = _after_blanks(text, end)
                else:
                    command.redirects.append(Redirect(found[2], found[1], read_word(found[3])))
        command.before, command.after = join, _JOINS[item["join"]]
        commands.append(command)
        join = command.after
    return commands


def _after_blanks(text: str, position: int) -> int:
    blanks = _BLANKS.match(text, position)
    return blanks.end() if blanks else position


def _command(text: str, words: str) -> Command:
    raws = _ONE_WORD.findall(words) if "'" in words or '"' in words else words.split()
    return Command(text, words=list(map(read_word, raws)))
