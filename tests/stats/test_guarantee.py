"""The bound, in worlds where the true risk of every threshold is known."""

import math
from dataclasses import dataclass
from functools import partial

import numpy as np
import pytest
from scipy.special import bdtr, ndtri
from scipy.stats import binom

from scg.stats.search import RiskCurve, RiskTarget, search

pytestmark = pytest.mark.slow

MAX_RISK = 0.2
DELTA = 0.1
RUNS = 500
# A method that breaks its bound with probability DELTA goes over this once in 1,000 seeds.
MOST_BREAKS = binom.ppf(0.999, RUNS, DELTA)


@dataclass
class World:
    """Scores are uniform on [0, 1), which is cut into equal bands with an error rate each."""

    error_rates: tuple[float, ...]
    tied: bool = False
    label_error: float = 0.0
    right_labelled_wrong: float = 0.0

    def draw(self, generator, n):
        bands = len(self.error_rates)
        scores = generator.random(n)
        band = (scores * bands).astype(int)
        wrong = generator.random(n) < np.array(self.error_rates)[band]
        flipped = generator.random(n) < np.where(wrong, self.label_error, self.right_labelled_wrong)
        return band / bands if self.tied else scores, wrong == flipped

    def risk(self, threshold):
        bands = len(self.error_rates)
        shares = np.clip(np.arange(1, bands + 1) - threshold * bands, 0, 1)
        return np.average(self.error_rates, weights=shares)


WORLDS = {
    "useless score": World((0.201,)),
    "constant score": World((0.201,), tied=True),
    "tied scores": World((0.3, 0.21, 0.21, 0.21, 0.18), tied=True),
    "misleading score": World((0.05, 0.15, 0.25, 0.36)),
    "wrong at the very top": World((0.6, 0.3, 0.1, 0.02, 0.02, 0.02, 0.02, 0.7)),
    "good score": World((0.9, 0.6, 0.3, 0.1, 0.02)),
    "noisy labels": World((0.201,), label_error=0.2),
    "noisy both ways": World((0.8, 0.4, 0.1, 0.02), label_error=0.2, right_labelled_wrong=0.02),
}


def lowest_accepted(scores, correct, label_error, max_risk=MAX_RISK, method="default", cap=None):
    # `calibrate` would spend most of these runs on advice.
    target = RiskTarget.checked(max_risk, 1 - DELTA, label_error, method, cap)
    choice = search(RiskCurve.of(scores, correct), target)
    return choice and (-math.inf if choice.answers_all else choice.threshold)


def breaks(method, world, n):
    generator = np.random.default_rng(n)
    thresholds = [method(*world.draw(generator, n), world.label_error) for _ in range(RUNS)]
    return sum(t is not None and world.risk(t) > MAX_RISK for t in thresholds)


@pytest.mark.parametrize("n", [1, 2, 12, 40, 160, 1000, 5000])
@pytest.mark.parametrize("name", WORLDS)
def test_the_bound_is_broken_no_more_often_than_allowed(name, n):
    assert breaks(lowest_accepted, WORLDS[name], n) <= MOST_BREAKS


@pytest.mark.parametrize(("n", "cap"), [(40, 0.3), (160, 0.7)])
@pytest.mark.parametrize("name", WORLDS)
def test_nor_with_a_cap(name, n, cap):
    assert breaks(partial(lowest_accepted, cap=cap), WORLDS[name], n) <= MOST_BREAKS


def uncorrected_scan(scores, correct, label_error):
    curve = RiskCurve.of(scores, correct)
    chances = bdtr(curve.wrong, curve.answered.astype(int), MAX_RISK * (1 - label_error))
    return min(curve.thresholds[chances <= DELTA], default=None)


def trusting_the_labels(scores, correct, label_error):
    return lowest_accepted(scores, correct, 0)


def splitting_ties(scores, correct, label_error):
    threshold = lowest_accepted(scores + 1e-6 * correct, correct, label_error)
    return threshold and threshold - 1e-6


@pytest.mark.parametrize(
    ("method", "name"),
    [
        (uncorrected_scan, "useless score"),
        (trusting_the_labels, "noisy labels"),
        (splitting_ties, "constant score"),
    ],
)
def test_an_invalid_method_fails_the_same_test(method, name):
    assert breaks(method, WORLDS[name], 1000) > MOST_BREAKS


@pytest.mark.parametrize("method", ["default", "paper"])
@pytest.mark.parametrize(("n", "confidence"), [(11, 0.9), (60, 0.9), (300, 0.99), (100, 0.5)])
def test_with_one_score_the_exact_chance_of_a_false_certificate_is_small(n, confidence, method):
    cap = 0 if method == "default" else None
    target = RiskTarget.checked(MAX_RISK, confidence, 0.05, method, cap)
    chance = sum(
        binom.pmf(wrong, n, MAX_RISK * 0.95)
        for wrong in range(n + 1)
        if search(RiskCurve.of(np.zeros(n), np.arange(n) >= wrong), target)
    )
    assert chance <= 1 - confidence


@pytest.mark.parametrize(
    ("error_rate", "auc", "n", "max_risk", "default", "paper"),
    [
        (0.43, 0.72, 2400, 0.3, 0.48, 0.28),
        (0.20, 0.62, 120, 0.3, 0.83, 0.33),
        (0.49, 0.92, 500, 0.25, 0.55, 0.48),
        (0.25, 0.90, 500, 0.1, 0.63, 0.10),
        (0.70, 0.90, 160, 0.3, 0.14, 0.03),
    ],
)
def test_the_share_answered_does_not_fall(error_rate, auc, n, max_risk, default, paper):
    shift = math.sqrt(2) * ndtri(auc)

    def share_above(threshold):
        if threshold is None:
            return 0
        wrong, right = (math.erfc((threshold - mean) / math.sqrt(2)) / 2 for mean in (0, shift))
        return error_rate * wrong + (1 - error_rate) * right

    generator = np.random.default_rng(0)
    ours, theirs = [], []
    for _ in range(1500):
        correct = generator.random(n) >= error_rate
        scores = generator.normal(size=n) + shift * correct
        ours.append(share_above(lowest_accepted(scores, correct, 0.01, max_risk)))
        theirs.append(share_above(lowest_accepted(scores, correct, 0.05, max_risk, "paper")))
    assert np.mean(ours) >= default - 0.02
    assert np.mean(theirs) == pytest.approx(paper, abs=0.03)
