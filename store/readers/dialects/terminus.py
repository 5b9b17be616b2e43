"""Terminus types into a terminal and sees one screen a step. Raw replies hold their calls as JSON or XML."""

import json
import re

from store.readers.calls import new_call
from store.readers.dialects.shapes import between, speaks_in_prose, take_answers
from store.readers.values import content, mappings
from store.records import Call, Source, Step

FINISH = "mark_task_complete"

_REJECTED = "Previous response had parsing errors"
_ANSWERS = (
    "New Terminal Output",
    "Current Terminal Screen",
    "Current terminal state",
    "Previous response had",
)
_OBJECT_START = re.compile(r'\{\s*"(?:analysis|state_analysis|plan|commands|task_complete)"')
_MAX_TRIES = 8
_DECODER = json.JSONDecoder(strict=False)


def normalize(steps: list[Step]) -> None:
    take_answers(steps, _ANSWERS)
    if speaks_in_prose(steps):
        for step in steps:
            if step.source is Source.AGENT and not step.feedback.startswith(_REJECTED):
                _read_json(step)
                if not step.calls:
                    _read_xml(step)
    for step in steps:
        if typed := [call for call in step.calls if "keystrokes" in call.arguments or call.tool == FINISH]:
            _show_screen(step, typed)


def _show_screen(step: Step, typed: list[Call]) -> None:
    """Whichever call the file gave the screen to, the last one gets it."""
    for call in typed:
        call.on_screen = True
    screens = [call.output for call in typed if call.output]
    if len(screens) + bool(step.feedback) == 1:
        for call in typed:
            call.output = None
        typed[-1].output, step.feedback = step.feedback or screens[0], ""


def _read_json(step: Step) -> None:
    for _, start in zip(range(_MAX_TRIES), _OBJECT_START.finditer(step.message), strict=False):
        try:
            reply, end = _DECODER.raw_decode(step.message, start.start())
        except (ValueError, RecursionError):
            continue
        calls = [
            new_call("bash_command", item) for item in mappings(reply.get("commands")) if "keystrokes" in item
        ]
        done = reply.get("task_complete", reply.get("is_task_complete"))
        if calls or done is not None or reply.get("commands") == []:
            before = step.message[: start.start()].rstrip().removesuffix("```json").removesuffix("```")
            after = step.message[end:].lstrip().removeprefix("```")
            analysis = content(reply.get("analysis", reply.get("state_analysis")))
            plan = content(reply.get("plan", reply.get("explanation")))
            _set_reply(
                step,
                [before, _labelled("Analysis", analysis), _labelled("Plan", plan), after],
                calls,
                done in (True, "true"),
            )
            return


def _read_xml(step: Step) -> None:
    reply = between(step.message, "<response>", "</response>")
    if reply is None or not ("<commands" in reply or "<task_complete>" in reply):
        return
    calls = [
        new_call("bash_command", {"keystrokes": typed.partition(">")[2].partition("</keystrokes>")[0]})
        for typed in reply.split("<keystrokes")[1:]
    ]
    words = [
        _labelled(tag.title(), between(reply, f"<{tag}>", f"</{tag}>") or "") for tag in ("analysis", "plan")
    ]
    done = (between(reply, "<task_complete>", "</task_complete>") or "").strip() == "true"
    _set_reply(step, [step.message.partition("<response>")[0], *words], calls, done)


def _labelled(label: str, words: str) -> str:
    return f"{label}: {words.strip()}" if words.strip() else ""


def _set_reply(step: Step, words: list[str], calls: list[Call], done: bool) -> None:
    """In the form that Terminus itself exports."""
    step.message = "\n".join(part.strip() for part in words if part.strip())
    step.calls = [*calls, Call(FINISH)] if done else calls
    if not step.calls and step.feedback:
        # A reply with no command waits, and sees the screen again.
        step.calls = [new_call("bash_command", {"keystrokes": ""})]
