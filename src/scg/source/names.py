"""Which names top-level statements define and use, and so which statements others depend on."""

import ast
from collections.abc import Iterable, Sequence

from scg.source.syntax import Function

Definition = Function | ast.ClassDef
Import = ast.Import | ast.ImportFrom


def bound(statements: Iterable[ast.AST]) -> set[str]:
    """Return the global names that the statements define. A star import defines "*"."""
    names: set[str] = set()
    pending = list(statements)
    while pending:
        node = pending.pop()
        if isinstance(node, Definition):
            names.add(node.name)
        elif isinstance(node, ast.alias):
            names.add(node.asname or node.name.partition(".")[0])
        elif isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store):
            names.add(node.id)
        elif not isinstance(node, ast.comprehension):
            pending.extend(ast.iter_child_nodes(node))
    return names


def used(nodes: Iterable[ast.AST]) -> set[str]:
    """Return the names that are read, less each node's own variables and parameters."""
    names: set[str] = set()
    for node in nodes:
        read: set[str] = set()
        own: set[str] = set()
        for part in ast.walk(node):
            if isinstance(part, ast.Name):
                (read if isinstance(part.ctx, ast.Load) else own).add(part.id)
            elif isinstance(part, ast.arg):
                own.add(part.arg)
        names |= read - own
    return names


def is_future(statement: ast.stmt) -> bool:
    return isinstance(statement, ast.ImportFrom) and statement.module == "__future__"


def needed(statements: Sequence[ast.stmt], names: set[str]) -> list[ast.stmt]:
    """Select, in order, the statements that define or fill in `names`, and what those need."""
    defined = bound(statements)
    providers: dict[str, set[ast.stmt]] = {}
    for node in statements:
        for name in bound([node]) | (_changed(node) & defined):
            providers.setdefault(name, set()).add(node)
    wanted, chosen = [*names, "*"], set[ast.stmt]()
    while wanted:
        fresh = providers.pop(wanted.pop(), set()) - chosen
        chosen |= fresh
        wanted += used(fresh)
    return [node for node in statements if node in chosen or is_future(node)]


def _changed(statement: ast.stmt) -> set[str]:
    """Find `table[key] = value` and `table.add(value)`, which build a constant in steps."""
    names: set[str] = set()
    if not isinstance(statement, Definition):
        for node in ast.walk(statement):
            match node:
                case (
                    ast.Subscript(value=ast.Name(id=name), ctx=ast.Store())
                    | ast.Attribute(value=ast.Name(id=name), ctx=ast.Store())
                    | ast.Expr(value=ast.Call(func=ast.Attribute(value=ast.Name(id=name))))
                ):
                    names.add(name)
    return names
