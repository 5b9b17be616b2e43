"""What our Harbor agents share: a model, steps saved as they come, and a record of why the run stopped."""

import asyncio
import time
from abc import abstractmethod
from collections.abc import Sequence
from contextlib import AbstractAsyncContextManager, nullcontext
from importlib.metadata import version
from pathlib import Path
from typing import ClassVar

from harbor.agents.base import BaseAgent
from harbor.agents.capabilities import AgentCapabilities
from harbor.agents.options import AgentOptions
from harbor.environments.base import BaseEnvironment
from harbor.models.agent.context import AgentContext
from harbor.models.trial.result import AgentInfo, ModelInfo

from runner.agent.connect import open_client
from runner.agent.conversation import add_up, conversation, step_of, turns
from runner.agent.endpoint import Endpoint
from runner.agent.model import ContextOverflowError, Model, ModelError, ToolSpec
from runner.agent.scripted import ScriptedModel, load_script
from runner.files import write_json
from runner.sandbox.core import SandboxLostError
from runner.variables import Mask
from store.atif import to_atif
from store.records import Job, Source, Step, Stop, Trial, UserError, utc_now

VERSION = version("stepgrid")


class AgentError(UserError):
    """The agent's own code failed, as on a full disk. The run says nothing about the model."""


class WindowTooSmallError(UserError):
    """The first prompt did not fit, so the model had no chance."""


class ModelOptions(AgentOptions):
    endpoint: Endpoint | None = None
    script: Path | None = None


def open_model(endpoint: Endpoint | None, script: Path | None) -> AbstractAsyncContextManager[Model]:
    if script:
        return nullcontext(ScriptedModel(load_script(script)))
    if endpoint is None:
        raise UserError("This agent needs a model: give -m.")
    return open_client(endpoint)


class ModelAgent(BaseAgent):
    """A subclass gives `name` and `work`."""

    capabilities = AgentCapabilities(atif=True)
    options_model: ClassVar[type[ModelOptions]] = ModelOptions
    options: ModelOptions
    time_limit_s: float | None = None
    """Harbor keeps this limit but does not tell the agent, so whoever starts the trial does."""

    mask = Mask()
    """Keeps the values of the user's variables out of what is saved. The model sees them as they are."""

    model: Model
    record: Trial
    """All that is saved. Its steps are the conversation."""

    @abstractmethod
    async def work(self, instruction: str, environment: BaseEnvironment) -> None:
        """Do the task. Call `stop` where a limit ends it."""

    def version(self) -> str:
        return VERSION

    def to_agent_info(self) -> AgentInfo:
        info = super().to_agent_info()
        if endpoint := self.options.endpoint:
            name = endpoint.model if endpoint.provider else str(self.model_name)
            info.model_info = ModelInfo(name=name, provider=endpoint.provider)
        return info.model_copy(update={"name": "scripted"}) if self.options.script else info

    async def setup(self, environment: BaseEnvironment) -> None:
        """Nothing is installed: the agent runs outside the sandbox."""

    async def run(self, instruction: str, environment: BaseEnvironment, context: AgentContext) -> None:
        self._started = time.monotonic()
        if not self.mask.markers:  # Harbor's own commands set none.
            self.mask = Mask.of(self.extra_env.items(), public=f"{self.model_name} {instruction}")
        async with open_model(self.options.endpoint, self.options.script) as self.model:
            self.record = Trial(
                path="",
                name="",
                job=Job("", ""),
                harbor_id=str(self.context_id) if self.context_id else None,
                agent=self.to_agent_info().name,
                agent_version=VERSION,
                model=self.model_name,
                context_window=self.model.context_window,
                time_limit_s=self.time_limit_s,
            )
            try:
                await self.work(instruction, environment)
                self.record.stop = self.record.stop or Stop.FINISHED
            except ContextOverflowError as error:
                self.stop(Stop.CONTEXT_OVERFLOW, str(error))
                if self.options.endpoint and not turns(self.record.steps):
                    raise WindowTooSmallError(f"the task does not fit the context window: {error}") from None
            except ModelError as error:
                self.stop(error.stop, str(error))
                raise
            except (TimeoutError, asyncio.CancelledError):
                if self.seconds_left() == 0:
                    self.stop(Stop.WALL_CLOCK, f"the limit of {self.time_limit_s:g} s was reached")
                raise
            except (UserError, SandboxLostError):
                raise
            except Exception as error:
                raise AgentError(repr(error)) from error
            finally:
                self.save()
                context.n_input_tokens = self.record.input_tokens
                context.n_output_tokens = self.record.output_tokens
                context.n_cache_tokens, context.cost_usd = add_up(self.record), self.record.cost_usd

    def seconds_left(self) -> float | None:
        """This runs out just before Harbor's own limit, while there is still time to say why."""
        if self.time_limit_s is None:
            return None
        return max(
            0.0, self._started + max(self.time_limit_s - 2, self.time_limit_s * 0.9) - time.monotonic()
        )

    def add(self, source: Source, message: str) -> Step:
        step = Step(len(self.record.steps) + 1, source, message, timestamp=utc_now())
        self.record.steps.append(step)
        return step

    async def ask(self, tools: Sequence[ToolSpec] = ()) -> Step:
        """Add the model's next reply to the steps. One that was cut off stops the run."""
        steps, asked_at = self.record.steps, utc_now()
        reply = await self.model.reply(conversation(steps), tools, self.seconds_left())
        step = step_of(reply, len(steps) + 1, self.model.context_window)
        step.asked_at = asked_at
        steps.append(step)
        if step.stop is Stop.REFUSAL:
            self.stop(step.stop, reply.message)
        elif step.stop:
            self.stop(step.stop, f"the reply was cut off (finish_reason: {reply.finish_reason})")
        return step

    def stop(self, reason: Stop, detail: str) -> None:
        self.record.stop, self.record.stop_detail = reason, detail

    def save(self) -> None:
        add_up(self.record)
        self.write(self.mask.hide(self.record))

    def write(self, record: Trial) -> None:
        write_json(self.logs_dir / "trajectory.json", to_atif(record))
