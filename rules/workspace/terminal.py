"""Keys typed into a terminal run as shell only if a shell was listening."""

import re
from typing import NamedTuple

_PROMPT = re.compile(r"(?::([/~][^\s#$]{0,300}))?[#$%] ?$")
# The line editor acts on control keys, and in the C locale on all beyond ASCII: those it does not echo.
_EDITING_KEYS = re.compile(r"[^\n -~]")
_HISTORY = re.compile(r"""![^\s=("']""")


class Typed(NamedTuple):
    folder: str | None
    """As the prompt shows it."""
    output: str
    """The screen from this command on."""
    doubt: str


def prompt_at_end(screen: str) -> re.Match[str] | None:
    return _PROMPT.search(screen.rstrip().rpartition("\n")[2][-400:])


def find_typed(keys: str, code: str, screen: str, screen_before: str | None) -> Typed:
    """`code` is the keys without quoted heredocs; `screen_before` is None unless they were a step's first."""
    first = keys.lstrip("\n").partition("\n")[0].rstrip()[:24]
    echo = max(screen.rfind(sign + first) for sign in ("# ", "$ ", "% "))
    line = screen[screen.rfind("\n", 0, echo) + 1 : echo + 1] if echo >= 0 else ""
    prompt = prompt_at_end(line) if len(line) > 1 and not line.startswith("> ") else None
    if prompt is None and screen_before is not None:
        prompt, echo = prompt_at_end(screen_before), 0
    doubt = ""
    if prompt is None:
        doubt = "the screen does not show that a shell took these keys"
    elif any(key < " " or key not in screen for key in set(_EDITING_KEYS.findall(keys))):
        doubt = "it was typed with tabs or other characters that a terminal may act on"
    elif _HISTORY.search(code):
        doubt = "it was typed with a `!`, which the shell may have expanded"
    return Typed(prompt[1] if prompt else None, screen[max(echo, 0) :], doubt)
