"""Steps are the only state of a run. What the model is shown follows from them, so any prefix can go on."""

from collections.abc import Iterator, Sequence

from rules.ending import stranded_call
from runner.agent.model import Message, Reply
from store.records import Source, Step, utc_now


def conversation(steps: Sequence[Step]) -> list[Message]:
    return [message for step in steps for message in _messages(step)]


def _messages(step: Step) -> Iterator[Message]:
    if step.source is Source.AGENT:
        yield Message("assistant", step.message, step.calls, step.reasoning)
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
    )


def dropped_call(step: Step) -> str | None:
    """The markup of a call that the server could not parse, and so passed on as if it were an answer."""
    return None if step.calls else stranded_call(step.message.strip() or step.reasoning)


def turns(steps: Sequence[Step]) -> int:
    """The model's replies, which `max_rounds` limits."""
    return sum(step.source is Source.AGENT for step in steps)
