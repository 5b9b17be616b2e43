"""Some converters join the results of a step's calls into one text, with no ids."""

import re

from store.records import Step

_SEAM = re.compile(
    r"\n\n(?:(?<=</stderr>\n\n)|(?<=</output>\n\n)|(?<=^success\n\n)|(?<=\nsuccess\n\n)"
    r"|(?=<exit_code>|<returncode>|Command: |Chunk ID: |\*\*The process has not exited))"
)


def _joined(steps: list[Step]) -> list[Step]:
    return [s for s in steps if s.feedback and s.calls and all(call.output is None for call in s.calls)]


def split(steps: list[Step]) -> None:
    """Only where the seams give exactly one part a call."""
    for step in _joined(steps):
        parts = _SEAM.split(step.feedback)
        if len(parts) == len(step.calls):
            step.feedback = ""
            for call, part in zip(step.calls, parts, strict=True):
                call.output = part


def give_to_last_call(steps: list[Step]) -> None:
    """After the exit codes are read, because nothing says which call a code in this text belongs to."""
    for step in _joined(steps):
        step.calls[-1].output, step.feedback = step.feedback, ""
