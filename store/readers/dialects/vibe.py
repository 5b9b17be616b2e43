"""Mistral Vibe writes a shell result as one field a line, and a command that failed as the tool's error."""

import re

from store.readers.calls import settle
from store.readers.dialects.shapes import streams
from store.records import Call

OPENINGS = ("command: ", "<tool_error>bash failed: Command failed: ")

_RETURNED = re.compile(r"returncode: (-?\d{1,9})")
_FAILED = re.compile(r"\nReturn code: (-?\d{1,9})")
_STREAM = re.compile(r"\nStd(?:err|out): ")


def read(call: Call, output: str) -> None:
    if output.startswith("<"):
        if failed := _FAILED.search(output):
            settle(call, code=int(failed[1]))
            call.output = streams(*_STREAM.split(output[failed.end() :].removesuffix("</tool_error>"), 2))
        return
    fields, _, last = output.rstrip().rpartition("\n")
    _, found, shown = fields.removeprefix(f"command: {call.command}").partition("\nstdout: ")
    if found and (returned := _RETURNED.fullmatch(last)):
        settle(call, code=int(returned[1]))
        call.output = streams(*shown.rsplit("\nstderr: ", 1))
