"""Codex's code mode: its one tool, `exec`, runs JavaScript that calls the real tools."""

import json
import re

from store.readers.calls import new_call, settle
from store.readers.dialects.shapes import streams
from store.readers.values import Json, integer, mapping, mappings, parsed, text
from store.records import Call

RAN = "commands_that_ran"
"""Among a script's arguments, where its log also records them."""

_STRING = r""""(?:[^"\\\n]++|\\.)*+"|'(?:[^'\\\n]++|\\.)*+'|`(?:[^`\\]++|\\.)*+`"""
# Strings and comments are matched so that a call which they only mention is passed over. So is a string
# that is never closed, or each quote inside it would start another search to its end.
_SKIPPED = r""""(?:[^"\\\n]++|\\.)*+"?|'(?:[^'\\\n]++|\\.)*+'?|`(?:[^`\\]++|\\.)*+`?|//[^\n]*"""
_TOKEN = re.compile(
    rf"\btools\.(?P<tool>\w+)\(\s*|\b(?:const|let|var) (?P<name>\w+) ?= ?(?P<value>{_STRING})\s*;"
    rf"|{_SKIPPED}",
    re.DOTALL,
)
_ARGUMENT = re.compile(rf"({_STRING}|\w+)\s*\)", re.DOTALL)
_FIELD = re.compile(rf"""[{{,]\s*["']?(\w+)["']?\s*(?::\s*({_STRING}|[\w.]+)\s*)?(?=[,}}])""", re.DOTALL)
_ESCAPE = re.compile(r"\\(u[0-9a-fA-F]{4}|x[0-9a-fA-F]{2}|.)", re.DOTALL)
_ESCAPED = {"n": "\n", "t": "\t", "r": "\r", "b": "\b", "f": "\f", "v": "\v", "0": "\0", "\n": ""}
_HEADER = re.compile(r"Script (completed|failed)\nWall time [^\n]{1,40}\nOutput:\n*")
_NEEDS = {"exec_command": "cmd", "shell_command": "command", "apply_patch": "patch"}
_SHELLS = ("exec_command", "shell_command")


def unwrap(script: Call) -> list[Call]:
    """The calls that the script makes. Where one of them is computed, the script itself."""
    source, output = text(script.arguments.get("input")), script.output or ""
    calls = _calls_in(source)
    header = _HEADER.match(output)
    failed = bool(header and header[1] == "failed")
    if ran := mappings(script.arguments.pop(RAN, None)):
        return _as_recorded(script, calls, ran, completed=bool(header) and not failed)
    if any(map(_is_computed, calls)):
        calls = []
    # Nothing says which of several calls failed, or which of them ran.
    if not calls or (failed and len(calls) > 1):
        settle(script, failed=failed if header else None)
        return [script]
    calls[0].arguments["in_script"] = source
    if header is None:
        calls[-1].output = script.output
    else:
        _share_out(output[header.end() :], calls)
    for call in calls:
        # A refused patch throws. A command that fails does not, and its code may never be printed.
        if failed or (header and call.tool == "apply_patch" and "allSettled" not in source):
            settle(call, failed=failed)
    return calls


def _as_recorded(script: Call, written: list[Call], ran: list[Json], *, completed: bool) -> list[Call]:
    """The recorded commands take the places of the script's. Those of a loop stand at the last place."""
    # A command can be recorded by two kinds of event.
    items = {text(item.get("id") or item.get("call_id")) or number: item for number, item in enumerate(ran)}
    commands = [_recorded(item) for item in items.values()]
    places = sum(call.tool in _SHELLS for call in written)
    calls, source = list[Call](), text(script.arguments.get("input"))
    for call in written:
        if call.tool in _SHELLS:
            places -= 1
            taken = 1 if places else len(commands)
            calls, commands = calls + commands[:taken], commands[taken:]
        elif not _is_computed(call):
            settle(
                call,
                failed=False
                if completed and call.tool == "apply_patch" and "allSettled" not in source
                else None,
            )
            calls.append(call)
        elif script not in calls:
            calls.append(script)
    calls += commands
    if script not in calls:
        calls[0].arguments["in_script"] = source
    return calls


def _recorded(item: Json) -> Call:
    call = new_call("exec_command", {"cmd": item.get("command"), "workdir": item.get("cwd")})
    call.output = text(item.get("aggregated_output")) or streams(
        text(item.get("stdout")), text(item.get("stderr"))
    )
    settle(
        call, code=integer(item.get("exit_code")), failed=item.get("status") in ("failed", "declined") or None
    )
    return call


def _share_out(printed: str, calls: list[Call]) -> None:
    """One line of JSON for each call, or else one text for them all."""
    lines = printed.strip().split("\n", len(calls))
    results = [parsed(line) for line in lines if line.startswith("{")]
    if len(lines) == len(results) == len(calls) and all(isinstance(result, dict) for result in results):
        for call, result in zip(calls, results, strict=True):
            call.output = text(json.dumps(mapping(result.get("value")) or result, ensure_ascii=False))
    else:
        calls[-1].output = printed


def _calls_in(source: str) -> list[Call]:
    calls, known = [], dict[str, str]()
    for token in _TOKEN.finditer(source):
        if token["name"]:
            known[token["name"]] = token["value"]
        elif tool := token["tool"]:
            calls.append(new_call(tool, _arguments(source, token.end(), known)))
    return calls


def _is_computed(call: Call) -> bool:
    return call.tool in _NEEDS and _NEEDS[call.tool] not in call.arguments


def _arguments(source: str, start: int, known: dict[str, str]) -> dict[str, str]:
    """Those that are plain text. Only a patch is given bare."""
    written = {"patch": bare[1]} if (bare := _ARGUMENT.match(source, start)) else {}
    while field := _FIELD.match(source, start):
        written[field[1]], start = field[2] or field[1], field.end()
    literals = {key: known.get(value, value) for key, value in written.items()}
    return {
        key: _value_of(literal)
        for key, literal in literals.items()
        if literal[0] in "\"'" or (literal[0] == "`" and "${" not in literal.replace("\\$", ""))
    }


def _value_of(literal: str) -> str:
    """Through UTF-16, in which two escapes can make one character."""
    return (
        _ESCAPE.sub(_unescaped, literal[1:-1]).encode("utf-16", "surrogatepass").decode("utf-16", "replace")
    )


def _unescaped(escape: re.Match[str]) -> str:
    return chr(int(escape[1][1:], 16)) if len(escape[1]) > 1 else _ESCAPED.get(escape[1], escape[1])
