"""SWE-agent: every action is one line of shell, even a call to one of its own tools."""

import re
import shlex
from dataclasses import dataclass
from itertools import pairwise

from store.readers.values import Json, integer
from store.records import Call, Step

# Each of its own tools, as the name under which others know it and the meaning of its words.
_TOOLS = {
    "open": ("open_file", ("path", "line")),
    "goto": ("view_line", ("line",)),
    "scroll_up": ("view_previous", ()),
    "scroll_down": ("view_next", ()),
    "create": ("create_file", ("path",)),
    "edit": ("edit", ("old", "new", "replace_all")),
    "insert": ("edit", ("new", "insert_line")),
    "find_file": ("find_file", ("pattern", "path")),
    "search_dir": ("search_dir", ("pattern", "path")),
    "search_file": ("search_file", ("pattern", "path")),
    "submit": ("submit", ()),
    "str_replace_editor": ("str_replace_editor", ("command", "path")),
}
_OPTIONS = ("--file_text", "--old_str", "--new_str", "--insert_line", "--view_range")
_LINE_EDIT = re.compile(r"edit (\d{1,9}):(\d{1,9})[ \t]*\n(.*)end_of_edit", re.DOTALL)
_WINDOW = re.compile(r"^\[File: (.{1,1000}) \((\d{1,9}) lines total\)\]", re.MULTILINE)
_NUMBERED = re.compile(r"^(\d{1,9}):", re.MULTILINE)
# shlex takes quadratic time over one long word.
_MAX_ACTION = 100_000


def normalize(steps: list[Step]) -> None:
    editor = _Editor()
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
            call.arguments |= _arguments(verb, call.command, meanings)
            call.command = None
            editor.follow(verb, call)


@dataclass(slots=True)
class _Editor:
    """Its edits name no file: they change the one that is open, which it shows through a window."""

    path: str | None = None
    lines: int | None = None

    def follow(self, verb: str, call: Call) -> None:
        window = _WINDOW.search(call.output or "")
        if verb in ("open", "create") and (window or not call.output):
            self.path, self.lines = window[1] if window else call.arguments.get("path"), None
            call.arguments["path"] = self.path
        elif call.tool == "edit" and self.path:
            call.arguments["path"] = self.path
        if verb == "insert":
            call.arguments.setdefault("insert_line", self.lines)
        if window and window[1] == self.path:
            self.lines = int(window[2])
            if verb == "open":
                _read_window(call, self.lines)


def _read_window(call: Call, total: int) -> None:
    """Number its lines as `cat -n` does, and say which they are if they are not the whole file."""
    shown = (call.output or "").replace("\r\n", "\n")
    numbers = [int(number) for number in _NUMBERED.findall(shown)]
    call.output = _NUMBERED.sub(r"\1\t", shown)
    if len(numbers) < total:
        call.arguments["view_range"] = numbers[:1] + numbers[-1:] or [0, 0]


def _arguments(verb: str, action: str, meanings: tuple[str, ...]) -> Json:
    if lines := _LINE_EDIT.fullmatch(action.rstrip()):
        return {"start_line": int(lines[1]), "end_line": int(lines[2]), "new": lines[3]}
    try:
        words = shlex.split(action[:_MAX_ACTION])[1:]
    except ValueError:
        return {}
    found: Json = dict(zip(meanings, words, strict=False))
    found |= {key[2:]: value for key, value in pairwise(words[len(meanings) :]) if key in _OPTIONS}
    if "insert_line" in found:
        found["insert_line"] = integer(found["insert_line"])
    if "replace_all" in found:
        found["replace_all"] = found["replace_all"].lower() == "true"
    return found | {"content": ""} if verb == "create" else found
