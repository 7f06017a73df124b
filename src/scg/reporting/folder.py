"""Reading back a folder of results."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple, TypeVar

import msgspec
from msgspec import UNSET

from scg.errors import InputError, require_format
from scg.reporting.stored import (
    FORMAT,
    Baseline,
    Details,
    Doubt,
    Experiment,
    Labels,
    Result,
    ServedRate,
    digest,
)
from scg.stats import Certificate, Correctness, Heldout
from scg.store.shelf import Shelf

T = TypeVar("T")


class Summary(msgspec.Struct, frozen=True, kw_only=True):
    """What is shown of any summary.json. `eval` has no certificate, and `calibrate` no statuses."""

    problems: int
    problems_in_file: int = 0
    samples: int = 0
    suite: str | None = None
    statuses: dict[str, int] | None = None
    skipped: dict[str, str] = {}
    failed_requests: dict[str, str] = {}
    uncalibrated: dict[str, str] = {}
    doubtful_references: tuple[Doubt, ...] = ()
    not_fuzzed: tuple[str, ...] = ()
    warnings: dict[str, list[str]] = {}
    pass_at_k: dict[str, float] = {}
    pass_at_k_interval: dict[str, tuple[float, float]] = {}
    given_pass_at_k: dict[str, float] = {}
    given_pass_at_k_interval: dict[str, tuple[float, float]] = {}
    served: ServedRate | None = None
    baseline: Baseline | None = None
    score: str | None = None
    strategy: str | None = None
    score_parts: tuple[str, ...] = ()
    auroc: float | None = None
    heldout: Heldout | None = None
    certificate: Certificate | None = None
    right: Correctness | None = None


class Folder(NamedTuple):
    summary: Summary
    rows: Sequence[Result]
    details: Details | None
    experiment: Experiment | None
    labels: Labels | None  # `evaluated` is empty if they come from the rows
    missing: list[str]  # what the page lacks, and why


class _Header(msgspec.Struct):
    format: int = FORMAT
    belongs_to: str = ""


def read_folder(folder: Path, details: Details | None = None) -> Folder:
    """A workflow passes the `details` that it has just written, which saves loading them."""
    if not (folder / "summary.json").is_file():
        raise InputError(
            f"{folder} has no summary.json. Give the --out folder of `scg run`, `eval`, "
            "`experiment` or `calibrate`."
        )
    stated = _read(folder / "summary.json")
    _header(folder / "summary.json", stated)
    summary = _decode(folder / "summary.json", stated, Summary)
    if summary.statuses is None and summary.certificate is None:
        raise InputError(
            f"{folder} has nothing to report: its summary.json holds no verdicts and no "
            "certificate, as after `scg fuzz`. Run `scg eval` or `scg run` with this --out: "
            "finished work is cached."
        )
    results = folder / "results.jsonl" if summary.statuses is not None else None
    rows = Shelf(
        _row(f"{results}, line {number}", line)
        for number, line in enumerate(lines_of(results), 1)
        if line.strip()
    )
    if summary.statuses and sum(row.status != "skipped" for row in rows) != summary.samples:
        raise InputError(
            f"{folder}: results.jsonl does not have the {summary.samples:,} samples that "
            "summary.json counts. Run the command that wrote them again: finished work is cached."
        )
    ours, missing = digest(stated, lines_of(results)), []
    details = details or _belonging(folder / "details.json", ours, Details)
    if details is None:
        lost = "prompts, code, suite health and the chart of held-out risk" if rows else "charts"
        missing.append(
            f"The folder has no details.json for these results, so the page lacks {lost}. "
            "Run the command that wrote it again."
        )
    experiment = _belonging(folder / "experiment.json", ours, Experiment)
    if experiment is None and (folder / "experiment.json").exists():
        missing.append("The folder's experiment.json is from another run, and is left out.")
    labels = details.labels if details else _labels(rows)
    return Folder(summary, rows, details, experiment, labels, missing)


def _row(where: str, line: bytes) -> Result:
    _header(f"{where},", line)
    return _decode(f"{where},", line, Result)


def _labels(rows: Sequence[Result]) -> Labels | None:
    scores = tuple(row.score for row in rows if row.score is not UNSET)
    correct = tuple(bool(row.entailed) for row in rows if row.score is not UNSET)
    return Labels(scores=scores, correct=correct, evaluated=(), seed=0) if scores else None


def _belonging(path: Path, ours: str, kind: type[T]) -> T | None:
    if not path.exists():
        return None
    data = _read(path)
    return _decode(path, data, kind) if _header(path, data).belongs_to == ours else None


def _header(where: object, data: bytes) -> _Header:
    header = _decode(where, data, _Header)
    require_format(where, header.format, FORMAT)
    return header


def _read(path: Path) -> bytes:
    return b"".join(lines_of(path))


def lines_of(path: Path | None) -> Iterator[bytes]:
    if path is None:
        return
    try:
        with path.open("rb") as file:
            yield from file
    except OSError as error:
        raise InputError(
            f"Cannot read {path}: {error.strerror}. Run the command that wrote the folder again."
        ) from error


def _decode(where: object, data: bytes, kind: type[T]) -> T:
    try:
        return msgspec.json.decode(data, type=kind)
    except (msgspec.DecodeError, UnicodeError) as error:
        raise InputError(
            f"{where} is not as scg writes it: {error}. "
            "Run the command that wrote the folder again: finished work is cached."
        ) from error
