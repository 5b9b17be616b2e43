"""Which model to ask, where, and how. Safe to write down: it names the key's variable, never the key."""

import os
from dataclasses import dataclass, field
from typing import Any
from urllib.parse import urlsplit

from store.records import UserError

# These servers fill what a request omits from the model's own files, which no record would show.
_NEUTRAL_SAMPLING: dict[str | None, dict[str, Any]] = {
    "vllm": {"top_k": 0, "min_p": 0.0, "repetition_penalty": 1.0},
    "llamacpp": {"top_k": 0, "min_p": 0.0, "repeat_penalty": 1.0},
}


@dataclass(frozen=True, slots=True)
class Sampling:
    temperature: float = 0.7
    top_p: float = 1.0
    max_tokens: int = 8192
    seed: int | None = None
    thinking: bool | None = None
    """None leaves it to the model's chat template."""
    extra: dict[str, Any] = field(default_factory=dict)
    """Further request fields. One set to None is left out of the request."""


@dataclass(frozen=True, slots=True)
class Endpoint:
    model: str
    base_url: str
    sampling: Sampling = field(default_factory=Sampling)
    key_variable: str = "OPENAI_API_KEY"
    retries: int = 8
    context_window: int | None = None
    server: str | None = None
    """What the server calls itself, such as vllm or llamacpp."""

    def __post_init__(self) -> None:
        try:
            url = urlsplit(self.base_url)
            usable = url.scheme in ("http", "https") and url.hostname and url.port != 0
        except ValueError:
            usable = False
        if not usable:
            raise UserError("--base-url must look like http://127.0.0.1:8000/v1.")
        if "@" in url.netloc or url.query:
            raise UserError(
                f"--base-url is recorded, so it may hold no secret. Put the key in {self.key_variable}."
            )

    @property
    def on_loopback(self) -> bool:
        return urlsplit(self.base_url).hostname in ("localhost", "127.0.0.1", "::1")

    def key(self) -> str:
        key = os.environ.get(self.key_variable, "").strip()
        if not (key.isascii() and key.isprintable()):
            raise UserError(f"{self.key_variable} holds characters that no API key has.")
        return key

    def request_fields(self) -> dict[str, Any]:
        """Every sampling value, exactly as it is sent."""
        sampling = self.sampling
        fields = {
            "temperature": sampling.temperature,
            "top_p": sampling.top_p,
            "max_tokens": sampling.max_tokens,
            "seed": sampling.seed,
            **_NEUTRAL_SAMPLING.get(self.server, {}),
            "chat_template_kwargs": None
            if sampling.thinking is None
            else {"enable_thinking": sampling.thinking},
            **sampling.extra,
        }
        return {name: value for name, value in fields.items() if value is not None}
