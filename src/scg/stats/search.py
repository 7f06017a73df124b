"""Find the lowest threshold whose risk can be certified."""

from __future__ import annotations

import math
from collections.abc import Iterable

import msgspec

from scg.stats.arguments import (
    Floats,
    finite_numbers,
    flags,
    known_method,
    probability,
    same_length,
)
from scg.stats.binomial import upper_limit

# Each bet is tuned for a gate that answers this share of the problems. The proof needs the bets
# to be fixed before the scores and labels are seen.
_BET_SHARES = (0.15, 0.4, 0.8)
_BLOCK = 4096  # thresholds that are worked on at once


class RiskTarget(msgspec.Struct, frozen=True, kw_only=True):
    """What is to be certified, and how."""

    max_risk: float
    confidence: float
    label_error: float
    method: str

    @classmethod
    def checked(
        cls, max_risk: float, confidence: float, label_error: float, method: str
    ) -> RiskTarget:
        return cls(
            max_risk=probability("max_risk", max_risk),
            confidence=probability("confidence", confidence),
            label_error=probability("label_error", label_error, allow_zero=True),
            method=known_method(method),
        )


class RiskCurve(msgspec.Struct, frozen=True, kw_only=True):
    """For each distinct score, highest first, the counts of the problems at or above it."""

    thresholds: Floats
    answered: Floats
    wrong: Floats

    @classmethod
    def of(cls, scores: Iterable[float], correct: Iterable[bool]) -> RiskCurve:
        import numpy as np

        scores, correct = finite_numbers("scores", scores), flags("correct", correct)
        same_length(scores=scores, correct=correct)
        distinct, counts = np.unique(scores, return_counts=True)
        failures = np.sort(scores[~correct])
        return cls(
            thresholds=distinct[::-1],
            answered=counts[::-1].cumsum(dtype=np.float64),
            wrong=(len(failures) - failures.searchsorted(distinct)[::-1]).astype(np.float64),
        )

    @property
    def problems(self) -> int:
        return round(float(self.answered[-1]))


class Choice(msgspec.Struct, frozen=True, kw_only=True):
    """A certified threshold, by its index in the curve."""

    index: int
    risk_bound: float
    answers_all: bool


def search(curve: RiskCurve, target: RiskTarget) -> Choice | None:
    """Assumes that the problems are independent draws from the distribution to be served."""
    return _bisect(curve, target) if target.method == "paper" else _bet(curve, target)


def _bet(curve: RiskCurve, target: RiskTarget) -> Choice | None:
    """Bet that fewer problems are wrong than the target allows; take the last threshold that won.

    By Ville's inequality, the wealth reaches 1 / delta at any threshold whose risk is over the
    target with probability at most delta. That covers all thresholds at once, minus infinity too.
    """
    import numpy as np

    # Wrong code is labelled wrong with probability at least 1 - label_error.
    limit = target.max_risk * (1 - target.label_error)
    goal = -math.log1p(-target.confidence)
    margins = np.sqrt(2 * goal * limit * (1 - limit) / (np.array(_BET_SHARES) * curve.problems))
    # A bet is a guess at the true risk, kept as a share of the limit so that it cannot underflow.
    bets = np.maximum(1 - margins / limit, 1 / 30)[:, np.newaxis]
    if_wrong = np.log(bets)
    if_right = np.log1p(-bets * limit) - math.log1p(-limit)
    size = len(curve.answered)
    for start in reversed(range(0, size, _BLOCK)):
        answered, wrong = (row[start : start + _BLOCK] for row in (curve.answered, curve.wrong))
        log_wealths = wrong * if_wrong + (answered - wrong) * if_right
        if log_wealths.max() < goal - 1:  # then the mean is short too, and it is slow to work out
            continue
        log_wealth = np.logaddexp.reduce(log_wealths, axis=0) - math.log(len(_BET_SHARES))
        if len(winners := np.flatnonzero(log_wealth >= goal)):
            index = start + int(winners[-1])
            return Choice(index=index, risk_bound=target.max_risk, answers_all=index == size - 1)
    return None


def _bisect(curve: RiskCurve, target: RiskTarget) -> Choice | None:
    """The paper's binary search. Its correction for the steps it takes is not a proof."""
    n = curve.problems
    # As published, one problem gets no step, and the last step can fall past the end.
    steps = max(1, (n - 1).bit_length())
    error = (1 - target.confidence) / steps
    low, high = 1, n
    choice = None
    for _ in range(steps):
        if low > high:
            break
        middle = (low + high + 1) // 2
        # Positions count up from the lowest score, and indices down from the highest.
        index = int(curve.answered.searchsorted(n - middle, side="right"))
        bound = target.label_error + upper_limit(curve.wrong[index], curve.answered[index], error)
        if bound <= target.max_risk:
            choice = Choice(index=index, risk_bound=bound, answers_all=False)
            high = middle
        else:
            low = middle + 1
    return choice
