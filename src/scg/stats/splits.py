"""Measure how calibration fares on problems that it did not see."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING

import msgspec

from scg.stats.arguments import count, finite_numbers, flags, same_length
from scg.stats.search import Target
from scg.stats.trials import answered_by, certified

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray

_HELD_OUT_SHARE = 0.2


class Heldout(msgspec.Struct, frozen=True):
    """Totals over all splits. `risk` is None when nothing was answered, since 0 would flatter.

    `answered` is a share of the held-out problems; `silent` counts splits that answered none.
    """

    risk: float | None
    answered: float
    splits: int
    silent: int


def heldout(
    scores: Iterable[float],
    correct: Iterable[bool],
    evaluated: Iterable[bool],
    *,
    splits: int = 50,
    seed: int = 0,
    max_risk: float = 0.2,
    confidence: float = 0.9,
    label_error: float = 0.01,
    method: str = "default",
) -> Heldout:
    """Calibrate on `correct` for 80% of the problems, and measure on `evaluated` for the rest.

    Assumes that `evaluated` comes from tests that neither the score nor `correct` used. The splits
    share their problems, so the result is a description of this set and not a second guarantee.
    """
    target = Target.checked(max_risk, confidence, label_error, method)
    splits, seed = count("splits", splits, least=1), count("seed", seed, least=0)
    score_column = finite_numbers("scores", scores)
    labels, right = flags("correct", correct), flags("evaluated", evaluated)
    same_length(scores=score_column, correct=labels, evaluated=right)
    if len(labels) == 1:
        return Heldout(risk=None, answered=0.0, splits=splits, silent=splits)

    rule = certified(score_column, labels, target)
    asked = answered = wrong = silent = 0
    for seen, unseen in draw_splits(len(labels), splits=splits, seed=seed):
        answers = right[answered_by(rule(seen), score_column, unseen)]
        asked += len(unseen)
        answered += len(answers)
        wrong += int((~answers).sum())
        silent += len(answers) == 0
    risk = wrong / answered if answered else None
    return Heldout(risk=risk, answered=answered / asked, splits=splits, silent=silent)


def draw_splits(
    problems: int, *, splits: int = 50, seed: int = 0
) -> Iterator[tuple[NDArray[np.int64], NDArray[np.int64]]]:
    """The indices to calibrate on and to hold out. At least one problem is held out."""
    import numpy as np

    generator = np.random.default_rng(seed)
    held_out = problems - calibration_size(problems)
    for _ in range(splits):
        order = generator.permutation(problems)
        yield order[held_out:], order[:held_out]


def calibration_size(problems: int) -> int:
    return problems - max(1, round(problems * _HELD_OUT_SHARE))
