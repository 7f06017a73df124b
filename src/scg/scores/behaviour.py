"""The scores that run the code: `examples`, `agreement` and `codet`."""

import math
from collections import Counter
from collections.abc import Sequence
from statistics import fmean

import msgspec

from scg.execution.runner import Runner
from scg.records import Task
from scg.scores.table import Table, works_in_place
from scg.targets import target_of

VERSION = 2  # of the scores. Each has its own probes


class Behaviour(msgspec.Struct, frozen=True, kw_only=True):
    """None where it was not measured, or the prompt offers nothing to measure with."""

    examples: float | None = None
    agreement: float | None = None
    codet: float | None = None


def observe(
    task: Task,
    codes: Sequence[str | None],
    proposed: Sequence[str],
    runner: Runner,
    version: int = VERSION,
) -> Behaviour:
    """Run the first program on the prompt's examples, and beside the others on inputs like them."""
    served, *others = codes
    if served is None or (entry := target_of(task).entry_in(served)) is None:
        return Behaviour()
    table = Table(task, runner, entry)
    whole = table.target.takes_text  # printed text is compared at any length
    shown = table.row(served, (test.input for test in table.examples), whole=whole)
    examples = fmean(table.passes(shown, table.examples)) if shown else None
    if not others or not (inputs := table.probes(version, served, proposed)):
        return Behaviour(examples=examples)
    ours = table.row(served, inputs, whole=whole)
    if watch := works_in_place([ours]):
        ours = table.row(served, inputs, watch=True)
    agreed = 0
    for code, copies in Counter(code for code in others if code is not None).items():
        theirs = ours if code == served else table.row(code, inputs, watch=watch, whole=whole)
        agreed += copies * sum(table.agreed(ours, theirs, watch=watch))
    return Behaviour(examples=examples, agreement=agreed / (len(others) * len(inputs)))


def dual_agreement(
    task: Task, codes: Sequence[str | None], asserts: Sequence[str], runner: Runner
) -> list[float]:
    """CodeT's score (arXiv 2207.10397) for each program, from 0 to 1, on the model's own tests.

    It is sqrt(share of the programs that pass just the tests that it passes) times the share of the
    tests that it passes. A repeat of either counts each time.
    """
    table = Table(task, runner)
    tests, got = table.written(asserts, codes)
    passed = [() if code is None else table.passes(got[code], tests) for code in codes]
    sizes = Counter(passed)
    # One root of a whole number, so that groups of equal merit get the very same float.
    whole = len(codes) * len(tests) ** 2 or 1
    return [math.sqrt(sizes[own] * sum(own) ** 2 / whole) for own in passed]
