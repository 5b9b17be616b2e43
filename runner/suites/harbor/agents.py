"""A variant, as the agent of a Harbor trial."""

import re
from dataclasses import asdict, replace
from pathlib import Path

from harbor.agents.base import BaseAgent
from harbor.agents.factory import AgentFactory
from harbor.agents.options import AgentOptions
from harbor.models.trial.config import AgentConfig

from runner.agent import providers
from runner.agent.base import ModelAgent, ModelOptions
from runner.agent.endpoint import Endpoint
from runner.planning.spec import Settings
from runner.planning.variants import SETTINGS, Variant
from store.records import UserError
from store.text import one_line

_OURS = {
    "stepgrid": "runner.agent.agent:ToolAgent",
    "scripted": "runner.agent.agent:ToolAgent",
    "one-reply": "runner.harness.agent:OneReplyAgent",
}
_STANDARD_FIELDS = ("top_p", "max_tokens", "seed")


def agent_config(variant: Variant, env: dict[str, str], script: Path | None = None) -> AgentConfig:
    kwargs, endpoint = dict(variant.options), variant.endpoint
    config = AgentConfig(
        name=_OURS.get(variant.agent, variant.agent),
        model_name=variant.model,
        override_timeout_sec=variant.time_limit_s,
        env=env,
    )
    if issubclass(_agent_class(config), ModelAgent):
        # Parsing a model's name loads LiteLLM, which takes seconds.
        config.skip_model_parsing = True
        kwargs |= {"endpoint": endpoint and asdict(endpoint), "script": script and str(script)}
    elif endpoint:
        config.model_name, config.base_url = endpoint.name, endpoint.api_base
        config.model_api_key_name = endpoint.key_name if endpoint.key() else None
        kwargs = _terminus_options(endpoint) | kwargs
    else:
        config.base_url = kwargs.pop("base_url", None)
        config.model_api_key_name = kwargs.pop("api_key_name", None)
    config.kwargs = kwargs
    return config


def checked(variant: Variant, env: dict[str, str]) -> Variant:
    """Let the agent judge its options now, not once a trial. Ours also fill in their defaults."""
    if variant.agent == "one-reply":
        from runner.harness.prompts import load_harness

        harness = load_harness(str(variant.options.get("harness", "light")))
        variant = replace(
            variant, options=variant.options | {"harness": harness.name, "template": harness.template}
        )
    config = agent_config(variant, env)
    agent = _agent_class(config)
    try:
        AgentFactory.run_preflight(config)
    except (ValueError, RuntimeError, ImportError, SystemExit) as error:
        cause = str(error).partition("See harbor agent schema")[0]
        cause = re.sub(r"^Invalid kwargs for agent '[^']*'", "The agent's options", cause)
        own = set(agent.options_model.model_fields if agent.options_model else ()) - _not_own(agent)
        known = f" Its options: {', '.join(sorted(own))}.\nThe batch's settings: {', '.join(SETTINGS)}."
        raise UserError(one_line(cause, 600) + known * ("Unknown option" in cause)) from None
    if issubclass(agent, ModelAgent):
        options = agent.options_model.model_validate(variant.options)
        return replace(variant, options=options.model_dump(mode="json", exclude=_not_own(agent)))
    return variant


def _not_own(agent: type[BaseAgent]) -> set[str]:
    return set((ModelOptions if issubclass(agent, ModelAgent) else AgentOptions).model_fields)


def _agent_class(config: AgentConfig) -> type[BaseAgent]:
    try:
        return AgentFactory.get_agent_class_from_config(config)
    except (ValueError, ImportError, TypeError) as error:
        if ":" in str(config.name):
            raise UserError(f"The agent {config.name} cannot be loaded: {one_line(str(error))}") from None
        names = ", ".join([*_OURS, *AgentFactory.registered_names()])
        raise UserError(
            f"No agent for Harbor tasks is named {config.name!r}. Choose from: {names}."
        ) from None


def _terminus_options(endpoint: Endpoint) -> Settings:
    """The same sampling as our own agent would send."""
    fields, window = endpoint.request_fields(), endpoint.context_window
    options: Settings = {"temperature": fields.pop("temperature", None)}
    # Terminus cannot lower the limit as its prompt grows, so a large one would waste a small window.
    if window and not endpoint.longest_reply and fields.get("max_tokens", 0) > window / 4:
        del fields["max_tokens"]
    translated = providers.TRANSLATED if endpoint.provider else _STANDARD_FIELDS
    options["llm_call_kwargs"] = providers.litellm_arguments(fields, translated)
    if not endpoint.key() and endpoint.provider not in providers.CLOUDS:
        options["llm_kwargs"] = {"api_key": "none"}  # LiteLLM insists on one, and would take OpenAI's.
    if window:
        options["model_info"] = {
            "max_input_tokens": window,
            "max_output_tokens": endpoint.longest_reply or fields.get("max_tokens", window),
            "litellm_provider": endpoint.provider or providers.OPENAI,
        }
    return options
