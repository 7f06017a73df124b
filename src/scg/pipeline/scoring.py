"""The score of each problem's served sample, by the code that a live gate uses."""

from collections.abc import Iterator, Sequence
from typing import Any

from scg.gate.live import observation
from scg.pipeline.workbench import Workbench
from scg.records import Candidate, Task
from scg.scores import recipe
from scg.scores.behaviour import Behaviour, observe
from scg.scores.recipe import Recipe, UserScore


def score_all(
    bench: Workbench,
    score: Recipe,
    groups: Sequence[tuple[Task, Sequence[Candidate]]],
    function: UserScore | None,
) -> list[float]:
    behaviours: dict[int, Behaviour] = {}

    def missing() -> Iterator[tuple[tuple[int, str], tuple[Any, ...]]]:
        for index, (task, candidates) in enumerate(groups):
            seen = observation(score, task, candidates)
            name = bench.key("behaviour", seen)
            if known := bench.store.get(name, Behaviour) if score.runs_code else Behaviour():
                behaviours[index] = known
            else:
                yield (index, name), (*seen, bench.runner)

    for (index, name), behaviour in bench.workers.map(observe, missing()):
        bench.store.put(name, behaviour)
        behaviours[index] = behaviour
        bench.progress("Scoring", len(behaviours), len(groups))
    return [
        recipe.value(score, task, candidates, behaviours[index], function)
        for index, (task, candidates) in enumerate(groups)
    ]
