"""What a set of pairs shows: rescues, harms, and whether the difference is more than chance."""

from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import dataclass
from enum import StrEnum
from math import lcm
from operator import attrgetter
from typing import NamedTuple

from rules.analysis.rates import ALPHA, Score, unseen_bound
from rules.analysis.resampling import Estimate, TaskSum, estimate


class Shift(StrEnum):
    """What became of one pair, in the order in which pairs are listed."""

    HARMED = "harmed"
    RESCUED = "rescued"
    TIED = "tied"
    """The same rate on both sides, which is neither none nor all."""
    BOTH_FAILED = "both_failed"
    BOTH_PASSED = "both_passed"


class Conclusion(StrEnum):
    BETTER = "better"
    WORSE = "worse"
    NOT_ENOUGH_EVIDENCE = "not_enough_evidence"


class Pair(NamedTuple):
    task: str
    before: Score
    after: Score
    condition: str = "clean"
    delay: int = 0
    operation: str = ""
    baseline_id: int | None = None
    treated_id: int | None = None
    doubted: tuple[int, int] = (0, 0)
    """How many of each side's passes the audit doubts."""

    @property
    def undoubted(self) -> "Pair":
        """With its doubted passes counted as failures."""
        before, after = (
            Score(side.passed - n, side.scored)
            for side, n in zip((self.before, self.after), self.doubted, strict=True)
        )
        return self._replace(before=before, after=after, doubted=(0, 0))

    @property
    def doubted_rescue(self) -> bool:
        return bool(self.doubted[1]) and self.shift is Shift.RESCUED

    @property
    def shift(self) -> Shift:
        gain = self.after.passed * self.before.scored - self.before.passed * self.after.scored
        if gain:
            return Shift.RESCUED if gain > 0 else Shift.HARMED
        if self.after.passed == self.after.scored:
            return Shift.BOTH_PASSED
        return Shift.TIED if self.after.passed else Shift.BOTH_FAILED


@dataclass(frozen=True, slots=True)
class Effect:
    tasks: int
    counts: Counter[Shift]
    before: float
    """The mean pass rate of the baselines."""
    after: float
    estimate: Estimate
    repeated: bool
    """Some pair holds pass rates over several attempts, not two verdicts."""
    doubted_rescues: int = 0
    undoubted: "Effect | None" = None
    """With doubted passes counted as failures. None where there are none."""

    @property
    def pairs(self) -> int:
        return self.counts.total()

    @property
    def conclusion(self) -> Conclusion:
        return conclude(self.estimate)

    @property
    def harm_bound(self) -> float | None:
        """With no harm seen, the share of tasks that could still be harmed."""
        return None if self.counts[Shift.HARMED] else unseen_bound(self.estimate.tasks)


def conclude(found: Estimate) -> Conclusion:
    """A difference is real only if the test and the interval agree."""
    if found.p >= ALPHA or found.low <= 0 <= found.high:
        return Conclusion.NOT_ENOUGH_EVIDENCE
    return Conclusion.BETTER if found.points > 0 else Conclusion.WORSE


def measure(pairs: Sequence[Pair], together: Callable[[Pair], Hashable] = attrgetter("task")) -> Effect:
    """The effect over at least one pair. Those of one task are resampled together."""
    unit, doubts = _unit(pairs), any(pair.doubted != (0, 0) for pair in pairs)
    sums = (
        TaskSum(sum(_gain(pair, unit) for pair in group), len(group))
        for group in grouped(pairs, together).values()
    )
    return Effect(
        tasks=len({pair.task for pair in pairs}),
        counts=Counter(pair.shift for pair in pairs),
        before=sum(pair.before.share for pair in pairs) / len(pairs),
        after=sum(pair.after.share for pair in pairs) / len(pairs),
        estimate=estimate(sums, unit),
        repeated=unit > 1,
        doubted_rescues=sum(pair.doubted_rescue for pair in pairs),
        undoubted=measure([pair.undoubted for pair in pairs], together) if doubts else None,
    )


def contrast(first: Sequence[Pair], second: Sequence[Pair]) -> Estimate | None:
    """The first effect minus the second, on the tasks that have both. None if no task has."""
    sides = [grouped(pairs, attrgetter("task")) for pairs in (first, second)]
    gain_unit = _unit([*first, *second])
    mean_unit = lcm(*{len(group) for side in sides for group in side.values()})
    ours, theirs = (
        {
            task: sum(_gain(pair, gain_unit) for pair in group) * (mean_unit // len(group))
            for task, group in side.items()
        }
        for side in sides
    )
    sums = [TaskSum(ours[task] - theirs[task], 1) for task in ours.keys() & theirs.keys()]
    return estimate(sums, gain_unit * mean_unit) if sums else None


def grouped[Item, Key: Hashable](items: Iterable[Item], key: Callable[[Item], Key]) -> dict[Key, list[Item]]:
    groups = defaultdict(list)
    for item in items:
        groups[key(item)].append(item)
    return dict(groups)


def _unit(pairs: Sequence[Pair]) -> int:
    """A denominator in which every pass rate is whole, so that ties are exact."""
    return lcm(*{pair.before.scored for pair in pairs}, *{pair.after.scored for pair in pairs})


def _gain(pair: Pair, unit: int) -> int:
    return pair.after.passed * (unit // pair.after.scored) - pair.before.passed * (unit // pair.before.scored)
