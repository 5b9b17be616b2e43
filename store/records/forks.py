"""Where a branch came from."""

from dataclasses import dataclass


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
