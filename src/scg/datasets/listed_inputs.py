"""EvalPlus as the Hugging Face hub has it, with the inputs and the tolerance inside a test program.

The program sets `inputs` to a list, and calls `assertion(result, expected, atol)` on each.
"""

import ast
import math
import re
from contextlib import suppress
from typing import Any

from scg.errors import Unusable
from scg.source.asserts import calls
from scg.source.syntax import literal

_WANTED = re.compile(r"^(?:inputs = .*| +assertion\(.*\))$", re.MULTILINE)
_NAMED = {"inf": math.inf, "nan": math.nan}


class _Constants(ast.NodeTransformer):
    def visit_Name(self, node: ast.Name) -> ast.expr:
        return ast.Constant(_NAMED[node.id]) if node.id in _NAMED else node


def without_results(test: object) -> str:
    """Just the inputs and the assertions. A result may be a longer number than Python parses."""
    lines = _WANTED.findall(test) if isinstance(test, str) else []
    return "\n".join(map(str.strip, lines))


def listed_inputs(test: ast.Module) -> list[tuple[Any, ...]]:
    """The arguments of each call."""
    for node in test.body:
        match node:
            case ast.Assign(targets=[ast.Name(id="inputs")], value=value):
                with suppress(RecursionError):
                    rows = literal(_Constants().visit(value))
                    if isinstance(rows, list) and all(type(row) in (list, tuple) for row in rows):
                        return [tuple(row) for row in rows]
                raise Unusable("the `inputs` in its `test` cannot be read as lists of values")
    return []


def listed_tolerance(test: ast.Module) -> float:
    stated = (literal(call.args[-1]) for call in calls(test, ["assertion"]) if call.args[2:])
    return max((each for each in stated if isinstance(each, float) and each < 1), default=0.0)
