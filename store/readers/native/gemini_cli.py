"""Gemini CLI's sessions: one object, or since version 0.40 a line for each change to it."""

import re

from store.readers.atif import read_document
from store.readers.files import Files
from store.readers.format import LogFormat
from store.readers.values import Json, at, content, count, identifier, mapping, mappings, text, total
from store.records import Trial, stop_of_error

_SOURCES = {"user": "user", "gemini": "agent"}
_FAILED = {"success": False, "error": True, "cancelled": True}


def _read(files: Files, source: str, trial: Trial) -> None:
    messages = _replayed(files.lines(source) if source.endswith(".jsonl") else [files.json(source)])
    read_document(
        {"agent": {"name": "gemini-cli"}, "steps": list(map(_step, messages))}, files, source, trial
    )
    if messages and messages[-1].get("type") == "error":
        trial.stop_detail = content(messages[-1].get("content"))
        trial.stop = stop_of_error(trial.stop_detail)


def _replayed(records: list[Json]) -> list[Json]:
    """A message is written again each time that it grows."""
    messages: dict[object, Json] = {}
    for record in records:
        if "$rewindTo" in record:
            while messages and messages.popitem()[0] != identifier(record["$rewindTo"]):
                pass
        elif isinstance(listed := record.get("messages", at(record, "$set", "messages")), list):
            messages = {identifier(each.get("id")) or id(each): each for each in mappings(listed)}
        elif "type" in record:
            known = messages.setdefault(identifier(record.get("id")) or id(record), {})
            known |= record | {"type": known.get("type", record["type"])}
    return list(messages.values())


def _step(message: Json) -> Json:
    tokens, calls = mapping(message.get("tokens")), mappings(message.get("toolCalls"))
    thoughts = mappings(message.get("thoughts"))
    return {
        "source": _SOURCES.get(text(message.get("type"))),
        "timestamp": message.get("timestamp"),
        "model_name": message.get("model"),
        "message": message.get("content"),
        "reasoning_content": [
            f"{text(each.get('subject'))}: {text(each.get('description'))}" for each in thoughts
        ],
        "tool_calls": [call | {"arguments": call.get("args")} for call in calls],
        "observation": [_result(call) for call in calls if call.get("result")],
        "metrics": {
            "prompt_tokens": tokens.get("input"),
            "completion_tokens": total([count(tokens.get("output")), count(tokens.get("thoughts"))]),
        },
    }


def _result(call: Json) -> Json:
    parts = call["result"] if isinstance(call["result"], list) else [call["result"]]
    responses = [mapping(at(part, "functionResponse", "response")) for part in parts]
    said = [response.get("output", response.get("error", response)) for response in responses if response]
    failed = _FAILED.get(text(call.get("status")))
    # A command that ran and failed is a success to the tool. Its exit code is in the text.
    flag = None if failed is False and at(call, "args", "command") else failed
    return {"source_call_id": call.get("id"), "content": said or parts, "extra": {"is_error": flag}}


FORMAT = LogFormat(
    mark=re.compile(r'"projectHash":\s*"'),
    names=re.compile(r"gemini-cli\.trajectory\.jsonl?"),
    read=_read,
)
