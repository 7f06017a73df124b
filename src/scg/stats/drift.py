"""Two tests that may be looked at after every observation. docs/guarantee.md has the proofs.

Decision logs hold the state of these bets, so a change to them needs a new format of the log.

A single bet from the start would have lost nearly all its money by the time of a late change. Exact
ranks need every score: 8 bytes for each distinct prompt.
"""

import hashlib
import math
from array import array
from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Sequence

import msgspec

# Each bet is a density on [0, 1] of the form c * exp(slope * x). A slope of 4 suits a shift of one
# standard deviation. The first kind takes x = p; the second |2p - 1|, for a change of spread.
_SHIFTS = [(s, s / math.expm1(s)) for size in (0.5, 1, 2, 4, 8) for s in (size, -size)]
_SPREADS = [(s, s / math.expm1(s)) for size in (1, 3) for s in (size, -size)]
_EXCESSES = (0.03, 0.08, 0.2, 0.5)  # how far from the bound towards 1 the risk is guessed to be
_RICHEST = 1e100  # keeps the state finite; giving wealth away costs no validity


class Wealth(msgspec.Struct, frozen=True):
    """A unit of money, of which each observation starts a share betting, split among the bets.

    If each factor has a mean of at most 1 given the past, `value` ever reaches 1 / `false_alarm`
    with probability at most `false_alarm`. An alarm stays.
    """

    observations: int = 0
    stakes: tuple[float, ...] = ()
    alarm_at: int | None = None  # the observation that raised it, from 1

    @property
    def value(self) -> float:
        return sum(self.stakes) + _reserve(self.observations)

    def after(self, factors: Sequence[float], false_alarm: float) -> "Wealth":
        seen, reserve = self.observations + 1, _reserve(self.observations + 1)
        share = (_reserve(self.observations) - reserve) / len(factors)
        before = self.stakes or [0.0] * len(factors)
        stakes = [(stake + share) * factor for stake, factor in zip(before, factors, strict=True)]
        if (sum(stakes) + reserve) * false_alarm < 1:
            return Wealth(seen, tuple(stakes), self.alarm_at)
        return Wealth(seen, tuple(min(stake, _RICHEST) for stake in stakes), self.alarm_at or seen)


def _reserve(observations: int) -> float:
    """What has not begun to bet. It falls slowly from 1, so that a late change is still found."""
    return 1 / math.log(math.e + observations)


class Ranks:
    """Conformal p-values: independent and uniform, if all the scores are exchangeable."""

    def __init__(self, scores: Iterable[float], seed: bytes) -> None:
        self._sorted = array("d", sorted(scores))
        self._seed = seed

    def add(self, score: float) -> float:
        """The score's place among all so far, itself included, with ties broken at random."""
        scores = self._sorted
        below = bisect_left(scores, score)
        end = bisect_right(scores, score, below)
        scores.insert(end, score)
        # Drawn from the count, so that a restart neither repeats a draw nor gets a second try.
        digest = hashlib.sha256(self._seed + len(scores).to_bytes(8)).digest()
        draw = int.from_bytes(digest[:8]) / 2**64
        return (below + draw * (end + 1 - below)) / len(scores)


def drift_factors(p_value: float) -> list[float]:
    """What each bet against a uniform p-value pays."""
    distance = abs(2 * p_value - 1)
    return [scale * math.exp(slope * p_value) for slope, scale in _SHIFTS] + [
        scale * math.exp(slope * distance) for slope, scale in _SPREADS
    ]


def risk_factors(correct: bool, bound: float) -> list[float]:
    """What each bet against "an answer is wrong with probability at most `bound`" pays."""
    return [1 - excess if correct else 1 + excess * (1 - bound) / bound for excess in _EXCESSES]
