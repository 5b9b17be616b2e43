"""Which of the agent's words close the run, and what they claim."""

from typing import NamedTuple

from rules.calls.classified import ClassifiedCall
from rules.calls.operations import Finish
from rules.signals.claims.judge import judge
from rules.tool_roles import Tool
from store.records import Claim, Source, Step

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
    line: list[Step], calls: list[ClassifiedCall], finishes: list[ClassifiedCall]
) -> Closing | None:
    """None where the agent never replied."""
    replies = [step for step in line if step.source is Source.AGENT]
    if not replies:
        return None
    own = [call for call in calls if call.step.parent is None]
    last_work = next((c.step.number for c in reversed(own) if c.tool not in (Tool.FINISH, Tool.PLAN)), 0)
    finish = finishes[-1] if finishes else None
    # Thinking, or a bare confirmation, may follow the closing message.
    since = min(last_work + 1, finishes[0].step.number if finishes else replies[-1].number)
    spoken = next((step for step in reversed(replies) if step.number >= since and step.message.strip()), None)
    message = spoken.message if spoken else ""
    if finish is None:
        step = spoken or replies[-1]
        claim, quote, why = judge(message)
        return Closing(claim, step.number, quote, why, message)

    said = finish.operation if isinstance(finish.operation, Finish) else Finish([], denied=False)
    words = "\n".join([message, *said.words]).strip()
    if said.denied or finish.raw.tool == "give_up":
        quote = judge(words).quote or finish.raw.tool
        return Closing(Claim.NOT_CLAIMED, finish.step.number, quote, "report that it is not done", words)
    claim, quote, why = judge(words, finished=finish.raw.tool not in _NEUTRAL_FINISHES)
    after = spoken is not None and spoken.number > finish.step.number and bool(quote) and quote in message
    number = spoken.number if spoken and after else finish.step.number
    return Closing(claim, number, quote or finish.raw.command or finish.raw.tool, why, words)
