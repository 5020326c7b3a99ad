import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from anylane.studies import statistics
from anylane.studies.curves import Curve, band

POPULATIONS = {"normal": stats.norm(5, 2), "uniform": stats.uniform(), "leaning": stats.beta(5, 2), "heavy": stats.t(4)}


def coverage(estimates, truth):
    return np.mean([estimate.low <= truth <= estimate.high for estimate in estimates])


def test_a_mean_by_hand():
    # t is 4.303 for 2 degrees of freedom, and the standard error is 1 / sqrt(3).
    assert statistics.mean([1, 2, 3]) == pytest.approx((2, -0.484, 4.484), abs=1e-3)
    assert statistics.mean([1, 2, 3]).within(0, 4) == (2, 0, 4)
    assert statistics.mean([7]) == (7, None, None)


def test_an_interquartile_mean_ignores_the_outer_quarters():
    assert statistics.interquartile_mean([-99, 0, 0, 1, 2, 3, 4, 5, 6, 50, 60, 999]).value == 3.5


def test_a_probability_of_improvement_by_hand():
    assert statistics.probability_of_improvement([1, 3, 5], [3, 4]).value == 2.5 / 6
    sweep = statistics.probability_of_improvement([4, 5, 6], [1, 2, 3])
    assert (sweep.value, sweep.high) == (1, 1)
    assert 0.3 < sweep.low < 0.5  # equal arms end so once in 20 times


def test_a_p_value_is_that_of_the_paired_t_test():
    assert statistics.p_value([1, 4, -1, 3]) == pytest.approx(stats.ttest_rel([2, 6, 2, 7], [1, 2, 3, 4]).pvalue)
    assert [statistics.p_value(each) for each in ([5], [0, 0], [2, 2], [2, 2, 2])] == [1, 1, 1, 0]


def test_the_worst_tenth_depends_on_which_way_is_better():
    assert (statistics.worst_tenth(range(20), 1), statistics.worst_tenth(range(20), -1)) == (0.5, 18.5)
    assert statistics.worst_tenth([3, 1, 2], 1) == 1


def test_one_lucky_point_does_not_reach_a_threshold():
    amounts, values = range(10, 110, 10), [0, 9, 0, 0, 0, 5, 5, 5, 5, 5]
    assert statistics.amount_to_reach(amounts, values, 4, 1) == 90
    assert statistics.amount_to_reach(amounts, values, 6, 1) is None
    assert statistics.amount_to_reach(amounts, [-value for value in values], -4, -1) == 90


def test_a_band_joins_curves_that_were_logged_at_other_times():
    first, second = Curve("steps", *np.array([[0, 10], [0, 10.0]])), Curve("steps", *np.array([[0, 20], [2, 22.0]]))
    assert np.array(band([first, second])) == pytest.approx(np.array([[0, 10], [1, 11], [12.706] * 2]), abs=1e-3)


@pytest.mark.parametrize("population", POPULATIONS.values(), ids=POPULATIONS)
@pytest.mark.parametrize("seeds", [2, 3, 5, 10])
def test_intervals_of_means_cover(population, seeds):
    samples = population.rvs((seeds, 20_000), random_state=0)
    assert np.mean(abs(samples.mean(axis=0) - population.mean()) <= statistics.half_width(samples)) >= 0.92


@pytest.mark.parametrize("population", POPULATIONS.values(), ids=POPULATIONS)
@pytest.mark.parametrize("seeds", [10, 12, 20])
def test_intervals_of_interquartile_means_cover(population, seeds, monkeypatch):
    monkeypatch.setattr(statistics, "_RESAMPLES", 1000)
    truth = population.ppf(np.linspace(0.25, 0.75, 2001)).mean()
    assert coverage(map(statistics.interquartile_mean, population.rvs((800, seeds), random_state=0)), truth) >= 0.92


@pytest.mark.parametrize("shift", [0, 1, 3])
@pytest.mark.parametrize("seeds", [3, 5, 10])
def test_intervals_of_probabilities_cover(shift, seeds):
    pairs = np.random.default_rng(0).normal(size=(800, 2, seeds))
    estimates = (statistics.probability_of_improvement(ours + shift, theirs) for ours, theirs in pairs)
    assert coverage(estimates, stats.norm.cdf(shift / 2**0.5)) >= 0.92


@given(*[st.lists(st.integers(0, 5), min_size=1, max_size=12)] * 2)
def test_the_two_sides_of_a_comparison_agree(first, second):
    ours, theirs = (
        statistics.probability_of_improvement(first, second),
        statistics.probability_of_improvement(second, first),
    )
    assert 0 <= ours.low <= ours.value <= ours.high <= 1
    assert ours == pytest.approx((1 - theirs.value, 1 - theirs.high, 1 - theirs.low), abs=1e-6)
