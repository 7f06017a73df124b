"""`scg plan`."""

from typing import Annotated

from typer import Option

from scg.cli import options as o
from scg.cli.terminal import emit_json, say
from scg.wording import stated

AtCap = Annotated[float, Option("--at-cap", help="Share of prompts that get the top score.")]
Problems = Annotated[
    int | None, Option("--problems", help="How many you have: adds their chance of a certificate.")
]


def plan(
    problems: Problems = None,
    at_cap: AtCap = 0.4,
    max_risk: o.MaxRisk = None,
    confidence: o.Confidence = 0.9,
    label_error: o.LabelError = None,
    looks: o.Looks = 1,
    json: o.Json = False,
) -> None:
    """How many problems a certificate takes, before you have any results."""
    from scg.pipeline.labelling import target_for
    from scg.stats import advice

    target = target_for("default", max_risk, confidence, label_error, looks=looks)
    rows = advice.plan(target, at_cap, problems)
    if json:
        emit_json({"max_risk": target.max_risk, "at_cap": at_cap, "rows": rows})
        return
    risk, top = stated(target.max_risk), stated(at_cap)
    say(f"To certify {risk} risk, if {top} of prompts get the top score:")
    yours = f"  chance with {problems:,}" if problems else ""
    say(f"wrong among those  problems for an {advice.LIKELY:.0%} chance{yours}")
    for row in rows:
        needed = f"{row.problems_needed:,}" if row.problems_needed else "too many"
        chance = "" if row.chance is None else f"{row.chance:>{len(yours)}.0%}"
        say(f"{stated(row.wrong):>17}{needed:>28}{chance}")
