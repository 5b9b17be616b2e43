"""What several dialects ask of a run."""

from store.records import Call, Source, Step


def answered(steps: list[Step]) -> list[tuple[Call, str]]:
    """Each call that has a result of its own. A terminal's screen is nobody's own."""
    return [
        (call, call.output) for step in steps for call in step.calls if call.output and not call.on_screen
    ]


def speaks_in_prose(steps: list[Step]) -> bool:
    """In a run with real tool calls, a call written in a message was never run."""
    return not any(step.calls for step in steps)


def take_answers(steps: list[Step], openings: str | tuple[str, ...]) -> None:
    """Turn each user message that is really the harness's answer into the feedback of the reply before it."""
    taken = set()
    for index in [index for index, step in enumerate(steps) if step.message.startswith(openings)]:
        asked, answer = steps[index - 1], steps[index]
        waits = asked.source is Source.AGENT and not asked.feedback and not any(c.output for c in asked.calls)
        if index and waits and answer.source is not Source.AGENT:
            asked.feedback, asked.answered_at = answer.message, answer.timestamp
            taken.add(index)
    if taken:
        steps[:] = [step for index, step in enumerate(steps) if index not in taken]


def add_only_call(step: Step, call: Call) -> None:
    call.output, step.feedback = step.feedback or None, ""
    step.calls.append(call)


def between(text: str, opening: str, closing: str) -> str | None:
    """From the first `opening` to the last `closing`, or to the end of a text that was cut off."""
    _, found, rest = text.partition(opening)
    return (rest.rpartition(closing)[0] if closing in rest else rest) if found else None


def streams(*parts: str | None) -> str:
    """Standard output and error as one text."""
    known = [part for part in parts if part]
    return "".join(part if part.endswith("\n") else part + "\n" for part in known[:-1]) + "".join(known[-1:])
