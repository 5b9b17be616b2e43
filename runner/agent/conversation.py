"""Steps are the only state of a run. What the model is shown follows from them, so any prefix can go on."""

from collections.abc import Iterator, Sequence
from dataclasses import asdict

import msgspec

from rules.signals.ending.replies import stranded_call
from runner.agent.model import Message, Receipt, Reply
from store.readers.values import total
from store.records import Source, Step, Trial, utc_now

RECEIPT = "request"
"""The key of a step's notes that holds its Receipt."""


def conversation(steps: Sequence[Step]) -> list[Message]:
    return [message for step in steps for message in _messages(step)]


def _messages(step: Step) -> Iterator[Message]:
    if step.source is Source.AGENT:
        yield Message("assistant", step.message, step.calls, step.reasoning, receipt_of(step))
    else:
        yield Message("system" if step.source is Source.SYSTEM else "user", step.message)
    if step.feedback:
        yield Message("user", step.feedback)


def step_of(reply: Reply, number: int, context_window: int | None) -> Step:
    return Step(
        number,
        Source.AGENT,
        reply.message,
        reply.reasoning,
        reply.calls,
        input_tokens=reply.input_tokens,
        output_tokens=reply.output_tokens,
        stop=reply.cut_off(context_window),
        timestamp=utc_now(),
        cost_usd=reply.receipt.cost_usd if reply.receipt else None,
        notes={RECEIPT: _stated(reply.receipt)} if reply.receipt else {},
    )


def _stated(receipt: Receipt) -> dict[str, object]:
    return {name: value for name, value in asdict(receipt).items() if value not in (None, {}, [])}


def receipt_of(step: Step) -> Receipt | None:
    try:
        return msgspec.convert(step.notes.get(RECEIPT), Receipt | None)
    except msgspec.ValidationError:
        return None


def add_up(trial: Trial) -> int | None:
    """Fill in the tokens and the cost, and give the cached tokens. Without one reply's cost it is unknown."""
    receipts = [receipt_of(step) or Receipt() for step in trial.steps if step.source is Source.AGENT]
    costs = [receipt.cost_usd for receipt in receipts]
    trial.cost_usd = None if None in costs else total(costs)
    trial.input_tokens = total([step.input_tokens for step in trial.steps])
    trial.output_tokens = total([step.output_tokens for step in trial.steps])
    return total([receipt.cached_tokens for receipt in receipts])


def dropped_call(step: Step) -> str | None:
    """The markup of a call that the server could not parse, and so passed on as if it were an answer."""
    return None if step.calls else stranded_call(step.message.strip() or step.reasoning)


def turns(steps: Sequence[Step]) -> int:
    """The model's replies, which `max_rounds` limits."""
    return sum(step.source is Source.AGENT for step in steps)
