"""Programs whose job is to start another one."""

import re
from itertools import pairwise

from rules.shell.words import Word

# Each with those of its options that take a value.
WRAPPERS = {
    name: frozenset(options.split())
    for name, options in {
        "builtin": "",
        "busybox": "",
        "command": "",
        "doas": "-u",
        "env": "-u -C --unset --chdir",
        "exec": "-a",
        "ionice": "-c -n",
        "nice": "-n",
        "nohup": "",
        "setsid": "",
        "stdbuf": "-i -o -e",
        "sudo": "-u -g -h -p -C -D -R -T -U --user --group",
        "time": "-f -o",
        "timeout": "-s -k --signal --kill-after",
        "unbuffer": "",
        "watch": "-n --interval",
        "xargs": "-I -n -P -d -L -s -a -E",
    }.items()
}
SHELLS = frozenset({"bash", "sh", "dash", "zsh", "ash", "ksh", "su"})
_ASKS = frozenset({"-v", "-V", "--version", "--help"})
ASSIGNMENT = re.compile(r"[A-Za-z_]\w*+(?:\[[^]]*+\])?\+?=")
_GIVES_TEXT = re.compile(r"-[a-z]{0,4}c[a-z]{0,4}")


def base_name(word: Word) -> str:
    return word.text.rpartition("/")[2].rstrip("\r")


def unwrap(words: list[Word]) -> tuple[list[str], list[Word]]:
    """The wrappers in front, and the command behind them. A wrapper with nothing behind it is the command."""
    wrappers, start = [], 0
    while start < len(words) and (name := base_name(words[start])) in WRAPPERS:
        at = start + 1
        while at < len(words) and (words[at].text.startswith("-") or ASSIGNMENT.match(words[at].text)):
            if name == "command" and words[at].text in _ASKS:
                return wrappers, words[start:]
            at += 2 if words[at].text in WRAPPERS[name] else 1
        at += name == "timeout"
        if at >= len(words):
            break
        wrappers.append(name)
        start = at
    return wrappers, words[start:]


def inline_script(name: str, words: list[Word]) -> Word | None:
    """The text that `bash -c` is given."""
    if name in SHELLS:
        for option, value in pairwise(words[1:]):
            if _GIVES_TEXT.fullmatch(option.text):
                return value
            if option.text.endswith(".sh"):
                break
    return None
