"""What a score learns by running code. Calibration and the live gate both come here."""

from collections.abc import Sequence
from typing import NamedTuple

from scg.execution.runner import Runner
from scg.records import Candidate, Task
from scg.scores.behaviour import Behaviour, dual_agreement, observe
from scg.scores.recipe import Recipe


class Observation(NamedTuple):
    """All that `measure` gets to see."""

    task: Task
    codes: list[str | None]
    proposed: tuple[str, ...]
    asserts: tuple[str, ...] | None  # None unless the score is `codet`
    version: int


def observation(score: Recipe, task: Task, candidates: Sequence[Candidate]) -> Observation:
    proposed = candidates[0].proposed if score.proposals else ()
    asserts = candidates[0].asserts if "codet" in score.parts else None
    codes = [c.code for c in candidates[: score.samples]]
    return Observation(task, codes, proposed, asserts, score.version)


def measure(seen: Observation, runner: Runner) -> Behaviour:
    if seen.asserts is not None:
        return Behaviour(codet=dual_agreement(seen.task, seen.codes, seen.asserts, runner)[0])
    return observe(seen.task, seen.codes, seen.proposed, runner, seen.version)
