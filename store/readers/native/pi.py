"""pi's session files."""

import re

from store.readers.atif import read_document
from store.readers.files import Files
from store.readers.format import LogFormat
from store.readers.native.chat import steps_of
from store.readers.values import Json, identifier, mapping, text
from store.records import Trial, stop_of_error


def _read(files: Files, source: str, trial: Trial) -> None:
    lines = files.lines(source)
    header = next((line for line in lines if line.get("type") == "session"), {})
    messages = [message for line in _branch(lines) if (message := _message(line))]
    last = next((message for message in reversed(messages) if message.get("role") == "assistant"), {})
    model = last.get("model") or header.get("modelId")
    agent = {"name": "pi", "model_name": model, "extra": {"cwd": header.get("cwd")}}
    read_document({"agent": agent, "steps": steps_of(messages)}, files, source, trial)
    if last.get("stopReason") == "error":
        trial.stop_detail = text(last.get("errorMessage"))
        trial.stop = stop_of_error(trial.stop_detail)


def _branch(lines: list[Json]) -> list[Json]:
    """A newer session is a tree. The conversation is the path that leads to its last entry."""
    entries = {identifier(line.get("id")): line for line in lines if "parentId" in line}
    places = {id(line): place for place, line in enumerate(lines)}
    path, entry = [], next(reversed(entries.values()), None)
    while entry:
        path.append(entry)
        entries.pop(identifier(entry.get("id")))
        parent = entry.get("parentId")
        entry = entries.get(identifier(parent))
        if parent and not entry:
            # A broken line must not cost all those before it.
            return lines[: places[id(path[-1])]] + path[::-1]
    return path[::-1] or lines


def _message(line: Json) -> Json:
    if line.get("type") in ("compaction", "branch_summary", "custom_message"):
        said = line.get("summary") or line.get("content")
        return {"role": "system", "content": said, "timestamp": line.get("timestamp")}
    message = mapping(line.get("message")) if line.get("type") == "message" else {}
    if message.get("role") == "bashExecution":
        # The person ran this, not the agent.
        message = {
            "role": "user",
            "content": f"! {text(message.get('command'))}\n{text(message.get('output'))}",
        }
    return message and message | {"timestamp": line.get("timestamp")}


FORMAT = LogFormat(
    mark=re.compile(r'\A\s*\{(?=[^\n]{0,2000}"type":\s*"session")[^\n]{0,2000}"cwd":'),
    names=re.compile(r"pi/sessions/[^/]+\.jsonl"),
    read=_read,
)
