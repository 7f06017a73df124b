"""The protocol's figures, on worked examples and where the true risk is known."""

import numpy as np
import pytest

from scg import stats
from scg.stats import advice, splits
from scg.stats.search import RiskCurve, RiskTarget

TARGET = RiskTarget.checked(0.2, 0.9, 0.0, "default")


def draw(problems, seed):
    """Code with the score s is right with probability s: from t up, the risk is (1 - t) / 2."""
    random = np.random.default_rng(seed)
    scores = random.random(problems)
    return scores, random.random(problems) < scores


def measure(rule, scores, right, count=50):
    drawn = stats.draw_splits(len(scores), splits=count)
    return splits.measure(rule, drawn, scores=scores, right=right, passing=right, max_risk=0.2)


def test_a_silent_split_is_counted_apart_and_answers_are_pooled():
    thresholds = iter([3.0, 0.0, None, 9.0])
    found = splits.measure(
        lambda seen: next(thresholds),
        [(np.arange(0), np.arange(4))] * 4,
        scores=np.arange(4.0),
        right=np.array([True, True, True, False]),
        passing=np.array([False, True, True, False]),
        max_risk=0.25,
    )
    assert found.risks == (1.0, 0.25, None, None)
    assert (found.risk, found.failing) == (2 / 5, 3 / 5)
    assert (found.risk_by_split.mean, found.risk_silent_as_zero) == (0.625, 0.3125)
    assert found.risk_by_split.sd == pytest.approx(0.75 / 2**0.5)
    assert (found.answered, found.silent) == (5 / 16, 0.5)
    assert found.violations == 0.25  # a risk at the target is not over it


def test_a_rule_that_never_answers_has_no_risk_to_show():
    found = measure(lambda seen: None, *draw(20, 0))
    assert (found.risk, found.risk_by_split, found.failing, found.silent) == (None, None, None, 1)


def test_the_measured_risk_is_the_true_risk():
    scores, right = draw(20_000, 1)
    assert measure(splits.answer_all, scores, right, 10).risk == pytest.approx(0.5, abs=0.012)
    half = measure(splits.top_share(scores, 0.5), scores, right, 10)
    assert (half.risk, half.answered) == pytest.approx((0.25, 0.5), abs=0.012)


def test_the_gate_keeps_its_bound_and_held_out_risk_estimates_its_true_risk():
    true, measured = [], []
    for seed in range(200):
        scores, right = draw(1000, seed)
        rule = splits.certified(scores, right, TARGET)
        if (found := measure(rule, scores, right, 1)).risk is not None:
            [(seen, _)] = stats.draw_splits(1000, splits=1)
            true.append((1 - rule(seen)) / 2)
            measured.append(found.risk)
    assert len(true) > 190
    assert sum(risk > 0.2 for risk in true) <= 20
    assert np.mean(measured) == pytest.approx(np.mean(true), abs=0.01)


def test_the_advised_size_certifies_and_far_fewer_problems_do_not():
    size = advice.on_size(RiskCurve.of(*draw(5000, 3)), TARGET)

    def certifying(problems):
        sets = (draw(problems, seed) for seed in range(100))
        return np.mean([advice.search(RiskCurve.of(*one), TARGET) is not None for one in sets])

    assert certifying(size.problems_needed // 10) < 0.3 < 0.5 < certifying(size.problems_needed)
    assert certifying(3 * size.problems_needed) > 0.8
    shares = list(size.answered.values())
    assert shares == sorted(shares)
    assert shares[-1] == pytest.approx(0.4, abs=0.04)  # the most that keeps the risk at 0.2


def test_no_size_helps_a_useless_score():
    scores, right = draw(2000, 4)
    size = advice.on_size(RiskCurve.of(np.zeros_like(scores), right), TARGET)
    assert size.problems_needed is None
    assert not any(size.answered.values())
