"""The exact search's worst case, by counting every row of coin flips."""

from fractions import Fraction
from itertools import product

import numpy as np
import pytest

from scg import stats
from scg.stats.boundary import boundary


def worst_chance(strict, loose, n, limit):
    """For each flip j of the highest bad threshold: loose there, or strict from there on."""
    wrong = np.arange(n + 2)
    strict, loose = strict.take(wrong, mode="clip"), loose.take(wrong, mode="clip")
    alive = np.zeros((n + 1, n + 2))
    alive[:, 0] = 1
    for flip in range(n + 1):
        alive[flip, flip - wrong >= loose] = 0
        alive[: flip + 1, flip - wrong >= strict] = 0
        alive = (1 - limit) * alive + limit * np.roll(alive, 1, axis=1)
    return 1 - alive.sum(axis=1).min()


@pytest.mark.parametrize("n", [1, 2, 11, 50, 130])
@pytest.mark.parametrize("limit", [0.01, 0.198, 0.5, 0.95])
@pytest.mark.parametrize("error", [0.001, 0.1, 0.8])
def test_the_worst_score_breaks_the_bound_no_more_often_than_allowed(n, limit, error):
    strict, loose = boundary(n, limit, error)
    assert worst_chance(strict, loose, n, limit) <= error + 1e-12
    assert all((np.diff(table) >= 0).all() for table in (strict, loose))  # the proof needs it


def test_the_tables_leave_next_to_nothing_unspent():
    strict, loose = boundary(130, 0.198, 0.1)
    assert strict[:6].tolist() == [17, 25, 32, 39, 45, 51]
    assert loose[:6].tolist() == [17, 23, 28, 33, 38, 43]
    assert worst_chance(strict, loose, 130, 0.198) > 0.099
    assert worst_chance(strict, loose - 1, 130, 0.198) > 0.1
    assert worst_chance(loose, loose, 130, 0.198) > 0.1


@pytest.mark.slow
@pytest.mark.parametrize("at_cap", [0, 3, 7])
def test_every_labelling_of_a_small_set_through_calibrate(at_cap):
    """Half of the answers are wrong at every score, so each certificate is all but false."""
    scores = np.minimum(np.arange(7), 7 - at_cap)
    options = {"max_risk": 0.5, "confidence": 0.7, "label_error": 0, "cap": 7 - at_cap}
    labellings = product([False, True], repeat=7)
    certified = sum(stats.calibrate(scores, one, **options).certified for one in labellings)
    assert Fraction(1, 10) < Fraction(certified, 2**7) <= Fraction(3, 10)


def ranked(*runs):
    """From runs of (score, right answers, wrong answers)."""
    rows = [(s, ok) for s, right, wrong in runs for ok in [True] * right + [False] * wrong]
    return zip(*rows, strict=True)


def test_a_cap_that_is_reached_lets_an_unbroken_run_pass_the_loose_table():
    scores, correct = ranked((1.5, 20, 1), (1, 13, 2), (0.9, 5, 1), (0.1, 0, 88))
    assert not stats.calibrate(scores, correct).certified
    assert not stats.calibrate(scores, correct, cap=2).certified
    certificate = stats.calibrate(scores, correct, cap=1)
    assert (certificate.threshold, certificate.answered, certificate.cap) == (0.9, 42, 1)


def test_a_run_that_breaks_is_not_taken_up_again():
    scores, correct = ranked((1.5, 33, 3), (0.9, 0, 1), (0.8, 6, 0), (0.1, 0, 87))
    certificate = stats.calibrate(scores, correct, cap=1)
    assert (certificate.threshold, certificate.answered) == (1, 36)


@pytest.mark.slow
@pytest.mark.parametrize("method", ["default", "paper"])
@pytest.mark.parametrize("n", [200, 3001])
def test_looks_divide_the_chance_of_a_false_bound(n, method):
    rng = np.random.default_rng(0)
    correct = rng.random(n) < 0.7
    scores = rng.normal(size=n) + 2 * correct
    once, shared, stricter = (
        stats.calibrate(scores, correct, method=method, **options)
        for options in ({}, {"looks": 50}, {"confidence": 0.998})
    )
    assert shared.answered == stricter.answered < once.answered
    assert (shared.confidence, shared.looks) == (0.9, 50)
    assert "at most 50 times" in " ".join(shared.assumptions)
