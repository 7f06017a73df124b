import numpy as np
import pytest
from scipy.stats import binom, binomtest

from scg import stats
from scg.errors import InputError

RUNS = 600
# An interval with 95% coverage misses more often than this once in 1,000 seeds.
MOST_MISSES = binom.ppf(0.999, RUNS, 0.05)


def misses(interval_of, values, chances, n):
    truth = np.dot(values, chances)
    samples = np.random.default_rng(n).choice(values, size=(RUNS, n), p=chances)
    return sum(not found.low <= truth <= found.high for found in map(interval_of, samples))


@pytest.mark.parametrize("n", [1, 5, 30, 164])
@pytest.mark.parametrize(
    ("values", "chances"),
    [
        ([0, 1], [0.02, 0.98]),
        ([0, 0.1, 0.5, 0.9, 1], [0.3, 0.1, 0.1, 0.1, 0.4]),
        ([0, 0.1, 1], [0.8, 0.18, 0.02]),
        ([0, 0.6, 0.7], [0.03, 0.47, 0.5]),
    ],
)
def test_the_interval_of_a_mean_covers_it(values, chances, n):
    assert misses(stats.mean_interval, values, chances, n) <= MOST_MISSES


@pytest.mark.parametrize("n", [1, 5, 30, 164])
@pytest.mark.parametrize(
    ("values", "chances"),
    [
        ([0, 1], [0.98, 0.02]),
        ([-1, 0, 1], [0.1, 0.7, 0.2]),
        ([-1, 1], [0.5, 0.5]),
        ([-1, -0.1, 0, 0.1], [0.02, 0.1, 0.48, 0.4]),
    ],
)
def test_the_interval_of_a_difference_covers_it(values, chances, n):
    def interval_of(differences):
        return stats.paired_difference(differences.clip(0), (-differences).clip(0))

    assert misses(interval_of, values, chances, n) <= MOST_MISSES


@pytest.mark.parametrize(("right", "n"), [(0, 1), (1, 1), (0, 50), (50, 50), (13, 50)])
def test_zeros_and_ones_get_the_exact_interval(right, n):
    found = stats.mean_interval([1] * right + [0] * (n - right), confidence=0.9)
    assert found.value == right / n
    assert (found.low, found.high) == pytest.approx(binomtest(right, n).proportion_ci(0.9))


@pytest.mark.parametrize("n", [1, 100])
def test_identical_results_still_leave_doubt(n):
    found = stats.paired_difference([0.3] * n, [0.3] * n)
    unseen = 1 - 0.025 ** (1 / n)
    assert (found.low, found.value, found.high) == pytest.approx((-unseen, 0, unseen))


def test_pairing_finds_a_gain_that_separate_intervals_would_miss():
    before, after = [1] * 100 + [0] * 100, [1] * 112 + [0] * 88
    assert stats.mean_interval(after).low < stats.mean_interval(before).high
    found = stats.paired_difference(after, before)
    assert 0 < found.low < found.value == 0.06 < found.high < 0.11


def test_bad_input_is_named():
    with pytest.raises(InputError, match=r"values\[1\] is 50"):
        stats.mean_interval([0.5, 50])
    with pytest.raises(InputError, match="a has 2, b has 1"):
        stats.paired_difference([0, 1], [0])
    with pytest.raises(InputError, match="confidence is 95"):
        stats.mean_interval([1], confidence=95)
