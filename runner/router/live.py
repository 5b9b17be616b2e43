"""The settings of a batch that put a router over the agent, or a fault in its way."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Self

from rules.analysis import wording
from rules.analysis.router.features import features
from rules.analysis.router.model import NOTE, Router, load_router
from runner.experiment.design import DIRECTED_AGENTS, EARLIEST_FAULT, Condition
from runner.experiment.intervention import Decision, Fault, Intervention
from store.records import Step, UserError

NO_ROUTER = "none"


@dataclass(slots=True)
class RouterPolicy:
    """A router over one trial."""

    router: Router
    turn_limit: int
    refreshed: bool = False
    """Kept here as well, since each stage of a task starts the agent anew."""

    def decide(self, shown: Sequence[Step]) -> Decision:
        if self.refreshed:
            return Decision(False)
        note = self.router.judge(features(shown, self.turn_limit))
        self.refreshed = note["refresh"]
        return Decision(self.refreshed, {NOTE: note})


@dataclass(frozen=True, slots=True)
class Live:
    """The empty one changes nothing."""

    router: Router | None = None
    router_name: str = ""
    fault: Condition = Condition.CLEAN
    fault_at: int | str = EARLIEST_FAULT
    """An action, or the job whose runs give each task its own."""
    actions: Mapping[str, int] = field(default_factory=dict)
    """What that job gave."""

    @classmethod
    def of(cls, agent: str, router: str | None, fault: Condition | None, fault_at: int | str | None) -> Self:
        path = None if router in (None, NO_ROUTER) else Path(str(router))
        if (path or fault) and agent not in DIRECTED_AGENTS:
            raise UserError(
                f"{agent} cannot take a router or a fault. These can: {', '.join(DIRECTED_AGENTS)}."
            )
        if fault_at is not None and not fault:
            raise UserError("--fault-at says when a fault comes. Say which with --fault.")
        if isinstance(fault_at, int) and fault_at < 1:
            raise UserError("--fault-at counts actions from 1.")
        loaded, name = (load_router(path), path.name) if path else (None, "")
        return cls(loaded, name, fault or Condition.CLEAN, fault_at or EARLIEST_FAULT)

    def essence(self) -> dict[str, Any]:
        """What may not change when a job is resumed."""
        facts: dict[str, Any] = {"router": self.router.digest} if self.router else {}
        if self.fault is not Condition.CLEAN:
            facts |= {"fault": self.fault, "fault_at": self.actions or self.fault_at}
        return facts

    def setup(self, task: str) -> dict[str, Any]:
        """As a trial of this task records it."""
        facts: dict[str, Any] = {}
        if self.router:
            facts["router"] = {"file": self.router_name, "sha256": self.router.digest}
        if fault := self._fault(task):
            facts["fault"] = {"condition": fault.condition.value, "action": fault.action}
        return facts

    def intervention(self, task: str, options: Mapping[str, Any]) -> Intervention | None:
        fault = self._fault(task)
        watch = RouterPolicy(self.router, options["max_rounds"]) if self.router else None
        return Intervention(fault=fault, policy=watch) if fault or watch else None

    def notes(self, agent: str, model: str | None, tasks: Sequence[str]) -> Iterator[str]:
        """What the user should know before trusting the router with this agent on these tasks."""
        if not self.router:
            return
        name, training = self.router_name, self.router.training
        if self.router.policies.cir is None:
            yield f"{name} holds the policy never: it records its scores, and does not refresh."
        if (actor := wording.actor(agent, model)) not in training.actors:
            yield f"{name} was fitted on {', '.join(training.actors)}, and may misjudge {actor}."
        if seen := sum(task in training.tasks for task in tasks):
            yield f"{name} was trained on {seen:,} of these tasks, so they are no test of it."

    def _fault(self, task: str) -> Fault | None:
        if self.fault is Condition.CLEAN:
            return None
        return Fault(self.fault, self.fault_at if isinstance(self.fault_at, int) else self.actions[task])
