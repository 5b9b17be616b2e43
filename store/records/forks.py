"""Where a branch came from."""

from dataclasses import dataclass
from typing import NamedTuple


@dataclass(slots=True)
class Fork:
    """Held by the treated branch of a pair."""

    experiment: str
    baseline: str
    """The Harbor id of the branch that went on untouched."""
    condition: str
    delay: int
    operation: str
    fork_step: int | None
    """The last step that both branches share."""
    fault_step: int | None = None
    executed: bool = True
    """False where the run ended before the operation was due."""
    fault_invisible: bool = False
    """The stale text equalled the true text."""
    factual: str | None = None
    """The Harbor id of the undisturbed run."""


class Refresh(NamedTuple):
    """A pair with a verdict on both sides."""

    task: str
    checksum: str | None
    condition: str
    delay: int
    step: int | None
    """None where the run ended before the refresh was due."""
    baseline_id: int
    baseline_passed: bool
    treated_id: int
    treated_passed: bool


class LiveRun(NamedTuple):
    job: str
    baseline_id: int | None
    """The experiment's run of the same task, agent, settings and fault, if it has one."""
    trial_id: int
    passed: bool
    refreshed_at: int | None
