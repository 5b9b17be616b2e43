"""From the matrix to named variants."""

import json
import math
import re
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field, replace
from itertools import product
from pathlib import Path
from typing import Any, Self

from pydantic import BaseModel, Field, NonNegativeFloat, NonNegativeInt, PositiveFloat, PositiveInt

from runner.agent import providers
from runner.agent.endpoint import Endpoint, Sampling
from runner.experiment.design import Condition
from runner.planning.spec import Settings, Spec, validated
from runner.router.live import NO_ROUTER, Live
from store.records import UserError

MOST_VARIANTS = 1000
UNSERVED = "http://127.0.0.1/v1"
"""Stands in for the address until --serve has started the server."""

_TAKE_NOTHING = ("oracle", "nop")
_TAKE_NO_MODEL = ("scripted", "careful", "credulous")
_NEED_AN_ENDPOINT = ("stepgrid", "one-reply", "react")
_SENT_BY_US = ("model", "messages", "tools", "stream")
_SAMPLING = ("temperature", "top_p", "max_tokens", "seed", "thinking")


@dataclass(frozen=True, slots=True)
class Variant:
    name: str
    agent: str
    model: str | None = None
    endpoint: Endpoint | None = None
    """None where the agent has no model, or reaches it by its own means."""
    options: Settings = field(default_factory=dict)
    """The agent's own."""
    time_limit_s: float | None = None
    """In place of the task's limit."""
    live: Live = field(default_factory=Live)

    @property
    def server(self) -> str | None:
        """Names what its trials depend on, so that they stop together when it is down."""
        return f"{self.model} at {self.endpoint.place}" if self.endpoint else self.model

    @property
    def uses_our_client(self) -> bool:
        return self.agent in _NEED_AN_ENDPOINT

    def setup(self) -> Settings:
        """The variant as each of its trials records it."""
        setup = {"agent": self.agent, "model": self.model, "options": self.options}
        if self.endpoint:
            sampling = self.endpoint.request_fields()
            setup |= {"endpoint": asdict(self.endpoint), "sampling": sampling, "seed": sampling.get("seed")}
        return setup | {"harness": self.options.get("harness"), "time_limit_s": self.time_limit_s}

    @classmethod
    def of_setup(cls, name: str, setup: Mapping[str, Any]) -> Self:
        fields = setup.get("endpoint")
        endpoint = Endpoint(**fields | {"sampling": Sampling(**fields["sampling"])}) if fields else None
        return cls(name, setup["agent"], setup["model"], endpoint, setup["options"], setup["time_limit_s"])

    def essence(self) -> Settings:
        """What bears on results. The server's address does not: it may differ by restart or by shard."""
        sampling: Settings = {}
        if endpoint := self.endpoint:
            sampling = asdict(endpoint.sampling if endpoint.provider else endpoint.sampling.with_defaults())
            if endpoint.context_window:
                sampling["context_window"] = endpoint.context_window
        options = {
            name: value for name, value in self.options.items() if name not in ("base_url", "api_base")
        }
        own = {"agent": self.agent, "model": self.model, "time_limit": self.time_limit_s}
        return own | sampling | options | self.live.essence()

    def seeded(self, default: int, attempt: int) -> Self:
        """A provider gets no seed unless the user chose one: some refuse it, and none promises to repeat."""
        if self.endpoint is None or (self.endpoint.provider and self.endpoint.sampling.seed is None):
            return self
        sampling = self.endpoint.sampling
        seed = (default if sampling.seed is None else sampling.seed) + attempt - 1
        return replace(self, endpoint=replace(self.endpoint, sampling=replace(sampling, seed=seed)))


class _Known(BaseModel, extra="allow", allow_inf_nan=False, coerce_numbers_to_str=True):
    """The settings that are ours. Any other is an option of the agent."""

    agent: str
    model: str | None = None
    base_url: str | None = None
    api_key_name: str | None = None
    context_window: PositiveInt | None = None
    retries: NonNegativeInt = 8
    time_limit: PositiveFloat | None = None
    temperature: float | None = Field(default=None, ge=0)
    top_p: float | None = Field(default=None, gt=0, le=1)
    max_tokens: PositiveInt | None = None
    seed: NonNegativeInt | None = None
    thinking: bool | None = None
    request: Settings = {}
    price: tuple[NonNegativeFloat, NonNegativeFloat] | None = None
    router: str | None = None
    fault: Condition | None = None
    fault_at: int | str | None = None


SETTINGS = tuple(_Known.model_fields)
_OF_THE_MODEL = set(SETTINGS) - {"agent", "time_limit", "router", "fault", "fault_at"}


def expand(spec: Spec, defaults: Settings) -> list[Variant]:
    """One variant for each combination. Those that differ only in what their agent ignores are one."""
    for name in (name for name, values in spec.matrix.items() if not values):
        raise UserError(f"The matrix has no value for {name}.")
    if math.prod(map(len, spec.matrix.values())) * (len(spec.variants) or 1) > MOST_VARIANTS:
        raise UserError(f"The matrix has more than {MOST_VARIANTS:,} variants. Split the batch.")
    found: dict[str, tuple[str, Settings]] = {}
    for title, own in (spec.variants or {"": {}}).items():
        for values in product(*spec.matrix.values()):
            chosen = dict(zip(spec.matrix, values, strict=True))
            settings = _relevant(defaults | spec.settings | chosen | own)
            found.setdefault(json.dumps([title, settings], default=str), (title, settings))
    if spec.names_a_harness and not any("harness" in settings for _, settings in found.values()):
        raise UserError("A harness is for the one-reply agent: use `runner batch harness`, without -a.")
    varying = [name for name, values in spec.matrix.items() if len(values) > 1]
    names = [_name(title, settings, varying, spec.matrix) for title, settings in found.values()]
    for name in (name for name, count in Counter(names).items() if count > 1):
        raise UserError(f"Two variants would be named {name}. Name them in a file, under [variants.NAME].")
    return [
        make_variant(name, settings, spec.serve)
        for name, (_, settings) in zip(names, found.values(), strict=True)
    ]


def make_variant(name: str, settings: Settings, serve: bool = False) -> Variant:
    known = validated(_Known, settings, "The settings")
    if known.api_key_name is not None and not re.fullmatch("[A-Z_][A-Z0-9_]*", known.api_key_name):
        raise UserError("--api-key-name takes the name of a variable, in capitals, and never the key itself.")
    for field_name in known.request.keys() & _SENT_BY_US:
        raise UserError(f"The agent sets {field_name} in each request, so --request cannot.")
    options = dict(known.model_extra or {})
    live = Live.of(known.agent, known.router, known.fault, known.fault_at)
    if known.base_url:
        Endpoint("", known.base_url)  # Refuses an address with a secret in it, whichever agent it is for.
    if known.agent in _NEED_AN_ENDPOINT or (known.agent == "terminus-2" and (serve or _ours_to_reach(known))):
        endpoint = _endpoint(known, serve)
        return Variant(name, known.agent, known.model, endpoint, options, known.time_limit, live)
    given = known.model_dump(include=_OF_THE_MODEL - {"model", "price"}, exclude_unset=True)
    return Variant(name, known.agent, known.model, None, options | given, known.time_limit, live)


def _ours_to_reach(known: _Known) -> bool:
    """Not where terminus-2's own options say how it reaches its model."""
    own_way = (known.model_extra or {}).keys() & {"api_base", "llm_backend"}
    return bool(known.base_url or (providers.split(known.model or "")[0] and not own_way))


def _endpoint(known: _Known, serve: bool) -> Endpoint:
    if not known.model:
        other = "careful" if known.agent == "react" else "oracle"
        raise UserError(
            f"Name a model with -m, such as openai/gpt-5, or an agent that needs none, such as -a {other}."
        )
    if serve and known.base_url:
        raise UserError("--serve starts its own server, so leave --base-url out.")
    sampling = Sampling(**known.model_dump(include=set(_SAMPLING), exclude_none=True), extra=known.request)
    fields = known.model_dump(include={"retries", "context_window", "price"})
    fields |= {"sampling": sampling, "key_variable": known.api_key_name}
    if serve:
        return Endpoint(known.model, UNSERVED, **fields)
    return Endpoint.named(known.model, known.base_url, **fields)


def _relevant(settings: Settings) -> Settings:
    agent = settings.get("agent")
    if agent in _TAKE_NOTHING:
        return {name: settings[name] for name in ("agent", "time_limit") if name in settings}
    if agent != "one-reply":
        settings = {name: value for name, value in settings.items() if name != "harness"}
    if agent in _TAKE_NO_MODEL:
        return {name: value for name, value in settings.items() if name not in _OF_THE_MODEL}
    return settings


def _name(title: str, settings: Settings, varying: Sequence[str], matrix: Mapping[str, list[Any]]) -> str:
    words = [title] if title else []
    for name in (name for name in varying if name in settings):
        value = settings[name]
        text = value if isinstance(value, str) else json.dumps(value, default=str)
        if name in ("agent", "model", "fault"):
            words.append(text)
        elif name == "router" and text == NO_ROUTER:
            words.append("no-router")
        elif name in ("harness", "router"):
            words.append(Path(text).stem)
        elif len(text) > 24 and value in matrix[name]:
            words.append(f"{name}#{matrix[name].index(value) + 1}")
        else:
            words.append(f"{name}={text}")
    return "+".join(words) or str(settings.get("model") or settings["agent"])
