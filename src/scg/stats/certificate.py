"""Turn scores and labels into a threshold with a bound on the share of wrong answers."""

import math
from collections.abc import Iterable

import msgspec
from msgspec import UNSET, UnsetType
from msgspec.structs import asdict, replace

from scg.stats import advice
from scg.stats.advice import Forecast, Planner
from scg.stats.search import RiskCurve, RiskTarget, search
from scg.wording import count, stated

UNPROVED = "This is the paper's search, whose bound is not proved; the default's is."


class Certificate(msgspec.Struct, frozen=True, kw_only=True):
    """With probability `confidence`, at most `risk_bound` of the accepted answers are wrong.

    The counts are of calibration problems and their labels. `answers_all` means that the bound
    holds with no threshold at all; `threshold` is then the lowest score seen. `forecasts` are
    advice, like `best_bound`, `problems_needed` and `reason`, which are only for one not certified.
    """

    certified: bool
    threshold: float | None = None
    answers_all: bool = False
    risk_bound: float | None = None
    max_risk: float
    confidence: float
    label_error: float
    method: str
    problems: int
    wrong: int
    answered: int = 0
    answered_wrong: int = 0
    best_bound: float | None = None
    problems_needed: int | None = None
    reason: str | None = None
    # A field that is unset is not written, so stored gates keep their ids.
    cap: float | UnsetType | None = UNSET
    looks: int | UnsetType = UNSET  # unset: the search was by bets, at any size
    forecasts: tuple[Forecast, ...] | UnsetType = UNSET
    assumptions: tuple[str, ...] | UnsetType = UNSET  # what the bound needs, and nothing checked
    warnings: tuple[str, ...] | UnsetType = UNSET  # signs that an assumption is false

    def accepts(self, score: float) -> bool:
        """Whether to answer. Never when not certified, and never for NaN."""
        if not self.certified or self.threshold is None or math.isnan(score):
            return False
        return self.answers_all or float(score) >= self.threshold


def risk_target(certificate: Certificate) -> RiskTarget:
    given = (getattr(certificate, name) for name in RiskTarget.__struct_fields__)
    return RiskTarget.checked(*(value for value in given if value is not UNSET))


def calibrate(
    scores: Iterable[float],
    correct: Iterable[bool],
    *,
    max_risk: float = 0.2,
    confidence: float = 0.9,
    label_error: float = 0.01,
    method: str = "default",
    cap: float | None = None,
    looks: int = 1,
) -> Certificate:
    """Certify the lowest threshold at which at most `max_risk` of the answers are wrong.

    Give one score and one label a problem; a higher score means more trust. The score may be
    tied, useless or misleading, and the certificate's `assumptions` say what must hold.
    Scores above `cap` count as `cap`, which helps if many reach it. `looks` is the most times
    that you would calibrate on these problems. `method="paper"` reproduces the published search,
    which the proof in docs/guarantee.md does not cover.
    """
    target = RiskTarget.checked(max_risk, confidence, label_error, method, cap, looks)
    return certify(RiskCurve.of(scores, correct), target)


def certify(curve: RiskCurve, target: RiskTarget) -> Certificate:
    planner = Planner.from_curve(curve, target)
    forecasts = planner.forecasts(curve.problems)
    blank = Certificate(
        certified=False,
        problems=curve.problems,
        wrong=int(curve.wrong[-1]),
        forecasts=forecasts,
        assumptions=assumptions(curve.problems, target),
        warnings=(),
        **asdict(target),
    )
    if choice := search(curve, target):
        return replace(blank, certified=True, **asdict(choice))
    bound, needed = advice.best_bound(curve, target), planner.problems_needed(curve.problems)
    reason = advice.explain(curve, target, bound, needed, forecasts)
    return replace(blank, best_bound=bound, problems_needed=needed, reason=reason)


def assumptions(problems: int, target: RiskTarget) -> tuple[str, ...]:
    tries = "once" if target.looks == 1 else f"at most {target.looks:,} times"
    return (
        f"Later prompts and the {count(problems, 'problem')} are independent draws from one "
        "distribution: none is a variant of another, and none was picked for its answer.",
        "Later answers are made and scored as these were, with one attempt a prompt. A prompt that "
        "was reworded after an abstention is outside the bound.",
        f"Wrong answers are labelled right at most {stated(target.label_error)} of the time, "
        "whatever their score.",
        "The score, its cap and the target were chosen before the labels were seen, and these "
        f"problems are calibrated on {tries}.",
    )
