"""Harbor grades every time-out of terminus-2. This keeps those that its server caused from being scored."""

from inspect import unwrap
from typing import Any

import openai
from harbor.agents.installed.base import ApiResponseStalledError
from harbor.agents.terminus_2 import Terminus2
from harbor.llms.base import LLMResponse
from harbor.llms.lite_llm import LiteLLM
from harbor.trial.errors import AgentTimeoutError
from harbor.trial.trial import Trial

from runner.agent.outages import Outages
from runner.planning.variants import Variant


def watch_server(trial: Trial, variant: Variant) -> None:
    """Harbor has no hook for a request or a time-out, so this wraps the two methods, on this trial alone."""
    assert isinstance(trial.agent, Terminus2)
    llm, run_phase = trial.agent._llm, trial._run_agent_phase
    if not isinstance(llm, LiteLLM):
        return
    sent = trial.config.agent.kwargs.get("llm_call_kwargs") or {}
    longest_reply = sent.get("max_tokens") or (variant.endpoint.context_window if variant.endpoint else None)
    server = variant.endpoint.title if variant.endpoint else str(variant.model)
    outages: Outages

    async def one_try(*args: Any, **how: Any) -> LLMResponse:
        request = unwrap(LiteLLM.call)(llm, *args, **how)
        return await outages.watch(request, lambda reply: reply.usage and reply.usage.completion_tokens)

    async def watched_phase(**how: Any) -> None:
        nonlocal outages
        outages = Outages(server, longest_reply, openai.APIError)  # LiteLLM's errors are all of that kind.
        try:
            await run_phase(**how)
        except AgentTimeoutError:
            if fault := outages.fault():
                raise ApiResponseStalledError(fault) from None
            raise

    llm.call = LiteLLM.call.retry.wraps(one_try)  # type: ignore[method-assign, attr-defined]
    trial._run_agent_phase = watched_phase  # type: ignore[method-assign]
