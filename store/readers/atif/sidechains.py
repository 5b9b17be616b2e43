"""Subagents' steps that Claude Code's exports keep among the main ones."""

from bisect import bisect

from store.readers.values import text
from store.records import Source, Step


def adopt_sidechains(steps: list[Step], sidechain: list[tuple[Step, str]]) -> None:
    """Give each step, with its agent's id if recorded, a segment and the step that started it."""
    if not 0 < len(sidechain) < len(steps):
        return
    aside = {step.number for step, _ in sidechain}
    main = [step for step in steps if step.number not in aside]
    numbers = [step.number for step in main]
    # The call can stand before or after its subagent's steps, so it is known by its prompt.
    callers = {
        text(call.arguments.get("prompt")).strip(): (step, call) for step in main for call in step.calls
    }
    callers.pop("", None)
    parents: dict[str, int] = {}
    segment = ""
    for step, agent_id in sidechain:
        if agent_id or step.source is Source.USER or not segment:
            segment = agent_id or f"subagent-{len(parents) + 1}"
        if segment not in parents:
            if caller := callers.get(step.message.strip()):
                parents[segment], caller[1].subagent = caller[0].number, segment
            else:
                parents[segment] = numbers[max(bisect(numbers, step.number) - 1, 0)]
        step.segment, step.parent = segment, parents[segment]
