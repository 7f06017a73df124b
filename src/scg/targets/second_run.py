"""A second run of the reference, in which all that Python leaves unspecified goes another way.

Another hash seed is not enough: a set of small integers has one order under every seed. So the
reference is also rewritten to read each set backwards.
"""

import ast
from collections.abc import Sequence

import msgspec

from scg.execution import outcomes
from scg.execution.program import Program
from scg.execution.runner import Runner
from scg.inputs.syntax import parse
from scg.targets.matching import same
from scg.values.comparison import Comparison

_NAME = "__scg_backwards__"
_READERS = frozenset(
    {"list", "tuple", "iter", "map", "filter", "enumerate", "zip", "join", "extend"}
    | {"sorted", "max", "min", "deque", "fromkeys", "combinations", "permutations", "product"}
)


class _Reverser(ast.NodeTransformer):
    def generic_visit(self, node: ast.AST) -> ast.AST:
        super().generic_visit(node)
        if isinstance(node, ast.For | ast.comprehension):
            node.iter = _wrapped(node.iter)
        elif isinstance(node, ast.Starred) and isinstance(node.ctx, ast.Load):
            node.value = _wrapped(node.value)
        elif isinstance(node, ast.Call):
            name = getattr(node.func, "id", None) or getattr(node.func, "attr", None)
            if name in _READERS and (name not in ("max", "min") or len(node.args) == 1):
                node.args = [a if isinstance(a, ast.Starred) else _wrapped(a) for a in node.args]
        return node


def _wrapped(node: ast.expr) -> ast.expr:
    return ast.Call(ast.Name(_NAME, ast.Load()), [node], [])


class SecondRun:
    def __init__(self, reference: Program, runner: Runner) -> None:
        source = ast.unparse(_Reverser().visit(parse(reference.source)))
        self._runner = runner
        self._program = reference._replace(source=source).under(
            "scg.targets.reversal_harness", name=_NAME, watch=reference.watch_arguments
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
