"""OpenClaw, pi and others: placeholders for what was not said, and the exit code on a result's last line."""

import re

from store.readers.calls import settle
from store.readers.dialects.shapes import answered
from store.records import Source, Step, stop_of_error

_FILLER = (
    "(no assistant text)",
    "(no assistant text in JSON output)",
    "(empty user message)",
    "(tool use)",
    "(tool calls)",
    "[tool call]",
    "[empty response]",
)
_EXIT_CODE = re.compile(r"\(?(?:Command|Process) exited with code (-?\d{1,9})\.?\)?")


def normalize(steps: list[Step]) -> None:
    for step in steps:
        if step.message in _FILLER or step.message.startswith("[tool call: "):
            step.message = ""
        elif step.source is Source.AGENT and not step.calls and step.message.startswith("(error) "):
            step.stop = stop_of_error(step.message)
    for call, output in answered(steps):
        if call.command is None and call.tool != "process":
            continue
        if "exited with code" in output[-40:] and "exited with code" not in (call.command or ""):
            rest, _, last = output.rstrip().rpartition("\n")
            if (match := _EXIT_CODE.fullmatch(last)) and call.exit_code in (None, int(match[1])):
                settle(call, code=int(match[1]))
                call.output = output = rest.removesuffix("\n")
        elif output.endswith("\n\nCommand not found"):
            settle(call, code=127)
        if output == "(no output)":
            call.output = ""
