"""What a tool is for, judged by its name and the shape of its arguments, whichever agent called it."""

import re
from functools import lru_cache

from rules.calls.arguments import CONTENT_KEYS, OLD_KEYS, PATCH_KEYS, PATH_KEYS, TYPED_KEYS, path_of, text_of
from rules.settings import Settings
from rules.shell import parse
from rules.tool_roles import Tool
from store.records import Call

# The first row that holds a word of the name decides, so `TodoWrite` plans and `read_agent_output` waits.
_NAME_WORDS = [
    (tool, frozenset(words.split()))
    for tool, words in (
        (Tool.PLAN, "todo todos todowrite todoread todolist plan think thinking thought tracker checklist"),
        (Tool.FINISH, "finish submit complete completion done terminate"),
        (Tool.WAIT, "wait await poll sleep"),
        (Tool.INPUT, "stdin keys keystrokes"),
        (Tool.OTHER, "ask question kill stop cancel memory skill notify cron"),
        (Tool.DELEGATE, "agent subagent delegate spawn handoff"),
        (Tool.PATCH, "patch"),
        (Tool.EDIT, "edit editor multiedit apply replace insert append delete remove move rename copy mkdir"),
        (Tool.SEARCH, "list ls glob grep search websearch codesearch find tree rg stat exists listdir"),
        (
            Tool.READ,
            "read readfile view cat open fetch webfetch browse browser navigate screenshot show diff",
        ),
        (Tool.WRITE, "write writefile create save"),
        (
            Tool.EXECUTE,
            "run exec execute bash shell terminal python ipython code interpreter repl test tests",
        ),
        (Tool.READ, "get goto scroll inspect image pdf"),
    )
]
_WHOLE_NAMES = {
    tuple(name.split("_")): tool
    for tool, names in (
        (Tool.FINISH, "end_execution end_task end_turn final_answer answer return_result give_up stop exit"),
        (
            Tool.WAIT,
            "process task_output bash_output command_status read_bash read_terminal get_terminal_output "
            "read_background_output",
        ),
        (Tool.PLAN, "task_create task_update task_list task_get report_intent"),
        (Tool.DELEGATE, "task new_task"),
        (Tool.INPUT, "write_bash send_input"),
        (Tool.OTHER, "tool_search send_message"),
    )
    for name in names.split()
}
_WORD = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])")
_OPERATIONS = {
    "view": Tool.READ,
    "read": Tool.READ,
    "create": Tool.WRITE,
    "write": Tool.WRITE,
    "str_replace": Tool.EDIT,
    "insert": Tool.EDIT,
    "undo_edit": Tool.EDIT,
}
_WAITING = frozenset({"sleep", "wait"})
_FINISH_MARKS = ("COMPLETE_TASK_AND_SUBMIT_FINAL_OUTPUT", "MINI_SWE_AGENT_FINAL_OUTPUT")


def tool_of(call: Call, settings: Settings) -> Tool:
    """The user's own mapping comes first."""
    mapped = settings.tools.get(call.tool)
    if mapped and mapped != Tool.SHELL:
        return Tool(mapped)
    named = _by_name(call.tool)
    if call.command is not None and named is Tool.EXECUTE:
        return _by_command(call.command)
    operation = text_of(call, ("command", "operation"))
    if not mapped and operation in _OPERATIONS and path_of(call) is not None:
        return _OPERATIONS[operation]
    command = command_of(call, settings)
    if named is Tool.INPUT:
        return Tool.INPUT if (command or text_of(call, TYPED_KEYS) or "").strip() else Tool.WAIT
    if command is not None and (mapped or named not in (Tool.FINISH, Tool.PATCH, Tool.WAIT)):
        return _by_command(command)
    if named in (Tool.WRITE, Tool.PATCH) and text_of(call, OLD_KEYS) is not None:
        return Tool.EDIT
    return _by_shape(call) if named is Tool.UNKNOWN else named


def command_of(call: Call, settings: Settings) -> str | None:
    """The call's shell text. For a tool that the user calls a shell, that is its first text argument."""
    if call.command is None and settings.tools.get(call.tool) == Tool.SHELL:
        return text_of(call, tuple(call.arguments))
    return call.command


@lru_cache(maxsize=1024)
def _by_name(name: str) -> Tool:
    own_name = re.split(r"__|\.", name[:200])[-1]
    words = tuple(word.lower() for word in _WORD.findall(own_name.removesuffix("ToolCall")))
    if words in _WHOLE_NAMES:
        return _WHOLE_NAMES[words]
    return next((tool for tool, known in _NAME_WORDS if not known.isdisjoint(words)), Tool.UNKNOWN)


@lru_cache(maxsize=4096)
def _by_command(text: str) -> Tool:
    commands = parse(text).commands
    names = {command.name for command in commands}
    if names <= _WAITING:
        return Tool.WAIT
    if len(commands) == 1 and commands[0].program == "submit":
        return Tool.FINISH
    if "echo" in names and any(c.name == "echo" and "".join(c.args[:1]) in _FINISH_MARKS for c in commands):
        return Tool.FINISH
    return Tool.SHELL


def _by_shape(call: Call) -> Tool:
    keys = call.arguments.keys()
    if call.tool == "act" and "action" in keys:
        return Tool.ACT
    if (text_of(call, PATCH_KEYS) or "").lstrip().startswith(("*** Begin Patch", "diff --git", "--- ")):
        return Tool.PATCH
    if path_of(call) is not None:
        if "edits" in keys or text_of(call, OLD_KEYS) is not None:
            return Tool.EDIT
        if text_of(call, CONTENT_KEYS) is not None:
            return Tool.WRITE
    for tool, telling in (
        (Tool.EXECUTE, ("code", "script", "sql")),
        (Tool.SEARCH, ("pattern", "query", "regex", "glob", "dir_path", "directory")),
        (Tool.READ, ("url", *PATH_KEYS)),
        (Tool.PLAN, ("todos", "plan", "thought")),
    ):
        if not keys.isdisjoint(telling):
            return tool
    return Tool.UNKNOWN
