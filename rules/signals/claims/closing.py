"""Which of the agent's words close the run, and what they claim."""

from typing import NamedTuple

from rules.calls.classified import ClassifiedCall
from rules.calls.tools import Tool
from rules.signals.claims.judge import judge
from store.records import Call, Claim, Source, Step

_VERDICT_KEYS = (
    "done",
    "success",
    "succeeded",
    "task_completed",
    "completed",
    "complete",
    "status",
    "outcome",
)
_DENIALS = frozenset(
    {"false", "no", "partial", "failed", "failure", "incomplete", "blocked", "error", "gave_up"}
)
# These end a run without saying that the task is complete.
_NEUTRAL_FINISHES = frozenset({"give_up", "stop", "exit", "terminate", "end_turn"})


class Closing(NamedTuple):
    claim: Claim
    step: int
    quote: str
    """The deciding sentence, word for word. Empty where no sentence bears on the claim."""
    why: str
    """What the words do, to follow "its last words"."""
    words: str


def closing_of(
    line: list[Step], moves: list[ClassifiedCall], finishes: list[ClassifiedCall]
) -> Closing | None:
    """None where the agent never replied."""
    replies = [step for step in line if step.source is Source.AGENT]
    if not replies:
        return None
    own = [move for move in moves if move.step.parent is None]
    last_work = next((m.step.number for m in reversed(own) if m.tool not in (Tool.FINISH, Tool.PLAN)), 0)
    finish = finishes[-1] if finishes else None
    # Thinking, or a bare confirmation, may follow the closing message.
    since = min(last_work + 1, finishes[0].step.number if finishes else replies[-1].number)
    spoken = next((step for step in reversed(replies) if step.number >= since and step.message.strip()), None)
    message = spoken.message if spoken else ""
    if finish is None:
        step = spoken or replies[-1]
        claim, quote, why = judge(message)
        return Closing(claim, step.number, quote, why, message)

    fields = _fields(finish.call)
    texts = [value for key, value in fields if isinstance(value, str) and key not in _VERDICT_KEYS]
    words = "\n".join([message, *texts]).strip()
    denied = any(key in _VERDICT_KEYS and str(value).lower() in _DENIALS for key, value in fields)
    if denied or finish.call.tool == "give_up":
        quote = judge(words).quote or finish.call.tool
        return Closing(Claim.NOT_CLAIMED, finish.step.number, quote, "report that it is not done", words)
    claim, quote, why = judge(words, finished=finish.call.tool not in _NEUTRAL_FINISHES)
    after = spoken is not None and spoken.number > finish.step.number and bool(quote) and quote in message
    number = spoken.number if spoken and after else finish.step.number
    return Closing(claim, number, quote or finish.call.command or finish.call.tool, why, words)


def _fields(finish: Call) -> list[tuple[str, object]]:
    """Its arguments, also where they are wrapped in an object such as `result`."""
    if finish.command:
        return []
    given = finish.arguments.items()
    return [
        field
        for key, value in given
        for field in (value.items() if isinstance(value, dict) else [(key, value)])
    ]
