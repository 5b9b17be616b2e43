"""mini-swe-agent: version 1 writes its one command as a fenced block. Results start with `<returncode>`."""

import re

from store.readers.calls import new_call, settle
from store.readers.dialects.shapes import add_only_call, answered, between, speaks_in_prose, take_answers
from store.records import Source, Step

_FENCE = re.compile(r"```(?:bash|sh|shell|mswea_bash_command)[ \t\r]*\n")
_RETURN_CODE = re.compile(
    r"(?:<exception>.{0,2000}?</exception>\s*)?<returncode>(-?\d{1,9})</returncode>\n?", re.DOTALL
)
_REJECTED = ("Please always provide EXACTLY ONE action", "Format error")
_TIMED_OUT = "The last command <command>"
_ANSWERS = ("<returncode>", "<exception>", _TIMED_OUT, *_REJECTED)


def normalize(steps: list[Step]) -> None:
    take_answers(steps, _ANSWERS)
    if speaks_in_prose(steps):
        _find_commands([step for step in steps if step.source is Source.AGENT])
    for call, output in answered(steps):
        if not output.startswith(("<", "The last")):
            continue
        if match := _RETURN_CODE.match(output):
            settle(call, code=int(match[1]))
            rest = output[match.end() :]
            shown = between(rest, "<output>\n", "</output>") if rest.startswith("<output>\n") else rest
            call.output = output.partition("<returncode>")[0] + (shown or "")
        elif output.startswith(_TIMED_OUT):
            settle(call, failed=True)


def _find_commands(replies: list[Step]) -> None:
    """A block is a command only in a run whose harness answers blocks; elsewhere it is an example."""
    commands = [(step, command) for step in replies if (command := _only_block(step.message)) is not None]
    if any(step.feedback or "COMPLETE_TASK_AND_SUBMIT" in command for step, command in commands):
        for step, command in commands:
            if not step.feedback.startswith(_REJECTED):
                add_only_call(step, new_call("bash", {"command": command}))


def _only_block(message: str) -> str | None:
    blocks, position = [], 0
    while (opening := _FENCE.search(message, position)) and (
        end := message.find("\n```", opening.end() - 1)
    ) >= 0:
        blocks.append(message[opening.end() : end].strip())
        position = end + 4
    return blocks[0] if len(blocks) == 1 else None
