import numpy as np
import pytest
from msgspec.structs import replace

from scg import stats
from scg.errors import InputError
from scg.stats.search import RiskTarget

TARGET = RiskTarget.checked(0.2, 0.9, 0.01, "default")


def test_splits_are_disjoint_fifths_that_follow_the_seed():
    def held_out(seed):
        return [tuple(unseen) for _, unseen in stats.draw_splits(100, splits=5, seed=seed)]

    for seen, unseen in stats.draw_splits(100, splits=5):
        assert len(unseen) == 20 and sorted([*seen, *unseen]) == list(range(100))
    assert held_out(1) == held_out(1) != held_out(2)
    assert len(set(held_out(1))) == 5


@pytest.mark.slow
@pytest.mark.parametrize("method", ["default", "paper"])
def test_risk_is_all_wrong_answers_over_all_answers(method):
    generator = np.random.default_rng(3)
    correct = generator.random(150) < 0.6
    scores = generator.normal(size=150) + 1.5 * correct
    evaluated = correct & (generator.random(150) < 0.9)
    options = {"max_risk": 0.14 if method == "default" else 0.24, "method": method}
    answers = []
    for seen, unseen in stats.draw_splits(150, seed=7):
        certificate = stats.calibrate(scores[seen], correct[seen], **options)
        answers.append([evaluated[i] for i in unseen if certificate.accepts(scores[i])])
    pooled = np.concatenate(answers)

    result = stats.heldout(scores, correct, evaluated, replace(TARGET, **options), seed=7)
    assert result.risk == pytest.approx(1 - pooled.mean())
    assert result.answered == pytest.approx(len(pooled) / (50 * 30))
    assert 0 < result.silent == answers.count([]) < 50


def test_risk_is_measured_on_the_evaluation_labels():
    assert stats.heldout(range(100), [True] * 100, [False] * 100, TARGET) == stats.Heldout(
        1, 1, 50, 0
    )


@pytest.mark.parametrize("n", [1, 2, 3, 13])
def test_answering_nothing_is_not_risk_zero(n):
    assert stats.heldout(range(n), [True] * n, [True] * n, TARGET) == stats.Heldout(None, 0, 50, 50)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"evaluated": [True]}, "evaluated has 1"),
        ({"splits": 0}, "splits is 0"),
        ({"seed": 0.5}, "seed is 0.5"),
    ],
)
def test_bad_input_is_named(options, message):
    with pytest.raises(InputError, match=message):
        stats.heldout([1, 2], [True, True], target=TARGET, **{"evaluated": [True, True], **options})
