"""Asking a model: the retries, the reply limit and the bill, whichever way the request travels.

async with open_client(await discover(Endpoint.named("anthropic/claude-opus-4-5"))) as model:
    reply = await model.reply([Message("user", "Hello")])
"""

import asyncio
import logging
import random
from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any, Self

from runner.agent.endpoint import Endpoint
from runner.agent.failures import PassingError
from runner.agent.model import (
    WINDOW_FULL,
    ContentFilterError,
    ContextOverflowError,
    Message,
    Receipt,
    Reply,
    ServerDownError,
    ToolSpec,
)
from runner.agent.outages import Outages
from runner.agent.spending import BUDGET, cost_at
from runner.logs import timed

_log = logging.getLogger(__name__)

FIRST_PAUSE_S = 0.5
LONGEST_PAUSE_S = 60.0
REPLY_TIMEOUT_S = 1800.0

_FILTERED = "content_filter"
_FAILED = ("abort", "error", "insufficient_system_resource", "malformed_function_call")


class Client(ABC):
    """Use it with `async with`. It takes many requests at once; one with a deadline serves one run."""

    def __init__(self, endpoint: Endpoint) -> None:
        self.endpoint = endpoint
        self.context_window = endpoint.context_window
        limit = endpoint.request_fields().get("max_tokens")
        longest_reply = limit if isinstance(limit, int) else self.context_window
        self.outages = Outages(endpoint.title, longest_reply, PassingError)
        self._last_failure = ""

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:  # noqa: B027
        """LiteLLM keeps its connections for the next run. A client that has its own closes them here."""

    @abstractmethod
    async def _send(
        self, messages: Sequence[Message], tools: Sequence[ToolSpec], fields: dict[str, Any]
    ) -> Reply:
        """One request. Raises what `failures.failure` gives."""

    @abstractmethod
    def _smaller_limits(self, limit: int) -> Iterator[int | None]:
        """The reply limits to try in turn, where the prompt leaves no room for this one."""

    async def reply(
        self, messages: Sequence[Message], tools: Sequence[ToolSpec] = (), seconds: float | None = None
    ) -> Reply:
        """Raises TimeoutError where a healthy server takes more than `seconds`."""
        name = self.endpoint.name
        # One model's signatures are forgeries to another.
        messages = [
            m if m.receipt and m.receipt.model == name else replace(m, receipt=None) for m in messages
        ]
        tries = 0
        try:
            if seconds == 0:
                raise TimeoutError
            async with asyncio.timeout(seconds):
                while True:
                    tries += 1
                    try:
                        request = self._fitted(messages, tools)
                        return await self.outages.watch(request, lambda reply: reply.output_tokens)
                    except PassingError as error:
                        self._last_failure = f"{error} (tries: {tries})"
                        if tries > self.endpoint.retries:
                            raise ServerDownError(self._last_failure) from None
                        backed_off = FIRST_PAUSE_S * 2 ** min(tries - 1, 5) * random.uniform(0.75, 1)
                        await asyncio.sleep(min(max(error.pause, backed_off), LONGEST_PAUSE_S))
        except TimeoutError:
            if fault := self.outages.fault():
                raise ServerDownError("; ".join(filter(None, [fault, self._last_failure]))) from None
            raise

    async def _fitted(self, messages: Sequence[Message], tools: Sequence[ToolSpec]) -> Reply:
        """Some servers refuse a prompt that fits, if the longest reply would not fit after it.

        Only the server can count a prompt, so what the last one took is all that is known beforehand.
        """
        fields = self.endpoint.request_fields()
        if not isinstance(limit := fields.get("max_tokens"), int):
            return await self._billed(messages, tools, fields)
        limits = [limit, *self._smaller_limits(limit)]
        if self.context_window:
            room = self.context_window - last_prompt_tokens(messages)
            limits = [size for size in limits if size is None or size < room] or limits[-1:]
        while True:
            size = limits.pop(0)
            sized = {
                name: value for name, value in (fields | {"max_tokens": size}).items() if value is not None
            }
            try:
                reply = await self._billed(messages, tools, sized)
            except ContextOverflowError:
                if limits:
                    continue
                raise
            squeezed = size != limit and reply.finish_reason == "length"
            return replace(reply, finish_reason=WINDOW_FULL) if squeezed else reply

    async def _billed(
        self, messages: Sequence[Message], tools: Sequence[ToolSpec], fields: dict[str, Any]
    ) -> Reply:
        if budget := BUDGET.get():
            budget.check()
        endpoint = self.endpoint
        with timed(_log, f"request of {len(messages)} messages to {endpoint.model} at {endpoint.place}"):
            reply = await self._send(messages, tools, fields)
        receipt = reply.receipt = reply.receipt or Receipt()
        receipt.model = endpoint.name
        if receipt.cost_usd is None:
            receipt.cost_usd = cost_at(endpoint.price, reply.input_tokens, reply.output_tokens)
        # What was refused or aborted often comes without a count of tokens, and is not billed.
        if budget and (reply.input_tokens or reply.finish_reason not in (*_FAILED, _FILTERED)):
            budget.charge(endpoint.model, receipt.cost_usd)
        if reply.finish_reason in _FAILED:
            raise PassingError(f"{endpoint.place} aborted the reply (finish_reason: {reply.finish_reason})")
        if reply.finish_reason == _FILTERED:
            raise ContentFilterError(f"the content filter of {endpoint.place} blocked the reply")
        return reply


def last_prompt_tokens(messages: Sequence[Message]) -> int:
    """The size of the latest prompt that this one contains whole, or 0."""
    for message in reversed(messages):
        if message.role != "assistant":
            break  # At a user's message, chat templates drop the reasoning before it.
        if message.receipt:
            return message.receipt.input_tokens or 0
    return 0
