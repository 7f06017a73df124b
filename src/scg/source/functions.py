"""Finding the function that a name stands for in Python source, which is never run."""

import ast
import copy
import re

from scg.errors import Unusable
from scg.values.parsing import parse_or_error


def parse(source: str, what: str = "the reference") -> ast.Module:
    tree = parse_or_error(source)
    if isinstance(tree, SyntaxError):
        raise Unusable(f"{what} is not valid Python: {tree}") from tree
    return tree


def definition(tree: ast.Module, name: str) -> ast.FunctionDef | None:
    """The top-level function that the name ends up bound to, or else the method of `Solution`."""
    return function_in(tree, name) or method(tree, name)


def function_in(scope: ast.Module | ast.ClassDef, name: str) -> ast.FunctionDef | None:
    found = [node for node in scope.body if isinstance(node, ast.FunctionDef) and node.name == name]
    return found[-1] if found else None


def method(tree: ast.Module, name: str) -> ast.FunctionDef | None:
    """A method of `Solution` as its caller sees it: no `self`, and its docstring's types."""
    owners = [n for n in tree.body if isinstance(n, ast.ClassDef) and n.name == "Solution"]
    if not owners or (found := function_in(owners[-1], name)) is None:
        return None
    found = copy.copy(found)
    spec = found.args = copy.deepcopy(found.args)
    if "staticmethod" not in map(ast.unparse, found.decorator_list):
        del (spec.posonlyargs or spec.args)[:1]
    stated = dict(re.findall(r":type +(\w+) *: *(.+)", ast.get_docstring(found) or ""))
    for argument in spec.args:
        if argument.annotation is None and argument.arg in stated:
            argument.annotation = ast.Constant(stated[argument.arg].strip())
    return found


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
