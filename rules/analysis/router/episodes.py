"""An experiment as the router sees it."""

from collections.abc import Sequence
from typing import NamedTuple

from rules.analysis.experiment import CLEAN
from rules.analysis.router.features import Features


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
