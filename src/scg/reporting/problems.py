"""A row for each problem, for the page's table and for report.csv."""

from array import array
from collections import Counter
from collections.abc import Iterable, Iterator

import msgspec
from msgspec import UNSET

from scg.records import Counterexample
from scg.reporting.folder import Folder
from scg.reporting.stored import Result
from scg.scores.recipe import NO_CODE
from scg.stats import Certificate


class Sample(msgspec.Struct, frozen=True, kw_only=True, omit_defaults=True):
    number: int
    status: str
    passed: int
    total: int
    given_passed: int
    given_total: int
    code: str | None = None
    reason: str | None = None
    counterexample: Counterexample | None = None


class Listed(msgspec.Struct, frozen=True, kw_only=True, omit_defaults=True):
    task_id: str
    samples: list[Sample]  # the one served, and perhaps another that fails
    statuses: dict[str, int]
    prompt: str | None = None
    script: bool = False
    score: float | None = None
    right: bool | None = None
    answered: bool | None = None
    notes: tuple[str, ...] = ()


def listed(folder: Folder) -> Iterator[Listed]:
    summary, problems = folder.summary, folder.details.problems if folder.details else ()
    shown = {one.task_id: at for at, one in enumerate(problems)}
    groups: dict[str, array[int]] = {}
    for at, row in enumerate(folder.rows):
        groups.setdefault(row.task_id, array("I")).append(at)
    not_fuzzed = set(summary.not_fuzzed)
    for task, positions in groups.items():
        rows = {row.sample: row for row in (folder.rows[at] for at in positions)}
        one = problems[shown[task]] if task in shown else None
        codes = one.codes if one else {min(rows): None}
        served = rows[next(iter(codes))]
        notes = list(summary.warnings.get(task, ()))
        if task in not_fuzzed:
            notes.append("Not fuzzed: only its given tests count.")
        if why := summary.uncalibrated.get(task):
            notes.append(f"Left out of calibration: {why}.")
        yield Listed(
            task_id=task,
            samples=[_sample(rows[number], code) for number, code in codes.items()],
            statuses=dict(Counter(row.status for row in rows.values()).most_common()),
            prompt=one.prompt if one else None,
            script=bool(one and one.script),
            score=None if served.score is UNSET or served.score == NO_CODE else served.score,
            right=None if served.entailed is UNSET else served.entailed,
            answered=_answered(served, summary.certificate),
            notes=tuple(notes),
        )


def _answered(row: Result, certificate: Certificate | None) -> bool | None:
    if row.score is UNSET or certificate is None:
        return None
    return row.status != "no_code" and certificate.accepts(row.score)


def _sample(row: Result, code: str | None) -> Sample:
    return Sample(
        number=row.sample,
        status=row.status,
        passed=row.passed,
        total=row.total,
        given_passed=row.given_passed,
        given_total=row.given_total,
        code=code,
        reason=row.reason,
        counterexample=row.counterexample,
    )


def spreadsheet(problems: Iterable[Listed]) -> Iterator[list[object]]:
    """A header, then each problem's served sample."""
    yield [
        *("task_id", "sample", "status", "passed", "total", "score", "right", "answered"),
        *("input", "expected", "got", "reason", "prompt", "code"),
    ]
    for one in problems:
        served = one.samples[0]
        case = served.counterexample
        yield [
            *(one.task_id, served.number, served.status, served.passed, served.total),
            *(one.score, one.right, one.answered),
            *((case.input, case.expected, case.got) if case else (None, None, None)),
            *(served.reason, one.prompt, served.code),
        ]
