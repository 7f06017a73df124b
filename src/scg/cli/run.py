"""`scg run`."""

from pathlib import Path
from typing import Annotated, Any

from typer import Exit, Option

from scg.cli import generate as g
from scg.cli import options as o
from scg.cli.summaries import tell_assumptions, tell_run, warn_of_run
from scg.cli.terminal import emit_json, progress_bar, say, warn

Samples = Annotated[Path | None, Option("--samples", help="The model's answers.", metavar="FILE")]
Model = Annotated[
    str | None, Option("--model", help="A model to ask, in place of --samples.", metavar="SPEC")
]
Score = Annotated[
    str,
    Option(
        "--score", help="auto, examples, agreement, codet, verbal, norm, seq, min, mixed or given."
    ),
]
IgnoreGiven = Annotated[
    bool, Option("--ignore-given", help="Right code need not pass the problem's own tests.")
]
Setup = Annotated[
    Path | None,
    Option("--setup", help="How samples that name no model were made, as JSON.", metavar="FILE"),
]
Missing = Annotated[
    str,
    Option("--missing", help="skip, or wrong: how a problem that lacks samples is counted."),
]
Pick = Annotated[
    str, Option("--pick", help="first, or random: which of a problem's samples is served.")
]
Review = Annotated[
    Path | None,
    Option(
        "--review",
        help="Decisions on doubtful references, beside those in the --out folder's review.json.",
        metavar="FILE",
    ),
]


@o.with_shared_flags(g.sampling_flags)
def run(
    problems: o.Problems,
    samples: Samples = None,
    model: Model = None,
    out: o.Out = o.DEFAULT_OUT,
    score: Score = "auto",
    max_risk: o.MaxRisk = None,
    confidence: o.Confidence = 0.9,
    min_pass_rate: o.MinPassRate = None,
    label_error: o.LabelError = None,
    ignore_given: IgnoreGiven = False,
    preset: o.Preset = o.PresetName.default,
    suite: o.Suite = o.SuiteName.fuzzed,
    cap: o.Cap = None,
    looks: o.Looks = 1,
    missing: Missing = "skip",
    pick: Pick = "first",
    review: Review = None,
    setup: Setup = None,
    strategy: g.Strategy = None,
    json: o.Json = False,
    **shared: Any,
) -> None:
    """The whole job: fuzz, judge, score, and certify a threshold."""
    from scg.pipeline import run as workflow

    sampling: Any = {name: shared.pop(name) for name in workflow.Sampling.__optional_keys__}
    with progress_bar() as progress:
        shared["progress"] = progress
        result = workflow.run(
            problems,
            samples=samples,
            model=model,
            keep_results=False,
            sampling=sampling,
            out=out,
            score=score,
            max_risk=max_risk,
            confidence=confidence,
            min_pass_rate=min_pass_rate,
            label_error=label_error,
            ignore_given=ignore_given,
            preset=preset.value,
            suite=suite.value,
            cap=cap,
            looks=looks,
            missing=missing,
            pick=pick,
            review=review,
            setup=setup,
            strategy=strategy,
            **shared,
        )
    summary = result.summary
    if made := result.generation:
        g.report_faults(made)
        usage = made.usage
        warn(f"Used {usage.prompt_tokens:,} prompt and {usage.completion_tokens:,} reply tokens.")
        if made.calls:
            warn(g.spending(strategy, made))
    warn_of_run(summary, out)
    if json:
        emit_json(summary)
    else:
        tell_run(summary)
        tell_assumptions(summary.certificate)
        say(f"The gate, the verdicts and the summary are in {out}.")
        say(f"Report: {out / 'report.html'}")
    raise Exit(0 if summary.certified else 1)
