import json
import math
import subprocess
import sys

import msgspec
import numpy as np
import pytest
from scipy.stats import beta

from scg import stats
from scg.errors import InputError

METHODS = ["default", "paper"]


def graded(n, seed=0):
    generator = np.random.default_rng(seed)
    correct = generator.random(n) < 0.6
    return generator.normal(size=n) + 1.5 * correct, correct


@pytest.mark.parametrize("seed", range(10))
def test_the_threshold_is_the_lowest_score_at_which_the_bet_wins_in_a_large_set(seed):
    scores, correct = graded(3001, seed)
    scores = scores.round(1)
    t = 0.2 * 0.99
    margins = [math.sqrt(2 * math.log(10) * t * (1 - t) / (f * 3001)) for f in (0.15, 0.4, 0.8)]
    bets = [max(t - margin, t / 30) for margin in margins]

    def wealth(threshold):
        answers = correct[scores >= threshold]
        gains = [np.log(np.where(answers, (1 - q) / (1 - t), q / t)).sum() for q in bets]
        return np.exp(gains).mean()

    expected = min((score for score in set(scores) if wealth(score) >= 10), default=None)
    assert stats.calibrate(scores, correct).threshold == expected


@pytest.mark.slow
@pytest.mark.parametrize("method", METHODS)
def test_tied_scores_enter_together_in_any_order(method):
    scores = np.array([2.0] * 200 + [1.0] * 150)
    correct = np.array([True] * 250 + [False] * 100)
    certificate = stats.calibrate(scores, correct, method=method)
    assert (certificate.threshold, certificate.answered, certificate.answered_wrong) == (2, 200, 0)
    assert (certificate.problems, certificate.wrong) == (350, 100)
    assert certificate.accepts(2) and not certificate.accepts(1.999)
    assert stats.calibrate(scores[::-1], correct[::-1], method=method) == certificate


def test_wrong_code_at_the_top_does_not_hide_the_widest_certified_set():
    scores = [9] * 5 + [5] * 100 + [4] * 100 + [1] * 100
    correct = [False] * 5 + [True] * 190 + [False] * 110
    certificate = stats.calibrate(scores, correct)
    assert (certificate.threshold, certificate.answered, certificate.answered_wrong) == (4, 205, 15)
    assert certificate.risk_bound == 0.2 and not certificate.answers_all


def test_when_every_problem_is_in_any_score_is_accepted():
    certificate = stats.calibrate(range(50), [True] * 50)
    assert certificate.answers_all and certificate.threshold == 0
    assert certificate.accepts(-1e9) and not certificate.accepts(math.nan)


def test_the_papers_bound_adds_the_label_error_to_a_corrected_binomial_bound():
    certificate = stats.calibrate([1] * 64, [False] * 3 + [True] * 61, method="paper")
    assert certificate.risk_bound == pytest.approx(0.01 + beta.ppf(1 - 0.1 / 6, 4, 61))
    assert certificate.accepts(1) and not certificate.accepts(0)


@pytest.mark.parametrize("method", METHODS)
def test_nothing_right_is_not_certified_at_any_size(method):
    for n in range(1, 20):
        certificate = stats.calibrate(range(n), [False] * n, method=method)
        assert not certificate.certified and not certificate.accepts(math.inf)
        assert certificate.threshold is certificate.risk_bound is None
        assert certificate.best_bound is certificate.problems_needed is None
        assert "no answer is right" in certificate.reason


@pytest.mark.slow
@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("seed", range(3))
def test_the_best_bound_is_the_lowest_target_that_certifies(method, seed):
    scores, correct = graded(82, seed)
    refusal = stats.calibrate(scores, correct, max_risk=0.03, method=method)
    lowest = refusal.best_bound
    assert stats.calibrate(scores, correct, max_risk=lowest, method=method).certified
    assert not stats.calibrate(scores, correct, max_risk=lowest - 0.001, method=method).certified
    assert refusal.reason.startswith("Cannot certify 3% risk: the best bound from 82 problems is")
    assert f"--max-risk {lowest}" in refusal.reason


@pytest.mark.parametrize("method", METHODS)
def test_the_problems_needed_are_just_enough_at_the_same_error_rate(method):
    refusal = stats.calibrate([1] * 5, [True] * 5, method=method)
    needed = refusal.problems_needed
    assert f"about {needed} problems" in refusal.reason
    assert stats.calibrate([1] * needed, [True] * needed, method=method).certified
    assert not stats.calibrate([1] * (needed // 2), [True] * (needed // 2), method=method).certified


@pytest.mark.slow
def test_luck_at_the_top_of_a_useless_score_does_not_promise_that_more_would_help():
    refusal = stats.calibrate(range(1003), [True, False] * 500 + [True] * 3)
    assert refusal.problems_needed is None
    assert "better model" in refusal.reason


def test_only_the_default_can_certify_below_the_label_error():
    options = {"scores": range(500), "correct": [True] * 500, "max_risk": 0.03, "label_error": 0.05}
    assert stats.calibrate(**options).certified
    assert "never below the label error" in stats.calibrate(**options, method="paper").reason


@pytest.mark.slow
@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("max_risk", [1e-9, 0.2, 1 - 1e-9])
@pytest.mark.parametrize("n", [1, 100_000])
def test_a_certificate_survives_strict_json(n, max_risk, method):
    certificate = stats.calibrate(
        *graded(n), max_risk=np.float64(max_risk), label_error=0, method=method
    )
    text = json.dumps(msgspec.to_builtins(certificate), allow_nan=False)
    assert msgspec.json.decode(text, type=stats.Certificate) == certificate


def test_generators_and_zeros_and_ones_are_accepted():
    scores, correct = graded(200)
    lazily = stats.calibrate((s for s in scores), (int(c) for c in correct))
    assert lazily == stats.calibrate(scores, correct)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"scores": [1, math.nan]}, r"scores\[1\] is nan"),
        ({"scores": np.array([-math.inf, 1])}, r"scores\[0\] is -inf"),
        ({"scores": [1, None]}, r"scores\[1\] is None"),
        ({"scores": ["1", "2"]}, r"scores\[0\] is '1'"),
        ({"scores": [1, 10**400]}, "too large"),
        ({"scores": np.ones((2, 2))}, r"scores\[0\] is array"),
        ({"scores": 3}, "not a sequence"),
        ({"scores": [1]}, "scores has 1, correct has 2"),
        ({"scores": [], "correct": []}, "empty"),
        ({"correct": [1, 0.5]}, r"correct\[1\] is 0.5"),
        ({"correct": ["True", "False"]}, r"correct\[0\] is 'True'"),
        ({"max_risk": 20}, "max_risk is 20"),
        ({"max_risk": math.nan}, "max_risk is nan"),
        ({"confidence": 1}, "confidence is 1"),
        ({"label_error": -0.1}, "label_error is -0.1"),
        ({"method": "Paper"}, "no method 'Paper'"),
    ],
)
def test_bad_input_is_named(options, message):
    with pytest.raises(InputError, match=message):
        stats.calibrate(**{"scores": [1, 2], "correct": [True, False], **options})


def test_importing_loads_neither_numpy_nor_scipy():
    code = "import sys, scg.stats; sys.exit('numpy' in sys.modules or 'scipy' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0
