"""A certificate from the user's own table of scores and labels."""

from pathlib import Path

import msgspec

from scg import stats
from scg.datasets.tables import read_table
from scg.gate.file import GateFile
from scg.pipeline.output import make_folder, together, write_json
from scg.pipeline.report import name_of, write_report
from scg.reporting.stored import Details, Labels
from scg.stats.search import Target


class TableSummary(msgspec.Struct, frozen=True, kw_only=True):
    format: int = 1
    problems: int
    base_risk: float
    certified: bool
    threshold: float | None
    risk_bound: float | None
    auroc: float | None
    heldout: stats.Heldout
    certificate: stats.Certificate


def calibrate_table(table: Path, target: Target, *, seed: int, out: Path | None) -> TableSummary:
    scores, correct = read_table(table)
    parameters = msgspec.structs.asdict(target)
    certificate = stats.calibrate(scores, correct, **parameters)
    summary = TableSummary(
        problems=len(scores),
        base_risk=correct.count(False) / len(correct),
        certified=certificate.certified,
        threshold=certificate.threshold,
        risk_bound=certificate.risk_bound,
        auroc=stats.auroc(scores, correct),
        heldout=stats.heldout(scores, correct, correct, seed=seed, **parameters),
        certificate=certificate,
    )
    if out is not None:
        make_folder(out)
        with together(out) as staged:
            write_json(staged / "summary.json", summary)
            write_json(
                staged / "gate.json",
                GateFile(certificate=certificate, scores=tuple(sorted(scores))),
            )
            labels = Labels(
                scores=(*scores,), correct=(*correct,), evaluated=(*correct,), seed=seed
            )
            write_report(staged, Details(source=name_of(table), labels=labels), has_results=False)
    return summary
