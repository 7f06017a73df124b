"""`scg eval`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Unpack

from typer import Exit, Option

from scg.cli import options as o
from scg.cli.summaries import tell_verdicts, warn_of_samples
from scg.cli.terminal import emit_json, progress_bar, say, warn
from scg.errors import InputError

if TYPE_CHECKING:
    from scg.pipeline.workbench import Options

Baseline = Annotated[
    Path | None, Option("--baseline", help="Another model's samples, to compare.", metavar="FILE")
]
FailUnder = Annotated[
    float | None,
    o.share(
        "--fail-under",
        help="Exit 1 if pass@1 (with a strategy, of the served samples) is under this share, "
        "such as 0.8.",
    ),
]


@o.with_shared_flags()
def evaluate(
    problems: o.Problems,
    samples: o.Samples,
    out: o.Out = o.DEFAULT_OUT,
    suite: o.Suite = o.SuiteName.fuzzed,
    baseline: Baseline = None,
    fail_under: FailUnder = None,
    json: o.Json = False,
    **shared: "Unpack[Options]",
) -> None:
    """Judge every sample: verdicts, pass@k and counterexamples."""
    from scg.pipeline import evaluate as workflow
    from scg.reporting.findings import against_baseline

    if fail_under is not None and not 0 <= fail_under <= 1:
        raise InputError(f"--fail-under is {fail_under:g}. Give a share from 0 to 1, such as 0.8.")
    with progress_bar() as progress:
        shared["progress"] = progress
        summary = workflow.evaluate(
            problems,
            samples=samples,
            out=out,
            suite=suite,
            baseline=baseline,
            keep_results=False,
            **shared,
        ).summary
    warn_of_samples(summary, out)
    if json:
        emit_json(summary)
    else:
        tell_verdicts(summary)
        if summary.baseline:
            say(against_baseline(summary.baseline))
        say(f"Verdicts and counterexamples: {out / 'results.jsonl'}")
        say(f"Report: {out / 'report.html'}")
    if fail_under is None:
        return
    served = summary.served
    name = "The served samples' pass rate" if served else "pass@1"
    rate = served.pass_rate.value if served else summary.pass_at_k["1"]
    # A mean that is exactly the limit may be a rounding error below it.
    if rate < fail_under - 1e-12:
        warn(f"{name} is {rate:.4f}, under --fail-under {fail_under:g}.")
        raise Exit(1)
    if served:
        warn(f"{name} is {rate:.4f}, which meets --fail-under {fail_under:g}.")
