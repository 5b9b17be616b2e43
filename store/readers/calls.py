"""A tool call, whatever shape its arguments came in."""

import re
import shlex
from functools import lru_cache

from store.readers.values import Json, content, parsed, storable, text
from store.records import Call, Status

_COMMAND_KEYS = ("command", "cmd", "keystrokes", "raw_action", "CommandLine", "commands")
_EDITOR_VERBS = ("view", "create", "str_replace", "insert", "undo_edit")
_SHELL = re.compile("bash|shell|terminal", re.IGNORECASE)
_VIEWER = re.compile(
    r"(?:^|[;&\n]) {0,4}(?:z?cat|tail|head|grep|rg|sed|jq|curl|journalctl|\w+ logs)\b(?! ?[<>])"
)


def new_call(tool: object, given: object) -> Call:
    name, arguments = text(tool) or "unknown", arguments_in(given)
    return Call(name, arguments, _command(name, arguments))


def arguments_in(given: object) -> Json:
    """Arguments that are no object, such as a patch or cut-off JSON, are kept under `input`."""
    if isinstance(given, str) and isinstance(inner := parsed(given), dict):
        given = inner
    if given is None or given == "":
        return {}
    arguments: Json = storable(given if isinstance(given, dict) else {"input": given})
    return arguments


@lru_cache(maxsize=256)
def _has_verbs(tool: str) -> bool:
    """Such a tool's `command` names what it is to do."""
    return bool(re.search("edit|patch|slash|skill|todo|tracker|plan|memory|browser", tool, re.IGNORECASE))


def _command(tool: str, arguments: Json) -> str | None:
    for key in _COMMAND_KEYS:
        if (value := arguments.get(key)) is not None:
            if _has_verbs(tool) or (value in _EDITOR_VERBS and "path" in arguments):
                return None
            return _script(value) if key != "commands" else _script_of_many(value)
    if tool.endswith("write_stdin"):
        return text(arguments.get("chars"))
    if _SHELL.search(tool):
        value = arguments.get("script", arguments.get("code", arguments.get("input")))
        return value if isinstance(value, str) and not value.startswith('{"') else None
    return None


def _script(value: object) -> str | None:
    """Codex gives a list of words, most often `bash -lc SCRIPT`."""
    if not isinstance(value, list):
        return value if isinstance(value, str) else None
    words = [content(word) for word in value]
    if len(words) == 3 and words[0].endswith("sh") and words[1] in ("-c", "-lc"):
        return words[2]
    return words[0] if len(words) == 1 else shlex.join(words)


def _script_of_many(value: object) -> str | None:
    lines = map(_line, value if isinstance(value, list) else [value])
    return "\n".join(line.removesuffix("\n") for line in lines if isinstance(line, str))


def _line(item: object) -> object:
    if not isinstance(item, dict):
        return item
    if isinstance(args := item.get("args"), list) and args:
        return _script([item.get("command"), *args])
    return item.get("keystrokes", item.get("command"))


def shows_a_file(call: Call) -> bool:
    """Its output may be some other run's record. A filter on a program's output does not count."""
    return bool(_VIEWER.search(call.command or ""))


def settle(call: Call, *, code: int | None = None, failed: bool | None = None) -> None:
    """Record how a call ended. What was recorded first stands, and a code outranks a flag."""
    if code is not None and call.exit_code is None:
        call.exit_code = code
        if code or call.status is Status.UNKNOWN:
            call.status = Status.FAILED if code else Status.OK
    if failed is not None and call.status is Status.UNKNOWN:
        call.status = Status.FAILED if failed else Status.OK
