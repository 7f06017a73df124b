"""A second run of the reference, in which all that Python leaves unspecified goes another way.

Another hash seed is not enough: a set of small integers has one order under every seed. So the
reference is also rewritten to read each set backwards.
"""

import ast
from collections.abc import Sequence

import msgspec

from scg.execution import outcomes
from scg.execution.program import Program
from scg.execution.reversal_harness import SetReverser
from scg.execution.runner import Runner
from scg.source.functions import parse
from scg.targets.matching import same
from scg.values.comparison import Comparison
from scg.values.parsing import deep_recursion


class SecondRun:
    def __init__(self, reference: Program, runner: Runner) -> None:
        with deep_recursion():
            source = ast.unparse(SetReverser().visit(parse(reference.source)))
        self._runner = runner
        self._program = reference._replace(source=source).under(
            "scg.execution.reversal_harness", watch=reference.watch_arguments
        )

    def __call__(self, inputs: list[bytes], seconds: float | None = None) -> list[bytes]:
        """The inputs go in reverse, to show a result that depends on earlier calls."""
        return self._runner.run(self._program, inputs[::-1], seconds=seconds, seed=1).outcomes[::-1]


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
