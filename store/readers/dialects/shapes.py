"""What several dialects ask of a run."""

from collections.abc import Callable

from store.records import Call, Source, Step


def answered(steps: list[Step]) -> list[tuple[Call, str]]:
    """Each call that has a result of its own. A terminal's screen is nobody's own."""
    return [
        (call, call.output) for step in steps for call in step.calls if call.output and not call.on_screen
    ]


def speaks_in_prose(steps: list[Step]) -> bool:
    """In a run with real tool calls, a call written in a message was never run."""
    return not any(step.calls for step in steps)


def take_answers(steps: list[Step], is_answer: Callable[[str], bool]) -> None:
    """Turn each user message that is really the harness's answer into the feedback of the reply before it."""
    kept: list[Step] = []
    for step in steps:
        asked = kept[-1] if kept else None
        if (
            asked
            and asked.source is Source.AGENT
            and step.source is not Source.AGENT
            and not asked.feedback
            and not any(call.output for call in asked.calls)
            and is_answer(step.message)
        ):
            asked.feedback = step.message
        else:
            kept.append(step)
    steps[:] = kept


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
