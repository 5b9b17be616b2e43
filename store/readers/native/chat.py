"""A list of messages as ATIF steps: OpenAI's chat and Responses forms, Anthropic's blocks, and their kin."""

import re
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import UTC, datetime

from store.readers.values import Json, at, content, count, identifier, mapping, mappings, parsed, text, total

_AGENT = ("assistant", "gpt", "ai", "model", "agent")
_RESULT = ("tool", "function", "toolresult", "tool_result", "observation", "environment", "ipython")
_KINDS = (*_AGENT, *_RESULT, "user", "human", "system", "message", "reasoning")
_CALL_BLOCKS = ("tool_use", "server_tool_use", "mcp_tool_use", "toolCall")
_THOUGHT_BLOCKS = ("thinking", "reasoning", "redacted_thinking")
# Beside `input_tokens`, these are not part of it.
_CACHE = (
    "cache_read_input_tokens", "cache_creation_input_tokens", "input_tokens_cache_read",
    "input_tokens_cache_write", "cacheRead", "cacheWrite",
)  # fmt: skip


_MARKED_CALL = re.compile(r"<tool_call>((?:(?!</?tool_call>).)*+)</tool_call>", re.DOTALL)


def role_of(message: object) -> str:
    """Empty for what is no message."""
    if not isinstance(message, dict):
        return ""
    kind = text(message.get("type"))
    if kind.endswith("_call_output"):
        return "tool"
    if kind == "reasoning" or kind.endswith("_call"):
        return "assistant"
    role = text(message.get("role")) or (text(message.get("from")) if "value" in message else "")
    role = role.strip().lower() or (kind if kind in _KINDS and "content" in message else "")
    return "assistant" if role in _AGENT else "tool" if role in _RESULT else role


def messages_in(value: object) -> list[Json]:
    """Tables often keep the list, or each message, as JSON text. Empty unless it is a list of messages."""
    if isinstance(value, str):
        value = parsed(value) if value.startswith("[") else None
    listed = objects_in(value)
    return listed if any(map(role_of, listed)) else []


def objects_in(value: object) -> list[Json]:
    listed = value if isinstance(value, list) else []
    return mappings([parsed(item) if isinstance(item, str) else item for item in listed])


def tokens_in(usage: object) -> tuple[int | None, int | None]:
    """Input, with the cache, and output."""
    get = mapping(usage).get
    apart = total([count(get(key)) for key in ("input_tokens", "input", *_CACHE)])
    return (
        count(get("prompt_tokens")) or apart,
        count(get("completion_tokens") or get("output_tokens") or get("output")),
    )


def steps_of(messages: list[Json]) -> list[Json]:
    chat = _Chat()
    for message in messages:
        chat.add(message)
    return chat.steps


@dataclass(slots=True)
class _Chat:
    steps: list[Json] = field(default_factory=list)
    _callers: dict[str, Json] = field(default_factory=dict)
    _unfinished: Json | None = None
    """The Responses API gives one reply as several items."""

    def add(self, message: Json) -> None:
        role, said = role_of(message), message.get("content", message.get("value"))
        if role == "assistant":
            self._reply(message, said)
            return
        self._unfinished = None
        if role == "tool":
            for result in mappings(message.get("tool_messages")) or [message]:
                self._result(result)
        elif role:
            parts = said if isinstance(said, list) else [said] if said else []
            results = [part for part in parts if at(part, "type") == "tool_result"]
            for result in results:
                self._result(result)
            words = [part for part in parts if at(part, "type") != "tool_result"]
            # In tau2 the user has tools too. Their calls are not the agent's.
            words += objects_in(message.get("tool_calls"))
            if words or not results:
                self.steps.append({"source": role, "message": words, "timestamp": _time(message)})

    def _reply(self, message: Json, said: object) -> None:
        kind = text(message.get("type"))
        is_call = kind.endswith("_call")
        step = self._unfinished
        if not step or not (is_call or (kind and not step["tool_calls"] and not step["message"])):
            step = {"source": "agent", "timestamp": _time(message), "extra": {}}
            step |= {key: [] for key in ("message", "reasoning_content", "tool_calls", "observation")}
            self.steps.append(step)
        self._unfinished = step
        if is_call:
            self._call(step, message | {"name": message.get("name") or kind.removesuffix("_call")})
        elif kind == "reasoning":
            step["reasoning_content"] += filter(None, [content(said or message.get("summary"))])
        else:
            for part in said if isinstance(said, list) else filter(None, [said or message.get("refusal")]):
                self._block(step, part)
        if thought := message.get("reasoning_content") or message.get("reasoning") or message.get("thinking"):
            step["reasoning_content"] = [content(thought)]
        calls = message.get("tool_calls") or [message.get("function_call")]
        for call in objects_in(parsed(calls) if isinstance(calls, str) else calls):
            self._call(step, call)
        if usage := message.get("usage"):
            prompt, output = tokens_in(usage)
            cost = at(usage, "cost", "total") or message.get("cost")
            step["metrics"] = {"prompt_tokens": prompt, "completion_tokens": output, "cost_usd": cost}
        reason = message.get("finish_reason") or message.get("stop_reason") or message.get("stopReason")
        step["extra"]["stop_reason"] = reason

    def _block(self, step: Json, part: object) -> None:
        block = mapping(part)
        kind = text(block.get("type"))
        if kind in _CALL_BLOCKS:
            self._call(step, block)
            if "result" in block:  # Inspect keeps a server's tool and its result as one block.
                self._result(block | {"content": block["result"]})
        elif kind.endswith("tool_result"):
            self._result(block)
        elif kind in _THOUGHT_BLOCKS:
            thought = None if block.get("redacted") else block.get("thinking") or block.get("reasoning")
            if thought := thought or block.get("summary") or block.get("text"):
                step["reasoning_content"].append(content(thought))
        else:
            step["message"].append(block.get("refusal") if kind == "refusal" else part)

    def _call(self, step: Json, call: Json) -> None:
        inner, call_id = mapping(call.get("function")) or call, call.get("call_id") or call.get("id")
        arguments = next(filter(None, map(inner.get, ("arguments", "input", "args", "action"))), None)
        name = inner.get("name") or call.get("function")
        step["tool_calls"].append({"tool_call_id": call_id, "function_name": name, "arguments": arguments})
        self._callers[identifier(call_id)] = step

    def _result(self, result: Json) -> None:
        call_id = next(
            filter(None, map(result.get, ("tool_call_id", "tool_use_id", "call_id", "toolCallId", "id"))), ""
        )
        said = next((result[key] for key in ("content", "output", "value") if result.get(key)), "")
        step = self._callers.get(identifier(call_id)) if call_id else None
        step = step or next((last for last in self.steps[-1:] if last["source"] == "agent"), None)
        if not step or result.get("requestor") == "user":
            self.steps.append({"source": "system", "message": said, "timestamp": _time(result)})
            return
        if not step["tool_calls"]:
            self._read_markup(step)
        error = result.get("error")
        flags = (error, result.get("is_error"), result.get("isError"), error and True)
        extra = {
            "is_error": next((flag for flag in flags if isinstance(flag, bool)), None),
            "exit_code": result.get("exit_code", result.get("returncode")),
        }
        step["extra"]["answered_at"] = _time(result)
        said = said or at(error, "message") or text(error)
        step["observation"].append({"source_call_id": call_id or None, "content": said, "extra": extra})

    def _read_markup(self, step: Json) -> None:
        """Open models write their calls as text. One that a tool answered was run."""
        words = content(step["message"])
        if calls := objects_in(_MARKED_CALL.findall(words)):
            step["message"] = [_MARKED_CALL.sub("", words).strip()]
            for call in calls:
                self._call(step, call)


def _time(message: Json) -> object:
    """Some write seconds, or milliseconds, since 1970."""
    time = message.get("timestamp")
    if isinstance(time, int | float) and time > 1e9:
        with suppress(OverflowError, ValueError, OSError):
            return datetime.fromtimestamp(time / 1000 if time > 1e11 else time, UTC).isoformat()
    return time
