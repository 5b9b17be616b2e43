"""Programs whose job is to start another one."""

import re
from itertools import pairwise

from rules.shell.script import Command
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
_ASSIGNMENT = re.compile(r"[A-Za-z_]\w*+(?:\[[^]]*+\])?\+?=")
_GIVES_TEXT = re.compile(r"-[a-z]{0,4}c[a-z]{0,4}")


def unwrap(command: Command) -> None:
    """Set its assignments and wrappers apart. A wrapper with nothing behind it is the program."""
    words, start = command.words, 0
    while start < len(words) and _ASSIGNMENT.match(words[start].raw):
        start += 1
    command.assignments = words[:start]
    while start < len(words):
        command.name = words[start].text.rpartition("/")[2].rstrip("\r")
        behind = _behind(command.name, words, start + 1) if command.name in WRAPPERS else len(words)
        if behind >= len(words):
            break
        command.wrappers.append(command.name)
        start = behind
    del words[:start]


def _behind(wrapper: str, words: list[Word], at: int) -> int:
    while at < len(words) and (words[at].text.startswith("-") or _ASSIGNMENT.match(words[at].text)):
        if wrapper == "command" and words[at].text in _ASKS:
            return len(words)
        at += 2 if words[at].text in WRAPPERS[wrapper] else 1
    return at + (wrapper == "timeout")


def inline_script(name: str, words: list[Word]) -> Word | None:
    """The text that `bash -c` is given."""
    if name in SHELLS:
        for option, value in pairwise(words[1:]):
            if _GIVES_TEXT.fullmatch(option.text):
                return value
            if option.text.endswith(".sh"):
                break
    return None
