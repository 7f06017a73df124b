"""`scg calibrate`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Exit, Option

from scg.cli import options as o
from scg.cli.summaries import tell_assumptions, tell_certificate, warn_of_certificate
from scg.cli.terminal import count, emit_json, say

Table = Annotated[
    Path, Argument(help="CSV or JSON Lines with `score` and `correct`, a row for each problem.")
]
Out = Annotated[Path | None, Option("--out", help="Folder for gate.json and summary.json.")]


def calibrate(
    table: Table,
    max_risk: o.MaxRisk = None,
    confidence: o.Confidence = 0.9,
    label_error: o.LabelError = None,
    preset: o.Preset = o.PresetName.default,
    cap: o.Cap = None,
    looks: o.Looks = 1,
    seed: o.Seed = 0,
    out: Out = None,
    json: o.Json = False,
) -> None:
    """Certify a threshold from your own scores and labels."""
    from scg.pipeline.calibrate import calibrate_table
    from scg.pipeline.labelling import target_for

    target = target_for(preset.value, max_risk, confidence, label_error, cap, looks)
    summary = calibrate_table(table, target, seed=seed, out=out)
    certificate = summary.certificate
    warn_of_certificate(certificate)
    if json:
        emit_json(summary)
    else:
        say(f"Unfiltered, {summary.base_risk:.1%} of {count(summary.problems, 'row')} are wrong.")
        tell_certificate(certificate)
        if summary.auroc is not None and summary.auroc < 0.4:
            say(
                "Wrong rows score higher than right ones here. A higher score must mean more trust."
            )
        if certificate.certified:
            say(f"That answers {certificate.answered / certificate.problems:.1%} of these rows.")
        tell_assumptions(certificate)
    raise Exit(0 if certificate.certified else 1)
