"""What a call asks to be done, in no agent's dialect. Paths and folders are as the agent gave them."""

import re

from msgspec import Struct

from rules.calls import arguments as keys
from rules.calls.arguments import path_of, text_of
from rules.calls.patches import Replacement
from rules.tool_roles import Tool
from store.records import Call


class RunCommand(Struct, frozen=True):
    text: str
    folder: str | None
    new_shell: bool
    """It starts in `folder`, or else in the trial's. Otherwise it goes on where the last command ended."""
    background: bool


class TypeKeys(Struct, frozen=True):
    """Into the terminal if the call is `on_screen`, else into a program that an earlier call started."""

    text: str
    wait_s: float | None


class RunCode(Struct, frozen=True):
    """Code that is not shell, such as a notebook's cell."""

    text: str


class ReadFile(Struct, frozen=True):
    path: str
    whole: bool


class RunSearch(Struct, frozen=True):
    """With neither a pattern nor a query, it lists a folder."""

    pattern: str | None
    query: str | None
    """Unlike a pattern, it need not be about files."""


class WriteFile(Struct, frozen=True):
    path: str
    content: str | None
    append: bool = False


class EditFile(Struct, frozen=True):
    path: str
    replacements: list[Replacement]
    expands_tabs: bool
    """Some editors with these arguments turn the file's tabs into spaces."""


class EditLines(Struct, frozen=True):
    path: str
    lines: slice
    text: str


class DeleteFile(Struct, frozen=True):
    path: str


class ApplyPatch(Struct, frozen=True):
    text: str


class GameMove(Struct, frozen=True):
    text: str


class Finish(Struct, frozen=True):
    words: list[str]
    denied: bool
    """An argument says that the task is not done."""


type FileOperation = WriteFile | EditFile | EditLines | DeleteFile
type Operation = (
    RunCommand | TypeKeys | RunCode | ReadFile | RunSearch | FileOperation | ApplyPatch | GameMove | Finish
)

_RANGE_KEYS = ("offset", "limit", "view_range", "start_line", "end_line", "line_number", "pages")
_VERDICT_KEYS = (
    "done",
    "success",
    "succeeded",
    "task_completed",
    "completed",
    "complete",
    "status",
    "outcome",
)
_DENIALS = ("false", "no", "partial", "failed", "failure", "incomplete", "blocked", "error", "gave_up")


def operation_of(call: Call, tool: Tool, command: str | None, new_shell: bool) -> Operation | None:
    """None where the call does nothing to the sandbox, or its arguments do not say what."""
    # A bare Enter counts as a wait, but a program may be waiting for it.
    enters = tool is Tool.WAIT and command is not None and command.isspace()
    if tool is Tool.INPUT or enters or (call.on_screen and command is not None):
        wait = call.arguments.get("duration")
        typed = command or text_of(call, keys.TYPED_KEYS) or ""
        return TypeKeys(typed, wait if isinstance(wait, int | float) else None)
    if command is not None and (tool in (Tool.SHELL, Tool.FINISH) or (tool is Tool.WAIT and command.strip())):
        folder = text_of(call, keys.FOLDER_KEYS) or None
        background = _is_set(call, "run_in_background", "is_background", "background")
        return RunCommand(command, folder, new_shell or bool(folder), background)
    match tool:
        case Tool.EXECUTE if (code := text_of(call, ("code", "script"))) is not None:
            return RunCode(code)
        case Tool.READ if path := path_of(call):
            return ReadFile(path, not any(map(call.arguments.get, _RANGE_KEYS)))
        case Tool.SEARCH:
            return RunSearch(text_of(call, ("pattern", "regex", "glob")), text_of(call, ("query",)))
        case Tool.WRITE if path := path_of(call):
            append = _is_set(call, "append") or call.arguments.get("mode") in ("append", "a")
            return WriteFile(path, text_of(call, keys.CONTENT_KEYS), append)
        case Tool.EDIT if path := path_of(call):
            return _edit(call, path)
        case Tool.PATCH:
            return ApplyPatch(text_of(call, keys.PATCH_KEYS) or call.command or "")
        case Tool.ACT:
            return GameMove(text_of(call, ("action",)) or "")
        case Tool.FINISH:
            return _finish(call)
    return None


def _is_set(call: Call, *flags: str) -> bool:
    return any(call.arguments.get(flag) is True for flag in flags)


def _edit(call: Call, path: str) -> FileOperation | None:
    inserted = text_of(call, (*keys.NEW_KEYS, *keys.CONTENT_KEYS, "insert_text"))
    if inserted is not None and (call.output or "").startswith("File created successfully"):
        return WriteFile(path, inserted)
    listed = call.arguments.get("edits") or call.arguments.get("edit")
    listed = listed if isinstance(listed, list) else [listed if isinstance(listed, dict) else call.arguments]
    parts = [Call(call.tool, part) for part in listed if isinstance(part, dict)]
    edits = [edit for part in parts if (edit := _replacement(part))]
    if edits and len(edits) == len(parts):
        return EditFile(path, edits, expands_tabs="old_str" in call.arguments)
    if (lines := _lines(call)) and inserted is not None:
        return EditLines(path, lines, inserted.removesuffix("\n") + "\n")
    if "append" in call.tool.lower() and (content := text_of(call, keys.CONTENT_KEYS)) is not None:
        return WriteFile(path, content, append=True)
    return DeleteFile(path) if re.search("(?i)(?:delete|remove)_?(?:file|toolcall|$)", call.tool) else None


def _replacement(call: Call) -> Replacement | None:
    old, new = text_of(call, keys.OLD_KEYS), text_of(call, keys.NEW_KEYS)
    several = call.arguments.get("expected_replacements", 1) != 1
    everywhere = several or _is_set(call, "replace_all", "replaceAll", "allow_multiple")
    return None if old is None else Replacement(old, new or "", everywhere)


def _lines(call: Call) -> slice | None:
    after, first, last = map(call.arguments.get, ("insert_line", "start_line", "end_line"))
    if isinstance(after, int):
        # Cline, with its `new_text`, inserts before the line that it names.
        after = max(after - ("new_text" in call.arguments), 0)
        return slice(after, after)
    return slice(max(first - 1, 0), last) if isinstance(first, int) and isinstance(last, int) else None


def _finish(call: Call) -> Finish:
    """The arguments may be wrapped in an object such as `result`."""
    objects = (value if isinstance(value, dict) else {key: value} for key, value in call.arguments.items())
    fields = [field for each in objects for field in each.items()]
    return Finish(
        [value for key, value in fields if isinstance(value, str) and key not in _VERDICT_KEYS],
        any(key in _VERDICT_KEYS and str(value).lower() in _DENIALS for key, value in fields),
    )
