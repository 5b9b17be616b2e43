"""How many model calls an experiment takes."""

from typing import NamedTuple

from runner.experiment.design import Condition, Design, fault_action


class ModelCalls(NamedTuple):
    shared: int
    """With prefixes restored from the record."""
    from_scratch: int
    """If both branches of every pair ran from the start."""


def estimate(design: Design, length: int) -> ModelCalls:
    """For one task, if every run takes `length` turns of one action each."""
    fault = fault_action(length)
    if fault is None:
        return ModelCalls(length, length)
    faulted = sum(condition is not Condition.CLEAN for condition in design.conditions)
    after_forks = sum(max(length - fault - delay, 0) for delay in design.delays)
    treated = len(design.conditions) * len(design.operations) * after_forks
    return ModelCalls(length + faulted * (length - fault) + treated, 2 * design.pairs_a_task * length)
