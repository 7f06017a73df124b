"""Sets with more distinct scores than the search takes at once."""

import numpy as np
import pytest

from scg.stats import calibrate, search


@pytest.mark.parametrize("max_risk", [0.01, 0.1, 0.3, 0.6])
def test_the_size_of_a_block_changes_no_certificate(monkeypatch, max_risk):
    rng = np.random.default_rng(0)
    correct = rng.random(1000) < 0.6
    scores = rng.normal(size=1000) + correct
    whole = calibrate(scores, correct, max_risk=max_risk)
    for block in (7, 250, 999):
        monkeypatch.setattr(search, "_BLOCK", block)
        assert calibrate(scores, correct, max_risk=max_risk) == whole
