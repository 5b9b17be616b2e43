"""Codex's rollout files, and the events that it prints with `exec --json`."""

import re

from store.readers.atif import read_document
from store.readers.dialects.codex_scripts import RAN
from store.readers.files import Files
from store.readers.format import LogFormat
from store.readers.native import codex_history
from store.readers.native.library import LAST_LINES, convert, last_lines, mend_usage
from store.readers.values import Json, at, count, mapping, mappings, text
from store.records import Stop, Trial, stop_of_error


def _read_rollout(files: Files, name: str, trial: Trial) -> None:
    lines = _once_each(codex_history.own_lines(files, name, files.lines(name), trial))
    _note_commands(lines)
    for line in lines:
        _as_function_call(mapping(line.get("payload")))
        for key in ("last_token_usage", "total_token_usage"):
            mend_usage(at(line, "payload", "info"), key)
    document = convert(name, _usage_first(lines), "codex-rollout")
    read_document({"steps": []} | document, files, name, trial)
    windows = (count(at(line, "payload", "info", "model_context_window")) for line in reversed(lines))
    trial.context_window = next(filter(None, windows), None)
    _read_ending(lines, trial)


def _once_each(lines: list[Json]) -> list[Json]:
    """Compaction and resuming can write a call again. Short ids are a server's counter, and do repeat."""
    first: dict[object, Json] = {}
    for number, line in enumerate(lines):
        is_call = line.get("type") == "response_item" and len(text(at(line, "payload", "call_id"))) > 20
        first.setdefault(repr(line["payload"]) if is_call else number, line)
    return list(first.values())


def _note_commands(lines: list[Json]) -> None:
    """In code mode, each command that a script ran is an event of its own. The script is given them."""
    ran: list[Json] | None = None
    for line in lines:
        payload = mapping(line.get("payload"))
        kind, item = payload.get("type"), mapping(payload.get("item"))
        if kind == "custom_tool_call" and payload.get("name") == "exec":
            ran = []
            payload["arguments"] = {"input": payload.pop("input", None), RAN: ran}
        elif kind in ("function_call", "local_shell_call") and payload.get("name") != "wait":
            ran = None
        elif ran is not None and kind == "item_completed":
            ran += [item] if item.get("type") in ("CommandExecution", "command_execution") else []
        elif ran is not None and kind == "exec_command_end":
            ran.append(payload)


def _as_function_call(item: Json) -> None:
    """The library knows only function calls, and these are calls too."""
    if item.get("type") in ("local_shell_call", "web_search_call"):
        item |= {
            "name": item["type"].removesuffix("_call"),
            "type": "function_call",
            "arguments": item.get("action"),
        }


def _usage_first(lines: list[Json]) -> list[Json]:
    """A reply's usage is logged after it, and the library gives usage to the reply that follows."""
    ordered: list[Json] = []
    reply: list[Json] = []
    counted = None
    for line in lines:
        if not (info := at(line, "payload", "info")) or at(line, "payload", "type") != "token_count":
            reply.append(line)
        elif info != counted:
            ordered += [line, *reply]
            reply, counted = [], info
    return ordered + reply


def _read_events(files: Files, name: str, trial: Trial) -> None:
    lines = files.lines(name)
    done = {text(at(line, "item", "id")) for line in lines if line.get("type") == "item.completed"}
    for line in lines:
        mend_usage(line, "usage")
        # A command that never ended is often why the run did.
        if (
            line.get("type") == "item.started"
            and at(line, "item", "type") == "command_execution"
            and text(at(line, "item", "id")) not in done
        ):
            line["type"] = "item.completed"
    document = convert(name, [line for line in lines if at(line, "item", "type") != "error"], "codex-exec")
    for step in mappings(document.get("steps")):
        for call in mappings(step.get("tool_calls")):
            if call.get("function_name") == "mcp_tool_call":
                _name_mcp_call(call, step)
        for result in mappings(at(step, "observation", "results")):
            if result.get("content") in ("completed", "failed") and "extra" not in result:
                result["extra"] = {"is_error": result["content"] == "failed"}
    read_document({"steps": []} | document, files, name, trial)
    _read_ending(lines, trial)


def _name_mcp_call(call: Json, step: Json) -> None:
    """The library leaves the tool's name, its arguments and its error in one object."""
    item = mapping(call.get("arguments"))
    call["function_name"] = f"mcp__{text(item.get('server'))}__{text(item.get('tool'))}"
    call["arguments"] = item.get("arguments")
    error = at(item, "error", "message")
    step["observation"] = [
        {"content": error or at(item, "result", "content"), "extra": {"is_error": bool(error)}}
    ]


def _read_ending(lines: list[Json], trial: Trial) -> None:
    events = [mapping(line.get("payload")) or line for line in reversed(lines[-LAST_LINES:])]
    events = [event for event in events if event.get("type") != "token_count"]
    # A rollout closes even a failed turn with task_complete.
    if len(events) > 1 and events[0].get("type") == "task_complete" and events[1].get("type") == "error":
        del events[0]
    last = events[0] if events else {}
    match last.get("type"):
        case "turn.failed" | "error" | "stream_error":
            trial.stop_detail = text(at(last, "error", "message") or last.get("message"))
            trial.stop = stop_of_error(trial.stop_detail)
        case "turn_aborted":
            trial.stop, trial.stop_detail = Stop.CANCELLED, text(last.get("reason"))
        case "turn.completed" | "task_complete":
            trial.stop = Stop.FINISHED


ROLLOUT = LogFormat(
    mark=re.compile(r'"type":\s*"session_meta"'),
    names=re.compile(r"sessions/(?:[^/]+/)*rollout-[^/]+\.jsonl"),
    read=_read_rollout,
    add_parts=codex_history.add_parent,
    read_ending=lambda edges, trial: _read_ending(last_lines(edges), trial),
)
EVENTS = LogFormat(
    mark=re.compile(r'"type":\s*"thread\.started"'),
    names=re.compile(r"codex\.txt"),
    read=_read_events,
    read_ending=lambda edges, trial: _read_ending(last_lines(edges), trial),
)
