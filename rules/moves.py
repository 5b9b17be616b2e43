"""A trial's calls, each judged once, for the rules to share."""

from typing import NamedTuple

from rules.actions import classify
from rules.settings import Settings
from rules.shell import Command, parse
from rules.tools import Tool, command_of, tool_of
from store.records import Action, Call, Step, Trial


class Move(NamedTuple):
    step: Step
    call: Call
    tool: Tool
    action: Action
    command: str | None
    """The shell text, where the call runs any."""

    @property
    def commands(self) -> list[Command]:
        return parse(self.command).commands if self.command else []

    @property
    def output(self) -> str:
        """What came back. Calls typed into one terminal share the step's screen."""
        if self.call.on_screen and self.call.output is None:
            return next((c.output for c in reversed(self.step.calls) if c.on_screen and c.output), "")
        return self.call.output or ""


def moves_of(trial: Trial, settings: Settings) -> list[Move]:
    """In the order of the steps."""
    moves = []
    for step in trial.steps:
        for call in step.calls:
            tool = tool_of(call, settings)
            command = command_of(call, settings) if tool in (Tool.SHELL, Tool.INPUT) else None
            moves.append(Move(step, call, tool, classify(call, settings), command))
    return moves
