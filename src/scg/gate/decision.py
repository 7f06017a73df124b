"""What a gate answers, and why."""

import msgspec

from scg.gate.file import GateFile
from scg.records import FLAWS, Candidate
from scg.scores.disagreement import Disagreement
from scg.stats.certificate import UNPROVED

NO_EXAMPLES = (
    "This prompt is unlike those problems: each of them showed examples, and it shows none. "
    "Check the answer yourself."
)


class Decision(msgspec.Struct, frozen=True, kw_only=True):
    """`code` is None when the gate abstains. `reason` says why, either way."""

    code: str | None
    score: float | None
    threshold: float | None
    risk_bound: float | None
    reason: str
    certificate_id: str
    disagreement: Disagreement | None = None  # for an abstention, if the replies differ on an input


def advice(disagreement: Disagreement) -> str:
    return (
        f"The replies disagree. {disagreement.question} Say so in the prompt, and check the new "
        "answer yourself: a prompt that was reworded after an abstention is outside the bound."
    )


def decision(
    file: GateFile,
    served: Candidate | None,
    score: float | None,
    parts: str = "",
    examples: float | None = None,
) -> Decision:
    """`examples` is the code's pass rate on the prompt's examples, if they were run."""
    certificate, limit = file.certificate, file.certificate.threshold
    code, flaw = (served.code, served.flaw) if served else (None, None)
    accepted = code is not None and score is not None and certificate.accepts(score)
    if score is None:
        reason = f"The gate is not certified. {certificate.reason}"
    elif code is None:
        why = f": it was {FLAWS[flaw]}" if flaw else ""
        reason, score = f"The reply holds no code{why}.", None
    elif not accepted:
        reason = f"The score, {score:.4g}{parts}, is below the threshold, {limit:.4g}."
    else:
        failed = ""
        if examples is not None and examples < 1:
            which = "some of " if examples > 0 else ""
            failed = f", but this code fails {which}the prompt's own examples"
        reason = (
            f"Accepted with a score of {score:.4g}{parts}{failed}. "
            f"With {100 * certificate.confidence:g}% confidence, at most "
            f"{100 * (certificate.risk_bound or 0):.3g}% of this gate's "
            "answers are wrong, on average over prompts like its calibration problems. "
            "That is no claim on this one answer."
        )
        if certificate.method == "paper":
            reason += f" {UNPROVED}"
        if certificate.warnings:
            reason += " The bound may be false: see `warnings` in the gate's certificate."
    return Decision(
        code=code if accepted else None,
        score=score,
        threshold=certificate.threshold,
        risk_bound=certificate.risk_bound,
        reason=reason,
        certificate_id=file.id,
    )
