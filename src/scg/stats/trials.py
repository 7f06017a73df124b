"""The paper's protocol: a rule is fitted on some problems and measured on the others."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from statistics import fmean, stdev
from typing import TYPE_CHECKING, TypeAlias

import msgspec

from scg.stats.arguments import Flags, Floats
from scg.stats.search import Ladder, Target, search

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray

Indices: TypeAlias = "NDArray[np.int64]"
# From the problems to calibrate on, to the lowest score that is answered. None answers nothing.
Rule = Callable[[Indices], float | None]


class Spread(msgspec.Struct, frozen=True):
    """Over splits. They share their problems, so `sd` is no standard error of `mean`."""

    mean: float
    sd: float


class Performance(msgspec.Struct, frozen=True, kw_only=True):
    """How a rule did on held-out problems. A figure about answers is None if there were none."""

    risk: float | None  # all wrong answers over all answers
    answered: float
    violations: float  # share of all the splits whose own risk is over the target
    silent: float  # share of the splits that answered nothing
    failing: float | None  # 1 - pass@1 of the answers, pooled like `risk`
    risk_by_split: Spread | None  # this and the next leave the silent splits out
    failing_by_split: Spread | None
    answered_by_split: Spread
    risk_silent_as_zero: float  # the paper's mean, which flatters a rule that seldom answers
    risks: tuple[float | None, ...]  # of each split


def answer_all(seen: Indices) -> float:
    return float("-inf")


def top_share(scores: Floats, share: float) -> Rule:
    """The score that the best `share` of the problems reach. Ties with it are answered too."""
    import numpy as np

    return lambda seen: float(np.sort(scores[seen])[-max(1, round(share * len(seen)))])


def certified(scores: Floats, correct: Flags, target: Target) -> Rule:
    def threshold(seen: Indices) -> float | None:
        ladder = Ladder.of(scores[seen], correct[seen])
        if (choice := search(ladder, target)) is None:
            return None
        return float("-inf") if choice.answers_all else float(ladder.thresholds[choice.rung])

    return threshold


def answered_by(threshold: float | None, scores: Floats, asked: Indices) -> Indices:
    return asked[:0] if threshold is None else asked[scores[asked] >= threshold]


def measure(
    rule: Rule,
    splits: Iterable[tuple[Indices, Indices]],
    *,
    scores: Floats,
    right: Flags,
    passing: Flags,
    max_risk: float,
) -> Performance:
    """`right` is the evaluation label, and `passing` says whether the code passed every test.

    Assumes that `right` comes from tests that neither the scores nor the rule's labels used.
    """
    shares, counts = [], []
    for seen, unseen in splits:
        answers = answered_by(rule(seen), scores, unseen)
        shares.append(len(answers) / len(unseen))
        counts.append((len(answers), int((~right[answers]).sum()), int((~passing[answers]).sum())))
    answered, wrong, failing = map(sum, zip(*counts, strict=True))
    risks = [errors / n for n, errors, _ in counts if n]
    return Performance(
        risk=wrong / answered if answered else None,
        answered=fmean(shares),
        violations=sum(risk > max_risk for risk in risks) / len(counts),
        silent=(len(counts) - len(risks)) / len(counts),
        failing=failing / answered if answered else None,
        risk_by_split=_spread(risks) if risks else None,
        failing_by_split=_spread([fails / n for n, _, fails in counts if n]) if risks else None,
        answered_by_split=_spread(shares),
        risk_silent_as_zero=sum(risks) / len(counts),
        risks=tuple(errors / n if n else None for n, errors, _ in counts),
    )


def _spread(values: Sequence[float]) -> Spread:
    return Spread(fmean(values), stdev(values) if len(values) > 1 else 0.0)
