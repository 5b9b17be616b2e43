"""Each agent's habits, one file each.

A dialect is a function `mend(steps)` that knows its agent by the shape of the steps, never by name, and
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
    inline_thinking.mend,
    terminus.mend,
    joined_results.split,
    mini_swe_agent.mend,
    openhands.mend,
    swe_agent.mend,
    claude_code.mend,
    codex.mend,
    gemini.mend,
    openclaw.mend,
    tagged_results.mend,
    json_results.mend,
    status_lines.mend,
    plain_replies.mend,
    joined_results.give_to_last_call,
)


def mend(steps: list[Step]) -> None:
    for dialect in _DIALECTS:
        dialect(steps)
    for step in steps:
        if step.calls and step.stop is Stop.FINISHED:
            step.stop = None
