"""How many right answers a threshold needs beside its wrong ones. docs/guarantee.md has the proof.

The worst case of any score is a row of n coin flips, each wrong with chance `limit`. The tables
are the most lenient of their shape that those flips meet with a chance of at most `error`.
"""

from collections import deque
from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from scipy.special import bdtr, gammaln

from scg.stats.arguments import Floats, Integers

# No error is spent on thresholds that answer under a tenth of the problems, except at the cap.
_LEAST_ANSWERED = 10
_MOST_HALVINGS = 30


class Boundary(NamedTuple):
    """Right answers needed, by the number of wrong ones. The last entries cannot be reached."""

    strict: Integers  # for any threshold
    loose: Integers  # for an unbroken run of thresholds from the cap down


@lru_cache(maxsize=1024)
def boundary(n: int, limit: float, error: float) -> Boundary:
    # With more wrong answers than these, not even one test of all n problems would pass.
    wrong = np.flatnonzero(bdtr(np.arange(n), n, limit) <= error)
    strict = _strict(wrong, n, limit, error)
    loose = _loose(strict, n, limit, error)
    return Boundary(np.append(strict, n + 1), np.append(loose, n + 1))


def _strict(wrong: Integers, n: int, limit: float, error: float) -> Integers:
    """A binomial test at each threshold, at the largest level that the flips allow."""
    safe, unsafe = np.full(len(wrong), n + 1), np.full(len(wrong), -(-n // _LEAST_ANSWERED))
    low, high, level = 0.0, error, error
    for _ in range(_MOST_HALVINGS):
        table = _binomial_test(wrong, limit, level, unsafe, safe)
        (from_start,) = deque(_chances(table, n, limit), maxlen=1)
        if from_start[0] <= error:
            low, safe = level, table
        else:
            high, unsafe = level, table
        if low == high or (low and high < error and (safe - unsafe).sum() <= 1):
            break
        level = (low + high) / 2
    return safe


def _binomial_test(
    wrong: Integers, limit: float, level: float, least: Integers, most: Integers
) -> Integers:
    """For each count of wrong answers, the fewest right ones that pass at `level`, or `most`."""
    least, most = least.copy(), most.copy()
    while len(open_ := np.flatnonzero(least < most)):
        right = (least[open_] + most[open_]) // 2
        passes = bdtr(wrong[open_], wrong[open_] + right, limit) <= level
        most[open_[passes]], least[open_[~passes]] = right[passes], right[~passes] + 1
    return np.maximum.accumulate(most)


def _chances(table: Integers, n: int, limit: float) -> Iterator[Floats]:
    """For j from n down to 0: the chance to meet the table at flip j or later, by wrong flips."""
    met = np.searchsorted(table + np.arange(len(table)), np.arange(n, -1, -1), side="right")
    chances, flip = np.zeros(len(table) + 1), np.array([limit, 1 - limit])
    for count in met.tolist():
        chances = np.convolve(chances, flip)[1:]
        chances[:count] = 1
        yield chances


def _loose(strict: Integers, n: int, limit: float, error: float) -> Integers:
    """One more test, at whichever flip, may spend what the strict table leaves from there on."""
    counts = np.arange(len(strict))
    log_factorial = gammaln(np.arange(n + 1) + 1)
    loose = np.zeros_like(strict)
    for flips, later in zip(range(n, -1, -1), _chances(strict, n, limit), strict=True):
        wrong = counts[: flips + 1]
        right, later = flips - wrong, later[: len(wrong)]
        ways = log_factorial[flips] - log_factorial[wrong] - log_factorial[right]
        mass = np.exp(ways + wrong * np.log(limit) + right * np.log1p(-limit))
        refused = wrong[mass @ later + np.cumsum(mass * (1 - later)) > error]
        loose[refused] = np.maximum(loose[refused], right[refused] + 1)
    return np.maximum.accumulate(loose)
