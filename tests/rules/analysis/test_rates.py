from collections import Counter
from itertools import combinations
from statistics import fmean

import pytest
from hypothesis import given
from hypothesis import strategies as st

from rules.analysis import formats, wording
from rules.analysis.rates import Score, pass_rate, repeats, unseen_bound, usual_attempts, wilson

scores = st.integers(1, 6).flatmap(lambda n: st.builds(Score, st.integers(0, n), st.just(n)))


@pytest.mark.parametrize(
    ("passed", "low", "high"), [(23, 79.76, 99.26), (18, 55.10, 88.00), (14, 38.83, 75.53), (0, 0, 13.80)]
)
def test_one_attempt_a_task_gets_the_wilson_interval(passed, low, high):
    rate = pass_rate({Score(1, 1): passed, Score(0, 1): 24 - passed})
    assert (100 * rate.low, 100 * rate.high) == pytest.approx((low, high), abs=0.005)


def test_repeating_the_same_verdicts_adds_no_certainty():
    once = pass_rate({Score(1, 1): 14, Score(0, 1): 10})
    five_times = pass_rate({Score(5, 5): 14, Score(0, 5): 10})
    assert (five_times.low, five_times.high) == pytest.approx((once.low, once.high))


@given(st.lists(scores, min_size=1, max_size=20))
def test_an_interval_holds_its_rate_and_is_no_narrower_than_independence_allows(tasks):
    rate = pass_rate(Counter(tasks))
    low, high = wilson(rate.passed, rate.total)
    assert 0 <= rate.low <= low + 1e-9 <= rate.share + 2e-9
    assert rate.share - 2e-9 <= high - 1e-9 <= rate.high <= 1


def test_nothing_scored_has_no_rate():
    assert pass_rate({}) is None


def test_zero_harms_in_75_still_allow_some():
    assert formats.percent(unseen_bound(75)) == "4.8%"


@given(st.lists(scores, min_size=1, max_size=6), st.integers(1, 6))
def test_pass_at_k_is_the_mean_over_every_choice_of_k_attempts(tasks, k):
    draws = [list(combinations([n < s.passed for n in range(s.scored)], k)) for s in tasks if s.scored >= k]
    found = repeats(Counter(tasks), k)
    if not draws:
        assert found is None
        return
    assert found.tasks == len(draws)
    assert found.any_passes == pytest.approx(fmean(fmean(map(any, task)) for task in draws))
    assert found.all_pass == pytest.approx(fmean(fmean(map(all, task)) for task in draws))


def test_one_task_with_extra_attempts_does_not_set_k():
    assert usual_attempts({Score(1, 3): 8, Score(1, 2): 3, Score(4, 9): 1}) == 3


def test_rounding_never_turns_some_into_none_or_all():
    shares = (0, 0.00001, 0.99999, 1, None)
    assert [formats.percent(share) for share in shares] == ["0.0%", "0.1%", "99.9%", "100.0%", "-"]
    assert [wording.p_value(p) for p in (0.0496, 0.0504, 1e-9)] == ["0.0496", "0.0504", "<0.001"]
