"""The whole job on the starter problems and their recorded replies."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any, Unpack

import msgspec

from scg.datasets.problems import read_problems
from scg.datasets.samples import read_samples
from scg.files.reading import read_records
from scg.gate.live import Decision, Gate
from scg.pipeline.run import Run, RunSummary, run
from scg.pipeline.workbench import Options
from scg.records import Counterexample

MAX_RISK = 0.3  # the paper's usual target
_CLEARLY_WRONG = 0.9
STARTER = Path(__file__).parent.parent / "starter"


class MissedBug(msgspec.Struct, frozen=True, kw_only=True):
    """Code that passes every example in its prompt, and is wrong."""

    task_id: str
    prompt: str
    code: str
    pass_rate: float
    counterexample: Counterexample


class Asked(msgspec.Struct, frozen=True, kw_only=True):
    prompt: str
    decision: Decision


class Demo(msgspec.Struct, frozen=True, kw_only=True):
    summary: RunSummary
    missed_bug: MissedBug | None
    answered: Asked | None
    abstained: Asked | None


def demo(out: Path, **options: Unpack[Options]) -> Demo:
    problems, replies = STARTER / "problems", STARTER / "replies.jsonl.gz"
    result = run(problems, samples=replies, out=out, max_risk=MAX_RISK, **options)
    gate = Gate.load(out / "gate.json", sandbox=options.get("sandbox", "auto"))
    asked = list(_ask_unseen(gate))
    return Demo(
        summary=result.summary,
        missed_bug=min(_missed_bugs(problems, replies, result), key=_length, default=None),
        answered=next((one for one in asked if one.decision.code is not None), None),
        abstained=next((one for one in asked if one.decision.code is None), None),
    )


def _missed_bugs(problems: Path, replies: Path, result: Run) -> Iterator[MissedBug]:
    every = read_problems(problems)
    prompts = {problem.task_id: problem.task.prompt for problem in every.problems}
    for candidate, row in zip(read_samples(replies, every).candidates, result.results, strict=True):
        missed = row.status == "wrong_answer" and row.given_passed == row.given_total
        clearly = row.passed < _CLEARLY_WRONG * row.total
        if missed and clearly and row.counterexample and candidate.code:
            yield MissedBug(
                task_id=row.task_id,
                prompt=prompts[row.task_id],
                code=candidate.code,
                pass_rate=row.passed / row.total,
                counterexample=row.counterexample,
            )


def _length(bug: MissedBug) -> int:
    return len(bug.prompt) + len(bug.code) + 4 * len(bug.counterexample.input)


def _ask_unseen(gate: Gate) -> Iterator[Asked]:
    recording = STARTER / "unseen_replies.jsonl.gz"
    rows: list[Any] = [row for _, row in read_records(recording)]
    for problem in read_problems(STARTER / "unseen").problems:
        replies = [row for row in rows if row["task_id"] == problem.task_id]
        yield Asked(prompt=problem.task.prompt, decision=gate.decide(problem.task.prompt, replies))
