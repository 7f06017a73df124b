"""Makes code read a clock that is ten years ahead, to see which of its results rest on the time."""

import ast
import datetime
from typing import Any

LATER = "__scg_later__"
_AHEAD = datetime.timedelta(days=3700, hours=5, minutes=37, seconds=11)
_READINGS = ("now", "today", "utcnow", "time")


class ClockMover(ast.NodeTransformer):
    def visit_Call(self, node: ast.Call) -> ast.AST:
        self.generic_visit(node)
        if (getattr(node.func, "attr", None) or getattr(node.func, "id", None)) not in _READINGS:
            return node
        moved = ast.Call(ast.Name(LATER, ast.Load()), [node], [])
        return ast.fix_missing_locations(ast.copy_location(moved, node))


def later(value: Any) -> Any:
    if isinstance(value, datetime.date):
        return value + _AHEAD
    return value + _AHEAD.total_seconds() if type(value) is float else value
