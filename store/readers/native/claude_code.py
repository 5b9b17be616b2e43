"""Claude Code's session files, and the stream that it prints with `--output-format stream-json`."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable
from pathlib import Path

from store.readers import tree
from store.readers.atif import read_document
from store.readers.compression import plain_name
from store.readers.files import Files, Unreadable
from store.readers.format import LogFormat
from store.readers.native import claude_history
from store.readers.native.library import LAST_LINES, convert, last_lines, mend_usage
from store.readers.stops import stop_named
from store.readers.values import Json, at, count, mapping, mappings, text
from store.records import Source, Stop, Trial, stop_of_error


def _read_session(files: Files, name: str, trial: Trial) -> None:
    written = files.lines(name)
    lines = claude_history.own_lines(files, name, written, trial)
    # A resumed session repeats its earlier lines.
    lines = list({text(line.get("uuid")) or number: line for number, line in enumerate(lines)}.values())
    has_main = any("message" in line and not line.get("isSidechain") for line in lines)
    threads = _threads(
        lines,
        lambda line: text(line.get("agentId")) or "subagent" if has_main and line.get("isSidechain") else "",
    )
    folder = name.removesuffix(".jsonl") + "/subagents/"
    for part in files.names():
        if part.startswith(folder) and part.endswith(".jsonl"):
            try:
                threads[Path(part).stem.removeprefix("agent-")] = files.lines(part)
            except Unreadable as error:
                files.note(error)
    _drop_inherited(threads, {id for line in written if not line.get("isSidechain") for id in _ids(line)})
    _read(files, name, threads, [], trial)
    last = next((line for line in reversed(threads[""]) if line.get("type") == "assistant"), {})
    if last.get("isApiErrorMessage"):
        words = [step.message for step in trial.steps if step.source is Source.AGENT and step.parent is None]
        trial.stop_detail = "".join(words[-1:])
        trial.stop = stop_of_error(trial.stop_detail)


def _drop_inherited(threads: dict[str, list[Json]], seen: set[str]) -> None:
    """A subagent that is forked, or that compacts the session, opens with a copy of its parent's lines."""
    for thread, lines in threads.items():
        if thread:
            lines[:] = [line for line in lines if seen.isdisjoint(_ids(line))]
        seen.update(*map(_ids, lines))


def _ids(line: Json) -> set[str]:
    return {text(line.get("uuid")), text(line.get("requestId"))} - {""}


def _read_stream(files: Files, name: str, trial: Trial) -> None:
    read_events(files, name, files.lines(name), trial)


def read_events(files: Files, name: str, lines: list[Json], trial: Trial) -> None:
    start = next(
        (line for line in lines if line.get("subtype") == "init"), {"type": "system", "subtype": "init"}
    )
    threads = _threads(lines, lambda line: text(line.pop("parent_tool_use_id", None)))
    _read(files, name, threads, [start], trial)
    trial.tools = [text(tool) for tool in start["tools"]] if isinstance(start.get("tools"), list) else []
    if "Task" in trial.tools:
        # It is listed under its former name and called by its new one.
        trial.tools.append("Agent")
    _read_ending(lines, trial)


def _threads(lines: list[Json], thread_of: Callable[[Json], str]) -> dict[str, list[Json]]:
    """The main thread is the one with no name."""
    threads: dict[str, list[Json]] = defaultdict(list, {"": []})
    for line in lines:
        threads[thread_of(line)].append(line)
    return threads


def _read(files: Files, name: str, threads: dict[str, list[Json]], start: list[Json], trial: Trial) -> None:
    """`start` holds the stream's first line, which each of its threads needs."""
    kind = "claude-code-stream" if start else "claude-code-transcript"
    spawned = _mend_call_ids(threads[""])
    document = _convert(name, start + threads.pop(""), kind)
    parts = document["subagent_trajectories"] = []
    for thread, lines in threads.items():
        if any("message" in line for line in lines):
            _mend_call_ids(lines)
            parts.append(_convert(name, start + lines, kind) | {"trajectory_id": thread})
    for step in mappings(document.get("steps")):
        results = step.setdefault("observation", {}).setdefault("results", [])
        for call in mappings(step.get("tool_calls")):
            call_id = text(call.get("tool_call_id"))
            if (thread := spawned.get(call_id, call_id)) in threads:
                results.append(
                    {"source_call_id": call_id, "subagent_trajectory_ref": [{"trajectory_id": thread}]}
                )
    read_document(document, files, name, trial)


def _convert(name: str, lines: list[Json], kind: str) -> Json:
    """The library drops each reply's stop reason, and a result's time and its flag when it is no error."""
    lines = [line for line in lines if isinstance(line.get("message", {}), dict)]
    for line in lines:
        mend_usage(line.get("message"), "usage")
    document = convert(name, lines, kind)
    document.setdefault("steps", [])
    reasons: dict[object, object] = {}
    for number, line in enumerate(lines):
        if line.get("type") == "assistant" and isinstance(at(line, "message", "content"), str | list):
            reply = text(at(line, "message", "id")) or number
            reasons[reply] = at(line, "message", "stop_reason") or reasons.get(reply)
    times = {
        text(block.get("tool_use_id")): text(line.get("timestamp"))
        for line in lines
        if line.get("type") == "user"
        for block in mappings(at(line, "message", "content"))
    }
    replies = [step for step in document["steps"] if step["source"] == "agent"]
    for step, reason in zip(replies, reasons.values(), strict=False):
        answered = [
            times.get(text(call.get("tool_call_id")), "") for call in mappings(step.get("tool_calls"))
        ]
        step["extra"] = {
            "stop_reason": reason,
            "answered_at": max(answered) if answered and all(answered) else None,
        }
        for result in mappings(at(step, "observation", "results")):
            result.setdefault("content", "")
            result.setdefault("extra", {"is_error": False})
    return document


def _mend_call_ids(lines: list[Json]) -> dict[str, str]:
    """Some models reuse call ids, and the library would give every such call the last result.

    Returns the subagent that each call started.
    """
    uses: Counter[str] = Counter()
    spawned = {}
    for line in lines:
        for block in mappings(at(line, "message", "content")):
            key = "id" if block.get("type") == "tool_use" else "tool_use_id"
            if call_id := text(block.get(key)):
                uses[call_id] += key == "id"
                block[key] = call_id if uses[call_id] < 2 else f"{call_id}#{uses[call_id]}"
                if agent := text(at(line, "toolUseResult", "agentId")):
                    spawned[block[key]] = agent
    return spawned


def _read_ending(lines: list[Json], trial: Trial) -> None:
    lines = lines[-LAST_LINES:][::-1]
    if lines and lines[0].get("subtype") == "api_retry":
        # The run was ended while it still waited for the model.
        last = lines[0]
        trial.stop = Stop.MODEL_ERROR
        trial.stop_detail = text(
            f"api_retry {last.get('attempt')}: {last.get('error_status')} {last.get('error')}"
        )
    last = next((line for line in lines if line.get("type") in ("result", "assistant", "user")), {})
    if last.get("type") != "result":
        return
    subtype, words = text(last.get("subtype")), text(last.get("result"))
    if stop := stop_named(subtype):
        trial.stop, trial.stop_detail = stop, subtype
    elif last.get("is_error") and words:
        trial.stop, trial.stop_detail = stop_of_error(words), words
    elif subtype == "success":
        trial.stop = trial.stop or stop_named(text(last.get("stop_reason"))) or Stop.FINISHED
    windows = [count(at(usage, "contextWindow")) or 0 for usage in mapping(last.get("modelUsage")).values()]
    trial.context_window = trial.context_window or max(windows, default=0) or None


def _add_parts(files: Files, name: str) -> None:
    files.relate(name, claude_history.relatives(files, name))
    folder = name.removesuffix(".jsonl") + "/subagents"
    if Path(files.folder, folder).resolve() == Path(files.folder, folder):
        for part in map(plain_name, tree.names(f"{files.folder}/{folder}")):
            if part.endswith(".jsonl") and not part.startswith("._"):
                files.add(f"{folder}/{part}")


SESSION = LogFormat(
    mark=re.compile(r'"isSidechain":\s*(?:true|false)'),
    names=re.compile(r"sessions/projects/[^/]+/(?!agent-)[^/]+\.jsonl"),
    read=_read_session,
    add_parts=_add_parts,
)
STREAM = LogFormat(
    mark=re.compile(r'"parent_tool_use_id":|"claude_code_version":'),
    names=re.compile(r"claude-code\.txt"),
    read=_read_stream,
    read_ending=lambda edges, trial: _read_ending(last_lines(edges), trial),
)
