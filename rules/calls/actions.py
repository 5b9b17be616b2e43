"""The class of a whole call."""

from rules.calls.commands import classify_command, strongest
from rules.calls.tools import Tool, command_of, text_of
from rules.calls.vocabulary import GAME_VERBS
from rules.settings import Settings
from rules.shell import parse
from store.records import Action, Call

_BY_TOOL = {
    Tool.SEARCH: Action.DISCOVER,
    Tool.READ: Action.READ,
    Tool.WRITE: Action.WRITE,
    Tool.EDIT: Action.WRITE,
    Tool.PATCH: Action.WRITE,
    Tool.EXECUTE: Action.EXECUTE,
    Tool.INPUT: Action.EXECUTE,
}


def classify(call: Call, tool: Tool, settings: Settings) -> Action:
    text = command_of(call, settings)
    if tool is Tool.ACT:
        verb = (text_of(call, ("action",)) or "").strip().partition(" ")[0]
        return GAME_VERBS.get(verb.lower(), Action.OTHER)
    if tool is Tool.INPUT and text is None:
        typed = text_of(call, ("chars",))
        return Action.OTHER if typed and not typed.strip("\x03\x04\x1a\r\n") else Action.EXECUTE
    # A command that also hands the work in still does what its other parts do.
    ran = tool in (Tool.SHELL, Tool.INPUT) or (tool is Tool.FINISH and call.tool not in settings.tools)
    if ran and text is not None:
        commands = parse(text).commands
        if len(commands) == 1:
            return classify_command(commands[0], settings)
        return strongest(classify_command(command, settings) for command in commands)
    return _BY_TOOL.get(tool, Action.OTHER)
