"""Most commands are nothing but words. Splitting those is several times quicker than a walk over nodes."""

import re

from rules.shell.script import Command
from rules.shell.words import read_word

_WORD = re.compile(r"""(?:[^\s'"\\`()<>&|;#$]++|'[^']*+'|"(?:[^"\\`$]++|\\.)*+")++""", re.DOTALL)
_KEYWORDS = "if|then|elif|else|fi|for|select|while|until|do|done|case|esac|function|coproc"
_COMMAND = re.compile(rf"(?!(?:{_KEYWORDS})\b)(?=[\w./:])(?:{_WORD.pattern} *+)++", re.DOTALL)


def plain_command(text: str) -> Command | None:
    if not _COMMAND.fullmatch(text):
        return None
    raws = _WORD.findall(text) if "'" in text or '"' in text else text.split()
    return Command(text, words=[read_word(raw) for raw in raws])
