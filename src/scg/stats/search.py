"""Find the lowest threshold whose risk can be certified. docs/guarantee.md has the proofs."""

from __future__ import annotations

import math
from collections.abc import Iterable
from numbers import Real

import msgspec

from scg.errors import InputError
from scg.stats.arguments import (
    Flags,
    Floats,
    Integers,
    count,
    finite_numbers,
    flags,
    known_method,
    probability,
    same_length,
)
from scg.stats.binomial import upper_bound

MOST_EXACT = 3000  # problems; the time to make the exact tables grows with the square
# Each bet is tuned for a gate that answers this share of the problems. The proof needs the bets
# to be fixed before the scores and labels are seen.
_BET_SHARES = (0.15, 0.4, 0.8)


class RiskTarget(msgspec.Struct, frozen=True, kw_only=True):
    """What is to be certified, and how."""

    max_risk: float
    confidence: float
    label_error: float
    method: str  # "default", "paper", or "bets": the default's search for large sets, at any size
    cap: float | None = None
    looks: int = 1

    @classmethod
    def checked(
        cls,
        max_risk: float,
        confidence: float,
        label_error: float,
        method: str,
        cap: float | None = None,
        looks: int = 1,
    ) -> RiskTarget:
        if cap is not None:
            if isinstance(cap, bool) or not isinstance(cap, Real) or not math.isfinite(cap):
                raise InputError(f"cap is {cap!r}. Give a finite score, such as the highest one.")
            if method == "paper":
                raise InputError("The paper's search has no cap. Drop the cap, or the preset.")
        return cls(
            max_risk=probability("max_risk", max_risk),
            confidence=probability("confidence", confidence),
            label_error=probability("label_error", label_error, allow_zero=True),
            method=known_method(method),
            cap=None if cap is None else float(cap),
            looks=count("looks", looks, least=1),
        )

    @property
    def limit(self) -> float:
        """On the share labelled wrong: wrong code escapes that label with chance `label_error`."""
        return self.max_risk * (1 - self.label_error)

    @property
    def error(self) -> float:
        """The chance of a false certificate that one look may have."""
        return (1 - self.confidence) / self.looks


class RiskCurve(msgspec.Struct, frozen=True, kw_only=True):
    """For each distinct score, highest first, the counts of the problems at or above it."""

    thresholds: Floats
    answered: Integers
    wrong: Integers

    @classmethod
    def of(cls, scores: Iterable[float], correct: Iterable[bool]) -> RiskCurve:
        import numpy as np

        scores, correct = finite_numbers("scores", scores), flags("correct", correct)
        same_length(scores=scores, correct=correct)
        distinct, counts = np.unique(scores, return_counts=True)
        failures = np.sort(scores[~correct])
        return cls(
            thresholds=distinct[::-1],
            answered=counts[::-1].cumsum(),
            wrong=len(failures) - failures.searchsorted(distinct)[::-1],
        )

    @property
    def problems(self) -> int:
        return int(self.answered[-1])

    def clipped(self, cap: float | None) -> RiskCurve:
        if cap is None or self.thresholds[0] < cap:
            return self
        top = int((self.thresholds >= cap).sum()) - 1
        thresholds = self.thresholds[top:].clip(max=cap)
        return RiskCurve(
            thresholds=thresholds, answered=self.answered[top:], wrong=self.wrong[top:]
        )


class Choice(msgspec.Struct, frozen=True, kw_only=True):
    """A certified threshold. The fields are those of a certificate."""

    threshold: float
    answers_all: bool
    risk_bound: float
    answered: int
    answered_wrong: int


def search(curve: RiskCurve, target: RiskTarget) -> Choice | None:
    """Assumes that the problems are independent draws from the distribution to be served."""
    curve = curve.clipped(target.cap)
    at_cap = curve.thresholds[0] == target.cap
    index = int(lowest_passing(curve.answered[None], curve.wrong[None], target, at_cap=at_cap)[0])
    if index < 0:
        return None
    answered, wrong, n = int(curve.answered[index]), int(curve.wrong[index]), curve.problems
    paper = target.method == "paper"
    return Choice(
        threshold=float(curve.thresholds[index]),
        answers_all=answered == n and not paper,
        risk_bound=_papers_bound(wrong, answered, n, target) if paper else target.max_risk,
        answered=answered,
        answered_wrong=wrong,
    )


def lowest_passing(
    answered: Integers, wrong: Integers, target: RiskTarget, *, at_cap: bool
) -> Integers:
    """For each row, the counts of a risk curve of the same n problems: the column chosen, or -1.

    `at_cap` says that the first column is the cap's.
    """
    import numpy as np

    n = int(answered[0, -1])
    if target.method == "paper":
        return np.array([_bisect(*row, target) for row in zip(answered, wrong, strict=True)])
    if target.method == "bets" or n > MOST_EXACT:
        passes = _bets_win(answered - wrong, wrong, n, target)
    else:
        passes = _meets_boundary(answered - wrong, wrong, n, target, at_cap)
    return np.where(passes.any(axis=1), passes.shape[1] - 1 - passes[:, ::-1].argmax(axis=1), -1)


def _meets_boundary(
    right: Integers, wrong: Integers, n: int, target: RiskTarget, at_cap: bool
) -> Flags:
    import numpy as np

    from scg.stats.boundary import boundary

    strict, loose = boundary(n, target.limit, target.error)
    passes = right >= strict.take(wrong, mode="clip")
    if at_cap:
        passes |= np.logical_and.accumulate(right >= loose.take(wrong, mode="clip"), axis=1)
    return passes


def _bets_win(right: Integers, wrong: Integers, n: int, target: RiskTarget) -> Flags:
    """Bet that fewer problems are wrong than the target allows.

    By Ville's inequality, the wealth reaches 1 / error at any threshold whose risk is over the
    target with a chance of at most `error`. That covers all thresholds at once.
    """
    import numpy as np

    limit, goal = target.limit, -math.log(target.error)
    wealth = np.zeros(right.shape)  # as a multiple of the goal
    for share in _BET_SHARES:
        margin = math.sqrt(2 * goal * limit * (1 - limit) / (share * n))
        # A guess at the true risk, kept as a share of the limit so that it cannot underflow.
        bet = max(1 - margin / limit, 1 / 30)
        gain = wrong * math.log(bet) + right * (math.log1p(-bet * limit) - math.log1p(-limit))
        wealth += np.exp((gain - goal).clip(-50, 50))
    return wealth >= len(_BET_SHARES)


def _bisect(answered: Integers, wrong: Integers, target: RiskTarget) -> int:
    """The paper's binary search. Its correction for the steps it takes is not a proof."""
    n = int(answered[-1])
    low, high, chosen = 1, n, -1
    for _ in range(_steps(n)):
        if low > high:  # as published, the last step can fall past the end
            break
        middle = (low + high + 1) // 2
        # Positions count up from the lowest score, and indices down from the highest.
        index = int(answered.searchsorted(n - middle, side="right"))
        if _papers_bound(int(wrong[index]), int(answered[index]), n, target) <= target.max_risk:
            chosen, high = index, middle
        else:
            low = middle + 1
    return chosen


def _papers_bound(wrong: int, answered: int, n: int, target: RiskTarget) -> float:
    return target.label_error + upper_bound(wrong, answered, target.error / _steps(n))


def _steps(n: int) -> int:
    return max(1, (n - 1).bit_length())
