"""Scores and labels -> a certificate and its figures. `scg calibrate` reads them from a table."""

import logging
from collections.abc import Iterable
from pathlib import Path

import msgspec
from msgspec.structs import asdict, replace

from scg import stats
from scg.datasets.tables import read_table
from scg.gate.file import GateFile
from scg.pipeline.output import make_folder, together, write_json
from scg.pipeline.report import name_of, write_report
from scg.reporting.stored import Details, Labels
from scg.stats.search import RiskTarget

_UNNAMED = (
    "The table does not name each row's problem, so several rows for one problem would go unseen, "
    "and make the bound false. Add a `task_id` column."
)


class Calibration(msgspec.Struct, frozen=True, kw_only=True):
    """The summary.json of `calibrate`. That of `run` has these keys too."""

    format: int = 1
    problems: int
    base_risk: float
    certified: bool
    threshold: float | None
    risk_bound: float | None
    auroc: float | None
    heldout: stats.Heldout
    certificate: stats.Certificate


def calibrate_labels(
    labels: Labels,
    target: RiskTarget,
    *,
    assumptions: Iterable[str] = (),
    warnings: Iterable[str] = (),
    splits: int = 50,
) -> Calibration:
    scores, correct = labels.scores, labels.correct
    certificate = stats.calibrate(scores, correct, **asdict(target))
    assumptions = (*(certificate.assumptions or ()), *assumptions)
    certificate = replace(certificate, assumptions=assumptions, warnings=tuple(warnings))
    return Calibration(
        problems=len(scores),
        base_risk=certificate.wrong / certificate.problems,
        certified=certificate.certified,
        threshold=certificate.threshold,
        risk_bound=certificate.risk_bound,
        auroc=stats.auroc(scores, correct),
        heldout=stats.heldout(
            scores, correct, labels.evaluated, target, splits=splits, seed=labels.seed
        ),
        certificate=certificate,
    )


def calibrate_table(table: Path, target: RiskTarget, *, seed: int, out: Path | None) -> Calibration:
    scores, correct, named, grouped = read_table(table)
    if grouped:
        logging.getLogger(__name__).warning(
            "%s: %d rows have the `group` of an earlier row, and are left out.", table, grouped
        )
    labels = Labels(scores=(*scores,), correct=(*correct,), evaluated=(*correct,), seed=seed)
    summary = calibrate_labels(labels, target, warnings=() if named else [_UNNAMED])
    if out is not None:
        make_folder(out)
        gate = GateFile(certificate=summary.certificate, scores=tuple(sorted(scores)))
        with together(out) as staged:
            write_json(staged / "summary.json", summary)
            write_json(staged / "gate.json", gate)
            write_report(staged, Details(source=name_of(table), labels=labels), has_results=False)
    return summary
