"""The experiment on one task: the factual run, a baseline for each condition, and the treated branches."""

from dataclasses import dataclass, replace
from itertools import product
from pathlib import Path
from typing import Any

from runner.agent.conversation import turns
from runner.branching.branches import Branches, BranchPlan
from runner.concurrency import all_of
from runner.experiment.design import EARLIEST_FAULT, Condition, Design, Operation, fault_action
from runner.experiment.intervention import Fault, Intervention, with_fault
from runner.experiment.transcript import places, staged
from runner.planning.suite import TrialPlan
from store.records import Fork, Trial

TOO_SHORT = f"fewer than {4 * EARLIEST_FAULT} actions in the factual run"
STAGED = "a task of several stages cannot be restored"
NO_FACTUAL = "the factual run has no verdict"


@dataclass(slots=True)
class TaskExperiment:
    attempt: TrialPlan
    design: Design
    branches: Branches
    excluded: str | None = None
    pairs: int = 0

    async def run(self, described: dict[str, Any]) -> None:
        """`described` is the account of the whole experiment that each factual run carries."""
        folder = self._folder("factual")
        factual = await self.branches.obtain(BranchPlan(folder, self.attempt))
        action = fault_action(len(places(factual.steps))) if factual and not staged(factual.steps) else None
        if not action:
            self.excluded = NO_FACTUAL if not factual else STAGED if staged(factual.steps) else TOO_SHORT
            self.branches.progress.total -= self.design.runs_a_task - 1
        self.branches.describe(folder, experiment=described, excluded=self.excluded)
        if factual and action:
            await all_of(self._condition(factual, Fault(c, action)) for c in self.design.conditions)

    async def _condition(self, factual: Trial, fault: Fault) -> None:
        index, position = places(factual.steps)[fault.action - 1]
        true, clean = factual.steps[index], fault.condition is Condition.CLEAN
        shown = with_fault(factual.steps[: index + 1], fault)
        faulted = Intervention([*factual.steps[:index], shown])
        branch = BranchPlan(self._folder(f"{fault.condition}-baseline"), self.attempt, faulted, factual)
        if not (baseline := factual if clean else await self.branches.obtain(branch)):
            return
        fork = Fork(
            experiment=self.branches.job.path.name,
            baseline=str(baseline.harbor_id),
            condition=fault.condition.value,
            delay=0,
            operation="",
            fork_step=None,
            fault_step=None if clean else true.number,
            fault_invisible=not clean and shown.calls[position].output == true.calls[position].output,
            factual=factual.harbor_id,
        )
        await all_of(
            self._treat(baseline, replace(fork, delay=delay, operation=operation.value), fault.action + delay)
            for delay, operation in product(self.design.delays, self.design.operations)
        )

    async def _treat(self, baseline: Trial, fork: Fork, after_action: int) -> None:
        folder, steps = self._folder(f"{fork.condition}-{fork.operation}", fork.delay), baseline.steps
        spots = places(steps)
        shared = spots[after_action - 1][0] + 1 if after_action <= len(spots) else len(steps)
        executed = turns(steps[shared:]) > 0
        fork = replace(fork, fork_step=steps[shared - 1].number, executed=executed)
        intervention = Intervention(steps[:shared], operation=Operation(fork.operation))
        branch = BranchPlan(folder, self.attempt, intervention, baseline, fork)
        if not executed:
            await self.branches.carry(branch)
        elif not await self.branches.obtain(branch):
            return
        self.pairs += 1

    def _folder(self, label: str, delay: int = 0) -> Path:
        return self.branches.job.trial(self.attempt.task.name, label, delay, str(delay))
