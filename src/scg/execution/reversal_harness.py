"""Runs a reference again in the sandbox: with its sets read backwards, or with other luck."""

import ast
import random
from collections.abc import Callable
from typing import Any

from scg.execution.sandbox.child import Loader, call
from scg.values.encoding import encode

BACKWARDS = "__scg_backwards__"
DREW = b"\t"  # ends the line of a call that drew from `random`
_READERS = frozenset(
    {"list", "tuple", "iter", "map", "filter", "enumerate", "zip", "join", "extend"}
    | {"sorted", "max", "min", "deque", "fromkeys", "combinations", "permutations", "product"}
)


class SetReverser(ast.NodeTransformer):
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
    if isinstance(node, ast.Call) and getattr(node.func, "id", None) == "range":
        return node  # the step counter must still see how it is used
    return ast.Call(ast.Name(BACKWARDS, ast.Load()), [node], [])


def build(loader: Loader, options: dict[str, Any]) -> Callable[[tuple[Any, ...]], bytes]:
    loader.namespace[BACKWARDS] = backwards
    function, watch = loader.load(), options["watch"]

    def answer(arguments: tuple[Any, ...]) -> bytes:
        result = call(function, arguments)
        return encode((result, arguments) if watch else result)

    def reseeded(arguments: tuple[Any, ...]) -> bytes:
        before = random.getstate()
        line = answer(arguments)
        return line if random.getstate() == before else line + DREW

    if "luck" not in options:
        return answer
    random.seed(options["luck"])
    return reseeded


def backwards(value: Any) -> Any:
    return list(value)[::-1] if type(value) in (set, frozenset) else value
