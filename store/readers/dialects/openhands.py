"""OpenHands: calls as `<function=…>` markup for models without tool calling, and a footer on each result."""

import re

from store.readers.calls import new_call, settle
from store.readers.dialects.shapes import add_only_call, answered, speaks_in_prose, take_answers
from store.readers.exit_codes import NOT_ENDED
from store.records import Call, Source, Step

_RESULT = "EXECUTION RESULT of ["
_FUNCTION = re.compile(r"<function=([\w.-]{1,100})>")
_FOOTER = re.compile(
    r"\[(?:(?:The command completed|Command finished) with exit code (-?\d{1,9})"
    r"|Current working directory: |Python interpreter: ).*\]"
)
_FILLER = (
    "Running command: ",
    "Running Python code interactively: ",
    "Reading file: ",
    "I am interacting with the browser",
    "I am thinking...: ",
    "Managing ",
    "Clearing the task list.",
    "All done! What's next on the agenda?",
)
_TOOLS = ("execute_", "str_", "browser", "think", "task_tracker", "finish")


def normalize(steps: list[Step]) -> None:
    take_answers(steps, _RESULT)
    if speaks_in_prose(steps):
        written = [(s, call) for s in steps if s.source is Source.AGENT and (call := _call_in(s.message))]
        # Markup that was never answered is a call that the harness dropped.
        if any(step.feedback for step, _ in written):
            for step, call in written:
                step.message = step.message.partition("<function=")[0].rstrip()
                add_only_call(step, call)
    for step in steps:
        if step.calls and step.message.startswith(_FILLER) and step.calls[0].tool.startswith(_TOOLS):
            step.message = ""
    for call, output in answered(steps):
        if output.startswith(_RESULT):
            call.output = output = output.partition("\n")[2]
        if output.endswith("]"):
            _read_footer(call, output)


def _call_in(message: str) -> Call | None:
    if not (function := _FUNCTION.search(message)):
        return None
    body = message[function.end() :].partition("</function>")[0]
    pairs = (part.partition("</parameter>")[0].partition(">") for part in body.split("<parameter=")[1:])
    return new_call(function[1], {key: value.removeprefix("\n") for key, _, value in pairs})


def _read_footer(call: Call, output: str) -> None:
    lines = output.rsplit("\n", 4)
    while lines and (match := _FOOTER.fullmatch(lines[-1])):
        if match[1] and int(match[1]) != NOT_ENDED:
            settle(call, code=int(match[1]))
        lines.pop()
    call.output = "\n".join(lines)
