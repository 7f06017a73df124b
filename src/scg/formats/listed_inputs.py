"""EvalPlus as the Hugging Face hub has it, with the inputs and the tolerance inside a test program.

The program sets `inputs` to a list, and calls `assertion(result, expected, atol)` on each.
"""

import ast
import math
from typing import Any

from scg.formats.asserts import calls
from scg.formats.syntax import literal

_NAMED = {"inf": math.inf, "nan": math.nan}


class _Constants(ast.NodeTransformer):
    def visit_Name(self, node: ast.Name) -> ast.expr:
        return ast.Constant(_NAMED[node.id]) if node.id in _NAMED else node


def listed_inputs(test: ast.Module) -> list[tuple[Any, ...]] | None:
    """The arguments of each call, or None if the program is of another shape."""
    for node in test.body if any(calls(test, ["assertion"])) else ():
        match node:
            case ast.Assign(targets=[ast.Name(id="inputs")], value=ast.List() as value):
                rows = literal(_Constants().visit(value))
                if isinstance(rows, list) and all(isinstance(row, list | tuple) for row in rows):
                    return [tuple(row) for row in rows]
    return None


def listed_tolerance(test: ast.Module) -> float:
    stated = (literal(call.args[-1]) for call in calls(test, ["assertion"]) if call.args[2:])
    return max((each for each in stated if isinstance(each, float) and each < 1), default=0.0)
