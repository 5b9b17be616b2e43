"""OpenHands' events, as in a row's `history` or a saved trajectory."""

import re

from store.readers.atif import read_document
from store.readers.exit_codes import NOT_ENDED
from store.readers.files import Files
from store.readers.format import LogFormat
from store.readers.native.chat import role_of, steps_of
from store.readers.values import Json, at, identifier, mapping, mappings, text
from store.records import Trial, stop_of_error

_TOOLS = {"run": "execute_bash", "run_ipython": "execute_ipython_cell"}
_NO_CALLS = ("recall", "change_agent_state", "null", "condensation", "condensation_request")


def events_in(history: object) -> list[Json]:
    """Old versions keep pairs of an action and its observation. Empty for any other list."""
    listed = history if isinstance(history, list) else []
    events = mappings([each for item in listed for each in (item if isinstance(item, list) else [item])])
    return events if any(map(_is_event, events)) else []


def _is_event(event: Json) -> bool:
    if role_of(event):
        return False
    return ("action" in event and "args" in event) or text(event.get("kind")).endswith("Event")


def messages_of(events: list[Json]) -> list[Json]:
    messages = []
    for event in events:
        convert = _of_sdk if "kind" in event else _of_action if "action" in event else _of_observation
        if message := convert(event):
            messages.append(message | {"timestamp": event.get("timestamp")})
    return messages


def _of_action(event: Json) -> Json:
    action, arguments = text(event["action"]), mapping(event.get("args"))
    if action in ("message", "system"):
        role = "system" if action == "system" else event.get("source")
        return {"role": role, "content": arguments.get("content") or event.get("message")}
    if action in _NO_CALLS or event.get("source") == "user":
        return {}
    about = mapping(event.get("tool_call_metadata"))
    response = mapping(about.get("model_response"))
    reply = mapping(next(iter(mappings(response.get("choices"))), {}).get("message"))
    # The model's own arguments. The event's have the harness's defaults and names.
    written = (
        call for call in mappings(reply.get("tool_calls")) if call.get("id") == about.get("tool_call_id")
    )
    function = next(written, {}).get("function") or {
        "name": about.get("function_name") or _TOOLS.get(action, action),
        "arguments": {
            key: value for key, value in arguments.items() if key != "thought" and value is not None
        },
    }
    said = "" if action == "think" else arguments.get("thought")
    return {
        "role": "assistant",
        "content": said or (reply.get("content") if action == "finish" else None),
        "reasoning_content": reply.get("reasoning_content"),
        "tool_calls": [{"id": f"event {identifier(event.get('id'))}", "function": function}],
        "usage": response.get("usage"),
    }


def _of_observation(event: Json) -> Json:
    kind, extras = event.get("observation"), mapping(event.get("extras"))
    if kind in (None, "null", "recall", "agent_state_changed"):
        return {}
    code = mapping(extras.get("metadata")).get("exit_code", extras.get("exit_code"))
    return {
        "role": "system" if event.get("cause") is None and kind == "error" else "tool",
        "tool_call_id": f"event {identifier(event.get('cause'))}",
        "content": event.get("content"),
        "is_error": kind in ("error", "user_rejected") or None,
        "exit_code": None if code == NOT_ENDED else code,
    }


def _of_sdk(event: Json) -> Json:
    """The events of OpenHands 1, which name their `kind`."""
    kind, seen = event["kind"], mapping(event.get("observation"))
    if kind == "SystemPromptEvent":
        return {"role": "system", "content": event.get("system_prompt")}
    if kind == "MessageEvent":
        return mapping(event.get("llm_message"))
    if kind == "ActionEvent":
        return {
            "role": "assistant",
            "content": event.get("thought"),
            "reasoning_content": event.get("reasoning_content"),
            "tool_calls": [event.get("tool_call")],
        }
    if "tool_call_id" not in event:
        return {}
    code = seen.get("exit_code", at(seen, "metadata", "exit_code"))
    return {
        "role": "tool",
        "tool_call_id": event["tool_call_id"],
        "content": seen.get("content") or seen.get("output") or event.get("rejection_reason"),
        "error": event.get("error"),
        "is_error": seen.get("is_error") or kind != "ObservationEvent" or None,
        "exit_code": None if code == NOT_ENDED else code,
    }


def _read(files: Files, source: str, trial: Trial) -> None:
    events = files.lines(source)
    read_document(
        {"agent": {"name": "openhands"}, "steps": steps_of(messages_of(events))}, files, source, trial
    )
    models = (text(at(event, "tool_call_metadata", "model_response", "model")) for event in events)
    trial.model = next(filter(None, models), None)
    if events and at(events[-1], "extras", "agent_state") == "error":
        trial.stop_detail = text(at(events[-1], "extras", "reason"))
        trial.stop = stop_of_error(trial.stop_detail)


FORMAT = LogFormat(
    # The first event's own fields, with no list opened before them as a row's `history` would be.
    mark=re.compile(
        r"\A\s*+(?:\[\s*+|(?=[^\n]*+\n\{))"
        r'\{(?=(?:[^"\[{]|"(?:[^"\\]++|\\.)*+"){0,400}?"source":\s*"(?:agent|user|environment)")'
        r'(?:[^"\[{]|"(?:[^"\\]++|\\.)*+"){0,400}?"(?:(?:action|observation)":\s*"|kind":\s*"\w+Event"|system_prompt":)'
    ),
    names=re.compile(r"openhands\.trajectory\.json"),
    read=_read,
)
