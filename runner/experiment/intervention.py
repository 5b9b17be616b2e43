"""What the harness does to one run. The loops of both kinds of task call the same Director."""

from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any, Protocol

from runner.experiment import wording
from runner.experiment.design import Condition, Operation
from runner.experiment.transcript import FAULT, OPERATION, as_shown, places
from store.records import Call, Source, Step, UserError, utc_now

if TYPE_CHECKING:
    from runner.playback.script import Script


class RestoreError(UserError):
    """The environment could not be brought to the recorded state, so nothing may be compared."""


@dataclass(frozen=True, slots=True)
class Fault:
    condition: Condition
    action: int
    """Counted from 1 over the agent's own actions."""


@dataclass(frozen=True, slots=True)
class Decision:
    refresh: bool
    notes: dict[str, Any] = field(default_factory=dict)
    """Added to the notes of the step after which it was taken."""


class Policy(Protocol):
    def decide(self, shown: Sequence[Step]) -> Decision:
        """Asked after every step that the run survives, until it has refreshed once."""


@dataclass(frozen=True, slots=True)
class Intervention:
    """The empty one is an undisturbed run from the start."""

    prefix: Sequence[Step] = ()
    """Recorded steps that are restored, never generated again."""
    fault: Fault | None = None
    operation: Operation | None = None
    """Carried out straight after the prefix, like the message."""
    message: str | None = None
    policy: Policy | None = None
    adopted: "Script | None" = None
    """Where the prefix is another agent's, the calls that restore it."""
    network: bool = True
    """The prefix's calls may use the network again."""


@dataclass(slots=True)
class Director:
    intervention: Intervention
    query: str
    ask: Callable[[str], Awaitable[str]]
    """Sends the query to the environment."""
    refreshed: bool = False

    async def resume(self, steps: list[Step]) -> None:
        """Call once, when the environment stands at the end of the prefix."""
        self._inject(steps)
        if self.intervention.operation:
            await self._operate(self.intervention.operation, steps)
        if self.intervention.message:
            _tell(steps, self.intervention.message, name="message")

    async def after_step(self, steps: list[Step]) -> None:
        """Call after a step's calls have run, if the agent is to have another turn."""
        self._inject(steps)
        if self.intervention.policy and not self.refreshed:
            decision = self.intervention.policy.decide(as_shown(steps))
            steps[-1] = replace(steps[-1], notes=steps[-1].notes | decision.notes)
            if decision.refresh:
                await self._operate(Operation.REFRESH, steps)

    def _inject(self, steps: list[Step]) -> None:
        if self.intervention.fault and steps and FAULT not in steps[-1].notes:
            steps[-1] = with_fault(steps, self.intervention.fault)

    async def _operate(self, operation: Operation, steps: list[Step]) -> None:
        match operation:
            case Operation.REFRESH | Operation.ABLATED:
                reply = await self.ask(self.query)
                shown = reply if operation is Operation.REFRESH else wording.HIDDEN
                message = wording.REFRESH.format(query=self.query, reply=shown)
                _tell(steps, message, name=operation.value, query=self.query, reply=reply)
                self.refreshed = True
            case Operation.REPLAN:
                _tell(steps, wording.REPLAN, name=operation.value)
            case Operation.PLACEBO:
                _tell(steps, wording.PLACEBO, name=operation.value)


def _tell(steps: list[Step], message: str, **note: str) -> None:
    steps.append(Step(len(steps) + 1, Source.USER, message, timestamp=utc_now(), notes={OPERATION: note}))


def with_fault(steps: Sequence[Step], fault: Fault) -> Step:
    """The last step as the agent sees it: altered only if it holds the fault's action."""
    step, spots = steps[-1], places(steps)
    if fault.condition is Condition.CLEAN or len(spots) < fault.action:
        return step
    index, position = spots[fault.action - 1]
    if index != len(steps) - 1:
        return step
    if fault.condition is Condition.MISSING:
        shown = Call("", output=wording.UNAVAILABLE)
    else:
        opening = Call("", output=next(s.message for s in steps if s.source is Source.USER))
        observations = [opening, *(call for s in steps for call in s.calls)]
        shown = observations[max(fault.action - (1 if fault.condition is Condition.STALE_1 else 2), 0)]
    true, calls = step.calls[position], list(step.calls)
    calls[position] = replace(true, output=shown.output, exit_code=shown.exit_code, status=shown.status)
    note = {
        "condition": fault.condition.value,
        "action": fault.action,
        "position": position + 1,
        "true_output": true.output,
        "true_exit_code": true.exit_code,
        "true_status": true.status.value,
    }
    return replace(step, calls=calls, notes=step.notes | {FAULT: note})
