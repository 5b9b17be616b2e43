"""The bootstrap interval and the sign-flip test, both over whole tasks.

numpy is slow to load, so the functions import it: most reports only format figures.
"""

from collections import Counter
from collections.abc import Iterable, Sequence
from functools import lru_cache
from math import erfc, gcd, sqrt
from typing import NamedTuple

from rules.analysis.rates import ALPHA

_DRAWS = 10_000
_BATCH = 200
_WIDEST_EXACT_BOOTSTRAP = 2**19
_MOST_EXACT_FLIPS = 20_000
_FLIP_ADDITIONS = 2 * 10**8
_TAILS = (ALPHA / 2, 1 - ALPHA / 2)


class TaskSum(NamedTuple):
    total: int
    """The sum of the task's effects, in whole units."""
    pairs: int


class Estimate(NamedTuple):
    """A mean effect for each pair, in percentage points."""

    points: float
    low: float
    high: float
    p: float
    tasks: int
    changed: int
    """The tasks whose effects do not sum to zero."""


type _Kinds = tuple[tuple[TaskSum, int], ...]


def estimate(sums: Iterable[TaskSum], unit: int = 1) -> Estimate:
    """`unit` is what one rescue adds to a total. There must be at least one task."""
    return _estimate(tuple(sorted(Counter(sums).items())), unit)


def holm(ps: Sequence[float]) -> list[float]:
    """Each p raised so that, over the whole family, a false alarm is as rare as in one test."""
    adjusted = [0.0] * len(ps)
    highest = 0.0
    for rank, index in enumerate(sorted(range(len(ps)), key=ps.__getitem__)):
        highest = max(highest, min(1.0, ps[index] * (len(ps) - rank)))
        adjusted[index] = highest
    return adjusted


@lru_cache(maxsize=4096)
def _estimate(kinds: _Kinds, unit: int) -> Estimate:
    total = sum(task.total * n for task, n in kinds)
    pairs = sum(task.pairs * n for task, n in kinds)
    changed = [task.total for task, n in kinds if task.total for _ in range(n)]
    tasks = sum(n for _, n in kinds)
    if tasks == 1:
        # Resampling one task would claim certainty, where nothing is known of how tasks vary.
        high = max(100.0, 100 * abs(total) / (pairs * unit))
        low = -high
    else:
        low, high = _exact_interval(kinds, unit) or _drawn_interval(kinds, unit)
    return Estimate(100 * total / (pairs * unit), low, high, _sign_flip(changed), tasks, len(changed))


def _exact_interval(kinds: _Kinds, unit: int) -> tuple[float, float] | None:
    """With tasks of one size, a resample's total is a sum of independent draws: a convolution power."""
    import numpy as np

    tasks = sum(n for _, n in kinds)
    first, last = kinds[0][0], kinds[-1][0]
    stride = gcd(*(task.total - first.total for task, _ in kinds)) or 1
    width = (last.total - first.total) // stride * tasks + 1
    if width > _WIDEST_EXACT_BOOTSTRAP or any(task.pairs != first.pairs for task, _ in kinds):
        return None
    one_draw = np.zeros(2 ** width.bit_length())
    for task, n in kinds:
        one_draw[(task.total - first.total) // stride] = n / tasks
    below = np.fft.irfft(np.fft.rfft(one_draw) ** tasks).cumsum()
    totals = (first.total * tasks + int(np.argmax(below >= tail)) * stride for tail in _TAILS)
    low, high = (100 * total / (first.pairs * tasks * unit) for total in totals)
    return low, high


def _drawn_interval(kinds: _Kinds, unit: int) -> tuple[float, float]:
    """Tasks that are alike are drawn together, so the cost does not grow with their number."""
    import numpy as np

    counts = np.array([n for _, n in kinds])
    totals = np.array([task.total / unit for task, _ in kinds])
    pairs = np.array([task.pairs for task, _ in kinds])
    random = np.random.default_rng(0)
    batches = (
        random.multinomial(counts.sum(), counts / counts.sum(), _BATCH) for _ in range(_DRAWS // _BATCH)
    )
    means = np.concatenate([(drawn * totals).sum(1) / (drawn * pairs).sum(1) for drawn in batches])
    low, high = np.quantile(100 * means, _TAILS, method="inverted_cdf")
    return float(low), float(high)


def _sign_flip(totals: list[int]) -> float:
    """The chance of a sum at least this far from zero, if each task's sign were a coin's."""
    import numpy as np

    if not totals:
        return 1.0
    totals = _coarse(totals)
    seen = abs(sum(totals))
    if len(totals) > _MOST_EXACT_FLIPS:
        return min(1.0, erfc((seen - 1) / sqrt(2 * sum(total * total for total in totals))))
    sizes = sorted(map(abs, totals))
    # chance[n] is that of the positive totals adding up to n. Only the lower tail is needed.
    chance = np.zeros((sum(sizes) - seen) // 2 + 1)
    chance[0] = 1
    for size in sizes:
        chance[size:] += chance[:-size]
        chance *= 0.5
    return min(1.0, 2 * float(chance.sum()))


def _coarse(totals: list[int]) -> list[int]:
    """The totals on the finest scale that is quick. Rounding ignores the sign, so the test stays valid."""
    step = gcd(*totals)
    if len(totals) <= _MOST_EXACT_FLIPS:
        step = max(step, len(totals) * sum(map(abs, totals)) // (2 * _FLIP_ADDITIONS))
    else:
        step = max(step, max(map(abs, totals)) // 10**6)
    return [max(1, (2 * abs(total) + step) // (2 * step)) * (1 if total > 0 else -1) for total in totals]
