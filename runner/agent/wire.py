"""Messages and replies in the form of the chat completions API, which is also LiteLLM's."""

import json
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict
from typing import Any

from pydantic import AliasChoices, AliasPath, BaseModel, Field, model_validator
from pydantic_core import from_json

from runner.agent.model import REFUSED, UNPARSED, Message, Receipt, Reply, ToolSpec
from store.records import Call

# Anthropic's signed thinking, OpenAI's encrypted reasoning, OpenRouter's form of both, Gemini's signatures.
_ECHOED = ("thinking_blocks", "reasoning_items", "reasoning_details", "extra_content")
_ECHOED_OF_CALL = ("id", "provider_specific_fields", "extra_content")
_OF_LITELLM = "provider_specific_fields"
_SIGNATURES = "thought_signatures"
_REASONING = ("reasoning", "reasoning_content")


class _Function(BaseModel):
    name: str | None = None
    arguments: str | dict[str, Any] | None = None


class _ToolCall(BaseModel, extra="allow"):
    function: _Function


class _Part(BaseModel):
    text: str | None = None
    refusal: str | None = None
    thinking: "str | list[_Part] | None" = None


class _Said(BaseModel, extra="allow"):
    content: str | list[_Part] | None = None
    refusal: str | None = None
    reasoning: str | None = None
    reasoning_content: str | None = None
    tool_calls: list[_ToolCall] | None = None

    @model_validator(mode="before")
    @classmethod
    def _flat(cls, said: Any) -> Any:
        """LiteLLM moves the fields that it does not know one level down."""
        below = said.get(_OF_LITELLM) if isinstance(said, dict) else None
        if not isinstance(below, dict):
            return said
        return below | {name: value for name, value in said.items() if value is not None}


class _Choice(BaseModel):
    message: _Said
    finish_reason: str | None = None
    native: str | None = Field(None, validation_alias=AliasPath(_OF_LITELLM, "native_finish_reason"))


class _Usage(BaseModel):
    prompt_tokens: int | None = None
    completion_tokens: int | None = None
    cached: int | None = Field(
        None,
        validation_alias=AliasChoices(
            AliasPath("prompt_tokens_details", "cached_tokens"), "prompt_cache_hit_tokens"
        ),
    )
    cost: Any = None


class _Completion(BaseModel):
    choices: list[_Choice] = Field(min_length=1)
    usage: _Usage | None = None


class ListedModel(BaseModel):
    id: str
    owned_by: str | None = None
    context_window: int | None = Field(
        None,
        validation_alias=AliasChoices(
            "max_model_len", AliasPath("meta", "n_ctx"), "context_length", "context_window"
        ),
    )


class ModelList(BaseModel):
    data: list[ListedModel]

    @model_validator(mode="before")
    @classmethod
    def _wrapped(cls, listed: Any) -> Any:
        """Together's is a bare array."""
        return {"data": listed} if isinstance(listed, list) else listed


def request_of(
    messages: Sequence[Message], tools: Sequence[ToolSpec], reasoning_fields: Sequence[str] = ()
) -> dict[str, Any]:
    """Reasoning goes back under the name that it came with, or else under `reasoning_fields`."""
    request: dict[str, Any] = {
        "messages": [
            part for n, message in enumerate(messages) for part in _parts(n, message, reasoning_fields)
        ]
    }
    if tools:
        request["tools"] = [{"type": "function", "function": asdict(tool)} for tool in tools]
    return request


def _parts(number: int, message: Message, reasoning_fields: Sequence[str]) -> Iterator[dict[str, Any]]:
    receipt = message.receipt or Receipt()
    said: dict[str, Any] = {"role": message.role, "content": message.content, **_only(receipt.echo, _ECHOED)}
    if signatures := _only(receipt.echo, [_SIGNATURES]):
        said[_OF_LITELLM] = signatures
    if receipt.reasoning_field in _REASONING:
        said[receipt.reasoning_field] = message.reasoning  # DeepSeek wants it back even when it is empty.
    if message.reasoning:
        said |= dict.fromkeys(reasoning_fields, message.reasoning)
    echoes = (
        receipt.call_echoes if len(receipt.call_echoes) == len(message.calls) else [{}] * len(message.calls)
    )
    calls = [
        {
            # Nine letters and digits: the only form of id that every chat template accepts.
            "id": f"c{number:05}{position:03}",
            "type": "function",
            "function": {"name": call.tool, "arguments": json.dumps(call.arguments, ensure_ascii=False)},
            **_only(echo, _ECHOED_OF_CALL),
        }
        for position, (call, echo) in enumerate(zip(message.calls, echoes, strict=True))
    ]
    yield said | ({"tool_calls": calls} if calls else {})
    for written, call in zip(calls, message.calls, strict=True):
        yield {"role": "tool", "tool_call_id": written["id"], "content": call.output or ""}


def _only(fields: Mapping[str, Any] | None, names: Sequence[str]) -> dict[str, Any]:
    return {name: fields[name] for name in names if fields and fields.get(name)}


def reply_of(body: bytes | str) -> Reply:
    """Raises ValueError where the body is no chat completion."""
    completion = _Completion.model_validate_json(body)
    choice, usage = completion.choices[0], completion.usage or _Usage.model_validate({})
    said, tool_calls = choice.message, choice.message.tool_calls or []
    parts = said.content if isinstance(said.content, list) else [_Part(text=said.content)]
    refusal = said.refusal or "".join(part.refusal or "" for part in parts)
    arguments = [_parsed(call.function.arguments) for call in tool_calls]
    echo = _only(said.model_extra, [*_ECHOED, _SIGNATURES])
    call_echoes = [_only(call.model_extra, _ECHOED_OF_CALL) for call in tool_calls]
    # A signature can refer to its call's id. Otherwise ours are the safer: some servers repeat theirs.
    signed = echo or any(fields.keys() - {"id"} for fields in call_echoes)
    named = [name for name in _REASONING if getattr(said, name) is not None]
    return Reply(
        message=refusal or _text(parts),
        reasoning=said.reasoning or said.reasoning_content or "".join(_text(p.thinking) for p in parts),
        calls=[
            Call(call.function.name or "", _arguments(value, call.function.arguments))
            for call, value in zip(tool_calls, arguments, strict=True)
        ],
        finish_reason=REFUSED if refusal else _finish_reason(choice),
        input_tokens=usage.prompt_tokens or None,
        output_tokens=usage.completion_tokens if usage.prompt_tokens else None,
        receipt=Receipt(
            input_tokens=usage.prompt_tokens or None,
            cached_tokens=usage.cached,
            cost_usd=float(usage.cost) if isinstance(usage.cost, int | float) and usage.cost >= 0 else None,
            echo=echo,
            call_echoes=call_echoes if signed else [],
            reasoning_field=named[-1] if named else None,
        ),
        encoded_twice=any(isinstance(v, str) and isinstance(_parsed(v), dict) for v in arguments),
    )


def _finish_reason(choice: _Choice) -> str:
    """LiteLLM calls every reason that OpenAI lacks "stop", even a failure."""
    native = (choice.native or "").lower()
    if native in ("error", "abort", "network_error", "insufficient_system_resource", "malformed_response"):
        return "error"
    return native if native.startswith(("model_context", "malformed")) else choice.finish_reason or "stop"


def _text(parts: str | list[_Part] | None) -> str:
    return "".join(part.text or "" for part in parts) if isinstance(parts, list) else parts or ""


def _parsed(given: str | dict[str, Any] | None) -> object:
    if not isinstance(given, str):
        return given or {}
    try:
        # These refuse what could not be saved: lone surrogates, endless nesting, NaN and infinity.
        json.dumps(parsed := from_json(given.strip() or "{}"), allow_nan=False)
    except ValueError:
        return None
    return parsed


def _arguments(value: object, given: object) -> dict[str, Any]:
    """Arguments that were encoded twice are still the model's good call."""
    value = _parsed(value) if isinstance(value, str) and value.strip() else value
    return value if isinstance(value, dict) else {UNPARSED: given}
