"""Where harnesses keep each thing in a row. The user's `[rows]` setting comes before the usual names."""

from typing import Any

from store.readers.native import openhands
from store.readers.native.chat import messages_in, role_of
from store.readers.result import reward_of
from store.readers.values import Json, at, count, mapping, mappings, name, number, parsed, text
from store.records.row_fields import RowFields

_NAMES = {
    "messages": """messages result.messages conversation conversations traj trajectory history chat
        chat_history message_history transcript dialogue turns items""",
    "prompt": """prompt responses_create_params.input input responses_create_params.metadata.problem_statement
        question instruction""",
    "completion": "completion response.output output response",
    "reward": """reward reward_info.reward score resolved is_resolved report.resolved
        test_result.report.resolved test_result.resolved success passed pass solved correct is_correct
        total_reward final_reward acc result.reward metrics.reward metadata.reward rewards scores""",
    "task": """instance_id task_id example_id problem_id question_id query_id query_index task_name task_index
        responses_create_params.metadata.instance_id _ng_task_index metadata.instance_id metadata.task_id
        task.key task.id task.data.name task.data.idx""",
    "attempt": """trial attempt epoch _ng_rollout_index rollout_index sample_index attempt_index trial_index
        rollout_id""",
    "model": """model model_name response.model responses_create_params.model metadata.llm_config.model
        metadata.llm.model metadata.model agent.config.model""",
    "agent": "agent agent_name agent_ref.name agent.name",
    "error": "error exception info.error response.error error_kind errors",
    "usage": "usage token_usage response.usage metrics.accumulated_token_usage",
    "cost": "cost cost_usd total_cost agent_cost result.agent_cost metrics.accumulated_cost",
    "seconds": "duration duration_s result.duration agent_run_time",
    "milliseconds": "total_ms timing.total_ms duration_ms",
    "started": "start_time started_at result.start_time",
    "stop": """termination_reason result.termination_reason stop_condition stop_reason finish_reason
        exit_status response.incomplete_details.reason agent_error_kind""",
    "tools": "tools tool_defs oai_tools info.oai_tools responses_create_params.tools",
}
_PATHS = {what: [path.split(".") for path in names.split()] for what, names in _NAMES.items()}
WHOLE = {"nodes", "traces"} | {
    path[0] for key in ("messages", "prompt", "completion") for path in _PATHS[key]
}
"""Keys whose lists are one run's messages."""
WHOLE -= {"items", "conversations"}  # These may as well list runs.
_WORDS = dict.fromkeys(("true", "yes", "pass", "passed", "success", "resolved", "correct", "c"), 1.0)
_WORDS |= dict.fromkeys(
    ("false", "no", "fail", "failed", "failure", "unresolved", "incorrect", "i", "n"), 0.0
)
_WORDS["p"] = 0.5


def values(row: Json, what: str, fields: RowFields) -> list[Any]:
    given = getattr(fields, what, "")
    found = [row.get(given, at(row, *given.split(".")))] if given else []
    found += [at(row, *path) for path in _PATHS[what] if path[0] in row]
    return [value for value in found if value is not None and value != ""]


def named(row: Json, what: str, fields: RowFields) -> str | None:
    return next(filter(None, map(_name, values(row, what, fields))), None)


def _name(value: object) -> str | None:
    """A table with a gap in a column of ids writes 12 as 12.0."""
    return name(int(value) if isinstance(value, float) and value.is_integer() else value)


def task_in(row: Json, fields: RowFields) -> str | None:
    """In verifiers' rows, `task` names the whole set. Elsewhere, `id` may name the run."""
    last = ("id",) if "completion" in row and "id" in row else ("task", "id", "sample_id", "idx", "index")
    return named(row, "task", fields) or next(filter(None, (_name(row.get(key)) for key in last)), None)


def score(value: object) -> float | None:
    if isinstance(value, dict):
        return reward_of({key: score(each) for key, each in value.items() if not isinstance(each, dict)})
    return _WORDS.get(text(value).lower(), number(value))


def reward_in(row: Json, fields: RowFields) -> float | None:
    return next((known for known in map(score, values(row, "reward", fields)) if known is not None), None)


def flattened(value: object) -> Json:
    """A row as an object with its messages in a list."""
    if isinstance(value, list):
        return {"messages": value}
    row = mapping(value)
    if len(traces := mappings(row.get("traces"))) == 1:
        row = row | traces[0]
    if nodes := mappings(row.get("nodes")):
        # verifiers 1 keeps a tree of messages, and weighted rewards.
        path, place = [], len(nodes) - 1
        while place >= 0:
            path.append(nodes[place].get("message"))
            parent = count(nodes[place].get("parent"))
            place = parent if parent is not None and parent < place else -1
        parts = [
            (number(at(r, "score")), number(at(r, "weight"))) for r in mapping(row.get("rewards")).values()
        ]
        known = [part * (1 if weight is None else weight) for part, weight in parts if part is not None]
        row = row | {"messages": path[::-1], "reward": sum(known) if known else None}
    return row


def conversation_in(row: Json, fields: RowFields) -> list[Json]:
    """One list, or a prompt and what followed it."""
    messages = next(filter(None, map(_listed, values(row, "messages", fields))), [])
    prompts = values(row, "prompt", fields)
    if not has_reply(messages):
        # Plain text under such a name could be anything, unless it answers a prompt and was scored.
        scored = bool(messages or prompts) and reward_in(row, fields) is not None
        replies = _first(values(row, "completion", fields), "assistant", scored)
        messages = (messages or _first(prompts, "user", bool(replies))) + replies
    elif (fields.prompt and fields.prompt in row) or not any(
        role_of(message) == "user" for message in messages
    ):
        messages = _first(prompts, "user", True) + messages
    system = (
        row.get("system") or row.get("system_prompt") or at(row, "responses_create_params", "instructions")
    )
    if system and messages and role_of(messages[0]) != "system":
        return [{"role": "system", "content": system}, *messages]
    return messages


def has_reply(messages: list[Json]) -> bool:
    return any(role_of(message) == "assistant" for message in messages)


def _listed(value: object) -> list[Json]:
    if isinstance(value, str) and value.startswith("["):
        value = parsed(value)
    events = openhands.events_in(value)
    return openhands.messages_of(events) if events else messages_in(value)


def _first(candidates: list[Any], role: str, or_text: bool) -> list[Json]:
    for value in candidates:
        if messages := messages_in([value] if isinstance(value, dict) else value):
            return messages
        if or_text and isinstance(value, str):
            return [{"role": role, "content": value}]
    return []
