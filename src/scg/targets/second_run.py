"""A second run of the reference, in which all that Python leaves unspecified goes another way.

Another hash seed is not enough: a set of small integers has one order under every seed. So the
reference is also rewritten to read each set backwards.
"""

import ast
import re
from collections.abc import Sequence

import msgspec

from scg.errors import Unusable
from scg.execution import outcomes
from scg.execution.program import Program
from scg.execution.reversal_harness import DREW, SetReverser
from scg.execution.runner import Runner
from scg.source.functions import parse
from scg.targets.matching import same
from scg.values.comparison import Comparison
from scg.values.parsing import deep_recursion

_HARNESS = "scg.execution.reversal_harness"
_CHANCE = re.compile(r"\b(u?random|secrets|uuid|time|datetime)\b")
_MOST_RERUNS, _CALLS = 20, 300


class SecondRun:
    def __init__(self, reference: Program, runner: Runner) -> None:
        with deep_recursion():
            source = ast.unparse(SetReverser().visit(parse(reference.source)))
        self._runner = runner
        self._program = reference._replace(source=source).under(
            _HARNESS, watch=reference.watch_arguments
        )

    def __call__(self, inputs: list[bytes], seconds: float | None = None) -> list[bytes]:
        """The inputs go in reverse, to show a result that depends on earlier calls."""
        return self._runner.run(self._program, inputs[::-1], seconds=seconds, seed=1).outcomes[::-1]


def may_use_chance(reference: Program) -> bool:
    sources = (reference.source, *(module.source for module in reference.modules))
    return any(map(_CHANCE.search, sources))


def by_chance(
    reference: Program, inputs: list[bytes], first: Sequence[bytes], runner: Runner, seconds: float
) -> dict[int, bytes]:
    """The inputs whose outcome rests on chance, by position, each with an outcome of another run.

    Hashing and the order of calls stay as they were. Two runs can agree by luck, so once any
    outcome has changed, every call that drew from `random` counts, and all the runs are made.
    """
    changed: dict[int, bytes] = {}
    drew: dict[int, bytes] = {}
    for luck in range(1, 1 + _MOST_RERUNS):
        program = reference.under(_HARNESS, watch=reference.watch_arguments, luck=luck)
        for i, line in enumerate(runner.run(program, inputs, seconds=seconds).outcomes):
            if (outcome := line.removesuffix(DREW)) != line:
                drew[i] = outcome
            finished = outcomes.returned(outcome) or outcome.startswith(outcomes.RAISED)
            if finished and outcomes.returned(first[i]) and outcome != first[i]:
                changed[i] = outcome
        if not changed and luck * len(inputs) >= _CALLS:
            break
    return drew | changed if changed else {}


def not_deterministic(call: str, first: bytes, second: bytes) -> Unusable:
    results = f"{outcomes.describe(first)[:80]} and then {outcomes.describe(second)[:80]}"
    return Unusable(
        f"its reference is not deterministic: {call} gave {results}; "
        "give it a `checker` that accepts every right answer"
    )


def notice_order(
    comparison: Comparison, first: Sequence[bytes], second: Sequence[bytes]
) -> Comparison:
    """Compare without order, if the two runs gave the same items in another order."""
    unordered = msgspec.structs.replace(comparison, any_order=True)
    for a, b in zip(first, second, strict=True):
        if a != b and outcomes.returned(a) and not same(a, b, comparison) and same(a, b, unordered):
            return unordered
    return comparison


ORDER_WARNING = "The order of the reference's result comes from a set, so order is not compared."
