"""The shapes of an exit code: a field of an object, or a phrase on a line."""

import re
from functools import lru_cache
from typing import NamedTuple

from store.readers.values import Json, integer

NOT_ENDED = -1
"""No process exits with this. Harnesses write it for a command that is still running, or was never run."""

KEY = r"(?:[a-z]+[_.])?(?:(?:exit|return|ret)[_ -]?(?:code|status)|exit(?:_?value)?|rc)"
_KEY = re.compile(KEY, re.IGNORECASE)
# What the agent asked for and what the program printed are not the harness's words.
_NOT_THE_HARNESS = re.compile(r"arg|input|param|expect|std|^output$|^content$", re.IGNORECASE)
_MAX_DEPTH = 3

_MAX_LINE = 200
_PHRASE = re.compile(
    r"(?<![a-z])(?:exit(?:ed)?(?: with)?(?: non-?zero)?(?:[ _-]?(?:code|status|value))?"
    r"|ret(?:urn(?:ed)?)?[ _-]?(?:code|status)|(?:with|returned) (?:code|status)|rc|退出码|返回码)"
    r"(?: (?:is|was|of))?[\s:：=>\"'*`(\[]{0,5}(-?\d{1,10})(?![\w/]|\.\d)",
    re.IGNORECASE,
)
_WORD = re.compile(r"[^\W\d_]+")
_NUMBER = re.compile(r"-?\d+(?:\.\d+)?")
# A program names itself, a file or a test. A harness speaks only of the command, its end and its time.
_OF_ANY_COMMAND = frozenset(
    """the a your command cmd process shell bash script execution tool has was is executed ran finished
    completed ended terminated returned failed failure succeeded success successfully ok error done with and
    in after non zero nonzero exit exited code status return returncode exitcode rc result info system
    metadata duration elapsed took time wall pid s ms sec seconds output stdout stderr no""".split()  # noqa: SIM905
)


@lru_cache(maxsize=1024)
def is_code_key(key: str) -> bool:
    return bool(_KEY.fullmatch(key))


@lru_cache(maxsize=1024)
def _harness_speaks_in(key: str) -> bool:
    return not _NOT_THE_HARNESS.search(key)


def code_in_fields(fields: Json, *, nested: bool, depth: int = 0) -> int | None:
    for key, value in fields.items():
        if value is not None and is_code_key(key) and (code := integer(value)) is not None:
            return None if depth and code == NOT_ENDED else code
    for key, value in fields.items() if nested and depth < _MAX_DEPTH else ():
        if isinstance(value, dict) and _harness_speaks_in(key):
            code = code_in_fields(value, nested=True, depth=depth + 1)
            if code is not None:
                return code
    return None


class StatusLine(NamedTuple):
    code: int
    label: str
    """The words before the number."""
    form: str
    """The line without its numbers and its command, which is alike in all of one harness's results."""
    generic: bool
    """It could be said of any command."""


def status_line(line: str, command: str) -> StatusLine | None:
    if len(line) > _MAX_LINE + len(command):
        return None
    for quote in "`'\"":
        line = line.replace(f"{quote}{command}{quote}", "")
    if len(line) > _MAX_LINE or not (phrase := _PHRASE.search(line)):
        return None
    around = f"{line[: phrase.start()]} {line[phrase.end() :]}".lower()
    return StatusLine(
        int(phrase[1]),
        line[phrase.start() : phrase.start(1)].strip(),
        _NUMBER.sub("0", line.strip()),
        _OF_ANY_COMMAND.issuperset(_WORD.findall(around)),
    )


def code_in_message(message: str, command: str | None) -> int | None:
    """Of a message that says how the command ended, and nothing else."""
    if not message or command is None:
        return None
    # The command that it quotes may have been trimmed or escaped.
    before, _, rest = message.partition("`")
    said = status_line(f"{before} {rest.rpartition('`')[2]}", command)
    return said.code if said and said.generic else None
