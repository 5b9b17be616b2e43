"""Finding out how a model is to be asked, and what window it has, without asking it anything."""

from contextlib import suppress
from dataclasses import replace
from urllib.parse import urlsplit

from runner.agent import providers
from runner.agent.endpoint import Endpoint
from runner.agent.model import AccessError, ServerDownError
from runner.agent.served import ServedModel
from runner.agent.wire import ListedModel
from runner.model_table import provider_listing
from runner.offline import stay_offline
from store.text import one_line

OLLAMA_WINDOW = 32_768
"""Ollama sets memory aside for the whole window, so a model's largest is no safe default."""
_OLLAMA_PORT = 11434
_OWN_SERVERS = ("vllm", "llamacpp", "sglang")


async def discover(endpoint: Endpoint) -> Endpoint:
    """The endpoint, ready for `open_client`. Raises a ModelError where it is sure not to work."""
    if not endpoint.provider:
        endpoint = await _at_server(endpoint)
    return await _at_provider(endpoint) if endpoint.provider else endpoint


async def _listed(endpoint: Endpoint, *, with_key: bool = True) -> dict[str, ListedModel]:
    async with ServedModel(endpoint, with_key=with_key) as server:
        return {entry.id: entry for entry in (await server.served()).data}


async def _at_server(endpoint: Endpoint) -> Endpoint:
    """`openai/x` can be the server's own name for a model, or a provider and a name. Its list decides."""
    name, url = endpoint.model, endpoint.base_url
    provider, bare = providers.split(name)
    if provider and not (
        endpoint.key_variable or providers.has_key(provider) or provider == providers.OPENAI
    ):
        provider, bare = None, name
    listed = await _list_for(endpoint, provider)
    owner = next((entry.owned_by for entry in listed.values()), None)
    if owner == "library" or urlsplit(url).port == _OLLAMA_PORT:
        # Ollama's OpenAI-compatible API has no way to set the window.
        return replace(endpoint, provider=providers.OLLAMA, model=name if name in listed else bare)
    own = owner in _OWN_SERVERS
    found = listed.get(name) or (listed.get(bare) if own else None)
    if found is None and owner == "llamacpp" and len(listed) == 1:
        [found] = listed.values()  # llama-server answers to any name.
        found = found.model_copy(update={"id": name})
    if found is None and owner == "vllm":
        raise AccessError(f"{url} has no model {name}. It serves: {one_line(', '.join(listed))}")
    entry = found or listed.get(bare)
    if entry and not endpoint.context_window:
        endpoint = replace(endpoint, context_window=entry.context_window)
    if not own and provider_listing(name) == providers.OPENAI:
        return replace(endpoint, provider=providers.OPENAI)
    if found:
        return replace(endpoint, model=found.id, server=found.owned_by)
    # Without a list, `openai/gpt-oss-20b` is still the open model's whole name.
    if provider and (provider != providers.OPENAI or entry or provider_listing(bare) == providers.OPENAI):
        return replace(endpoint, provider=provider, model=bare)
    return endpoint


async def _list_for(endpoint: Endpoint, provider: str | None) -> dict[str, ListedModel]:
    """While it is open whose server this is, it is shown no key but one that the user named."""
    if provider in (None, providers.OPENAI):
        return await _listed(endpoint)
    try:
        return await _listed(endpoint, with_key=bool(endpoint.key_variable))
    except AccessError:
        if endpoint.key() and not endpoint.key_variable:
            raise AccessError(
                f"{endpoint.base_url} wants a key, which could be {endpoint.key_name} or "
                f"{providers.key_variable(provider)}. Say which with --api-key-name."
            ) from None
        return {}


async def _at_provider(endpoint: Endpoint) -> Endpoint:
    provider = str(endpoint.provider)
    if provider not in providers.KEYLESS and not endpoint.key() and not endpoint.on_loopback:
        raise AccessError(
            f"{endpoint.place} wants a key, and {endpoint.key_name} is not set. --api-key-name names another."
        )
    if not endpoint.base_url and provider in ("hosted_vllm", "lm_studio", "litellm_proxy"):
        raise AccessError(f"{provider} has no address of its own. Give one with --base-url.")
    stay_offline()
    from runner.agent.hosted import limits  # LiteLLM takes seconds to load.

    window, longest_reply = limits(endpoint)
    if provider == providers.OLLAMA:
        window, longest_reply = min(window or OLLAMA_WINDOW, OLLAMA_WINDOW), None
    elif not (window or endpoint.context_window) and (url := providers.chat_api(provider)):
        with suppress(ServerDownError):
            listed = await _listed(replace(endpoint, base_url=endpoint.base_url or url))
            window = listed[endpoint.model].context_window if endpoint.model in listed else None
    return replace(endpoint, context_window=endpoint.context_window or window, longest_reply=longest_reply)
