"""A provider's model, asked through LiteLLM, which knows the providers' dialects, windows and prices."""

import logging
import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from contextvars import ContextVar
from functools import cache
from typing import Any

import litellm
from litellm.integrations.custom_logger import CustomLogger
from pydantic_core import to_jsonable_python

from runner.agent import providers
from runner.agent.client import REPLY_TIMEOUT_S, Client, last_prompt_tokens
from runner.agent.endpoint import Endpoint
from runner.agent.failures import failure
from runner.agent.model import ContextOverflowError, Message, Reply, ToolSpec
from runner.agent.wire import reply_of, request_of

_SHORTEST_REPLY = 256
_CONVERSATION = frozenset({
    "messages", "input", "contents", "system", "instructions", "system_instruction", "tools", "toolConfig",
    "extra_headers",
})  # fmt: skip
_WRAPPING = re.compile(r"^(?:(?:litellm\.)?\w+(?:Error|Exception)\w*(?::| -) *)+")
_SENT: ContextVar[dict[str, Any] | None] = ContextVar("sent", default=None)


class _Listener(CustomLogger):
    """Sees each request in the provider's dialect, which no response tells."""

    def log_pre_api_call(self, model: object, messages: object, kwargs: Mapping[str, Any]) -> None:
        body = kwargs.get("additional_args", {}).get("complete_input_dict")
        if (sent := _SENT.get()) is not None and isinstance(body, dict):
            sent.clear()
            sent.update(_settings_in(body))


class HostedModel(Client):
    def __init__(self, endpoint: Endpoint) -> None:
        super().__init__(endpoint)
        _set_up()

    def _smaller_limits(self, limit: int) -> Iterator[int]:
        while (limit := limit // 2) >= _SHORTEST_REPLY:
            yield limit

    async def _send(
        self, messages: Sequence[Message], tools: Sequence[ToolSpec], fields: dict[str, Any]
    ) -> Reply:
        endpoint, sent = self.endpoint, dict[str, Any]()

        request = request_of(messages, tools) | providers.litellm_arguments(fields)
        if "claude" in endpoint.model and tools:
            # Anthropic caches only when asked. Each turn would else pay in full for all before it.
            request["cache_control_injection_points"] = [{"location": "message", "index": -1}]
        noting = _SENT.set(sent)
        try:
            response = await litellm.acompletion(
                model=endpoint.name,
                api_base=endpoint.api_base,
                api_key=api_key(endpoint),
                drop_params=True,
                max_retries=0,
                timeout=REPLY_TIMEOUT_S,
                **request,
            )
            reply = reply_of(response.model_dump_json(warnings=False))
        except Exception as error:
            # The library's error may quote the key, so it is kept out of every traceback.
            raise _failure(endpoint, error) from None
        finally:
            _SENT.reset(noting)
        assert reply.receipt
        reply.receipt.sent = sent
        if reply.receipt.cost_usd is None and reply.input_tokens:
            # For a model that it has no price for, LiteLLM may say 0.
            reply.receipt.cost_usd = response._hidden_params.get("response_cost") or None
        if reply.receipt.reasoning_field:
            reply.receipt.reasoning_field = "reasoning_content"  # LiteLLM's one name for it.
        before = last_prompt_tokens(messages)
        if endpoint.provider == providers.OLLAMA and 0 < (reply.input_tokens or 0) <= before:
            # Older versions ignore `truncate`. A prompt that has not grown gives them away.
            raise ContextOverflowError(
                f"Ollama cut the prompt to {reply.input_tokens} tokens, as it exceeds the context window"
            )
        return reply


@cache
def _set_up() -> None:
    litellm.input_callback.append(_Listener())
    litellm.suppress_debug_info = True
    # Its default transport leaves sessions open, and Python complains of them at exit.
    litellm.disable_aiohttp_transport = True
    logging.getLogger("LiteLLM").setLevel(logging.CRITICAL)


def api_key(endpoint: Endpoint) -> str | None:
    """Given none, LiteLLM would fall back on OpenAI's key for many other providers."""
    return endpoint.key() or (None if endpoint.provider in providers.CLOUDS else "none")


def limits(endpoint: Endpoint) -> tuple[int | None, int | None]:
    """The model's window and its longest reply, where LiteLLM knows them."""
    _set_up()
    with suppress(Exception):  # It raises a bare Exception for a model that it does not know.
        known = litellm.get_model_info(endpoint.name, api_base=endpoint.api_base)
        return known["max_input_tokens"], known["max_output_tokens"]
    return None, None


def _settings_in(body: Mapping[str, Any]) -> dict[str, Any]:
    fields = {**body, **(body.get("extra_body") or {})}
    kept = {name: value for name, value in fields.items() if name not in (*_CONVERSATION, "extra_body")}
    return dict(to_jsonable_python(kept, fallback=str))


def _failure(endpoint: Endpoint, error: Exception) -> Exception:
    said = _WRAPPING.sub("", str(getattr(error, "message", error)).partition("\nTraceback")[0])
    if isinstance(error, litellm.exceptions.ContextWindowExceededError):
        return failure(endpoint, 400, f"context window exceeded: {said}")
    if isinstance(error, litellm.exceptions.ContentPolicyViolationError):
        return failure(endpoint, 400, f"content filter: {said}")
    # OpenAI tells no credit from a rate limit by a code, which only the original error keeps.
    if isinstance(code := getattr(error.__context__, "body", None), dict) and code.get("code"):
        said = f"{said} ({code['code']})"
    headers = getattr(error, "litellm_response_headers", None) or {}
    unanswered = isinstance(error, litellm.exceptions.APIConnectionError | litellm.exceptions.Timeout)
    status = None if unanswered else getattr(error, "status_code", None)
    return failure(endpoint, status, said, headers.get("retry-after"))
