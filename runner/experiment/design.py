"""What an experiment varies, and the decisions that every experiment records."""

from dataclasses import dataclass
from enum import StrEnum


class Condition(StrEnum):
    CLEAN = "clean"
    STALE_1 = "stale-1"
    STALE_2 = "stale-2"
    MISSING = "missing"


class Operation(StrEnum):
    REFRESH = "refresh"
    ABLATED = "ablated"
    REPLAN = "replan"
    RERUN = "rerun"
    PLACEBO = "placebo"


DIRECTED_AGENTS = ("stepgrid", "scripted", "react", "careful", "credulous")
"""Those that honour an Intervention, and so can be forked, shown a fault or watched by a router."""

EARLIEST_FAULT = 2
"""Before this action, stale-2 would have no observation to show."""

DECISIONS = {
    "method": "Xiao et al., arXiv 2610.00372; rerun and placebo are additions",
    "fault": "replaces what the agent is shown after action t = floor(L/4) of the factual run's L actions",
    "cohort": f"one for all conditions: tasks with t >= {EARLIEST_FAULT}; the opening is observation 0",
    "turns_and_actions": "a model call is a turn; a command, valid or not, an action; a query an action only",
    "fork": "after the step that holds action t + delay",
    "run_ends_before_fork": "its outcome is carried forward, and the pair is marked as not executed",
    "stale_equals_true": "the pair is kept, and marked as fault_invisible",
    "prefixes": "restored from the record and checked by hash; one baseline serves every delay",
    "errors": "the pair is missing, and is tried again on resume",
    "admissible_commands": "never shown",
}


@dataclass(frozen=True, slots=True)
class Design:
    conditions: tuple[Condition, ...] = tuple(Condition)
    delays: tuple[int, ...] = (0, 1, 2, 4)
    operations: tuple[Operation, ...] = (Operation.REFRESH,)

    @property
    def pairs_a_task(self) -> int:
        return len(self.conditions) * len(self.delays) * len(self.operations)

    @property
    def runs_a_task(self) -> int:
        """The factual run is also the baseline of `clean`."""
        return len({*self.conditions, Condition.CLEAN}) + self.pairs_a_task

    def model_calls(self, length: int) -> tuple[int, int]:
        """For one task, if every run takes `length` turns of one action each.

        First with prefixes restored from the record, then if both branches of every pair ran from the start.
        """
        fault = fault_action(length)
        if fault is None:
            return length, length
        faulted = sum(condition is not Condition.CLEAN for condition in self.conditions)
        after_forks = sum(max(length - fault - delay, 0) for delay in self.delays)
        treated = len(self.conditions) * len(self.operations) * after_forks
        return length + faulted * (length - fault) + treated, 2 * self.pairs_a_task * length

    def widened(self, other: "Design") -> "Design":
        return Design(
            tuple(c for c in Condition if c in (*self.conditions, *other.conditions)),
            tuple(sorted({*self.delays, *other.delays})),
            tuple(o for o in Operation if o in (*self.operations, *other.operations)),
        )


def fault_action(factual_actions: int) -> int | None:
    """The action whose observation is altered. None where the run is too short to take part."""
    action = factual_actions // 4
    return action if action >= EARLIEST_FAULT else None
