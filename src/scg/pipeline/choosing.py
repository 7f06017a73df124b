"""Which sample of each problem is served, by the code that a live gate uses."""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Any

from msgspec import UNSET, UnsetType

from scg.errors import InputError
from scg.execution.languages import fingerprint
from scg.pipeline.workbench import Workbench
from scg.records import Candidate, ModelSetup, Strategy, Task
from scg.strategies import settings
from scg.strategies.choice import ballot, served_index

Groups = Sequence[tuple[Task, Sequence[Candidate]]]


def choice_for(name: str | None, setup: ModelSetup | None, groups: Groups) -> Strategy | UnsetType:
    """The choice that a gate makes among the replies, as `GateFile.strategy` records it.

    `name` is what the user asked for, and `setup` how the samples were made. It is unset where the
    first sample is the one served: with no strategy, and after a search.
    """
    made = setup.strategy if setup else UNSET
    if name is None and made and made.name in settings.CHOICES:
        name = made.name
    if name is None:
        return UNSET
    settings.require_known(name)
    if name in settings.SEARCHES:
        if made and made.name == name:
            return UNSET
        raise InputError(
            f"--strategy {name} calls the model, and these samples were not made with it. Make "
            f"them with `scg generate --strategy {name}` and pass that file as --samples, or drop "
            "--strategy to serve each problem's first sample."
        )
    if (samples := _usual(groups)) < 2:
        raise InputError(
            f"--strategy {name} chooses among a problem's samples, and most problems have one. "
            "Give two or more for each, or drop --strategy."
        )
    asked = made and made.name == name
    if name == "codet" and not asked and not any(group[0].asserts for _, group in groups):
        raise InputError(
            "--strategy codet needs model-written tests, under `asserts` in each problem's first "
            "sample. Make the samples with `scg generate --strategy codet`, or use consensus."
        )
    proposals = name == "consensus" and any(group[0].proposed for _, group in groups)
    recorded = (("samples", samples), ("proposals", int(proposals)))
    return Strategy(name=name, version=settings.VERSION, settings=recorded)


def served_indices(bench: Workbench, strategy_name: str, groups: Groups) -> list[int]:
    """For each task, which sample to serve, among as many of its first as most tasks have."""
    samples, found = _usual(groups), dict[int, int]()

    def missing() -> Iterator[tuple[tuple[int, str], tuple[Any, ...]]]:
        for at, (task, candidates) in enumerate(groups):
            seen = ballot(strategy_name, task, candidates[:samples])
            name = bench.key("choice", settings.VERSION, fingerprint(task.language), seen)
            if (known := bench.store.get(name, int)) is not None:
                found[at] = known
            else:
                yield (at, name), (seen, bench.runner)

    if strategy_name not in settings.CHOICES:
        raise InputError(f"Only {' and '.join(settings.CHOICES)} choose among given samples.")
    for (at, name), index in bench.workers.map(served_index, missing()):
        bench.store.put(name, index)
        found[at] = index
        bench.progress("Choosing", len(found), len(groups))
    return [found[at] for at in range(len(groups))]


def _usual(groups: Groups) -> int:
    counts = Counter(len(candidates) for _, candidates in groups)
    return max(counts, key=lambda count: (counts[count], -count), default=0)
