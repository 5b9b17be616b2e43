"""Which model to ask, where, and how. Safe to write down: it names the key's variable, never the key."""

import os
from dataclasses import dataclass, field, replace
from typing import Any, Self
from urllib.parse import urlsplit

from runner.agent import providers
from runner.agent.spending import Price
from runner.model_table import provider_listing
from store.records import UserError

# These servers fill what a request omits from the model's own files, which no record would show.
_NEUTRAL_SAMPLING: dict[str | None, dict[str, Any]] = {
    "vllm": {"top_k": 0, "min_p": 0.0, "repetition_penalty": 1.0},
    "llamacpp": {"top_k": 0, "min_p": 0.0, "repeat_penalty": 1.0},
}
REPLY_TOKENS = 8192
_LONGEST_HOSTED_REPLY = 32_768


@dataclass(frozen=True, slots=True)
class Sampling:
    """None is a value that the user did not choose."""

    temperature: float | None = None
    top_p: float | None = None
    max_tokens: int | None = None
    seed: int | None = None
    thinking: bool | None = None
    extra: dict[str, Any] = field(default_factory=dict)
    """Further request fields. One set to None is left out of the request."""

    def with_defaults(self) -> Self:
        """For a server of the user's own. A provider keeps its defaults, since many models take no others."""
        return replace(
            self,
            temperature=0.7 if self.temperature is None else self.temperature,
            top_p=self.top_p or 1.0,
            max_tokens=self.max_tokens or REPLY_TOKENS,
        )


@dataclass(frozen=True, slots=True)
class Endpoint:
    model: str
    """As the server or the provider names it."""
    base_url: str
    """Empty for a provider at its own address."""
    sampling: Sampling = field(default_factory=Sampling)
    key_variable: str | None = None
    """The one that the user named."""
    retries: int = 8
    context_window: int | None = None
    server: str | None = None
    """What the server calls itself, such as vllm or llamacpp."""
    provider: str | None = None
    """The provider whose dialect LiteLLM speaks. None for an OpenAI-compatible server, asked directly."""
    longest_reply: int | None = None
    """What the provider allows this model, in tokens."""
    unsent: list[str] = field(default_factory=list)
    """The sampling values that this model does not take."""
    price: Price | None = None
    """For replies whose cost neither the server nor LiteLLM knows."""

    def __post_init__(self) -> None:
        if self.provider and not self.base_url:
            return
        try:
            url = urlsplit(self.base_url)
            usable = url.scheme in ("http", "https") and url.hostname and url.port != 0
        except ValueError:
            usable = False
        source = f"The address of {self.provider}" if self.provider else "--base-url"
        if not usable:
            raise UserError(f"{source} must look like http://127.0.0.1:8000/v1.")
        if "@" in url.netloc or url.query:
            raise UserError(
                f"{source} is recorded, so it may hold no secret. Put the key in {self.key_name}."
            )

    @classmethod
    def named(cls, name: str, base_url: str | None = None, **fields: Any) -> Self:
        """The model that `-m` and `--base-url` mean. It contacts nothing: `discover` does the rest."""
        if base_url:
            direct = cls(name, base_url, **fields)
            if not (owner := providers.owner_of(base_url)):
                return direct
            # Groq and OpenRouter have models whose own names start with `openai/`.
            provider, model = providers.split(name)
            url = base_url if providers.chat_api(owner) else ""
            return cls(model if provider == owner else name, url, provider=owner, **fields)
        provider, model = providers.split(name)
        gateway = os.environ.get("OPENAI_BASE_URL")
        if gateway and (provider in (None, providers.OPENAI) or not providers.has_key(provider)):
            endpoint = cls.named(name, gateway, **fields)
            # These two variables are a pair, whoever is at that address.
            paired = endpoint.provider and not (endpoint.key_variable or endpoint.key())
            return replace(endpoint, key_variable="OPENAI_API_KEY") if paired else endpoint
        if provider:
            return cls(model, providers.moved_to(provider), provider=provider, **fields)
        maker = provider_listing(name)
        example = f"{maker}/{name}" if maker and providers.split(f"{maker}/{name}")[0] else "openai/gpt-5"
        raise UserError(
            f"Say where {name} is served: with a provider, as in -m {example}; with --base-url; "
            "or start vLLM with --serve."
        )

    @property
    def name(self) -> str:
        """As LiteLLM and Harbor know it."""
        return f"{self.provider or providers.OPENAI}/{self.model}"

    @property
    def place(self) -> str:
        return self.base_url or str(self.provider)

    @property
    def title(self) -> str:
        return f"{self.model} at {self.place}"

    @property
    def api_base(self) -> str | None:
        """The address for LiteLLM, which adds the whole path to some providers'."""
        url = self.base_url.rstrip("/")
        return (url.removesuffix("/v1") if self.provider in ("anthropic", providers.OLLAMA) else url) or None

    @property
    def on_loopback(self) -> bool:
        return urlsplit(self.base_url).hostname in ("localhost", "127.0.0.1", "::1")

    @property
    def key_name(self) -> str:
        usual = providers.key_variable(self.provider) if self.provider else "OPENAI_API_KEY"
        return self.key_variable or usual

    def key(self) -> str:
        key = os.environ.get(self.key_name, "").strip()
        if not (key.isascii() and key.isprintable()):
            raise UserError(f"{self.key_name} holds characters that no API key has.")
        return key

    def request_fields(self) -> dict[str, Any]:
        """Every sampling value, as it is sent to the server or handed to LiteLLM."""
        sampling = self.sampling if self.provider else self.sampling.with_defaults()
        fields: dict[str, Any] = {
            "temperature": sampling.temperature,
            "top_p": sampling.top_p,
            "max_tokens": sampling.max_tokens
            or min(self.longest_reply or REPLY_TOKENS, _LONGEST_HOSTED_REPLY),
            "seed": sampling.seed,
            **_NEUTRAL_SAMPLING.get(self.server, {}),
        }
        if sampling.thinking is not None and self.provider:
            fields["reasoning_effort"] = "medium" if sampling.thinking else "none"
        elif sampling.thinking is not None:
            fields["chat_template_kwargs"] = {"enable_thinking": sampling.thinking}
        if self.provider == providers.OLLAMA:
            # Left alone, Ollama has a window of 4,096 tokens, and drops what does not fit without a word.
            fields |= {"num_ctx": self.context_window, "truncate": False, "shift": False}
        fields |= sampling.extra
        return {
            name: value for name, value in fields.items() if value is not None and name not in self.unsent
        }
