"""What more problems, or another target, would give. These are estimates, with no guarantee."""

import math
from bisect import bisect_left

import msgspec
from msgspec.structs import replace

from scg.stats.search import RiskCurve, RiskTarget, search

_BOUND_STEPS = 1000
_MOST_PROBLEMS = 10_000_000
# Even a useless score often has a few right answers at the top. Mixing in this many problems at
# the overall error rate keeps such luck from being projected onto a larger set.
_PRIOR_PROBLEMS = 10
_FEWEST_TO_TELL = 20
_GROWTH = (2, 5, 20)


class Size(msgspec.Struct, frozen=True, kw_only=True):
    """For sets with just the error rates seen. A real set may do worse by chance."""

    certified: bool  # with the problems that there are, which can be luck
    problems_needed: int | None  # to certify any threshold; None if no number would do
    answered: dict[int, float]  # the share of prompts, for larger numbers of problems


def best_bound(curve: RiskCurve, target: RiskTarget) -> float | None:
    """The lowest `max_risk` above the failed one that these problems certify, in steps of 0.001."""

    def certifies(step: int) -> bool:
        return search(curve, replace(target, max_risk=step / _BOUND_STEPS)) is not None

    first = math.floor(target.max_risk * _BOUND_STEPS)
    step = bisect_left(range(_BOUND_STEPS), True, lo=first, key=certifies)
    return step / _BOUND_STEPS if step < _BOUND_STEPS else None


def problems_needed(curve: RiskCurve, target: RiskTarget, least: int | None = None) -> int | None:
    """The size at which a set would certify the target, assuming the error rates seen so far.

    It is `least` or more; by default, more than there are.
    """

    def certifies(size: int) -> bool:
        return search(_projected(curve, size), target) is not None

    low = high = curve.problems + 1 if least is None else least
    while not certifies(high):
        if high > _MOST_PROBLEMS:
            return None
        low, high = high + 1, high * 2
    return bisect_left(range(high), True, lo=low, key=certifies)


def on_size(curve: RiskCurve, target: RiskTarget) -> Size:
    failed = search(curve, target) is None
    needed = problems_needed(curve, target, None if failed else 1)
    base = max(needed or 0, curve.problems)
    answered = {}
    for size in (base * factor for factor in _GROWTH):
        choice = search(_projected(curve, size), target)
        answered[size] = float(curve.answered[choice.index]) / curve.problems if choice else 0.0
    return Size(certified=not failed, problems_needed=needed, answered=answered)


def _projected(curve: RiskCurve, size: int) -> RiskCurve:
    overall = curve.wrong[-1] / curve.answered[-1]
    rates = (curve.wrong + _PRIOR_PROBLEMS * overall) / (curve.answered + _PRIOR_PROBLEMS)
    answered = curve.answered / curve.problems * size
    return replace(curve, answered=answered, wrong=answered * rates)


def explain(curve: RiskCurve, target: RiskTarget, bound: float | None, needed: int | None) -> str:
    """Why the target was missed and what to do next, in plain sentences."""
    n = curve.problems
    problems = f"{n:,} problem{'' if n == 1 else 's'}"
    if bound is not None:
        finding = f"the best bound from {problems} is {_percent(bound)}"
    elif curve.wrong[-1] == n:
        finding = f"no answer is right in {problems}"
    else:
        finding = f"no bound below 100% follows from {problems}"
    sentences = [f"Cannot certify {_percent(target.max_risk)} risk: {finding}."]

    if target.method == "paper" and target.label_error >= target.max_risk:
        sentences.append(
            f"The paper's bound is never below the label error, {_percent(target.label_error)}: "
            "lower that, or use the default method."
        )
    elif needed is not None:
        sentences.append(f"At the error rates seen, about {needed:,} problems would do it.")
    elif (clean := int(curve.answered[curve.wrong == 0].max(initial=0))) >= 2 * _PRIOR_PROBLEMS:
        sentences.append(
            f"The {clean:,} best-scoring answers are all right, so more problems may do it."
        )
    elif n < _FEWEST_TO_TELL:
        sentences.append("That is too few to tell what would help: a gate takes a hundred or more.")
    else:
        sentences.append(
            "At the error rates seen, more problems would not help: "
            "it takes a better model, or a score that separates right code from wrong more sharply."
        )
    if bound is not None:
        sentences.append(
            f"Or use --max-risk {bound:g}; a target picked after seeing the results "
            "is guaranteed only on fresh problems."
        )
    return " ".join(sentences)


def _percent(share: float) -> str:
    return f"{share * 100:g}%"
