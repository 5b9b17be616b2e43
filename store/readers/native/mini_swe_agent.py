"""mini-swe-agent's list of messages, in versions 1 and 2."""

import re
from datetime import UTC, datetime

from store.readers.atif import read_document
from store.readers.files import Files, Unreadable
from store.readers.format import LogFormat
from store.readers.stops import stop_named
from store.readers.values import Json, at, content, count, mapping, mappings, name, number, text
from store.records import Stop, Trial, stop_of_error

_EXIT_STATUS = re.compile(r'"exit_status":\s*"(\w{1,100})"')
_SERVER_ERROR = re.compile(
    "API|RateLimit|BadRequest|Authentication|InternalServer|ServiceUnavailable|Retry|Context"
)


def _read(files: Files, source: str, trial: Trial) -> None:
    log = files.json(source)
    if not isinstance(log.get("messages"), list):
        raise Unreadable(f"{source}: not a trajectory: it has no list of messages")
    info = mapping(log.get("info"))
    agent = {
        "name": "mini-swe-agent",
        "version": info.get("mini_version"),
        "model_name": at(info, "config", "model", "model_name"),
        "extra": {"cwd": at(info, "config", "environment", "cwd")},
    }
    totals = {"total_cost_usd": at(info, "model_stats", "instance_cost")}
    read_document(
        {"agent": agent, "steps": _steps(mappings(log["messages"])), "final_metrics": totals},
        files,
        source,
        trial,
    )
    trial.task = name(log.get("instance_id"))
    _set_stop(text(info.get("exit_status")), trial)
    limit = number(at(info, "config", "agent", "cost_limit"))
    rounds, calls = (
        count(at(info, "config", "agent", "step_limit")),
        count(at(info, "model_stats", "api_calls")),
    )
    if (
        trial.stop is Stop.ROUNDS
        and limit
        and (trial.cost_usd or 0) >= limit
        and not (rounds and (calls or 0) >= rounds)
    ):
        trial.stop = Stop.COST


def _steps(messages: list[Json]) -> list[Json]:
    steps: list[Json] = []
    for message in messages:
        role = message.get("role")
        if role == "assistant" or message.get("object") == "response":
            steps.append(_reply(message))
        elif steps and steps[-1]["source"] == "agent" and (role != "user" or not steps[-1]["observation"]):
            result = {
                "source_call_id": message.get("tool_call_id", message.get("call_id")),
                "content": message.get("content", message.get("output")),
                "extra": {"returncode": at(message, "extra", "returncode")},
            }
            steps[-1]["observation"].append(result)
            steps[-1]["extra"]["answered_at"] = _time(message)
        elif role != "exit":
            steps.append({"source": role, "message": message.get("content")})
    return steps


def _time(message: Json) -> str | None:
    seconds = number(at(message, "extra", "timestamp") or message.get("timestamp"))
    return datetime.fromtimestamp(seconds, UTC).isoformat() if seconds and 0 < seconds < 1e10 else None


def _reply(message: Json) -> Json:
    """A chat completion, or a reply of OpenAI's Responses API, whose parts are under `output`."""
    response = mapping(at(message, "extra", "response")) or message
    choice = next(iter(mappings(response.get("choices"))), {})
    usage, parts = mapping(response.get("usage")), mappings(message.get("output"))
    said = [content(part.get("content")) for part in parts if part.get("type") == "message"]
    thought = [content(part.get("summary")) for part in parts if part.get("type") == "reasoning"]
    calls = [part | {"id": part.get("call_id")} for part in parts if part.get("type") == "function_call"]
    return {
        "source": "agent",
        "timestamp": _time(message),
        "message": message.get("content") or said,
        "reasoning_content": message.get("reasoning_content")
        or at(choice, "message", "reasoning_content")
        or at(choice, "message", "reasoning")
        or thought,
        "tool_calls": message.get("tool_calls") or calls,
        "observation": [],
        "metrics": {
            "prompt_tokens": usage.get("prompt_tokens", usage.get("input_tokens")),
            "completion_tokens": usage.get("completion_tokens", usage.get("output_tokens")),
            "cost_usd": at(message, "extra", "cost"),
        },
        "extra": {"finish_reason": choice.get("finish_reason")},
    }


def _set_stop(status: str, trial: Trial) -> None:
    """The status is the name of the exception that ended the loop."""
    stop = Stop.ROUNDS if status == "LimitsExceeded" else stop_named(status)
    if stop is None and _SERVER_ERROR.search(status):
        stop = stop_of_error(status)
    if status:
        trial.stop, trial.stop_detail = stop, status


def _read_ending(edges: str, trial: Trial) -> None:
    if status := _EXIT_STATUS.search(edges):
        _set_stop(status[1], trial)


FORMAT = LogFormat(
    mark=re.compile(r'"(?:trajectory_format":\s*"mini-swe-agent|mini_version":)'),
    names=re.compile(r"mini-swe-agent\.trajectory\.json|[^/]+\.traj\.json"),
    read=_read,
    read_ending=_read_ending,
)
