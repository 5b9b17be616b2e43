"""Keys typed into a terminal run as shell only if a shell was listening."""

import re

from msgspec import Struct

from rules.shell import Command, Script

_PROMPT_SIGNS = ("#", "$", "%")
_FOLDER = re.compile(r":([/~][^\s#$]*+)[#$%]$")
_PLAIN_KEYS = bytes([10, *range(32, 127)])
_HISTORY = re.compile(r"""![^\s=("']""")


class Typed(Struct, frozen=True):
    folder: str | None
    """As the prompt shows it."""
    output: str
    """The screen from this command on."""
    doubt: str


def folder_at_end(screen: str) -> str | None:
    """The folder in the prompt that the screen ends with."""
    prompt = _FOLDER.search(screen[-300:].rstrip().rpartition("\n")[2])
    return prompt[1] if prompt else None


def find_typed(keys: str, script: Script, screen: str, screen_before: str | None) -> Typed:
    """`screen_before` is None unless these were the step's first keys."""
    first = keys.lstrip("\n").partition("\n")[0].rstrip()[:24]
    echo = max(screen.rfind(f"{sign} {first}") for sign in _PROMPT_SIGNS)
    prompt = screen[screen.rfind("\n", 0, echo) + 1 : echo + 1] if echo >= 0 else ""
    if not prompt or prompt.startswith("> "):
        prompt, echo = (screen_before or "")[-300:].rstrip(), 0
    doubt = ""
    if not prompt.endswith(_PROMPT_SIGNS):
        doubt = "the screen does not show that a shell took these keys"
    elif any(key < " " or key not in screen for key in _editing_keys(keys)):
        # The line editor acts on control keys, and in the C locale on all beyond ASCII. It echoes neither.
        doubt = "it was typed with tabs or other characters that a terminal may act on"
    elif "!" in keys and any(_HISTORY.search(_unquoted(command)) for command in script.commands):
        doubt = "it was typed with a `!`, which the shell may have expanded"
    return Typed(folder_at_end(prompt), screen[echo:], doubt)


def _editing_keys(keys: str) -> set[str]:
    return set(keys.encode(errors="replace").translate(None, _PLAIN_KEYS).decode())


def _unquoted(command: Command) -> str:
    """The parts in which an interactive shell looks for `!`."""
    words = [word.raw for word in command.words if not word.raw.startswith("'")]
    return " ".join(words + [r.body or "" for r in command.redirects if r.target.raw == r.target.text])
