"""Results as JSON text, which may be cut off: Cursor, Cline, mini-swe-agent 2, early Codex and others."""

import re

from store.readers.calls import EXIT_CODE_KEYS, settle
from store.readers.dialects import cline, cursor
from store.readers.dialects.shapes import answered, streams
from store.readers.values import Json, at, content, integer, parsed
from store.records import Call, Status, Step

_CODE = re.compile(rf'"(?:{"|".join(EXIT_CODE_KEYS)})":\s*(-?\d{{1,9}})\s*[,}}]')
_STREAM_KEYS = ("stdout", "output", "output_head", "output_tail", "stderr", "exception_info", "error")
_STREAM = re.compile(r'"(?:stdout|stderr|output)":\s*"((?:[^"\\]++|\\u[0-9a-fA-F]{4}|\\[^u])*+)')
_SHOWS_A_FILE = re.compile("read|view|^cat|fetch|^get", re.IGNORECASE)


def mend(steps: list[Step]) -> None:
    for call, output in answered(steps):
        if not output.startswith(("{", "[{")):
            continue
        if (output.startswith(cline.OPENINGS) and cline.read(call, output)) or output[0] == "[":
            continue
        if isinstance(result := parsed(output), dict):
            _read(call, result)
        elif call.command is not None and (match := _CODE.search(output)):
            _read_cut_off(call, output, int(match[1]))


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
    codes = (integer(result.get(key, at(result, "metadata", key))) for key in EXIT_CODE_KEYS)
    code = next((code for code in codes if code is not None), None)
    # A command may itself print JSON with such a key, but hardly with its own streams beside it.
    if code is not None and result.keys() & {"stdout", "stderr", "output", "output_head"}:
        settle(call, code=code)
        call.output = streams(*(content(result.get(key) or None) for key in _STREAM_KEYS))
    elif call.command is None:
        if isinstance(flag := result.get("success", result.get("ok")), bool):
            settle(call, failed=not flag)
        elif result.get("error"):
            settle(call, failed=True)
