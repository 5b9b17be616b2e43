"""From episodes to a router."""

from collections.abc import Sequence
from math import log
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from rules.analysis.router.episodes import Episode
from rules.analysis.router.features import NAMES
from rules.analysis.router.model import TARGETS, Models, Router, Term, Training, Weights
from rules.analysis.router.thresholds import Search, Tally
from store.records import UserError

FOLDS = 5
_PENALTY = 10
"""1/C."""


class Fit(NamedTuple):
    router: Router
    tallies: dict[str, Tally]
    """What each policy did out of fold. The thresholds were chosen on these, which flatters them."""


def fit(
    episodes: Sequence[Episode], training: Training, harm_weight: float = 2, clean_harm_limit: float = 0.02
) -> Fit:
    tasks = sorted({episode.task for episode in episodes if episode.candidates})
    if len(tasks) < FOLDS:
        raise UserError(
            f"Too few pairs: a router needs refreshed runs of at least {FOLDS} tasks, and here are "
            f"{len(tasks)}. Run the experiment on more tasks."
        )
    if len({episode.clean for episode in episodes if episode.candidates}) < 2:
        raise UserError(
            "A router needs pairs under a fault, to find a gain, and clean ones, to limit its harm. "
            "Run the experiment without --condition."
        )
    # Dealt out in the order of their names, so that every fold gets its share of each family of tasks.
    fold_of = {task: n % FOLDS for n, task in enumerate(tasks)}
    unseen = [
        _models([episode for episode in episodes if fold_of.get(episode.task) != fold], harm_weight)
        for fold in range(FOLDS)
    ]
    scores = [[unseen[fold_of[e.task]].score(c.features) for c in e.candidates] for e in episodes]
    search = Search(episodes, scores)
    policies = search.policies(clean_harm_limit)
    models = _models(episodes, harm_weight)
    router = Router(clean_harm_limit=clean_harm_limit, policies=policies, models=models, training=training)
    return Fit(router, {name: search.tally(rule) for name, rule in policies})


def _models(episodes: Sequence[Episode], harm_weight: float) -> Models:
    rows = [(episode, candidate) for episode in episodes for candidate in episode.candidates]
    values = np.array([candidate.features for _, candidate in rows], float)
    labels = np.array([(not episode.clean, episode.passed, candidate.passed) for episode, candidate in rows])
    means, spreads = values.mean(axis=0).round(6), values.std(axis=0).round(6)
    scales = np.where(spreads > 0, spreads, 1)
    fitted = np.array([_regression((values - means) / scales, column) for column in labels.T]).round(6)
    intercepts, *weights = (dict(zip(TARGETS, row, strict=True)) for row in fitted.T.tolist())
    terms = {name: Term(mean=means[n], scale=scales[n], **weights[n]) for n, name in enumerate(NAMES)}
    return Models(harm_weight=harm_weight, intercepts=Weights(**intercepts), features=terms)


def _regression(values: NDArray[np.float64], labels: NDArray[np.bool_]) -> list[float]:
    """The intercept, then the weights. One class gives a constant: its rate, kept short of 0 and 1."""
    from sklearn.linear_model import LogisticRegression

    if labels.all() or not labels.any():
        return [log((labels.sum() + 0.5) / ((~labels).sum() + 0.5)), *[0.0] * len(NAMES)]
    model = LogisticRegression(alpha=_PENALTY, max_iter=1000).fit(values, labels)
    return [model.intercept_[0], *model.coef_[0]]
