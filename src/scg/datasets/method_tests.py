"""Hand-written tests of a method: they make their own `Solution`, and compare nodes with `==`."""

import ast

from scg.errors import Unusable
from scg.source.asserts import callee
from scg.source.syntax import unparse, unparse_deep

# Tests run in a copy of the reference's globals, so the reference still sees its own class.
_SETUP = """
from scg.values.nodes import flatten as __flatten__

class {owner}({owner}):
    def {name}(self, /, *arguments, **keywords):
        return __candidate__(*arguments, **keywords)

def __content__(value):
    if type(value) in (list, tuple):
        return type(value)(map(__content__, value))
    return __flatten__(value) or value
"""


def setup_for(owner: str, name: str) -> str:
    """Source after which a call of the method on any instance is a call of the candidate."""
    return _SETUP.format(owner=owner, name=name)


def make_function_calls(test: ast.Module, owner: str, name: str) -> None:
    """Put `name(...)` for each call of the method, to read how the test compares results."""
    made = [n for n in ast.walk(test) if isinstance(n, ast.Assign) and callee(n.value) == owner]
    instances = {unparse(target) for node in made for target in node.targets} - {None}
    for node in ast.walk(test):
        match node:
            case ast.Call(func=ast.Attribute(value=holder, attr=attr)) if attr == name:
                if callee(holder) == owner or unparse(holder) in instances:
                    node.func = ast.Name(name, ast.Load())


def comparing_content(test: str) -> str:
    """The test with `==` and `!=` applied to what nodes hold, since nodes have no `__eq__`."""

    def content(side: ast.expr) -> ast.expr:
        return ast.Call(ast.Name("__content__", ast.Load()), [side], [])

    tree = ast.parse(test)
    for node in list(ast.walk(tree)):
        match node:
            case ast.Compare(ops=[ast.Eq() | ast.NotEq()], comparators=[right]):
                node.left, node.comparators = content(node.left), [content(right)]
    if (source := unparse_deep(tree)) is None:
        raise Unusable("the test has a longer number than Python writes")
    return source
