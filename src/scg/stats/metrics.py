"""Point estimates of how good a model or a score is."""

import math
from collections.abc import Iterable

from scg.errors import InputError
from scg.stats.arguments import count, finite_numbers, flags, same_length
from scg.stats.search import Ladder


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

    score_column, labels = finite_numbers("scores", scores), flags("correct", correct)
    same_length(scores=score_column, correct=labels)
    ladder = Ladder.of(score_column, labels)
    right = ladder.answered - ladder.wrong
    pairs = right[-1] * ladder.wrong[-1]
    if pairs == 0:
        return None
    wrong_here, right_here = np.diff(ladder.wrong, prepend=0), np.diff(right, prepend=0)
    return float((wrong_here * (right - right_here / 2)).sum() / pairs)
