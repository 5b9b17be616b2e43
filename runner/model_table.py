"""LiteLLM's tables of providers and models, read from its files, since importing it takes seconds."""

from functools import cache
from importlib.util import find_spec
from pathlib import Path

import msgspec

from rules.windows import index_windows

_MODELS = "model_prices_and_context_window_backup.json"
_PROVIDERS = "provider_endpoints_support_backup.json"


class ModelEntry(msgspec.Struct, frozen=True, gc=False):
    litellm_provider: str = ""
    # One entry, which documents the format, has words in place of numbers.
    max_input_tokens: int | float | str | None = None
    input_cost_per_token: float | None = None
    output_cost_per_token: float | None = None


class _Providers(msgspec.Struct):
    providers: dict[str, msgspec.Raw]


def _file(name: str) -> Path:
    spec = find_spec("litellm")
    assert spec and spec.origin
    return Path(spec.origin).with_name(name)


@cache
def providers() -> frozenset[str]:
    return frozenset(msgspec.json.decode(_file(_PROVIDERS).read_bytes(), type=_Providers).providers)


@cache
def _models() -> dict[str, ModelEntry]:
    return msgspec.json.decode(_file(_MODELS).read_bytes(), type=dict[str, ModelEntry])


def provider_listing(model: str) -> str | None:
    """The provider that has a model of exactly this name."""
    return _models().get(model, ModelEntry()).litellm_provider or None


def listed_price(provider: str, model: str) -> tuple[float, float] | None:
    """Dollars for a million input tokens, and for a million output tokens."""
    entry = _models().get(f"{provider}/{model}") or _models().get(model, ModelEntry())
    if entry.input_cost_per_token is None or entry.output_cost_per_token is None:
        return None
    return entry.input_cost_per_token * 1e6, entry.output_cost_per_token * 1e6


@cache
def _windows() -> dict[str, int]:
    return index_windows(
        (name, listing.litellm_provider, int(listing.max_input_tokens))
        for name, listing in _models().items()
        if isinstance(listing.max_input_tokens, int | float)
    )


def listed_window(name: str) -> int | None:
    """The table is read at the first look-up, which many commands never make."""
    return _windows().get(name)


def table_version() -> str:
    """Changes with the table, without the cost of reading it."""
    return str(_file(_MODELS).stat().st_size)
