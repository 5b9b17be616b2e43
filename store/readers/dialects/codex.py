"""Codex: a few lines of header, then `Output:`."""

import re

from store.readers.calls import settle
from store.readers.dialects.shapes import answered
from store.records import Step

_STARTS = ("Command: ", "Chunk ID: ", "Wall time: ", "Exit code: ")
_HEADER = re.compile(
    r"^(?:Exit code: (-?\d{1,9})\n)?Wall time: [^\n]{1,40}\n"
    r"(?:Process (?:exited with code (-?\d{1,9})|running with [^\n]{1,60})\n)?"
    r"(?:(?:Original token count|Total output lines): \d+\n)?Output:\n?",
    re.MULTILINE,
)


def mend(steps: list[Step]) -> None:
    for call, output in answered(steps):
        if output.startswith(_STARTS) and (header := _HEADER.search(output)):
            code = header[1] or header[2]
            settle(call, code=int(code) if code else None)
            # The header of a command that is still running is all that says so.
            if code:
                call.output = output[header.end() :]
