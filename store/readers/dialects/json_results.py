"""Results as JSON text, which may be cut off: Cursor, Cline, mini-swe-agent 2, early Codex and others."""

import ast
import json
import re

from store.readers.calls import settle, shows_a_file
from store.readers.dialects import cline, cursor
from store.readers.dialects.shapes import answered, streams
from store.readers.exit_codes import KEY, code_in_fields
from store.readers.values import Json, content, mapping, mappings, parsed
from store.records import Call, Status, Step

_CODE = re.compile(rf'"{KEY}":\s*(-?\d{{1,9}})\s*[,}}]', re.IGNORECASE)
_OUTPUT_KEY = re.compile(
    r"(?:std_?)?out|(?:[a-z]+_?)?output(?:_head|_tail)?|content|text|result", re.IGNORECASE
)
_ERROR_KEYS = ("stderr", "err", "exception_info", "error")
_MAX_LITERAL = 200_000
# Python warns of any other escape, and never writes one.
_ESCAPE = re.compile(r"\\[\\'nrtxuU]")
_STREAM = re.compile(r'"(?:stdout|stderr|output)":\s*"((?:[^"\\]++|\\u[0-9a-fA-F]{4}|\\[^u])*+)')
_SHOWS_A_FILE = re.compile("read|view|^cat|fetch|^get", re.IGNORECASE)


def normalize(steps: list[Step]) -> None:
    results = answered(steps)
    # A harness that wraps its results wraps them all.
    bare = {call.tool for call, output in results if not output.startswith(("{", "[{"))}
    for call, output in results:
        if not output.startswith(("{", "[{")):
            continue
        if output.startswith(cline.OPENINGS) and cline.read(call, output):
            continue
        if result := _object(output, call):
            if not (call.tool in bare and shows_a_file(call)) or result.get("tool") == call.tool:
                _read(call, result)
        elif output[0] == "{" and call.command is not None and (match := _CODE.search(output)):
            _read_cut_off(call, output, int(match[1]))


def _object(output: str, call: Call) -> Json:
    """A shell's result may also be alone in a list, or written as Python prints it."""
    value = parsed(output)
    if call.command is None:
        return mapping(value)
    if output.startswith("{'") and len(output) < _MAX_LITERAL and "\\" not in _ESCAPE.sub("", output):
        try:
            value = parsed(json.dumps(ast.literal_eval(output)))
        except (ValueError, TypeError, SyntaxError, RecursionError, MemoryError):
            return {}
    return listed[0] if len(listed := mappings(value)) == 1 else mapping(value)


def _read_cut_off(call: Call, output: str, code: int) -> None:
    if written := _STREAM.findall(output):
        settle(call, code=code)
        shown = [parsed(f'["{stream}"]') for stream in written]
        if all(isinstance(stream, list) for stream in shown):
            call.output = streams(*map(content, shown))


def _read(call: Call, result: Json) -> None:
    if call.tool.endswith("ToolCall"):
        result = cursor.unwrap(call, result)
    elif result.get("status") == "error" and result.get("tool") == call.tool:
        # OpenClaw returns a tool's error as its result, so the flag beside it says that all went well.
        call.status = Status.FAILED
        call.output = content(result.get("error")) or call.output
    if call.command is None and _SHOWS_A_FILE.search(call.tool):
        return
    code = code_in_fields(result, nested=True)
    shown = _streams_in(result) or next(filter(None, (_streams_in(mapping(v)) for v in result.values())), [])
    # A command may itself print JSON with such a key, but hardly with its own streams beside it.
    if code is not None and shown and call.exit_code in (None, code):
        settle(call, code=code)
        call.output = streams(*shown)
    elif call.command is None:
        if isinstance(flag := result.get("success", result.get("ok")), bool):
            settle(call, failed=not flag)
        elif result.get("error"):
            settle(call, failed=True)


def _streams_in(result: Json) -> list[str]:
    """Empty where the object has no field for a program's output."""
    keys = [
        key for key, value in result.items() if _OUTPUT_KEY.fullmatch(key) and not isinstance(value, dict)
    ]
    if not keys and "stderr" not in result:
        return []
    return list(dict.fromkeys(content(result.get(key) or None) for key in (*keys, *_ERROR_KEYS)))
