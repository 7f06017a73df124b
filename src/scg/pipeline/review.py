"""review.json: references that good-looking answers contradict, and the user's decision on each."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from statistics import median_low

import msgspec
from msgspec.structs import replace

from scg.datasets.task_ids import task_key
from scg.errors import InputError, require_format
from scg.files.reading import FilePath, Row, read_json
from scg.files.row import plain_key
from scg.pipeline.output import write_json
from scg.pipeline.verdicts import Judged
from scg.records import Problem, Verdict
from scg.reporting.stored import FORMAT, Doubt
from scg.store import key
from scg.wording import count

NAME = "review.json"
_UPHELD = "reference-right"
_DECISIONS = {plain_key(name): name for name in (_UPHELD, "reference-wrong", "input-invalid")}
_HELP = (
    "Set each `decision` to reference-right, reference-wrong or input-invalid, and run again. The "
    "last two leave the problem out until its reference or rules change, and the certificate then "
    "needs fresh problems."
)


def read_decisions(out: FilePath | None, path: FilePath | None) -> list[Doubt]:
    """Those in the file at `path`, and over them those in the folder of results."""
    paths = [Path(out, NAME)] if out is not None and Path(out, NAME).is_file() else []
    if path is not None:
        paths.insert(0, Path(path))
    decided = (doubt for one in paths for doubt in _read(one) if doubt.decision)
    return list({_about(doubt): doubt for doubt in decided}.values())


def _read(path: Path) -> Iterator[Doubt]:
    file = Row(str(path), read_json(path))
    require_format(path, file.get("format", int) or 1, FORMAT)
    for number, entry in enumerate(file.require("problems", list), 1):
        row = Row(f"{path}, problem {number}", entry)
        decision = (row.get("decision", str) or "").strip()
        if decision and plain_key(decision) not in _DECISIONS:
            raise InputError(
                f"{row.where}: there is no decision {decision!r:.40}. Use null, or one of "
                f"{', '.join(_DECISIONS.values())}."
            )
        texts = ("input", "expected", "got", "note", "reference")
        yield Doubt(
            task_id=row.identifier("task_id"),
            decision=_DECISIONS.get(plain_key(decision)),
            **{name: str(row.get(name) or "") for name in texts},
        )


def write_review(
    staged: Path, out: FilePath, decided: Sequence[Doubt], doubts: Sequence[Doubt]
) -> None:
    """The folder's file is read again, since it may have been edited during the run."""
    entries = {_about(doubt): doubt for doubt in (*doubts, *decided, *read_decisions(out, None))}
    if entries or Path(out, NAME).exists():
        write_json(
            staged / NAME, {"format": FORMAT, "help": _HELP, "problems": [*entries.values()]}
        )


def _about(doubt: Doubt) -> tuple[str, str]:
    return task_key(doubt.task_id), doubt.reference


def standing(decided: Iterable[Doubt], judged: Mapping[str, Judged]) -> dict[str, str]:
    """Each task's decision, unless what it was about has changed."""
    tasks = {task_key(task): task for task in judged}
    return {
        task: doubt.decision or ""
        for doubt in decided
        if (task := tasks.get(task_key(doubt.task_id)))
        and doubt.reference in ("", _version(judged[task].prepared.problem))
    }


def rejected(decisions: Mapping[str, str]) -> dict[str, str]:
    return {task: f"its review says {said}" for task, said in decisions.items() if said != _UPHELD}


def warn_of_selection(decided: Iterable[Doubt], tasks: Iterable[str]) -> Iterator[str]:
    against = {task_key(doubt.task_id) for doubt in decided if doubt.decision != _UPHELD}
    if mended := len(against.intersection(map(task_key, tasks))):
        yield (
            f"After a review, {count(mended, 'problem')} had their labels dropped or mended. Only "
            "labels that hurt were reviewed, which is selection, so the bound is not guaranteed: "
            "it needs fresh problems."
        )


def doubtful(
    judged: Mapping[str, Judged],
    answers: Sequence[tuple[str, float, bool]],
    verdicts: Iterable[Verdict],
) -> Iterator[Doubt]:
    """Wrong answers that pass their problem's own tests, and score as well as most right ones.

    An answer is its task, its score and its label.
    """
    usual = median_low([score for _, score, right in answers if right] or [float("inf")])
    for (task, score, right), verdict in zip(answers, verdicts, strict=True):
        case = verdict.counterexample
        if not right and score >= usual and case and 0 not in verdict.given:
            doubt = Doubt(task_id=task, **msgspec.structs.asdict(case))
            yield replace(doubt, reference=_version(judged[task].prepared.problem))


def _version(problem: Problem) -> str:
    source = problem.original or problem
    parts = source.references, source.contract, source.checker, source.generator, source.rules
    return key(*parts)[:12]
