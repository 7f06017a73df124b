"""Turn scores and labels into a threshold with a bound on the share of wrong answers."""

import math
from collections.abc import Iterable

import msgspec
from msgspec.structs import asdict, replace

from scg.stats import advice
from scg.stats.search import RiskCurve, RiskTarget, search

UNPROVED = "This is the paper's search, whose bound is not proved; the default's is."


class Certificate(msgspec.Struct, frozen=True, kw_only=True):
    """With probability `confidence`, at most `risk_bound` of the accepted answers are wrong.

    The counts are of calibration problems and their labels. `answers_all` means that the bound
    holds with no threshold at all; `threshold` is then the lowest score seen. `best_bound`,
    `problems_needed` and `reason` are set only when not certified, and are advice.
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

    def accepts(self, score: float) -> bool:
        """Whether to answer. Never when not certified, and never for NaN."""
        if not self.certified or self.threshold is None or math.isnan(score):
            return False
        return self.answers_all or float(score) >= self.threshold


def calibrate(
    scores: Iterable[float],
    correct: Iterable[bool],
    *,
    max_risk: float = 0.2,
    confidence: float = 0.9,
    label_error: float = 0.01,
    method: str = "default",
) -> Certificate:
    """Certify the lowest threshold at which at most `max_risk` of the answers are wrong.

    Give one score and one label a problem; a higher score means more trust. Assumes that:

    - the problems and later prompts are independent draws from one distribution;
    - wrong code is labelled correct with probability at most `label_error`, whatever its score
      (0 for exact labels);
    - the score and the parameters were chosen without looking at these labels.

    The score may be tied, useless or misleading. `method="paper"` reproduces the published
    search, which the proof in docs/guarantee.md does not cover.
    """
    target = RiskTarget.checked(max_risk, confidence, label_error, method)
    curve = RiskCurve.of(scores, correct)
    certificate = certify(curve, target)
    if certificate.certified:
        return certificate
    bound, needed = advice.best_bound(curve, target), advice.problems_needed(curve, target)
    reason = advice.explain(curve, target, bound, needed)
    return replace(certificate, best_bound=bound, problems_needed=needed, reason=reason)


def certify(curve: RiskCurve, target: RiskTarget) -> Certificate:
    """`calibrate` on checked input and without the advice, which costs dozens of searches."""
    refusal = Certificate(
        certified=False, problems=curve.problems, wrong=int(curve.wrong[-1]), **asdict(target)
    )
    choice = search(curve, target)
    if choice is None:
        return refusal
    return replace(
        refusal,
        certified=True,
        threshold=float(curve.thresholds[choice.index]),
        answers_all=choice.answers_all,
        risk_bound=choice.risk_bound,
        answered=int(curve.answered[choice.index]),
        answered_wrong=int(curve.wrong[choice.index]),
    )
