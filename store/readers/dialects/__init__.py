"""Each agent's habits, one file each.

A dialect is a function `normalize(steps)` that knows its agent by the shape of the steps, never by name, and
leaves every other shape alone. It may find calls in prose, take an exit code from a result, or remove filler.
"""

from store.readers.dialects import (
    claude_code,
    codex,
    gemini,
    inline_thinking,
    joined_results,
    json_results,
    mini_swe_agent,
    openclaw,
    openhands,
    plain_replies,
    status_lines,
    swe_agent,
    tagged_results,
    terminus,
)
from store.records import Step, Stop

# Calls are found before results are read, and exact shapes before general ones.
_DIALECTS = (
    inline_thinking.normalize,
    terminus.normalize,
    joined_results.split,
    mini_swe_agent.normalize,
    openhands.normalize,
    swe_agent.normalize,
    claude_code.normalize,
    codex.normalize,
    gemini.normalize,
    openclaw.normalize,
    tagged_results.normalize,
    json_results.normalize,
    status_lines.normalize,
    plain_replies.normalize,
    joined_results.give_to_last_call,
)


def normalize(steps: list[Step]) -> None:
    for dialect in _DIALECTS:
        dialect(steps)
    for step in steps:
        if step.calls and step.stop is Stop.FINISHED:
            step.stop = None
