"""The steps of the proofs in docs/guarantee.md, and quick forms of benchmarks/drift.py."""

import itertools
import math
import random
import statistics

import numpy as np
import pytest
from scipy import integrate, stats

from scg.stats.drift import Ranks, Wealth, drift_factors, risk_factors

DRAWS = {
    "continuous": lambda rng: rng.gauss(0, 1),
    "tied": lambda rng: float(rng.random() < 0.8),
    "constant": lambda rng: 1.0,
}


def watch(factors, false_alarm):
    wealth = Wealth()
    for paid in factors:
        if (wealth := wealth.after(paid, false_alarm)).alarm_at:
            break
    return wealth


def watch_scores(calibration, live, rng, false_alarm):
    ranks = Ranks(calibration, rng.randbytes(8))
    return watch((drift_factors(ranks.add(score)) for score in live), false_alarm)


def test_every_bet_is_fair():
    means, _ = integrate.quad_vec(lambda p: np.array(drift_factors(p)), 0, 1)
    assert list(means) == pytest.approx([1] * len(means))
    for bound in (0.001, 0.2, 0.9):
        for wrong, right in zip(risk_factors(False, bound), risk_factors(True, bound), strict=True):
            assert bound * wrong + (1 - bound) * right == pytest.approx(1)
            assert wrong > right > 0


@pytest.mark.parametrize(("risk", "fair"), [(0.2, True), (0.1, False)])
def test_the_mean_wealth_over_every_history_is_at_most_one(risk, fair):
    mean = sum(
        watch((risk_factors(correct, 0.2) for correct in history), 1e-50).value
        * math.prod(1 - risk if correct else risk for correct in history)
        for history in itertools.product((True, False), repeat=8)
    )
    assert mean == pytest.approx(1) if fair else mean < 1


@pytest.mark.parametrize("kind", DRAWS)
@pytest.mark.parametrize("calibration", [0, 3])
def test_p_values_are_uniform_and_independent_from_the_first(kind, calibration):
    rng, cells = random.Random(kind), [0] * 16
    for _ in range(3000):
        ranks = Ranks([DRAWS[kind](rng) for _ in range(calibration)], rng.randbytes(8))
        first, second = (int(4 * ranks.add(DRAWS[kind](rng))) for _ in range(2))
        cells[4 * first + second] += 1
    assert stats.chisquare(cells).pvalue > 0.001


@pytest.mark.slow
@pytest.mark.parametrize("kind", ["continuous", "tied"])
def test_false_alarms_stay_under_the_rate(kind):
    """With only 10 calibration scores, ranking against them alone would alarm in most runs."""
    rng = random.Random(kind)
    runs = [[DRAWS[kind](rng) for _ in range(length)] for length in [400] * 100 + [10_010] * 4]
    alarms = [watch_scores(run[:10], run[10:], rng, 0.1).alarm_at for run in runs]
    assert sum(alarm is not None for alarm in alarms) <= 0.1 * len(runs)


@pytest.mark.parametrize("shift", [-1, 1])
def test_a_late_shift_of_one_standard_deviation_is_found_within_200(shift):
    rng, delays = random.Random(shift + 1), []
    for _ in range(5):
        scores = [rng.gauss(shift * (index >= 5200), 1) for index in range(6000)]
        delays.append(watch_scores(scores[:200], scores[200:], rng, 0.01).alarm_at - 5000)
    assert 0 < statistics.median(delays) <= 200


def test_a_rise_in_risk_is_found_after_a_long_good_run():
    rng = random.Random(0)
    outcomes = [rng.random() > (0.05 if index < 2000 else 0.5) for index in range(2300)]
    assert watch((risk_factors(correct, 0.2) for correct in outcomes), 0.01).alarm_at > 2000


def test_an_alarm_stays_and_the_state_stays_finite():
    wealth = Wealth()
    for correct in [False] * 1000 + [True] * 10_000:
        wealth = wealth.after(risk_factors(correct, 0.01), 0.01)
    assert wealth.alarm_at == 2
    assert wealth.value < 1
