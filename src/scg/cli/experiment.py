"""`scg experiment`."""

from pathlib import Path
from textwrap import fill
from typing import TYPE_CHECKING, Annotated, Unpack

from typer import Option

from scg.cli import options as o
from scg.cli.run import IgnoreGiven
from scg.cli.terminal import count, emit_json, progress_bar, say, warn_some
from scg.errors import InputError

if TYPE_CHECKING:
    from scg.pipeline.workbench import Options

_WIDTH = 96

Samples = Annotated[
    list[Path],
    Option("--samples", help="A model's answers. Repeat it to compare files.", metavar="FILE"),
]
Scores = Annotated[
    list[str] | None,
    Option("--score", help="As in run. Repeat it to compare scores.", show_default="auto"),
]
Strategies = Annotated[
    list[str] | None,
    Option("--strategy", help="Compare consensus or codet with the first sample. May be repeated."),
]
Sweeps = Annotated[
    list[str] | None,
    Option(
        "--sweep",
        help="Vary max-risk, min-pass-rate, label-error, confidence, calibration or tests, or all "
        "of them in turn. May be repeated.",
        metavar="NAME[=V,V,...]",
    ),
]
Splits = Annotated[int, Option("--splits", help="Random splits into calibration and held-out.")]


@o.with_shared_flags()
def experiment(
    problems: o.Problems,
    samples: Samples,
    out: o.Out = o.DEFAULT_OUT,
    score: Scores = None,
    strategy: Strategies = None,
    sweep: Sweeps = None,
    splits: Splits = 50,
    max_risk: o.MaxRisk = None,
    confidence: o.Confidence = 0.9,
    min_pass_rate: o.MinPassRate = None,
    label_error: o.LabelError = None,
    ignore_given: IgnoreGiven = False,
    preset: o.Preset = o.PresetName.default,
    suite: o.Suite = o.SuiteName.fuzzed,
    json: o.Json = False,
    **shared: "Unpack[Options]",
) -> None:
    """The paper's comparisons on your data: its baselines beside the default method."""
    from scg.pipeline import experiment as workflow
    from scg.reporting import tables
    from scg.stats.advice import outlook

    with progress_bar() as progress:
        shared["progress"] = progress
        result = workflow.experiment(
            problems,
            samples=samples,
            out=out,
            score=score or "auto",
            strategy=strategy or (),
            sweeps=_sweeps(sweep or []),
            splits=splits,
            max_risk=max_risk,
            confidence=confidence,
            min_pass_rate=min_pass_rate,
            label_error=label_error,
            ignore_given=ignore_given,
            preset=preset.value,
            suite=suite.value,
            **shared,
        )
    warnings = (f"warning: {said}" for said in result.sample_warnings)
    warn_some(warnings, rest=str(out / "experiment.json"))
    if json:
        emit_json(result)
        return
    first = result.studies[0]
    say(f"{first.samples}: {count(first.problems, 'problem')}.")
    say(fill(" ".join(tables.setting(result)), _WIDTH))
    for table in tables.tables(result):
        say(f"\n== {table.title} ==\n{tables.as_text(table)}\n")
        for note in table.notes:
            say(fill(note, _WIDTH, break_on_hyphens=False))
    say("\n" + fill(outlook(result.size.forecasts, result.size.problems_needed), _WIDTH))
    say(f"\nThe tables are in {out} as JSON, CSV and LaTeX. Report: {out / 'report.html'}")


def _sweeps(flags: list[str]) -> dict[str, list[float] | None]:
    found: dict[str, list[float] | None] = {}
    for flag in flags:
        name, equals, values = flag.partition("=")
        try:
            numbers = [float(value) for value in values.split(",")] if equals else []
        except ValueError:
            raise InputError(
                f"--sweep {flag} has a value that is no number. Write it like max-risk=0.1,0.2."
            ) from None
        whole = [int(number) if number.is_integer() else number for number in numbers]
        found[name] = [*(found.get(name) or []), *whole] or None
    return found
