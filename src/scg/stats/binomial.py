"""Exact binomial tails and bounds. All assume a fixed number of independent trials."""

from collections.abc import Iterable

from scg.errors import InputError
from scg.stats.arguments import count, probability


def lower_bound(passed: int, total: int, error: float) -> float:
    """One-sided Clopper-Pearson bound: above the true rate with probability at most `error`.

    `total` must be fixed before the trials are seen. To stop early, use `entails`.
    """
    _check(passed, total, error)
    if passed in (0, total):  # these need no SciPy, which is slow to import
        return float(error ** (1 / total)) if passed else 0.0
    from scipy.special import betaincinv

    return float(betaincinv(passed, total - passed + 1, error))


def upper_bound(events: int, total: int, error: float) -> float:
    """The mirror image of `lower_bound`, with the same assumptions."""
    from scipy.special import betainccinv

    _check(events, total, error)
    return float(betainccinv(events + 1, total - events, error)) if events < total else 1.0


def at_most(failures: int, total: int, pass_rate: float) -> float:
    """The chance of no more than `failures` failures in `total` trials."""
    from scipy.special import betainc

    if failures >= total:
        return 1.0
    if failures == 0:
        # The very expression that `tests_needed` uses, so that rounding cannot set them apart.
        return pass_rate**total
    return float(betainc(total - failures, failures + 1, pass_rate))


def at_least(events: int, chances: Iterable[float]) -> float:
    """The chance of `events` or more, in trials that each have a chance of their own."""
    import numpy as np

    mass = np.ones(1)
    for chance in chances:
        mass = np.convolve(mass, [1 - chance, chance])
    return float(mass[events:].sum())


def _check(events: int, total: int, error: float) -> None:
    probability("error", error)
    if count("the count", events, least=0) > count("total", total, least=0):
        raise InputError(f"A count of {events} out of {total} is impossible. Check their order.")
