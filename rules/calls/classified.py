"""A trial's calls, each judged once, for the rules to share."""

from msgspec import Struct

from rules.calls.actions import classify
from rules.calls.tools import Tool, command_of, tool_of
from rules.settings import Settings
from rules.shell import Command, parse
from store.records import Action, Call, Step, Trial


class ClassifiedCall(Struct, frozen=True):
    step: Step
    call: Call
    tool: Tool
    action: Action
    command: str | None
    """The shell text, where the call runs any."""
    output: str
    """What came back. Where a step has one result for all of its calls, as a terminal does, that result."""

    @property
    def commands(self) -> list[Command]:
        return parse(self.command).commands if self.command else []


def moves_of(trial: Trial, settings: Settings) -> list[ClassifiedCall]:
    """In the order of the steps."""
    moves = []
    for step in trial.steps:
        shared = len(step.calls) > 1 and all(call.output is None for call in step.calls[:-1])
        for call in step.calls:
            tool = tool_of(call, settings)
            command = command_of(call, settings) if tool in (Tool.SHELL, Tool.INPUT) else None
            output = (step.calls[-1] if shared else call).output or ""
            moves.append(ClassifiedCall(step, call, tool, classify(call, tool, settings), command, output))
    return moves
