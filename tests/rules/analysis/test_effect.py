import random
from fractions import Fraction
from itertools import product
from math import comb

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from rules.analysis import wording
from rules.analysis.effect import Conclusion, Pair, Shift, contrast, measure
from rules.analysis.rates import Score
from rules.analysis.resampling import TaskSum, estimate, holm

PASS, FAIL = Score(1, 1), Score(0, 1)
scores = st.integers(1, 4).flatmap(lambda n: st.builds(Score, st.integers(0, n), st.just(n)))
pair_lists = st.lists(st.builds(Pair, st.sampled_from("abcdefgh"), scores, scores), min_size=1, max_size=16)


def pairs_of(rescued, harmed, unchanged):
    sides = [(FAIL, PASS)] * rescued + [(PASS, FAIL)] * harmed + [(PASS, PASS)] * unchanged
    return [Pair(f"t{n}", *side) for n, side in enumerate(sides)]


def test_an_interval_above_zero_is_not_enough_when_the_test_disagrees():
    effect = measure(pairs_of(9, 2, 64))
    assert effect.estimate[:4] == pytest.approx((9.33, 1.33, 17.33, 0.0654), abs=0.005)
    assert effect.conclusion is Conclusion.NOT_ENOUGH_EVIDENCE
    assert "disagree" in wording.caveat(effect)


@pytest.mark.parametrize(
    ("counts", "conclusion"),
    [((10, 1, 56), "better"), ((0, 6, 87), "worse"), ((5, 0, 0), "not_enough_evidence")],
)
def test_conclusions(counts, conclusion):
    assert measure(pairs_of(*counts)).conclusion == conclusion


def test_many_rescues_on_one_task_are_one_piece_of_evidence():
    effect = measure([Pair("lucky", FAIL, PASS)] * 30 + pairs_of(0, 0, 30))
    assert (effect.counts[Shift.RESCUED], effect.estimate.p, effect.estimate.low) == (30, 1, 0)


def test_a_single_task_bounds_nothing():
    assert measure([Pair("only", Score(0, 9), Score(9, 9))]).estimate[:4] == (100, -100, 100, 1)


def test_no_change_is_not_called_proof_of_no_difference():
    assert "0 of 75 tasks still allows a change in 4.8%" in wording.caveat(measure(pairs_of(0, 0, 75)))


@settings(max_examples=40)
@given(pair_lists)
def test_p_is_the_share_of_all_sign_flips_that_reach_as_far(pairs):
    sums = {pair.task: Fraction(0) for pair in pairs}
    for pair in pairs:
        sums[pair.task] += Fraction(*pair.after) - Fraction(*pair.before)
    flipped = [abs(sum(signed)) for signed in product(*((total, -total) for total in sums.values()))]
    reached = sum(total >= abs(sum(sums.values())) for total in flipped)
    assert measure(pairs).estimate.p == pytest.approx(reached / len(flipped))


@given(st.lists(st.integers(-3, 3), min_size=2, max_size=5))
def test_the_interval_is_that_of_every_possible_resample(totals):
    means = sorted(100 * sum(drawn) / (3 * len(totals)) for drawn in product(totals, repeat=len(totals)))
    found = estimate(TaskSum(total, 3) for total in totals)
    assert (found.low, found.high) == pytest.approx(
        (means[int(len(means) * 0.025)], means[int(len(means) * 0.975)])
    )


@settings(max_examples=30)
@given(pair_lists, st.randoms(use_true_random=False))
def test_order_changes_nothing_and_swapping_sides_changes_only_the_sign(pairs, order):
    found = measure(pairs).estimate
    assert measure(order.sample(pairs, len(pairs))).estimate == found
    swapped = measure([Pair(pair.task, pair.after, pair.before) for pair in pairs]).estimate
    assert (swapped.points, swapped.p) == pytest.approx((-found.points, found.p))
    assert -100 <= found.low <= found.high <= 100


def test_tasks_of_unequal_size_agree_with_a_plain_bootstrap():
    rng = random.Random(1)
    sums = [TaskSum(rng.randint(-1, size), size) for size in rng.choices([1, 2, 8], k=40)]
    draws = (rng.choices(sums, k=40) for _ in range(4000))
    means = sorted(100 * sum(s.total for s in drawn) / sum(s.pairs for s in drawn) for drawn in draws)
    assert estimate(sums)[1:3] == pytest.approx((means[100], means[3900]), abs=1.5)


def test_a_tiny_p_is_exact():
    assert measure(pairs_of(100, 0, 0)).estimate.p == 2**-99


def test_very_many_tasks_agree_with_the_binomial():
    n, harmed = 20_200, 9_960
    term, tail = comb(n, harmed), 0
    for k in range(harmed, harmed - 600, -1):
        tail, term = tail + term, term * k // (n - k + 1)
    found = estimate([TaskSum(1, 1)] * (n - harmed) + [TaskSum(-1, 1)] * harmed)
    assert found.p == pytest.approx(2 * tail / 2**n, rel=0.001)


def test_awkward_numbers_of_attempts_still_get_an_answer():
    pairs = [Pair(f"t{n}", Score(n // 3, n), Score(n // 2 + 1, n + 1)) for n in range(2, 60)]
    assert measure(pairs).conclusion is Conclusion.BETTER


def test_a_contrast_pairs_its_tasks_and_skips_those_with_one_side():
    stale = [*pairs_of(8, 0, 2), Pair("alone", PASS, FAIL)]
    found = contrast(stale, pairs_of(2, 0, 8))
    assert (found.tasks, found.points, found.p) == (10, 60, 2**-5)
    assert contrast(stale, [Pair("other", PASS, PASS)]) is None


def test_holm():
    assert holm([0.04, 0.01, 0.03]) == pytest.approx([0.06, 0.03, 0.06])
