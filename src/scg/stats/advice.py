"""What more problems, or another target, would give. These are estimates, with no guarantee."""

from __future__ import annotations

import math
from bisect import bisect_left
from collections.abc import Callable, Sequence
from typing import NamedTuple

import msgspec
from msgspec.structs import replace

from scg.stats import arguments
from scg.stats.arguments import Floats
from scg.stats.search import RiskCurve, RiskTarget, lowest_passing, search
from scg.wording import count, stated

LIKELY = 0.8  # the chance of a certificate that a number of problems is advised for
_SIZES = [
    size * 10**power // 10
    for power in range(1, 7)
    for size in (10, 12, 15, 20, 25, 30, 40, 50, 60, 80)
]
_GROWTH = (2, 4, 8)
_BOUND_STEPS = 1000
_RESAMPLES, _LEVELS, _RUNS = 200, 40, 2000


class Forecast(msgspec.Struct, frozen=True, kw_only=True):
    """For a fresh set of this many problems."""

    problems: int
    chance: float  # of a certificate
    answered: float  # the mean share of prompts, with 0 where nothing is certified


class Size(msgspec.Struct, frozen=True, kw_only=True):
    certified: bool  # with the problems that there are, which can be luck
    problems_needed: int | None
    answered: dict[int, float]  # the forecasts' shares, by their problems
    forecasts: tuple[Forecast, ...] = ()


class Plan(msgspec.Struct, frozen=True, kw_only=True):
    wrong: float  # share of the answers at the cap
    problems_needed: int | None
    chance: float | None  # with the problems that the user has


class Planner(NamedTuple):
    """Runs the search on simulated problems, one set from each of many possible populations."""

    shares: Floats  # by population, by level of the score from the top, and right or wrong
    target: RiskTarget
    at_cap: bool  # the first level is the cap

    @classmethod
    def from_curve(cls, curve: RiskCurve, target: RiskTarget) -> Planner:
        """The Bayesian bootstrap: each population gives the problems Dirichlet(1) weights."""
        import numpy as np

        curve = curve.clipped(target.cap)
        at_cap = curve.thresholds[0] == target.cap
        # Neighbouring scores share a level, so that the work does not grow with the problems, and
        # a few lucky ones at the top do not pass for a safe threshold. The cap has its own.
        ranks = np.linspace(0, curve.problems, _LEVELS + 1)[0 if at_cap else 1 :]
        ends = np.unique(curve.answered.searchsorted(ranks))
        totals = np.column_stack([(curve.answered - curve.wrong)[ends], curve.wrong[ends]])
        counts = np.diff(totals, axis=0, prepend=0)
        weights = np.random.default_rng(0).gamma(counts, size=(_RESAMPLES, *counts.shape))
        shares = weights / weights.sum(axis=(1, 2), keepdims=True)
        return cls(shares, target, at_cap)

    @classmethod
    def from_guess(cls, at_cap: float, wrong: float, target: RiskTarget) -> Planner:
        """A share of the prompts reach the cap, with this share of them wrong. No other is safe."""
        import numpy as np

        shares = [[at_cap * (1 - wrong), at_cap * wrong], [0, 1 - at_cap]]
        return cls(np.broadcast_to(shares, (_RUNS, 2, 2)), target, at_cap=True)

    def forecast(self, problems: int) -> Forecast:
        import numpy as np

        cells = self.shares.reshape(len(self.shares), -1)
        drawn = np.random.default_rng(problems).multinomial(problems, cells)
        counts = drawn.reshape(self.shares.shape).cumsum(axis=1)
        chosen = lowest_passing(counts.sum(axis=2), counts[..., 1], self.target, at_cap=self.at_cap)
        answered = self.shares.sum(axis=2).cumsum(axis=1)[np.arange(len(chosen)), chosen]
        return Forecast(
            problems=problems,
            chance=float((chosen >= 0).mean()),
            answered=round(float(np.where(chosen >= 0, answered, 0).mean()), 3),
        )

    def forecasts(self, problems: int) -> tuple[Forecast, ...]:
        return tuple(self.forecast(problems * factor) for factor in _GROWTH)

    def problems_needed(self, more_than: int = 0) -> int | None:
        """A round number of problems that makes a certificate likely, if there is one."""
        totals = self.shares.cumsum(axis=1)
        can_be_met = (totals[..., 1] < self.target.limit * totals.sum(axis=2)).any(axis=1)
        if can_be_met.mean() < LIKELY:
            return None
        sizes = [size for size in _SIZES if size > more_than]
        return _first(sizes, lambda size: self.forecast(size).chance >= LIKELY)


def plan(target: RiskTarget, at_cap: float, problems: int | None) -> list[Plan]:
    """Before any data: a row for each of a few error rates at the cap."""
    if at_cap != 1:
        arguments.probability("at_cap", at_cap)
    if problems is not None:
        arguments.count("problems", problems, least=1, most=_SIZES[-1])
    rows = []
    for wrong in (round(target.max_risk * quarters / 4, 12) for quarters in range(4)):
        planner = Planner.from_guess(at_cap, wrong, target)
        chance = planner.forecast(problems).chance if problems else None
        rows.append(Plan(wrong=wrong, problems_needed=planner.problems_needed(), chance=chance))
    return rows


def on_size(curve: RiskCurve, target: RiskTarget) -> Size:
    planner, certified = Planner.from_curve(curve, target), search(curve, target) is not None
    forecasts = planner.forecasts(curve.problems)
    return Size(
        certified=certified,
        problems_needed=planner.problems_needed(0 if certified else curve.problems),
        answered={one.problems: one.answered for one in forecasts},
        forecasts=forecasts,
    )


def best_bound(curve: RiskCurve, target: RiskTarget) -> float | None:
    """The lowest `max_risk` above the failed one that these problems certify, in steps of 0.001."""
    from scipy.special import betainccinv

    def certifies(step: int) -> bool:
        return search(curve, replace(target, max_risk=step / _BOUND_STEPS)) is not None

    # No search beats a test of the best threshold alone.
    right = curve.answered - curve.wrong
    alone = betainccinv(curve.wrong[right > 0] + 1, right[right > 0], target.error).min(initial=1)
    first = math.floor(max(target.max_risk, alone) * _BOUND_STEPS)
    step = _first(range(first, _BOUND_STEPS), certifies)
    return None if step is None else step / _BOUND_STEPS


def _first(values: Sequence[int], works: Callable[[int], bool]) -> int | None:
    """Strides double from the start, since the answer tends to be near it, and far tries cost."""
    low = high = 0
    while high < len(values) and not works(values[high]):
        low, high = high + 1, 2 * high + 1
    found = bisect_left(values, True, lo=low, hi=min(high, len(values)), key=works)
    return values[found] if found < len(values) else None


def explain(
    curve: RiskCurve,
    target: RiskTarget,
    bound: float | None,
    needed: int | None,
    forecasts: Sequence[Forecast],
) -> str:
    """Why the target was missed and what to do next, in plain sentences."""
    problems = count(curve.problems, "problem")
    if bound is not None:
        finding = f"the best bound from {problems} is {stated(bound)}"
    elif curve.wrong[-1] == curve.problems:
        finding = f"no answer is right in {problems}"
    else:
        finding = f"no bound below 100% follows from {problems}"
    sentences = [f"Cannot certify {stated(target.max_risk)} risk: {finding}."]
    if target.method == "paper" and target.label_error >= target.max_risk:
        sentences.append(
            f"The paper's bound is never below the label error, {stated(target.label_error)}: "
            "lower that, or use the default method."
        )
    elif _over_everywhere(curve, target):
        sentences.append(
            "The risk is clearly over the target at every threshold, so more problems would not "
            "help: it takes a better model, or a score that separates right code from wrong."
        )
    else:
        sentences.append(outlook(forecasts, needed))
    if bound is not None:
        sentences.append(
            f"Or use --max-risk {bound:g}; a target picked after seeing the results "
            "is guaranteed only on fresh problems."
        )
    return " ".join(sentences)


def outlook(forecasts: Sequence[Forecast], needed: int | None) -> str:
    def listed(words: list[str]) -> str:
        return f"{', '.join(words[:-1])} or {words[-1]}"

    enough = (
        f"For a chance of {LIKELY:.0%}, take about {needed:,} problems."
        if needed
        else "On this evidence, a better model or score is a surer way than more problems."
    )
    return (
        f"With {listed([f'{one.problems:,}' for one in forecasts])} problems like these, the "
        f"chance of a certificate is roughly {listed([f'{one.chance:.0%}' for one in forecasts])}, "
        f"and the gate would answer {listed([f'{one.answered:.0%}' for one in forecasts])} of "
        f"prompts on average. {enough} If you add problems and try again, give every try "
        "--looks M, where M is the most tries that you would make."
    )


def _over_everywhere(curve: RiskCurve, target: RiskTarget) -> bool:
    """Whether a lower bound on the risk is over the target at every threshold."""
    from scipy.special import bdtrc

    return bool((bdtrc(curve.wrong - 1, curve.answered, target.limit) <= target.error).all())
