"""A run that the clock ended, and what its time went to."""

from typing import NamedTuple

from rules.analysis.formats import duration, time_shares
from rules.rule import NotJudged
from rules.signals.ending.verdict import BROKEN_OFF
from rules.signals.run import Run
from rules.signals.timing import Timing, split_time
from store.records import Spent, Stop

_SHORTEST_LIMIT_S = 300
"""A shorter run that breaks off with no word why is not taken for a time-out."""


class TimeOut(NamedTuple):
    timing: Timing
    total: Spent
    recorded: bool
    """False where the trajectory only breaks off, as it does at a time limit. Nobody is then blamed."""

    @property
    def opening(self) -> str:
        lasted = duration(self.total.seconds)
        return f"The clock ended the run at {lasted}" if self.recorded else f"The run breaks off at {lasted}"

    @property
    def evidence(self) -> str:
        return time_shares(self.total)


def time_out(run: Run) -> TimeOut | NotJudged | None:
    recorded = run.ending.limit is Stop.WALL_CLOCK
    # A result that times the agent would have recorded a time-out too.
    if not recorded and (run.ending.cause != BROKEN_OFF or run.trial.agent_s is not None):
        return None
    timing = run.once(split_time)
    total = Spent.sum(timing.steps.values())
    if not recorded and total.seconds < _SHORTEST_LIMIT_S:
        return None
    if 2 * total.unknown_s >= total.seconds:
        return NotJudged("the steps' times do not show where half of the time went")
    return TimeOut(timing, total, recorded)


def longest(seconds: dict[int, float]) -> list[int]:
    """Up to three steps, the longest first, less those that are slight beside it."""
    ranked = sorted(seconds, key=seconds.__getitem__, reverse=True)[:3]
    return [step for step in ranked if 4 * seconds[step] >= seconds[ranked[0]]]
