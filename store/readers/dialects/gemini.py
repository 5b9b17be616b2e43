"""Gemini CLI and Qwen Code: a shell result is a list of fields. Newer versions leave out the unset ones."""

import re

from store.readers.calls import settle
from store.readers.dialects.shapes import answered, streams
from store.records import Step

_FIELD = re.compile(r"(Error|Exit Code|Signal|Background PIDs|Process Group PGID): (.*)")
_UNSET = ("(none)", "(empty)")
_EDITS = ("write_file", "replace", "edit")


def normalize(steps: list[Step]) -> None:
    recognised = False
    for call, output in answered(steps):
        if call.command is None or not output.startswith(("Output: ", "Output too large", "Command: ")):
            continue
        lines, fields = output.rsplit("\n", 5), dict[str, str]()
        while len(lines) > 1 and (match := _FIELD.fullmatch(lines[-1])) and match[1] not in fields:
            # The output itself may end in such a line. The tool gives its own only in the long form.
            if match[1] == "Error" and not output.startswith("Command: "):
                break
            fields[match[1]] = match[2]
            lines.pop()
        if not fields.keys() & {"Exit Code", "Process Group PGID"}:
            continue
        recognised = True
        code = fields.get("Exit Code", "0")
        if fields.get("Signal", "0") not in ("0", *_UNSET):
            settle(call, failed=True)
        elif re.fullmatch(r"-?\d{1,9}", code):
            settle(call, code=int(code))
        shown = "\n".join(lines)
        if shown.startswith("Command: "):
            shown = shown.partition("\nDirectory: ")[2].partition("\n")[2] or shown
        parts = (shown.removeprefix("Output: "), fields.get("Error"))
        call.output = streams(*(part for part in parts if part not in _UNSET))
    if recognised:
        _find_refused_edits(steps)


def _find_refused_edits(steps: list[Step]) -> None:
    """An edit that succeeds always says so. Harbor drops the error of one that fails, leaving no result."""
    for step in steps[:-1]:
        for call in step.calls:
            if call.tool in _EDITS and not call.output and not step.feedback:
                settle(call, failed=True)
