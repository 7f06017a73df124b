"""Held-out figures: a threshold is chosen on some problems and measured on the others."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from statistics import fmean, stdev

import msgspec

from scg.stats.arguments import Flags, Floats, Integers, count, finite_numbers, flags, same_length
from scg.stats.search import RiskCurve, RiskTarget, search

# From the problems to calibrate on, to the lowest score that is answered. None answers nothing.
Rule = Callable[[Integers], float | None]

_HELD_OUT_SHARE = 0.2


class Heldout(msgspec.Struct, frozen=True):
    """Totals over all splits. `risk` is None when nothing was answered, since 0 would flatter.

    `answered` is a share of the held-out problems; `silent` counts splits that answered none.
    """

    risk: float | None
    answered: float
    splits: int
    silent: int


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


def draw_splits(
    problems: int, *, splits: int = 50, seed: int = 0
) -> Iterator[tuple[Integers, Integers]]:
    """The indices to calibrate on and to hold out. At least one problem is held out."""
    import numpy as np

    generator = np.random.default_rng(seed)
    held_out = problems - calibration_size(problems)
    for _ in range(splits):
        order = generator.permutation(problems)
        yield order[held_out:], order[:held_out]


def calibration_size(problems: int) -> int:
    return problems - max(1, round(problems * _HELD_OUT_SHARE))


def heldout(
    scores: Iterable[float],
    correct: Iterable[bool],
    evaluated: Iterable[bool],
    target: RiskTarget,
    *,
    splits: int = 50,
    seed: int = 0,
) -> Heldout:
    """Calibrate on `correct` for 80% of the problems, and measure on `evaluated` for the rest.

    The splits share their problems, so the result describes this set and is no second guarantee.
    """
    splits, seed = count("splits", splits, least=1), count("seed", seed, least=0)
    scores = finite_numbers("scores", scores)
    correct, right = flags("correct", correct), flags("evaluated", evaluated)
    same_length(scores=scores, correct=correct, evaluated=right)
    if len(scores) == 1:
        return Heldout(risk=None, answered=0.0, splits=splits, silent=splits)
    drawn = draw_splits(len(scores), splits=splits, seed=seed)
    rule = certified(scores, correct, target)
    found = measure(
        rule, drawn, scores=scores, right=right, passing=right, max_risk=target.max_risk
    )
    return Heldout(found.risk, found.answered, splits, silent=found.risks.count(None))


def answer_all(seen: Integers) -> float:
    return float("-inf")


def top_share(scores: Floats, share: float) -> Rule:
    """The score that the best `share` of the problems reach. Ties with it are answered too."""
    import numpy as np

    return lambda seen: float(np.sort(scores[seen])[-max(1, round(share * len(seen)))])


def certified(scores: Floats, correct: Flags, target: RiskTarget) -> Rule:
    def threshold(seen: Integers) -> float | None:
        if (choice := search(RiskCurve.of(scores[seen], correct[seen]), target)) is None:
            return None
        return float("-inf") if choice.answers_all else choice.threshold

    return threshold


def measure(
    rule: Rule,
    splits: Iterable[tuple[Integers, Integers]],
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
        threshold = rule(seen)
        answers = unseen[:0] if threshold is None else unseen[scores[unseen] >= threshold]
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
