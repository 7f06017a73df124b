"""Reading untrusted Python source without running it."""

import ast
import copy
import io
from typing import Any

from scg.records import Parameter
from scg.values.parsing import REFUSALS
from scg.values.parsing import parse_or_error as parse_or_error

Function = ast.FunctionDef | ast.AsyncFunctionDef
NOT_LITERAL: Any = object()

_TALLEST = 50
_OPERATIONS = ast.BinOp | ast.BoolOp | ast.UnaryOp | ast.Compare | ast.IfExp | ast.Lambda
_ATOMS = ast.Call | ast.Attribute | ast.Subscript | ast.List | ast.Dict  # these need no brackets


def parse(source: str) -> ast.Module | None:
    tree = parse_or_error(source)
    return tree if isinstance(tree, ast.Module) else None


def describe(error: SyntaxError) -> str:
    return f"{error.msg} on its line {error.lineno}" if error.lineno else error.msg


def expression(source: str) -> ast.expr | None:
    match parse(source.strip()):
        case ast.Module(body=[ast.Expr(value=value)]):
            return value
    return None


def literal(node: ast.expr | None) -> Any:
    """Return the value of a literal, or `NOT_LITERAL`."""
    try:
        return NOT_LITERAL if node is None else ast.literal_eval(node)
    except (*REFUSALS, TypeError, OverflowError):
        return NOT_LITERAL


def unparse(node: ast.AST | None) -> str | None:
    """None if the tree is too deep, or has too long a number. A prompt loses such an example."""
    try:
        return None if node is None else ast.unparse(node)
    except REFUSALS:
        return None


def unparse_deep(tree: ast.AST) -> str | None:
    """As `unparse`, at any depth: Python parses a sum of 2,000 terms, and unparses about 300.

    From the leaves up, each tall expression is swapped for a name that is spelt as its source.
    """
    if source := unparse(tree):
        return source
    copies: dict[int, ast.AST] = {}
    heights: dict[ast.AST, int] = {}
    for node in reversed(list(ast.walk(tree))):
        twin = copy.copy(node)
        for field, value in ast.iter_fields(node):
            if isinstance(value, list):
                value = [copies.get(id(item), item) for item in value]
            setattr(twin, field, copies.get(id(value), value))
        height = 1 + max((heights[child] for child in ast.iter_child_nodes(node)), default=0)
        if height > _TALLEST and isinstance(node, _OPERATIONS | _ATOMS) and (text := unparse(twin)):
            twin, height = ast.Name(text if isinstance(node, _ATOMS) else f"({text})"), 1
        copies[id(node)], heights[node] = twin, height
    return unparse(copies[id(tree)])


def lines_of(source: str) -> list[str]:
    """Split as the parser does; `str.splitlines` also splits at form feeds and U+2028."""
    return io.StringIO(source, newline="").readlines()


def source_of(lines: list[str], statement: ast.stmt) -> str:
    """Return the text of a top-level statement, with its decorators."""
    decorators = getattr(statement, "decorator_list", [])
    first = decorators[0].lineno if decorators else statement.lineno
    rows = [line.encode() for line in lines[first - 1 : statement.end_lineno]]
    rows[-1] = rows[-1][: statement.end_col_offset]
    rows[0] = rows[0][statement.col_offset :]
    return b"".join(rows).decode()


def functions(tree: ast.Module) -> dict[str, Function]:
    """Return the top-level functions. As in Python, the last definition of a name wins."""
    return {node.name: node for node in tree.body if isinstance(node, Function)}


def parameters_of(function: Function) -> tuple[Parameter, ...]:
    """List the named parameters; `*args` and `**kwargs` are left out."""
    spec = function.args
    positional = spec.posonlyargs + spec.args
    required = len(positional) - len(spec.defaults)
    rows = [(arg, index >= required, False) for index, arg in enumerate(positional)]
    rows += [
        (arg, default is not None, True)
        for arg, default in zip(spec.kwonlyargs, spec.kw_defaults, strict=True)
    ]
    return tuple(
        Parameter(
            name=arg.arg, annotation=unparse(arg.annotation), optional=optional, keyword_only=named
        )
        for arg, optional, named in rows
    )


def signature(source: str, name: str) -> tuple[Parameter, ...] | None:
    """Return the parameters of a top-level function, or None if `source` does not define it."""
    tree = parse(source)
    function = functions(tree).get(name) if tree else None
    return parameters_of(function) if function else None
