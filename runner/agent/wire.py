"""Messages and replies in the form of the chat completions API."""

import json
from collections.abc import Iterator, Sequence
from typing import Any

from pydantic import BaseModel, Field
from pydantic_core import from_json

from runner.agent.model import UNPARSED, Message, Reply, Tool
from store.records import Call


class _Function(BaseModel):
    name: str | None = None
    arguments: str | dict[str, Any] | None = None


class _ToolCall(BaseModel):
    function: _Function


class _Said(BaseModel):
    content: str | None = None
    reasoning: str | None = None
    reasoning_content: str | None = None
    tool_calls: list[_ToolCall] | None = None


class _Choice(BaseModel):
    message: _Said
    finish_reason: str | None = None


class _Usage(BaseModel):
    prompt_tokens: int | None = None
    completion_tokens: int | None = None


class _Completion(BaseModel):
    choices: list[_Choice] = Field(min_length=1)
    usage: _Usage | None = None


class _Meta(BaseModel):
    n_ctx: int | None = None


class ListedModel(BaseModel):
    id: str
    owned_by: str | None = None
    max_model_len: int | None = None
    meta: _Meta | None = None

    @property
    def context_window(self) -> int | None:
        return self.max_model_len or (self.meta.n_ctx if self.meta else None)


class ModelList(BaseModel):
    data: list[ListedModel]


def request_of(messages: Sequence[Message], tools: Sequence[Tool]) -> dict[str, Any]:
    request: dict[str, Any] = {
        "messages": [part for number, message in enumerate(messages) for part in _parts(number, message)]
    }
    if tools:
        request["tools"] = [
            {
                "type": "function",
                "function": {"name": t.name, "description": t.description, "parameters": t.parameters},
            }
            for t in tools
        ]
    return request


def _parts(number: int, message: Message) -> Iterator[dict[str, Any]]:
    # Nine letters and digits: the only form of id that every chat template accepts.
    calls = {f"c{number:05}{position:03}": call for position, call in enumerate(message.calls)}
    said: dict[str, Any] = {"role": message.role, "content": message.content}
    if message.reasoning:
        said["reasoning"] = said["reasoning_content"] = message.reasoning
    if calls:
        said["tool_calls"] = [
            {
                "id": call_id,
                "type": "function",
                "function": {"name": call.tool, "arguments": json.dumps(call.arguments, ensure_ascii=False)},
            }
            for call_id, call in calls.items()
        ]
    yield said
    for call_id, call in calls.items():
        yield {"role": "tool", "tool_call_id": call_id, "content": call.output or ""}


def reply_of(body: bytes) -> Reply:
    """Raises ValueError where the body is no chat completion."""
    completion = _Completion.model_validate_json(body)
    choice, usage = completion.choices[0], completion.usage or _Usage()
    said = choice.message
    return Reply(
        message=said.content or "",
        reasoning=said.reasoning or said.reasoning_content or "",
        calls=[Call(c.function.name or "", _arguments(c.function.arguments)) for c in said.tool_calls or ()],
        finish_reason=choice.finish_reason or "stop",
        input_tokens=usage.prompt_tokens,
        output_tokens=usage.completion_tokens,
    )


def _arguments(given: str | dict[str, Any] | None) -> dict[str, Any]:
    if not isinstance(given, str):
        return given or {}
    try:
        # These refuse what could not be saved: lone surrogates, endless nesting, NaN and infinity.
        json.dumps(parsed := from_json(given.strip() or "{}"), allow_nan=False)
    except ValueError:
        parsed = None
    return parsed if isinstance(parsed, dict) else {UNPARSED: given}
