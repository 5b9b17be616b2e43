"""An experiment as the router sees it."""

from collections.abc import Sequence
from typing import NamedTuple

from rules.analysis.experiment import CLEAN
from rules.analysis.router.features import Features, features
from store.records import Refresh, Trial, UserError


class Candidate(NamedTuple):
    """A step at which the run was still going, and from which a refreshed branch was played."""

    step: int
    features: Features
    passed: bool
    """With the refresh."""
    trial_id: int = 0


class Episode(NamedTuple):
    """One task under one condition."""

    task: str
    condition: str
    passed: bool
    """Left alone."""
    candidates: Sequence[Candidate]
    """Earliest first."""
    trial_id: int = 0

    @property
    def clean(self) -> bool:
        return self.condition == CLEAN


def episode_of(baseline: Trial, pairs: Sequence[Refresh]) -> Episode:
    limit, first = baseline.setup.get("options", {}).get("max_rounds"), pairs[0]
    if not limit:
        raise UserError(f"{baseline.path!r} records no limit of turns, which the router needs.")
    candidates = [
        Candidate(p.step, features(baseline.steps[: p.step], limit), p.treated_passed, p.treated_id)
        for p in pairs
        if p.step is not None
    ]
    return Episode(first.task, first.condition, first.baseline_passed, candidates, first.baseline_id)
