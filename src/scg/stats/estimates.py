"""How good a model or a score is: pass@k, AUROC, and intervals for a mean over problems."""

import math
from collections.abc import Iterable

import msgspec

from scg.errors import InputError
from scg.stats.arguments import (
    Floats,
    count,
    fractions,
    probability,
    same_length,
)
from scg.stats.search import RiskCurve


class Interval(msgspec.Struct, frozen=True):
    """A sample mean with a two-sided confidence interval."""

    value: float
    low: float
    high: float


def pass_at_k(n: int, c: int, k: int) -> float:
    """The chance that one of k samples is right, given c right among n.

    Unbiased if the n samples are independent and n did not depend on their results.
    """
    n, c, k = count("n", n, least=1), count("c", c, least=0), count("k", k, least=1)
    if c > n:
        raise InputError(f"{c} right samples out of {n} is impossible. Give n first, then c.")
    if k > n:
        raise InputError(f"pass@{k} needs {k} samples, and there are {n}. Add some, or lower k.")
    draws = math.comb(n, k)
    return (draws - math.comb(n - c, k)) / draws


def auroc(scores: Iterable[float], correct: Iterable[bool]) -> float | None:
    """The chance that right code outscores wrong code, a tie counting half; None without both."""
    import numpy as np

    curve = RiskCurve.of(scores, correct)
    right = curve.answered - curve.wrong
    pairs = right[-1] * curve.wrong[-1]
    if pairs == 0:
        return None
    wrong_here, right_here = np.diff(curve.wrong, prepend=0), np.diff(right, prepend=0)
    return float((wrong_here * (right - right_here / 2)).sum() / pairs)


def mean_interval(values: Iterable[float], *, confidence: float = 0.95) -> Interval:
    """The mean of one value from 0 to 1 a problem. Assumes that the problems are independent.

    For values that are all 0 or 1 this is the exact Clopper-Pearson interval. For others it is an
    approximation that narrows with their variance; its coverage is simulated, not proved.
    """
    return _interval(fractions("values", values), 0.0, confidence)


def paired_difference(
    a: Iterable[float], b: Iterable[float], *, confidence: float = 0.95
) -> Interval:
    """The mean of a - b, for values from 0 to 1 on the same independent problems, in one order.

    The approximation is that of `mean_interval`, applied to the differences.
    """
    first, second = fractions("a", a), fractions("b", b)
    same_length(a=first, b=second)
    return _interval(first - second, -1.0, confidence)


def _interval(values: Floats, floor: float, confidence: float) -> Interval:
    error = (1 - probability("confidence", confidence)) / 2
    mean = float(values.mean())
    # Subtracting from 0.0 rather than negating keeps "-0.0" out of reports.
    low = 0.0 - _upper_end(-values, -floor, error)
    high = _upper_end(values, 1.0, error)
    return Interval(mean, max(floor, min(low, mean)), min(1.0, max(high, mean)))


def _upper_end(values: Floats, ceiling: float, error: float) -> float:
    """A quantile of the Bayesian bootstrap of the mean, with one extra value at the ceiling.

    The extra value stands for what a small sample may have missed, and keeps the interval open
    when all values agree. A beta distribution with the same two moments replaces resampling.
    """
    import numpy as np
    from scipy.special import betainccinv

    lowest = float(values.min())
    if lowest >= ceiling:
        return ceiling
    scaled = np.append((values - lowest) / (ceiling - lowest), 1.0)
    mean = scaled.mean()
    size = mean * (1 - mean) * (len(scaled) + 1) / scaled.var() - 1
    return lowest + (ceiling - lowest) * float(betainccinv(mean * size, (1 - mean) * size, error))
