"""Choosing each policy's thresholds from predictions that never saw their own task."""

from collections.abc import Sequence
from itertools import product
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from rules.analysis.router.episodes import Episode
from rules.analysis.router.model import Policies, Rule, Scores, Thresholds

_UTILITIES = (0.0, 0.02, 0.05, 0.1)
_QUANTILES = np.linspace(0, 1, 41)


class Tally(NamedTuple):
    gain: int
    """Rescues minus harms, under faults."""
    clean_harms: int
    refreshes: int


class Search:
    """Every episode is a row and every candidate a column. NaN pads the rows, and meets no threshold."""

    def __init__(self, episodes: Sequence[Episode], scores: Sequence[Sequence[Scores]]) -> None:
        shape = len(episodes), max(len(episode.candidates) for episode in episodes)
        table, self._effects = np.full((*shape, len(Scores._fields)), np.nan), np.zeros(shape, int)
        for row, (episode, own) in enumerate(zip(episodes, scores, strict=True)):
            for column, (candidate, found) in enumerate(zip(episode.candidates, own, strict=True)):
                table[row, column], self._effects[row, column] = found, candidate.passed - episode.passed
        self._p_err, self._p_fail, self._utility = table[..., 0], 1 - table[..., 1], table[..., 3]
        self._clean = np.array([episode.clean for episode in episodes])

    def policies(self, clean_harm_limit: float) -> Policies:
        # The margin keeps 0.29 × 100 from rounding down to 28.
        most_harms = clean_harm_limit * self._clean.sum() + 1e-9
        grid = product(_levels(self._p_err), _levels(self._p_fail), _UTILITIES)
        cir = self._best([Thresholds(p_err=a, p_fail=b, utility=c) for a, b, c in grid], most_harms)
        anomaly = self._best([Thresholds(p_err=level) for level in _levels(self._p_err)], most_harms)
        return Policies(cir=cir, anomaly=anomaly, matched=self._matched(self.tally(cir).refreshes))

    def tally(self, rule: Rule) -> Tally:
        if rule is None:
            return Tally(0, 0, 0)
        met = self._p_err >= rule.p_err
        for values, least in (self._p_fail, rule.p_fail), (self._utility, rule.utility):
            if least is not None:
                met &= values >= least
        refreshed = met.any(axis=1)
        effects = self._effects[np.arange(len(met)), met.argmax(axis=1)] * refreshed
        return Tally(
            int(effects[~self._clean].sum()), int((effects[self._clean] < 0).sum()), int(refreshed.sum())
        )

    def _best(self, rules: Sequence[Thresholds], most_harms: float) -> Rule:
        """The rules come in rising order, so that a tie goes to the highest thresholds."""
        ranks = [
            (tally.gain, -tally.clean_harms, -tally.refreshes, n)
            for n, tally in enumerate(map(self.tally, rules))
            if tally.gain > 0 and tally.clean_harms <= most_harms
        ]
        return rules[max(ranks)[-1]] if ranks else None

    def _matched(self, refreshes: int) -> Rule:
        """The threshold on p_err alone that refreshes most nearly this many episodes."""
        if not refreshes:
            return None
        peaks = np.sort(np.nan_to_num(self._p_err, nan=-1).max(axis=1))
        levels = np.unique(_floored(peaks[peaks >= 0]))[::-1]
        reached = len(peaks) - np.searchsorted(peaks, levels)
        return Thresholds(p_err=float(levels[np.abs(reached - refreshes).argmin()]))


def _levels(values: NDArray[np.float64]) -> list[float]:
    return sorted({0.0, *_floored(np.nanquantile(values, _QUANTILES)).tolist()})


def _floored(values: NDArray[np.float64]) -> NDArray[np.float64]:
    """Short enough to read, and still met by the value that it came from."""
    return np.floor(values * 1e6) / 1e6
