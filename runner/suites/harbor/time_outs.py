"""Harbor grades every time-out. This keeps those that the model's server caused from being scored.

Harbor has no hook for a request or a time-out, so the two methods are wrapped, on the one trial alone.
"""

from collections.abc import Awaitable, Callable
from inspect import unwrap
from typing import Any

from harbor.trial.errors import AgentTimeoutError
from harbor.trial.hooks import TrialEvent
from harbor.trial.trial import Trial

from runner.agent.base import ModelAgent
from runner.agent.client import Client
from runner.agent.outages import Outages
from runner.planning.variants import Variant


def watch_server(trial: Trial, variant: Variant) -> None:
    if variant.agent == "terminus-2":
        _watch_terminus(trial, variant)
    elif isinstance(agent := trial.agent, ModelAgent) and trial.task.has_steps:
        # Elsewhere our agents know their limit, and judge for themselves.
        _judge_time_outs(
            trial, lambda: agent.model.outages.fault() if isinstance(agent.model, Client) else None
        )


def _judge_time_outs(trial: Trial, fault: Callable[[], str | None]) -> None:
    run_phase = trial._run_agent_phase

    async def judged(**how: Any) -> None:
        try:
            await run_phase(**how)
        except AgentTimeoutError:
            if cause := fault():
                from harbor.agents.installed.base import ApiResponseStalledError

                raise ApiResponseStalledError(cause) from None
            raise

    trial._run_agent_phase = judged  # type: ignore[method-assign]


def _watch_terminus(trial: Trial, variant: Variant) -> None:
    import openai  # These take seconds to load.
    from harbor.agents.terminus_2 import Terminus2
    from harbor.llms.base import LLMResponse
    from harbor.llms.lite_llm import LiteLLM

    assert isinstance(trial.agent, Terminus2)
    if not isinstance(llm := trial.agent._llm, LiteLLM):
        return
    sent = trial.config.agent.kwargs.get("llm_call_kwargs") or {}
    longest_reply = sent.get("max_tokens") or (variant.endpoint.context_window if variant.endpoint else None)
    server = variant.endpoint.title if variant.endpoint else str(variant.model)
    outages: list[Outages] = []

    async def begin_stage(_: object) -> None:
        # LiteLLM's errors are all of OpenAI's kind.
        outages.append(Outages(server, longest_reply, openai.APIError))

    async def one_try(*args: Any, **how: Any) -> LLMResponse:
        request: Awaitable[LLMResponse] = unwrap(LiteLLM.call)(llm, *args, **how)
        return await outages[-1].watch(
            request, lambda said: said.usage.completion_tokens if said.usage else None
        )

    trial.add_hook(TrialEvent.AGENT_START, begin_stage)
    llm.call = LiteLLM.call.retry.wraps(one_try)
    _judge_time_outs(trial, lambda: outages[-1].fault())
