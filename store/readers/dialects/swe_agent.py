"""SWE-agent: every action is one line of shell, even a call to one of its own tools."""

import shlex
from itertools import pairwise

from store.readers.values import Json
from store.records import Step

# Each of its own tools, as the name under which others know it and the meaning of its words.
_TOOLS = {
    "open": ("open_file", ("path", "line")),
    "goto": ("view_line", ("line",)),
    "scroll_up": ("view_previous", ()),
    "scroll_down": ("view_next", ()),
    "create": ("create_file", ("path",)),
    "edit": ("edit", ()),
    "insert": ("edit", ()),
    "find_file": ("find_file", ("pattern", "path")),
    "search_dir": ("search_dir", ("pattern", "path")),
    "search_file": ("search_file", ("pattern", "path")),
    "submit": ("submit", ()),
    "str_replace_editor": ("str_replace_editor", ("command", "path")),
}
_OPTIONS = ("--file_text", "--old_str", "--new_str", "--insert_line")
# shlex takes quadratic time over one long word.
_MAX_ACTION = 100_000


def mend(steps: list[Step]) -> None:
    open_file = None
    for step in steps:
        for call in step.calls:
            if "raw_action" not in call.arguments or not call.command:
                continue
            if step.reasoning and step.reasoning.strip() in step.message:
                step.reasoning = ""
            verb = next(iter(call.command.split(maxsplit=1)), "")
            if verb not in _TOOLS:
                call.tool = "bash"
                continue
            call.tool, meanings = _TOOLS[verb]
            if meanings:
                call.arguments |= _arguments(call.command, meanings)
            if verb in ("open", "create"):
                open_file = call.arguments.get("path")
            elif call.tool == "edit" and open_file:
                call.arguments["path"] = open_file
            call.command = None


def _arguments(action: str, meanings: tuple[str, ...]) -> Json:
    try:
        words = shlex.split(action[:_MAX_ACTION])[1:]
    except ValueError:
        return {}
    rest = words[len(meanings) :]
    options = {key[2:]: value for key, value in pairwise(rest) if key in _OPTIONS}
    return dict(zip(meanings, words, strict=False)) | options
