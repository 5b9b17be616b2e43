"""What a name such as `anthropic/claude-opus-4-5` says: the provider, its key's variable and its address."""

import os
import re
from collections.abc import Collection, Mapping, Sequence
from typing import TYPE_CHECKING, Any
from urllib.parse import urlsplit

from runner.model_table import providers

if TYPE_CHECKING:
    from harbor.agents.agent_auth_resolution import ProviderAccess

OPENAI = "openai"
OLLAMA = "ollama_chat"
"""LiteLLM's plain `ollama` is the text completion API, which has no tools."""
CLOUDS = ("bedrock", "sagemaker", "vertex_ai")
"""These find their credentials by their own means."""
KEYLESS = (OLLAMA, "hosted_vllm", "lm_studio", "llamafile", *CLOUDS)
_ALIASES = {"ollama": OLLAMA, "together": "together_ai"}
_IN_HARBOR = {OLLAMA: "ollama", "together_ai": "together"}
# LiteLLM puts these in each provider's words. Others go into the request as they are, and never reach
# LiteLLM as arguments: those can name a server, and a forked trial's fields are a stranger's.
TRANSLATED = frozenset({
    "temperature", "top_p", "top_k", "max_tokens", "max_completion_tokens", "seed", "stop", "thinking",
    "reasoning_effort", "verbosity", "tool_choice", "parallel_tool_calls", "response_format", "service_tier",
    "frequency_penalty", "presence_penalty", "num_ctx",
})  # fmt: skip


def split(name: str) -> tuple[str | None, str]:
    """The provider that the name starts with, if any, and the model as that provider names it."""
    prefix, _, model = name.partition("/")
    provider = _ALIASES.get(prefix, prefix)
    return (provider, model) if model and provider in providers() else (None, name)


def key_variable(provider: str) -> str:
    """Of the provider's usual variables, the one that is set, or else the most usual."""
    own = f"{_capitals(provider)}_API_KEY"
    usual = [] if provider in CLOUDS else _access(provider).api_key_candidate_names
    names = [own, *usual] if own in usual else [*usual, own]
    return _first_set(names) or names[0]


def has_key(provider: str) -> bool:
    return provider in KEYLESS or bool(_first_set([key_variable(provider)]))


def moved_to(provider: str) -> str:
    """The address that the user's variables give the provider. Empty where it is at its own."""
    name = _first_set([*_access(provider).base_url_candidate_names, f"{_capitals(provider)}_API_BASE"])
    return os.environ[name].strip() if name else ""


def chat_api(provider: str) -> str | None:
    """The address of its own OpenAI-compatible API, where it has one."""
    urls = _access(provider).base_urls
    return next((url for form, url in urls.items() if form == "openai_chat_completions"), None)


def owner_of(url: str) -> str | None:
    """The provider whose own host this is."""
    if not url.startswith("https:"):
        return None
    host = urlsplit(url).hostname
    for provider in sorted(providers()):
        if any(urlsplit(own).hostname == host for own in _access(provider).base_urls.values()):
            return provider
    return None


def litellm_arguments(fields: Mapping[str, Any], translated: Collection[str] = TRANSLATED) -> dict[str, Any]:
    """A request's fields as LiteLLM takes them."""
    arguments = {name: value for name, value in fields.items() if name in translated}
    extra = {name: value for name, value in fields.items() if name not in translated}
    return arguments | ({"extra_body": extra} if extra else {})


def _access(provider: str) -> "ProviderAccess":
    """Harbor's list, so that a variable means here what it means to `harbor run`."""
    from harbor.agents.agent_auth_resolution import PROVIDERS, ProviderAccess

    return PROVIDERS.get(_IN_HARBOR.get(provider, provider), ProviderAccess())


def _capitals(provider: str) -> str:
    return re.sub(r"\W", "_", "ollama" if provider == OLLAMA else provider).upper()


def _first_set(names: Sequence[str]) -> str | None:
    return next((name for name in names if os.environ.get(name, "").strip()), None)
