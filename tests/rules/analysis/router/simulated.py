"""Simulated pairs whose best policy is known."""

import numpy as np

from rules.analysis.router.episodes import Candidate, Episode
from rules.analysis.router.features import NAMES, Features
from rules.analysis.router.model import Training

CONDITIONS = ("clean", "stale-1", "stale-2", "missing")


def about(episodes):
    tasks = {episode.task: f"sum of {episode.task}" for episode in episodes}
    return Training(experiment="simulated", actors=["nobody"], delays=[1, 2, 4], tasks=tasks)


def _features(random, **signals):
    noise = dict(zip(NAMES, random.normal(size=len(NAMES)).tolist(), strict=True))
    return Features(**noise | {name: value + 0.1 * noise[name] for name, value in signals.items()})


def structured(seed, tasks=120):
    """A lost run fails, and a refresh rescues it once it has begun to repeat itself, from the second
    candidate on. Any other run passes, but a refresh breaks one in three. Only faults make a run lost.
    """
    random, episodes = np.random.default_rng(seed), []
    for task in range(tasks):
        for condition in CONDITIONS:
            faulty = condition != "clean"
            lost = faulty and random.random() < 0.4
            candidates = [
                Candidate(
                    step,
                    _features(random, late_results=faulty, no_ops=lost, action_repeated=lost and step > 1),
                    step > 1 if lost else bool(random.random() > 1 / 3),
                )
                for step in (1, 2, 4)
            ]
            episodes.append(Episode(f"{seed}-{task}", condition, not lost, candidates))
    return episodes


def noise(seed, tasks=60, passing=0.5):
    """Every verdict is a toss of the same coin."""
    random = np.random.default_rng(seed)

    def toss():
        return bool(random.random() < passing)

    return [
        Episode(f"{seed}-{task}", name, toss(), [Candidate(s, _features(random), toss()) for s in (1, 2, 4)])
        for task in range(tasks)
        for name in CONDITIONS
    ]
