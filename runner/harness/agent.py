"""The benchmark's agent: it shows the model every file, takes one reply, and applies the changes in it."""

import json
import shlex

from harbor.environments.base import BaseEnvironment

from runner.agent.base import ModelAgent, ModelOptions
from runner.agent.shell import SandboxShell
from runner.agent.watcher import Watcher
from runner.harness.inside.markers import REPLY
from runner.harness.prompts import load_harness, render
from runner.harness.table import Brief
from runner.harness.tasks import APPLY, BRIEF, WORKDIR
from store.records import Source, UserError

_COMMAND_SECONDS = 120


class OneReplyOptions(ModelOptions):
    harness: str = "light"
    template: str | None = None
    """The harness's text, where the caller has read it already."""


class NotABenchmarkTaskError(UserError):
    """The task has no workspace to show and no grader that reads a reply."""


class OneReplyAgent(ModelAgent):
    options_model = OneReplyOptions
    options: OneReplyOptions

    @staticmethod
    def name() -> str:
        return "one-reply"

    async def work(self, instruction: str, environment: BaseEnvironment) -> None:
        shell = SandboxShell(environment, _COMMAND_SECONDS)
        brief, files = await _look(shell)
        template = self.options.template or load_harness(self.options.harness).template
        self.record.workdir = WORKDIR
        self.add(Source.USER, render(template, instruction, files, brief))
        self.save()
        step = await self.ask()
        kept = self.logs_dir / REPLY.name
        kept.write_text(step.message, encoding="utf-8", errors="replace")
        await environment.upload_file(kept, str(REPLY))
        step.changes = []
        if brief.allowed:
            watcher = await Watcher.start(shell, WORKDIR)
            step.feedback = (await shell.run(APPLY)).output
            step.changes = await watcher.changes(step.number)


async def _look(shell: SandboxShell) -> tuple[Brief, dict[str, str]]:
    """The task's brief, and its files as they are in the sandbox."""
    if text := await shell.fetch(f"cat {BRIEF}"):
        brief = Brief(**json.loads(text))
        each = f"for name in {shlex.join(brief.files)}; do cat \"$name\"; printf '\\0'; done"
        if contents := await shell.fetch(each):
            return brief, dict(zip(brief.files, contents.decode().split("\0")[:-1], strict=True))
    raise NotABenchmarkTaskError("The one-reply agent runs only the tasks of `runner batch harness`.")
