"""Find the lowest threshold whose risk can be certified."""

from __future__ import annotations

import math

import msgspec

from scg.stats.arguments import Flags, Floats, known_method, probability
from scg.stats.binomial import upper_limit

# Each bet is tuned for a gate that answers this share of the problems. The proof needs the bets
# to be fixed before the scores and labels are seen.
_BET_SHARES = (0.15, 0.4, 0.8)
_BLOCK = 4096  # rungs that are worked on at once


class Target(msgspec.Struct, frozen=True, kw_only=True):
    """What is to be certified, and how."""

    max_risk: float
    confidence: float
    label_error: float
    method: str

    @classmethod
    def checked(cls, max_risk: float, confidence: float, label_error: float, method: str) -> Target:
        return cls(
            max_risk=probability("max_risk", max_risk),
            confidence=probability("confidence", confidence),
            label_error=probability("label_error", label_error, allow_zero=True),
            method=known_method(method),
        )


class Ladder(msgspec.Struct, frozen=True, kw_only=True):
    """A rung for each distinct score, highest first, counting the problems at or above it."""

    thresholds: Floats
    answered: Floats
    wrong: Floats

    @classmethod
    def of(cls, scores: Floats, correct: Flags) -> Ladder:
        import numpy as np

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
    """A certified rung."""

    rung: int
    risk_bound: float
    answers_all: bool


def search(ladder: Ladder, target: Target) -> Choice | None:
    """Assumes that the problems are independent draws from the distribution to be served."""
    return _bisect(ladder, target) if target.method == "paper" else _bet(ladder, target)


def _bet(ladder: Ladder, target: Target) -> Choice | None:
    """Bet that fewer problems are wrong than the target allows; take the last rung that won.

    By Ville's inequality, the wealth reaches 1 / delta at any threshold whose risk is over the
    target with probability at most delta. That covers all thresholds at once, minus infinity too.
    """
    import numpy as np

    # Wrong code is labelled wrong with probability at least 1 - label_error.
    limit = target.max_risk * (1 - target.label_error)
    goal = -math.log1p(-target.confidence)
    margins = np.sqrt(2 * goal * limit * (1 - limit) / (np.array(_BET_SHARES) * ladder.problems))
    # A bet is a guess at the true risk, kept as a share of the limit so that it cannot underflow.
    bets = np.maximum(1 - margins / limit, 1 / 30)[:, np.newaxis]
    if_wrong = np.log(bets)
    if_right = np.log1p(-bets * limit) - math.log1p(-limit)
    rungs = len(ladder.answered)
    for start in reversed(range(0, rungs, _BLOCK)):
        answered, wrong = (row[start : start + _BLOCK] for row in (ladder.answered, ladder.wrong))
        log_wealths = wrong * if_wrong + (answered - wrong) * if_right
        if log_wealths.max() < goal - 1:  # then the mean is short too, and it is slow to work out
            continue
        log_wealth = np.logaddexp.reduce(log_wealths, axis=0) - math.log(len(_BET_SHARES))
        if len(winners := np.flatnonzero(log_wealth >= goal)):
            rung = start + int(winners[-1])
            return Choice(rung=rung, risk_bound=target.max_risk, answers_all=rung == rungs - 1)
    return None


def _bisect(ladder: Ladder, target: Target) -> Choice | None:
    """The paper's binary search. Its correction for the steps it takes is not a proof."""
    n = ladder.problems
    # As published, one problem gets no step, and the last step can fall past the end.
    steps = max(1, (n - 1).bit_length())
    error = (1 - target.confidence) / steps
    low, high = 1, n
    choice = None
    for _ in range(steps):
        if low > high:
            break
        middle = (low + high + 1) // 2
        # Positions count up from the lowest score, and rungs down from the highest.
        rung = int(ladder.answered.searchsorted(n - middle, side="right"))
        bound = target.label_error + upper_limit(ladder.wrong[rung], ladder.answered[rung], error)
        if bound <= target.max_risk:
            choice = Choice(rung=rung, risk_bound=bound, answers_all=False)
            high = middle
        else:
            low = middle + 1
    return choice
