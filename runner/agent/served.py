"""A model behind an OpenAI-compatible server, asked directly."""

import asyncio
import json
import math
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import cache
from ssl import SSLContext
from typing import Any

import httpx2
import openai

from runner.agent.client import REPLY_TIMEOUT_S, Client
from runner.agent.endpoint import Endpoint
from runner.agent.failures import described, failure
from runner.agent.model import AccessError, Message, Reply, ServerDownError, ToolSpec
from runner.agent.wire import ModelList, reply_of, request_of

PROBE_S = 30.0
# These take either name, and which one a chat template reads depends on their version.
_REASONING_FIELDS: dict[str | None, tuple[str, ...]] = dict.fromkeys(
    ("vllm", "llamacpp"), ("reasoning", "reasoning_content")
)


@cache
def _certificates() -> SSLContext:
    return httpx2.create_ssl_context()


class ServedModel(Client):
    def __init__(self, endpoint: Endpoint, *, with_key: bool = True) -> None:
        super().__init__(endpoint)
        self._client = openai.AsyncOpenAI(
            base_url=endpoint.base_url,
            api_key=(with_key and endpoint.key()) or "none",
            # Retried by us, so that a deadline that passes during an outage is told from a slow reply.
            max_retries=0,
            timeout=openai.Timeout(REPLY_TIMEOUT_S, connect=10),
            http_client=openai.DefaultAsyncHttpxClient(
                verify=_certificates(), trust_env=not endpoint.on_loopback
            ),
        )

    async def __aexit__(self, *_: object) -> None:
        await self._client.close()

    async def reply(
        self, messages: Sequence[Message], tools: Sequence[ToolSpec] = (), seconds: float | None = None
    ) -> Reply:
        silence: list[str] = []
        listener = asyncio.create_task(self._listen(min(PROBE_S, (seconds or math.inf) / 6), silence))
        try:
            return await super().reply(messages, tools, seconds)
        except TimeoutError:
            if len(silence) > 1:
                raise ServerDownError(silence[-1]) from None
            raise
        finally:
            listener.cancel()

    async def _listen(self, every: float, silence: list[str]) -> None:
        """Tells a slow reply from a frozen server or a dropped tunnel, which answer nothing at all."""
        while True:
            await asyncio.sleep(every)
            try:
                with suppress(openai.APIStatusError):
                    await self._client.get(
                        "/models", cast_to=httpx2.Response, options={"timeout": max(every, 1)}
                    )
                silence.clear()
            except openai.APIError as error:
                silence.append(described(self.endpoint, *_answer(error)))

    async def served(self) -> ModelList:
        """What the server lists, or nothing where it has no such list."""
        try:
            response = await self._client.get("/models", cast_to=httpx2.Response, options={"timeout": 20})
            return ModelList.model_validate_json(response.content)
        except openai.APIError as error:
            status, said = _answer(error)
            if status in (404, 405):
                return ModelList(data=[])
            kind = AccessError if status in (401, 403) else ServerDownError
            raise kind(described(self.endpoint, status, said)) from None
        except ValueError:
            raise ServerDownError(
                f"{self.endpoint.base_url} does not answer like an OpenAI-compatible server"
            ) from None

    def _smaller_limits(self, limit: int) -> Iterator[None]:
        yield None  # The server then allows exactly the room that is left.

    async def _send(
        self, messages: Sequence[Message], tools: Sequence[ToolSpec], fields: dict[str, Any]
    ) -> Reply:
        sent = {"model": self.endpoint.model, **fields}
        request = request_of(messages, tools, _REASONING_FIELDS.get(self.endpoint.server, ())) | sent
        try:
            response = await self._client.post("/chat/completions", cast_to=httpx2.Response, body=request)
        except openai.APIError as error:
            pause = (
                error.response.headers.get("retry-after")
                if isinstance(error, openai.APIStatusError)
                else None
            )
            # The library's error may quote the key, so it is kept out of every traceback.
            raise failure(self.endpoint, *_answer(error), pause) from None
        if inner := _error_inside(response.content):
            raise failure(self.endpoint, *inner)
        try:
            reply = reply_of(response.content)
        except ValueError:
            reply = None
        if not reply or not reply.receipt:
            raise failure(self.endpoint, None, f"this is no chat completion: {response.text}")
        reply.receipt.sent = sent
        return reply


def _answer(error: openai.APIError) -> tuple[int | None, str]:
    if isinstance(error, openai.APIStatusError):
        return error.status_code, error.response.text
    return None, str(error.__cause__ or "") or error.message


def _error_inside(body: bytes) -> tuple[int, str] | None:
    """A gateway sends its 200 before the model has answered, and so puts a failure in the body."""
    with suppress(ValueError, LookupError, TypeError, AttributeError, RecursionError):
        answer = json.loads(body)
        if error := answer.get("error") or answer["choices"][0].get("error"):
            code = str(error.get("code")) if isinstance(error, dict) else ""
            return int(code) if code.isdigit() and 400 <= int(code) < 600 else 502, json.dumps(error)
    return None
