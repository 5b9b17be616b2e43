"""Agents whose console log is all that says why they stopped: OpenCode, Gemini CLI and Qwen Code."""

from store.readers.stops import stop_of_error
from store.readers.values import at, parsed, text
from store.records import Stop, Trial

NAMES = ("opencode.txt", "gemini-cli.txt", "qwen-code.txt")

_LONGEST_DETAIL = 2000


def read_ending(log: str, trial: Trial) -> None:
    """Only the last line counts, because these agents also log the errors that they recover from."""
    last = log.rstrip().rpartition("\n")[2]
    event = parsed(last) if last.startswith("{") else None
    if at(event, "type") == "error":
        trial.stop_detail = text(at(event, "error", "data", "message") or last)[:_LONGEST_DETAIL]
        trial.stop = stop_of_error(trial.stop_detail)
    elif at(event, "type") == "step_finish" and at(event, "part", "reason") == "length":
        trial.stop, trial.stop_detail = Stop.OUTPUT_LENGTH, "length"
    elif last.startswith("Reached max session turns"):
        trial.stop, trial.stop_detail = Stop.ROUNDS, text(last)[:_LONGEST_DETAIL]
    elif last.startswith("[API Error:"):
        trial.stop, trial.stop_detail = stop_of_error(last), text(last)[:_LONGEST_DETAIL]
