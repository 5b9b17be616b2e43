"""mini-swe-agent's list of messages, in versions 1 and 2."""

import re

from store.readers.atif import read_document
from store.readers.files import Files, Unreadable
from store.readers.format import LogFormat
from store.readers.native.chat import role_of, steps_of
from store.readers.stops import read_exit_status, set_exit_status
from store.readers.values import Json, at, count, mapping, mappings, name, number, text
from store.records import Stop, Trial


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
        {"agent": agent, "steps": steps_of(_plain(mappings(log["messages"]))), "final_metrics": totals},
        files,
        source,
        trial,
    )
    trial.task = name(log.get("instance_id"))
    set_exit_status(text(info.get("exit_status")), trial)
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


def _plain(messages: list[Json]) -> list[Json]:
    """With what it keeps under `extra` in the usual places. Version 1 gives a result as the user's words."""
    plain: list[Json] = []
    for message in messages:
        extra = mapping(message.get("extra"))
        response = mapping(extra.get("response")) or message
        choice = next(iter(mappings(response.get("choices"))), {})
        reply = mapping(choice.get("message"))
        facts = {key: extra.get(key) or message.get(key) for key in ("timestamp", "cost")} | {
            "returncode": extra.get("returncode"),
            "usage": response.get("usage"),
            "finish_reason": choice.get("finish_reason"),
            "reasoning": reply.get("reasoning_content") or reply.get("reasoning"),
        }
        if message.get("object") == "response":
            plain += [
                {"role": "assistant"} | item | facts for item in mappings(message.get("output")) or [{}]
            ]
        elif plain and role_of(plain[-1]) == "assistant" != role_of(message):
            plain.append(message | facts | {"role": "tool"})
        elif message.get("role") != "exit":
            plain.append(message | facts)
    return plain


FORMAT = LogFormat(
    mark=re.compile(r'"(?:trajectory_format":\s*"mini-swe-agent|mini_version":)'),
    names=re.compile(r"mini-swe-agent\.trajectory\.json|[^/]+\.traj\.json"),
    read=_read,
    read_ending=read_exit_status,
)
