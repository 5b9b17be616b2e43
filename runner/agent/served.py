"""A model behind an OpenAI-compatible server."""

import asyncio
import math
import random
import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cache
from ssl import SSLContext
from typing import Self

import httpx2
import openai

from runner.agent.endpoint import Endpoint
from runner.agent.model import ContextOverflowError, Message, ModelError, Reply, ServerDownError, Tool
from runner.agent.wire import ModelList, reply_of, request_of
from store.text import one_line

FIRST_PAUSE_S = 0.5
LONGEST_PAUSE_S = 60.0
REPLY_TIMEOUT_S = 1800.0
PROBE_S = 30.0

_OVERFLOW = re.compile(
    "maximum context length|exceed_context_size_error|context_length_exceeded", re.IGNORECASE
)


class _PassingError(Exception):
    """A failure that may be gone at the next try."""

    def __init__(self, cause: str, pause: float = 0.0) -> None:
        super().__init__(cause)
        self.pause = pause


@cache
def _certificates() -> SSLContext:
    return httpx2.create_ssl_context()


class ServedModel:
    """Use it with `async with`. One instance can serve many runs at once."""

    def __init__(self, endpoint: Endpoint) -> None:
        self.endpoint = endpoint
        self.context_window = endpoint.context_window
        self._key = endpoint.key()
        self._client = openai.AsyncOpenAI(
            base_url=endpoint.base_url,
            api_key=self._key or "none",
            # Retried here, so that a deadline that passes during an outage is told from a slow reply.
            max_retries=0,
            timeout=openai.Timeout(REPLY_TIMEOUT_S, connect=10),
            http_client=openai.DefaultAsyncHttpxClient(
                verify=_certificates(), trust_env=not endpoint.on_loopback
            ),
        )

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self._client.close()

    async def reply(
        self, messages: Sequence[Message], tools: Sequence[Tool] = (), seconds: float | None = None
    ) -> Reply:
        request = {
            "model": self.endpoint.model,
            **request_of(messages, tools),
            **self.endpoint.request_fields(),
        }
        failures: list[str] = []
        silence: list[str] = []
        listener = asyncio.create_task(self._listen(min(PROBE_S, (seconds or math.inf) / 6), silence))
        try:
            async with asyncio.timeout(seconds):
                while True:
                    try:
                        return await self._ask(request)
                    except _PassingError as error:
                        failures.append(str(error))
                        if len(failures) > self.endpoint.retries:
                            break
                        backed_off = FIRST_PAUSE_S * 2 ** min(len(failures) - 1, 5) * random.uniform(0.75, 1)
                        await asyncio.sleep(min(max(error.pause, backed_off), LONGEST_PAUSE_S))
        except TimeoutError:
            if len(silence) > 1:
                raise ServerDownError(silence[-1]) from None
            if not failures:
                raise
        finally:
            listener.cancel()
        raise ServerDownError(f"{failures[-1]} (tries: {len(failures)})")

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
                silence.append(self._describe(error))

    async def served(self) -> ModelList:
        """What the server lists, or nothing where it has no such list."""
        try:
            response = await self._client.get("/models", cast_to=httpx2.Response, options={"timeout": 20})
            return ModelList.model_validate_json(response.content)
        except openai.NotFoundError:
            return ModelList(data=[])
        except openai.APIError as error:
            raise ServerDownError(self._describe(error)) from None
        except ValueError:
            raise ServerDownError(
                f"{self.endpoint.base_url} does not answer like an OpenAI-compatible server"
            ) from None

    async def _ask(self, request: dict[str, object]) -> Reply:
        try:
            response = await self._client.post("/chat/completions", cast_to=httpx2.Response, body=request)
            reply = reply_of(response.content)
        except openai.APIError as error:
            # The library's error may quote the key, so it is kept out of every traceback.
            raise self._classify(error) from None
        except ValueError:
            raise _PassingError(
                f"{self.endpoint.base_url} sent something that is no chat completion"
            ) from None
        if reply.finish_reason in ("abort", "error"):
            raise _PassingError(f"{self.endpoint.base_url} aborted the reply")
        return reply

    def _classify(self, error: openai.APIError) -> Exception:
        cause = self._describe(error)
        if not isinstance(error, openai.APIStatusError):
            return _PassingError(cause)
        if error.status_code in (408, 409, 429) or error.status_code >= 500:
            with suppress(ValueError):
                return _PassingError(cause, float(error.response.headers.get("retry-after", 0)))
            return _PassingError(cause)
        if error.status_code in (401, 402, 403, 404, 405):
            return ServerDownError(cause)
        return ContextOverflowError(cause) if _OVERFLOW.search(error.response.text) else ModelError(cause)

    def _describe(self, error: openai.APIError) -> str:
        url = self.endpoint.base_url
        if not isinstance(error, openai.APIStatusError):
            return f"no answer from {url}: {self._masked(str(error.__cause__ or '') or error.message)}"
        if error.status_code in (401, 403):
            if not self._key:
                return f"{url} wants a key, and {self.endpoint.key_variable} is not set"
            # Such an answer often quotes a part of the key, which masking would miss.
            return f"{url} refused the key in {self.endpoint.key_variable} (HTTP {error.status_code})"
        astray = error.status_code in (404, 405) and not url.rstrip("/").endswith("/v1")
        hint = " (most addresses end in /v1)" * astray
        return f"{url} answered HTTP {error.status_code}{hint}: {self._masked(error.response.text)}"

    def _masked(self, text: str) -> str:
        return one_line(text.replace(self._key, "[key]") if self._key else text, 400)


async def discover(endpoint: Endpoint) -> Endpoint:
    """Check that the server has the model, and fill in its context window and the kind of server."""
    async with ServedModel(endpoint) as model:
        served = (await model.served()).data
    found = next((entry for entry in served if entry.id == endpoint.model), None)
    if found is None and served and served[0].owned_by == "llamacpp" and len(served) == 1:
        found = served[0]  # llama-server answers to any name.
    if found is None and served and served[0].owned_by == "vllm":
        names = one_line(", ".join(entry.id for entry in served))
        raise ServerDownError(f"{endpoint.base_url} has no model {endpoint.model}. It serves: {names}")
    if found is None:
        return endpoint
    return replace(
        endpoint, context_window=endpoint.context_window or found.context_window, server=found.owned_by
    )
