import json
from functools import cache

import numpy as np
import pytest

from rules.analysis.effect import Conclusion, Shift
from rules.analysis.router.episodes import Candidate, Episode
from rules.analysis.router.evaluation import ALL, CIR, CleanHarm, evaluate, look_up, refuse_trained
from rules.analysis.router.fitting import fit
from rules.analysis.router.model import Router, Scores
from rules.analysis.router.thresholds import Search
from store.records import UserError
from tests.rules.analysis.router.simulated import about, noise, structured


def fitted(episodes, **options):
    return fit(episodes, about(episodes), **options)


@cache
def good():
    return fitted(structured(1))


def test_the_fit_finds_the_known_best_policy_within_the_harm_limit():
    held_out = structured(2)
    found = evaluate(look_up(good().router, held_out))
    results, lost = found.results[ALL], sum(not episode.passed for episode in held_out)
    counts = results[CIR].effect.counts
    assert counts[Shift.RESCUED] - counts[Shift.HARMED] >= 0.95 * lost
    assert found.clean_harms[CIR].harmed <= 0.02 * 120 < found.clean_harms["always"].harmed
    assert {effect.conclusion for effect in found.differences.values()} == {Conclusion.BETTER}
    assert results["never"].intervention_rate == 0
    assert {play.step for play in results["always"].plays} == {1}
    assert abs(good().tallies["matched"].refreshes - good().tallies["cir"].refreshes) <= 1


@pytest.mark.parametrize("seed", range(5))
def test_pure_noise_shows_no_gain_on_other_tasks(seed):
    router = fitted(noise(seed), harm_weight=1).router
    effect = evaluate(look_up(router, noise(100 + seed))).results[ALL][CIR].effect
    assert effect.conclusion is Conclusion.NOT_ENOUGH_EVIDENCE


def test_the_models_are_the_papers_regressions():
    """At the optimum of an L2 logistic regression, weights = C × Σ residual × standardised feature."""
    models = good().router.models
    rows = [(episode, c.features) for episode in structured(1) for c in episode.candidates]
    residuals = np.array([episode.passed - models.score(features).p0 for episode, features in rows])
    values = np.array([features.no_ops for _, features in rows])
    expected = 0.1 * residuals @ ((values - values.mean()) / values.std())
    assert models.features["no_ops"].p0 == pytest.approx(expected, rel=0.02)
    _, p0, p1, utility = models.score(rows[0][1])
    assert utility == pytest.approx((1 - p0) * p1 - 2 * p0 * (1 - p1))


@pytest.mark.parametrize("passing", [0, 1])
def test_where_no_verdict_ever_differs_every_policy_is_never(passing):
    router = fitted(noise(0, tasks=5, passing=passing)).router
    assert [rule for _, rule in router.policies] == [None] * 3
    assert router.models.score(noise(1)[0].candidates[0].features).p0 == pytest.approx(passing, abs=0.01)


def test_pairs_that_cannot_teach_are_refused():
    with pytest.raises(UserError, match="at least 5 tasks, and here are 4"):
        fitted(noise(0, tasks=4))
    for clean in (True, False):
        with pytest.raises(UserError, match="under a fault"):
            fitted([episode for episode in noise(0) if episode.clean == clean])


def searched(rows, limit):
    """Each row is a condition, the verdicts without and with a refresh, and p_err."""
    episodes = [Episode("t", name, before, [Candidate(1, None, after)]) for name, before, after, _ in rows]
    search = Search(episodes, [[Scores(row[3], 0.5, 0.9, 0.3)] for row in rows])
    return search.tally(search.policies(limit).cir)


def test_thresholds_give_up_a_gain_to_keep_the_limit_and_ties_go_to_fewer_refreshes():
    rows = [
        ("missing", False, True, 0.9),
        ("clean", True, False, 0.7),
        ("missing", False, True, 0.5),
        ("missing", True, True, 0.3),
        ("clean", True, True, 0.1),
    ]
    assert searched(rows, limit=0.49) == (1, 0, 1)
    assert searched(rows, limit=0.5) == (2, 1, 3)
    assert searched(rows[1:], limit=0.49) == (0, 0, 0)


def test_the_bound_on_clean_harm():
    assert CleanHarm(0, 75).bound == pytest.approx(0.048, abs=0.0005)
    assert CleanHarm(2, 75).bound > CleanHarm(1, 75).bound > CleanHarm(0, 75).bound


def test_a_trained_task_is_known_by_its_name_or_its_content():
    refuse_trained(good().router, {"new": "other", "unknown": None})
    for task in ({"1-7": "edited"}, {"renamed": "sum of 1-7"}):
        with pytest.raises(UserError, match="trained on 1 of these 2 tasks"):
            refuse_trained(good().router, {"new": "other", **task})


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_file_reads_back_as_the_same_router(encoding):
    text = json.dumps(good().router.model_dump(), indent=2, sort_keys=True).replace("\n", "\r\n")
    assert Router.parse(text.encode(encoding), "r.json").digest == good().router.digest


@pytest.mark.parametrize(
    ("old", "new", "said"),
    [
        ('{"format"', '\x80{"format"', "not valid JSON"),
        ("stepgrid-router", "other", "is no router"),
        ('"feature_version": 1', '"feature_version": 0', "feature version 0, and this is 1"),
        ('"no_ops"', '"zzz"', "models.features: no_ops is missing"),
        ('"harm_weight": 2.0', '"harm_weight": NaN', "models.harm_weight"),
        ('"scale": ', '"scale": -', "action_repeated.scale"),
        ('"cir": {"p_err": ', '"cir": {"p_err": 7, "x": ', "policies.cir.p_err"),
    ],
)
def test_a_damaged_file_is_refused_with_its_cause(old, new, said):
    with pytest.raises(UserError, match=said):
        Router.parse(json.dumps(good().router.model_dump()).replace(old, new).encode(), "r.json")
