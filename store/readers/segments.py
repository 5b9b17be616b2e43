"""Continuations, stages and subagents restart their ids, so they are numbered on after the rest."""

from store.records import Step


def append_segment(steps: list[Step], more: list[Step], segment: str, parent: int | None = None) -> None:
    """`parent` is the step that started a subagent. Segments inside `more` keep their own names, prefixed."""
    start = steps[-1].number + 1 if steps else 1
    numbers = {step.number: number for number, step in enumerate(more, start)}
    for step in more:
        step.own_id = step.number if step.own_id is None else step.own_id
        step.number = numbers[step.number]
        step.segment = f"{segment}/{step.segment}" if step.segment else segment
        step.parent = parent if step.parent is None else numbers.get(step.parent, parent)
        for call in step.calls:
            call.subagent = call.subagent and f"{segment}/{call.subagent}"
        for change in step.changes or ():
            change.step = step.number
    steps += more
