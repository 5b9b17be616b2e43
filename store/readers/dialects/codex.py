"""Codex: a few lines of header, then `Output:`."""

import re

from store.readers.calls import settle
from store.readers.dialects import codex_scripts
from store.records import Call, Step

_STARTS = ("Command: ", "Chunk ID: ", "Wall time: ", "Exit code: ")
_HEADER = re.compile(
    r"^(?:Exit code: (-?\d{1,9})\n)?Wall time: [^\n]{1,40}\n"
    r"(?:Process (?:exited with code (-?\d{1,9})|running with [^\n]{1,60})\n)?"
    r"(?:(?:Original token count|Total output lines): \d+\n)?Output:\n?",
    re.MULTILINE,
)


def normalize(steps: list[Step]) -> None:
    for step in steps:
        scripted = False
        for call in step.calls:
            if call.command is None and _is_script(call):
                scripted = True
            elif call.output and call.output.startswith(_STARTS) and not call.on_screen:
                _read_header(call, call.output)
        if scripted:
            made = (codex_scripts.unwrap(call) if _is_script(call) else [call] for call in step.calls)
            step.calls = [call for calls in made for call in calls]


def _is_script(call: Call) -> bool:
    return call.tool == "exec" and "input" in call.arguments


def _read_header(call: Call, output: str) -> None:
    header = _HEADER.search(output)
    # The header of a command that is still running is all that says so, and stays.
    if header and (code := header[1] or header[2]):
        settle(call, code=int(code))
        call.output = output[header.end() :]
