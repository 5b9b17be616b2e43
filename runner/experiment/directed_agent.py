"""Our Harbor agent under an Intervention."""

import asyncio
import time
from collections.abc import Sequence
from contextlib import nullcontext

from runner.agent.agent import ToolAgent
from runner.agent.conversation import turns
from runner.experiment.intervention import Director, Intervention, RestoreError
from runner.experiment.restore import restore, unplugged
from runner.experiment.transcript import answered, seal
from runner.playback.script import ADOPTED
from store.records import Source, Step, Stop, Trial

# BusyBox's find has no -printf.
QUERY = "find . -name .git -prune -o -type f -exec stat -c '%n (%s bytes)' {} + | cut -c3- | sort | head -200"
_ELAPSED = "elapsed_s"


class DirectedAgent(ToolAgent):
    intervention = Intervention()
    """Set by whoever starts the trial."""

    async def begin(self, instruction: str) -> None:
        self.director = Director(self.intervention, QUERY, self._ask)
        prefix = self.mask.restore(list(self.intervention.prefix))
        if not prefix:
            return await super().begin(instruction)
        asked = next(step for step in prefix if step.source is Source.USER)
        if asked.message != instruction and ADOPTED not in asked.notes:
            raise RestoreError("the task's instruction differs from the record")
        try:
            network = nullcontext() if self.intervention.network else unplugged(self.shell, self.watcher)
            async with asyncio.timeout(self.seconds_left()), network:
                await restore(prefix, self.shell, self.watcher, self.intervention.adopted)
        except TimeoutError:
            raise RestoreError("the recorded calls did not finish within the task's time limit") from None
        self.record.steps = list(prefix)
        # A branch has the time that the recorded run had left, however quick the restoring was.
        self._started = min(self._started, time.monotonic() - _elapsed(prefix))
        await self.director.resume(self.record.steps)
        if answered(self.record.steps):
            self.stop(Stop.FINISHED, "")

    async def after_step(self, step: Step) -> None:
        step.notes[_ELAPSED] = round(time.monotonic() - self._started, 1)
        if turns(self.record.steps) < self.options.max_rounds:
            await self.director.after_step(self.record.steps)

    def write(self, record: Trial) -> None:
        seal(record)
        super().write(record)

    async def _ask(self, query: str) -> str:
        return (await self.shell.run(query)).output or "(no files)"


def _elapsed(steps: Sequence[Step]) -> float:
    """A branch's timestamps jump at its fork, so its steps note the time used."""
    if noted := [step.notes[_ELAPSED] for step in steps if _ELAPSED in step.notes]:
        return float(noted[-1])
    times = [step.timestamp for step in steps if step.timestamp]
    return (times[-1] - times[0]).total_seconds() if times else 0.0
