"""A trial's calls, each given its one meaning, for the rules, the workspace and replays to share."""

import re

from msgspec import Struct

from rules.calls.arguments import FOLDER_KEYS, path_of, text_of
from rules.calls.commands import classify_command, strongest
from rules.calls.operations import GameMove, Operation, RunCommand, TypeKeys, operation_of
from rules.calls.tools import command_of, tool_of
from rules.calls.vocabulary import GAME_VERBS
from rules.settings import Settings
from rules.shell import Command, parse
from rules.tool_roles import Tool
from store.records import Action, Call, Source, Status, Step, Trial

_BY_TOOL = {Tool.SEARCH: Action.DISCOVER, Tool.READ: Action.READ, Tool.EXECUTE: Action.EXECUTE}
_BY_TOOL |= dict.fromkeys((Tool.WRITE, Tool.EDIT, Tool.PATCH), Action.WRITE)
_ACTING = (Action.WRITE, Action.EXECUTE)
_NEW_SHELL = ("new subshell", "new shell", "fresh shell", "changes are not persist")
# On the first line. Further down, such words are those of a program that ran.
_NOT_RUN = re.compile(
    r"(?i)\s*.{0,300}?(?:tool_use_error|permission to use|tool execution|not allowed|requires approval"
    r"|\b(?:rejected|blocked|(?<!connection )refused)\b)"
)
_NOT_DONE = re.compile(r"(?i)\s*(?:<tool_use_error>|error\b|failed\b|no replacement|permission denied)")
# Arguments that describe a call and do not change what it does.
_REMARKS = frozenset({"description", "explanation", "justification", "timeout", "timeout_ms", "duration"})


class ClassifiedCall(Struct, frozen=True):
    step: Step
    raw: Call
    """As it was recorded."""
    tool: Tool
    operation: Operation | None
    action: Action
    command: str | None
    """The shell text, where the call runs any."""
    commands: list[Command]
    output: str
    """What came back. Where a step has one result for all of its calls, as a terminal does, that result."""

    @property
    def acts(self) -> bool:
        """It writes or runs something, and so may change things."""
        return self.action in _ACTING

    @property
    def path(self) -> str | None:
        return path_of(self.raw)

    @property
    def folder(self) -> str | None:
        """The folder that it was told to work in. A listing's folder is its path."""
        return text_of(self.raw, FOLDER_KEYS) if self.tool in (Tool.SHELL, Tool.EXECUTE, Tool.PATCH) else None

    @property
    def refused(self) -> bool:
        """The harness or the tool did not carry it out, so it changed nothing."""
        call, failed = self.raw, self.raw.status is Status.FAILED
        if isinstance(self.operation, RunCommand | TypeKeys):
            return failed and call.exit_code is None and bool(_NOT_RUN.match(call.output or ""))
        return failed or (call.status is Status.UNKNOWN and bool(_NOT_DONE.match(call.output or "")))

    @property
    def signature(self) -> str:
        """The same for two calls that ask for the same thing."""
        if self.command:
            return self.command.strip()
        given = self.raw.arguments
        return repr((self.raw.tool, [(key, given[key]) for key in sorted(given) if key not in _REMARKS]))

    @property
    def texts(self) -> list[str]:
        return [value for value in self.raw.arguments.values() if isinstance(value, str)]


def classify_calls(trial: Trial, settings: Settings) -> list[ClassifiedCall]:
    """In the order of the steps."""
    calls = []
    briefing = [step.message for step in trial.steps[:3] if step.source is not Source.AGENT]
    new_shell = any(words in message for message in briefing for words in _NEW_SHELL)
    for step in trial.steps:
        shared = len(step.calls) > 1 and all(raw.output is None for raw in step.calls[:-1])
        for raw in step.calls:
            tool, text = tool_of(raw, settings), command_of(raw, settings)
            operation = operation_of(raw, tool, text, new_shell)
            command = text if tool in (Tool.SHELL, Tool.INPUT) else None
            # A command that also hands the work in still does what its other parts do.
            ran = text if tool is Tool.FINISH and raw.tool not in settings.tools else command
            action = _of_tool(tool, operation) if ran is None else _of_script(ran, settings)
            output = (step.calls[-1] if shared else raw).output or ""
            commands = parse(command).commands if command else []
            calls.append(
                call := ClassifiedCall(step, raw, tool, operation, action, command, commands, output)
            )
            if isinstance(operation, RunCommand) and operation.folder and not call.refused:
                new_shell = True  # A tool that is told its folder starts a new shell each time.
    return calls


def _of_script(text: str, settings: Settings) -> Action:
    return strongest([classify_command(command, settings) for command in parse(text).commands])


def _of_tool(tool: Tool, operation: Operation | None) -> Action:
    if isinstance(operation, GameMove):
        return GAME_VERBS.get(operation.text.strip().partition(" ")[0].lower(), Action.OTHER)
    if isinstance(operation, TypeKeys) and tool is Tool.INPUT:
        only_control = operation.text and not operation.text.strip("\x03\x04\x1a\r\n")
        return Action.OTHER if only_control else Action.EXECUTE
    return _BY_TOOL.get(tool, Action.OTHER)
