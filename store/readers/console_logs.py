"""Agents whose console log is all that says why they stopped."""

import re

from store.readers.values import at, parsed, text
from store.records import Stop, Trial, stop_of_error

NAMES = (
    "opencode.txt",
    "opencode-v2.txt",
    "mimo.txt",
    "gemini-cli.txt",
    "qwen-code.txt",
    "openclaw.txt",
    "openhands.txt",
    "openhands_sdk.txt",
)

_LONGEST_DETAIL = 2000
_GEMINI_ERROR = re.compile(r"Error when talking to Gemini API.*(?:\n\[API Error: .*)?")
_GEMINI_GAVE_UP = re.compile(r"An unexpected critical error occurred:.*(?:\n\[object Object\])?\Z")
# OpenClaw has a clock of its own, and exits cleanly when that runs out.
_OPENCLAW_TIMED_OUT = re.compile(r'(?<=[^\\]"text": ")Request timed out before a response was generated')
# So does OpenHands when its rounds or its money run out, and its trajectory only breaks off.
_OPENHANDS_RAN_OUT = re.compile(r"Agent reached maximum (iteration|budget)[^\n\"']{0,80}\d")
_RAISED = re.compile(r"(?:\w{1,60}\.){0,8}\w{0,60}(?:Error|Exception)\b.*")
_MODEL_CLIENT = ("litellm.", "openai.", "anthropic.")
_LAST_LINES = 5


def read_ending(log: str, trial: Trial) -> None:
    if ending := _ending(log.rstrip()) or (None if trial.steps else _crash(log)):
        trial.stop, trial.stop_detail = ending[0], text(ending[1])[:_LONGEST_DETAIL]


def _ending(log: str) -> tuple[Stop, str] | None:
    """Only the log's last word counts, because these agents also log the errors that they recover from."""
    last = log.rpartition("\n")[2]
    event = parsed(last) if last.startswith("{") else None
    if at(event, "type") == "error":
        said = text(at(event, "error", "data", "message")) or last
        return stop_of_error(said), said
    if at(event, "type") == "step_finish" and at(event, "part", "reason") == "length":
        return Stop.OUTPUT_LENGTH, "length"
    if last.startswith("Reached max session turns"):
        return Stop.ROUNDS, last
    if last.startswith("[API Error:"):
        return stop_of_error(last), last
    if _GEMINI_GAVE_UP.search(log[-_LONGEST_DETAIL:]) and (errors := _GEMINI_ERROR.findall(log)):
        return stop_of_error(errors[-1]), errors[-1]
    if last == "}" and (timed_out := _OPENCLAW_TIMED_OUT.search(log)):
        return Stop.WALL_CLOCK, timed_out[0]
    if event is None and (ran_out := _OPENHANDS_RAN_OUT.search(log[-4 * _LONGEST_DETAIL :])):
        return Stop.ROUNDS if ran_out[1] == "iteration" else Stop.COST, ran_out[0]
    return None


def _crash(log: str) -> tuple[Stop, str] | None:
    """The exception that ends the log. A few lines of shutting down may follow it."""
    lines = reversed(log[-4 * _LONGEST_DETAIL :].rstrip().splitlines()[-_LAST_LINES:])
    raised = next(filter(_RAISED.match, lines), None)
    if raised is None:
        return None
    return stop_of_error(raised) if raised.startswith(_MODEL_CLIENT) else Stop.CRASHED, raised
