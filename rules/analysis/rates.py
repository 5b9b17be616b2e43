"""Single rates, their intervals, and pass@k."""

from collections.abc import Mapping
from math import comb, sqrt
from statistics import NormalDist, median_high
from typing import NamedTuple

ALPHA = 0.05
_Z = NormalDist().inv_cdf(1 - ALPHA / 2)


class Score(NamedTuple):
    """One task's passes among its scored attempts."""

    passed: int
    scored: int

    @property
    def share(self) -> float:
        return self.passed / self.scored


class Rate(NamedTuple):
    passed: int
    total: int
    low: float
    high: float

    @property
    def share(self) -> float:
        return self.passed / self.total


class Repeats(NamedTuple):
    k: int
    tasks: int
    """Those with at least k scored attempts."""
    any_passes: float
    """pass@k."""
    all_pass: float
    """pass^k."""


def wilson(passed: float, total: float) -> tuple[float, float]:
    centre = (passed + _Z**2 / 2) / (total + _Z**2)
    reach = _Z * sqrt(passed * (total - passed) / total + _Z**2 / 4) / (total + _Z**2)
    return (centre - reach if passed else 0.0, centre + reach if passed < total else 1.0)


def unseen_bound(total: int) -> float:
    """The highest rate that zero events in `total` still allows: the end of the exact 95% interval."""
    return float(1 - (ALPHA / 2) ** (1 / total))


def pass_rate(tasks: Mapping[Score, int]) -> Rate | None:
    """The share of attempts that passed, given how many tasks had each score. None with nothing scored."""
    tasks = {score: n for score, n in tasks.items() if score.scored}
    if not tasks:
        return None
    passed = sum(score.passed * n for score, n in tasks.items())
    total = sum(score.scored * n for score, n in tasks.items())
    size = _effective_size(tasks, passed / total, total)
    return Rate(passed, total, *wilson(passed / total * size, size))


def _effective_size(tasks: Mapping[Score, int], share: float, total: int) -> float:
    """How many independent attempts these are worth: those on one task tend to end alike."""
    count = sum(tasks.values())
    if count in (1, total):
        return total
    if share in (0, 1):
        return count
    spread = sum(n * (score.passed - share * score.scored) ** 2 for score, n in tasks.items())
    variance = spread / total**2 * count / (count - 1)
    return max(count, min(total, share * (1 - share) / variance)) if variance else total


def usual_attempts(tasks: Mapping[Score, int]) -> int:
    """The most scored attempts that at least half of the scored tasks have."""
    attempts = [score.scored for score, n in tasks.items() if score.scored for _ in range(n)]
    return median_high(attempts) if attempts else 0


def repeats(tasks: Mapping[Score, int], k: int) -> Repeats | None:
    """Unbiased pass@k and pass^k, task by task and then averaged. None if no task has k attempts."""
    enough = [(score, n) for score, n in tasks.items() if score.scored >= k]
    count = sum(n for _, n in enough)
    if not count:
        return None
    some = sum(n * (1 - comb(s.scored - s.passed, k) / comb(s.scored, k)) for s, n in enough)
    every = sum(n * (comb(s.passed, k) / comb(s.scored, k)) for s, n in enough)
    return Repeats(k, count, some / count, every / count)
