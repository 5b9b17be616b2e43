"""Cline answers each command, file or edit of a call with `query`, `result`, `success` and maybe `error`."""

import re

from store.readers.calls import settle
from store.readers.dialects.shapes import streams
from store.readers.values import content, mappings, parsed
from store.records import Call

OPENINGS = ('[{"query":', '{"query":')

_EXITED = re.compile(r"Command exited with code (-?\d{1,9})")
_HEADING = re.compile(r"\A\[Command exited with code -?\d+\]\n*(?:\[stderr\]\n)?")


def read(call: Call, output: str) -> bool:
    """False where the result is not Cline's."""
    answers = mappings(parsed(output if output[0] == "[" else f"[{output}]"))
    if not answers or not all("result" in a and isinstance(a.get("success"), bool) for a in answers):
        return False
    parts, code = [], None
    for answer in answers:
        error = content(answer.get("error"))
        exited = _EXITED.fullmatch(error.removeprefix("Command failed: "))
        code = 0 if answer["success"] else int(exited[1]) if exited else None
        parts += [_HEADING.sub("", content(answer["result"])), "" if exited else error]
    call.output = streams(*parts)
    if call.command is None:
        settle(call, failed=any(answer.get("error") for answer in answers))
    else:
        # The commands are read as the lines of one script, so the last one gives the exit code.
        settle(call, code=code, failed=code != 0)
    return True
