from itertools import combinations

import numpy as np
import pytest

from scg import stats
from scg.errors import InputError


def test_pass_at_k_is_the_share_of_subsets_with_a_right_sample():
    for c in range(7):
        for k in range(1, 7):
            expected = np.mean([min(subset) < c for subset in combinations(range(6), k)])
            assert stats.pass_at_k(6, c, k) == pytest.approx(expected)
    assert stats.pass_at_k(5000, 1, 2500) == 0.5


@pytest.mark.parametrize(
    ("arguments", "message"),
    [((3, 1, 5), "needs 5 samples"), ((3, 4, 1), "impossible"), ((3, 1, 0), "k is 0")],
)
def test_pass_at_k_refuses_what_it_cannot_estimate(arguments, message):
    with pytest.raises(InputError, match=message):
        stats.pass_at_k(*arguments)


def test_auroc_counts_a_tie_as_half():
    generator = np.random.default_rng(0)
    correct = generator.random(200) < 0.4
    scores = generator.integers(5, size=200) + correct
    gaps = np.subtract.outer(scores[correct], scores[~correct])
    assert stats.auroc(scores, correct) == pytest.approx((np.sign(gaps).mean() + 1) / 2)
    assert stats.auroc([1, 1], [True, False]) == 0.5


def test_auroc_needs_both_right_and_wrong_code():
    assert stats.auroc([1, 2], [True, True]) is stats.auroc([1, 2], [False, False]) is None
