"""A server with no reasoning parser leaves the model's thinking at the start of its message, in tags."""

from store.records import Source, Step


def normalize(steps: list[Step]) -> None:
    for step in steps:
        if step.source is Source.AGENT and not step.reasoning and step.message.startswith("<think>"):
            thinking, _, words = step.message.removeprefix("<think>").partition("</think>")
            step.reasoning = thinking.strip()
            step.message = words.strip()
