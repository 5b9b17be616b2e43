"""Another agent's trial, as a conversation that our agent can go on with."""

import re
from dataclasses import replace

from rules.signals.ending.last_steps import main_line
from runner.agent.agent import SYSTEM_PROMPT
from runner.playback.script import ADOPTED
from store.records import Call, Source, Step, Trial, UserError

TAKING_OVER = (
    " You take over from another agent, whose work so far is in this conversation and on this machine."
    " It had other tools and may have been told to reply in some format. Use only the tools that you have."
)


def adopted(trial: Trial, last: int | None, instruction: str) -> list[Step]:
    """Its main line up to the step `last`, numbered afresh. Each step notes the number that it had."""
    numbers = [step.number for step in trial.steps]
    if last is not None and last not in numbers:
        raise UserError(f"{trial.name} has steps {numbers[0]} to {numbers[-1]}, and no step {last}.")
    line = main_line(trial)
    if last is not None and (parent := trial.steps[numbers.index(last)].parent) is not None:
        raise UserError(f"Step {last} is a subagent's. Fork at step {parent}, which started it.")
    opening = next((n for n, step in enumerate(line) if step.source is Source.AGENT), len(line))
    asked = "\n\n".join(step.message for step in line[:opening] if step.source is Source.USER)
    prompt = SYSTEM_PROMPT.replace("{workdir}", trial.workdir or ".") + TAKING_OVER
    steps = [Step(0, Source.SYSTEM, prompt), Step(0, Source.USER, asked or instruction)]
    for step in line[opening:]:
        if last is not None and step.number > last:
            break
        if not (step.message.strip() or step.calls):
            continue
        source = Source.AGENT if step.source is Source.AGENT else Source.USER
        new = Step(step.number, source, step.message, feedback=step.feedback, timestamp=step.timestamp)
        if source is Source.AGENT:
            new.calls, new.cost_usd = list(map(_sendable, step.calls)), 0.0
            # Some logs split one reply into several steps, and servers refuse two replies in a row.
            if steps[-1].source is Source.AGENT and not (steps[-1].calls or steps[-1].feedback):
                new.message = f"{steps.pop().message}\n\n{new.message}".strip()
        steps.append(new)
    return [
        replace(step, number=number, notes={ADOPTED: {"agent": trial.agent, "step": step.number}})
        for number, step in enumerate(steps, 1)
    ]


def _sendable(call: Call) -> Call:
    name = re.sub(r"[^A-Za-z0-9_-]", "_", call.tool)[:64] or "tool"
    return replace(call, tool=name, output=call.output or "", subagent=None)
