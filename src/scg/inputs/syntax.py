"""Parsing untrusted source, which runs none of it."""

import ast
import warnings

from scg.errors import Unusable


def parse(source: str, what: str = "the reference") -> ast.Module:
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            return ast.parse(source)
    except (SyntaxError, ValueError, RecursionError, MemoryError) as error:
        raise Unusable(f"{what} is not valid Python: {error}") from error


def definition(tree: ast.Module, name: str) -> ast.FunctionDef | None:
    """The top-level function that the name ends up bound to."""
    found = [node for node in tree.body if isinstance(node, ast.FunctionDef) and node.name == name]
    return found[-1] if found else None


def main_function(source: str) -> str | None:
    """Where a prompt names no function: the first public one that no other function uses."""
    try:
        functions = [node for node in parse(source).body if isinstance(node, ast.FunctionDef)]
    except Unusable:
        return None
    drivers = ("_", "test", "main")
    public = [f for f in functions if not f.name.startswith(drivers)] or functions
    used = {n.id for f in public for n in ast.walk(f) if isinstance(n, ast.Name) and n.id != f.name}
    return next((f.name for f in sorted(public, key=lambda f: f.name in used)), None)
