"""Counts loop rounds and calls, so that the same inputs count as endless on every machine.

Unlike `instrument`, this leaves branches and comparisons as they are, for Atheris to see.
"""

import ast
from typing import Any

_STEP = "__probe_step__"


def with_steps(tree: ast.Module) -> str:
    """The source, with a step taken in each loop round and call. The tree is changed."""
    for node in list(ast.walk(tree)):
        step = ast.Call(ast.Name(_STEP, ast.Load()), [], [])
        if isinstance(node, ast.FunctionDef):
            node.body.insert(int(ast.get_docstring(node) is not None), ast.Expr(step))
        elif isinstance(node, ast.For | ast.While):
            node.body.insert(0, ast.Expr(step))
        elif isinstance(node, ast.comprehension):
            node.ifs.insert(0, step)
    return ast.unparse(tree)


class StepLimit:
    """Runs in the sandbox. The step after the last one allowed raises, and so do all later ones."""

    def __init__(self, *scopes: dict[str, Any]) -> None:
        self.scopes = list(scopes)
        self.grant(10**18)

    def grant(self, steps: int) -> None:
        self._countdown = iter(range(steps, 0, -1))
        for scope in self.scopes:
            scope[_STEP] = self._countdown.__next__

    def left(self) -> int:
        return next(self._countdown, 0)
