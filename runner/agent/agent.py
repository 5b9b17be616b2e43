"""The loop: ask the model, run its calls, see what changed, save."""

import logging
import math

from harbor.environments.base import BaseEnvironment
from pydantic import PositiveInt

from runner.agent.base import ModelAgent, ModelOptions
from runner.agent.conversation import dropped_call, turns
from runner.agent.shell import SandboxShell
from runner.agent.tools import TOOLS, run_call
from runner.agent.watcher import Watcher
from runner.logs import timed
from store.records import Source, Step, Stop, utc_now

_log = logging.getLogger(__name__)

SYSTEM_PROMPT = (
    "You are working alone on a Linux machine, in the folder {workdir}. Do the user's task with the tools. "
    "Nobody will answer questions. Look before you change things, and check your work afterwards. "
    "When you have finished or can do no more, reply without a tool call and say how things stand."
)


class ToolOptions(ModelOptions):
    max_rounds: PositiveInt = 50
    command_timeout_s: PositiveInt = 120
    system_prompt: str = SYSTEM_PROMPT


class ToolAgent(ModelAgent):
    """A supervisor overrides `begin`, to go on from recorded steps, and `after_step`, to step in."""

    options_model = ToolOptions
    options: ToolOptions
    shell: SandboxShell
    watcher: Watcher

    @staticmethod
    def name() -> str:
        return "stepgrid"

    async def work(self, instruction: str, environment: BaseEnvironment) -> None:
        self.shell = await SandboxShell.start(environment, self.options.command_timeout_s)
        self.record.tools = [tool.name for tool in TOOLS]
        self.record.workdir = (
            (await self.shell.fetch("pwd") or b"/").decode(errors="replace").removesuffix("\n")
        )
        self.watcher = await Watcher.start(self.shell, self.record.workdir)
        await self.begin(instruction)
        while self.record.stop is None:
            self.save()
            await self.step()
        await self.shell.check_alive()  # A verifier in a sandbox of its own would grade the loss as no work.

    async def begin(self, instruction: str) -> None:
        """Put the opening steps in `record.steps`."""
        self.add(Source.SYSTEM, self.options.system_prompt.replace("{workdir}", self.record.workdir or "."))
        self.add(Source.USER, instruction)

    async def step(self) -> None:
        if turns(self.record.steps) >= self.options.max_rounds:
            return self.stop(Stop.ROUNDS, f"the limit of {self.options.max_rounds} rounds was reached")
        step = await self.ask(TOOLS)
        if step.stop:
            step.changes = []  # The calls of a reply that was cut off may be unfinished, so none runs.
        elif markup := dropped_call(step):
            step.stop = Stop.DROPPED_CALL
            self.stop(step.stop, markup)
        elif not step.calls:
            self.stop(Stop.FINISHED, "")
        else:
            await self.act(step)
            await self.after_step(step)

    async def act(self, step: Step) -> None:
        """Run the step's calls, and record what they changed."""
        await self.watcher.expect(
            " ".join(str(value) for call in step.calls for value in call.arguments.values())
        )
        for call in step.calls:
            if (left := self.seconds_left()) == 0:
                break
            self.shell.seconds = math.ceil(min(self.options.command_timeout_s, left or math.inf))
            shown = self.mask.hide(call.arguments.get("command") or call.arguments.get("path"))
            with timed(_log, f"step {step.number}, {self.mask.hide(call.tool)} {shown!s:.200}"):
                await run_call(call, self.shell)
        step.answered_at = utc_now()
        step.changes = await self.watcher.changes(step.number)

    async def after_step(self, step: Step) -> None:
        """The step's calls have run, and the model has not yet seen their results."""
