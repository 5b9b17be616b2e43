"""Runs trials a few at a time, and stops asking a server that stays down, or when the money is spent."""

import asyncio
import logging
import shutil
from collections import Counter
from collections.abc import Awaitable, Callable, Iterable
from dataclasses import dataclass, field
from pathlib import Path

from runner.agent.model import SpendingLimitError
from runner.agent.spending import BUDGET, Budget, cost_at
from runner.batch.ending import TrialResult, read_ending
from runner.batch.progress import Progress
from runner.concurrency import for_each
from runner.logs import timed
from runner.planning.variants import Variant
from store.text import one_line

_log = logging.getLogger(__name__)

STRIKES = 3
"""This many trials in a row, lost to one server, show that it is down and not just choking on one prompt."""
_CAUSES_SHOWN = 20


@dataclass(frozen=True, slots=True)
class Work:
    folder: Path
    play: Callable[[], Awaitable[None]]
    """Leaves a trial in the folder."""
    variant: Variant


@dataclass(slots=True)
class Scheduler:
    finished: Callable[[Path, TrialResult], None]
    concurrency: int
    budget: Budget
    down: set[str] = field(default_factory=set)
    _strikes: Counter[str] = field(default_factory=Counter)
    _spent: bool = False
    _causes: set[str] = field(default_factory=set)

    async def run_all(self, works: Iterable[Work], progress: Progress) -> None:
        await for_each(works, lambda work: self.run(work, progress), self.concurrency)

    async def run(self, work: Work, progress: Progress) -> TrialResult | None:
        """Replaces whatever is in the folder. None where the trial was not run."""
        if (task := asyncio.current_task()) and task.cancelling():
            raise asyncio.CancelledError  # Harbor swallows one that comes while it stops a sandbox.
        server = work.variant.server
        if server in self.down:
            return None
        if server and (cause := self.budget.exhausted):
            self._stop_spending(cause)
            return None
        progress.running += 1
        charging = BUDGET.set(self.budget)
        try:
            if work.folder.exists():
                shutil.rmtree(work.folder)
            with timed(_log, f"trial {work.folder.name}"):
                await work.play()
        except Exception as error:  # One trial's fault must not cost the others.
            self._complain(work, f"could not run: {one_line(str(error), 400) or repr(error)}")
        finally:
            progress.running -= 1
            BUDGET.reset(charging)
        if (ending := read_ending(work.folder)) is None:
            shutil.rmtree(work.folder, ignore_errors=True)
            return None
        self.finished(work.folder, ending)
        if server and not work.variant.uses_our_client:
            self._charge(work.variant, ending)
        if ending.error == SpendingLimitError.__name__:
            self._stop_spending(ending.cause)
        elif ending.reward is None and ending.error:
            self._complain(work, f"errored: {ending.error}: {one_line(ending.cause, 400)}")
        progress.count(ending)
        if server:
            self._watch(server, ending)
        return ending

    def _charge(self, variant: Variant, ending: TrialResult) -> None:
        """Harbor's agents tell their cost only when they have finished."""
        cost, used = ending.cost_usd, ending.input_tokens + ending.output_tokens
        if cost is None and used and variant.endpoint:
            cost = cost_at(variant.endpoint.price, ending.input_tokens, ending.output_tokens)
        if cost is not None or used or not ending.error:
            self.budget.charge(str(variant.model), cost)

    def _stop_spending(self, cause: str) -> None:
        if not self._spent:
            self._spent = True
            _log.info(
                f"Stopping early. {cause} Trials that this cuts short are not scored, and will run again."
            )

    def _watch(self, server: str, ending: TrialResult) -> None:
        self._strikes[server] = self._strikes[server] + 1 if ending.server_failed else 0
        if (ending.no_access or self._strikes[server] >= STRIKES) and server not in self.down:
            self.down.add(server)
            why = "it refuses access" if ending.no_access else f"it failed {STRIKES} trials in a row"
            _log.info(f"Stopping early for {server}: {why}. {one_line(ending.cause, 600)}")

    def _complain(self, work: Work, cause: str) -> None:
        if cause not in self._causes and len(self._causes) < _CAUSES_SHOWN:
            self._causes.add(cause)
            _log.info(f"{work.folder.name} {cause}")
