"""SWE-agent's .traj files."""

import re

from store.readers.atif import read_document
from store.readers.files import Files, Unreadable
from store.readers.format import LogFormat
from store.readers.stops import read_exit_status, set_exit_status
from store.readers.values import Json, at, mapping, mappings, name, parsed, text
from store.records import Trial


def _read(files: Files, source: str, trial: Trial) -> None:
    log = files.json(source)
    if not isinstance(log.get("trajectory"), list):
        raise Unreadable(f"{source}: not a trajectory: it has no list of actions")
    actions, config = mappings(log["trajectory"]), _object(log.get("replay_config"))
    agent = {
        "name": "swe-agent",
        "version": at(log, "info", "swe_agent_version"),
        "model_name": at(config, "agent", "model", "name"),
        "extra": {"cwd": _object(actions[0].get("state")).get("working_dir") if actions else None},
    }
    stats = mapping(at(log, "info", "model_stats"))
    totals = {
        "total_prompt_tokens": stats.get("tokens_sent"),
        "total_completion_tokens": stats.get("tokens_received"),
        # total_cost runs on across all the instances of a batch.
        "total_cost_usd": stats.get("instance_cost"),
    }
    steps = [*_opening(mappings(log.get("history"))), *map(_reply, actions)]
    read_document({"agent": agent, "steps": steps, "final_metrics": totals}, files, source, trial)
    trial.task = name(at(config, "problem_statement", "id"))
    set_exit_status(text(at(log, "info", "exit_status")), trial)


def _object(value: object) -> Json:
    """Some versions keep these as JSON text."""
    return mapping(parsed(value) if isinstance(value, str) else value)


def _opening(history: list[Json]) -> list[Json]:
    steps = []
    for message in history:
        if message.get("is_demo"):
            continue
        if message.get("role") == "assistant":
            break
        steps.append({"source": message.get("role"), "message": message.get("content")})
    return steps


def _reply(entry: Json) -> Json:
    action = text(entry.get("action")).strip()
    return {
        "source": "agent",
        "message": entry.get("thought") or entry.get("response"),
        "tool_calls": [{"function_name": "bash", "arguments": {"raw_action": action}}] if action else [],
        "observation": [{"content": entry.get("observation")}],
    }


FORMAT = LogFormat(
    mark=re.compile(
        r'"trajectory":\s*\[\s*(?:\{\s*"(?:action|thought|response|observation)"|\]\s*,\s*"history")'
        # With its keys in another order, the start of the list may lie deep inside the file.
        r'|"model_stats":\s*\{[^{}]{0,400}"tokens_sent"|"thought":\s*"(?:[^"\\]++|\\.)*+"\s*\}\s*\]\s*\}\s*\Z'
    ),
    names=re.compile(r"swe-agent\.trajectory\.json|(?:[^/]+/)*[^/]+\.traj"),
    read=_read,
    read_ending=read_exit_status,
)
