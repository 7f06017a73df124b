"""Reads from a generator's source which function to call, and with what. Nothing is run."""

import ast
import re
from collections.abc import Iterator
from typing import Literal, TypedDict

from scg.errors import Unusable
from scg.fuzzing.steps import with_steps
from scg.source.functions import parse

Takes = Literal["nothing", "random", "bytes", "provider"]

_HARNESS = "TestOneInput"
_ANNOTATIONS: dict[str, Takes] = {
    "Random": "random",
    "bytes": "bytes",
    "FuzzedDataProvider": "provider",
}
_NAMES: dict[str, Takes] = {"rng": "random", "data": "bytes", "fdp": "provider"}


class Form(TypedDict):
    source: str
    name: str
    takes: Takes
    calls: bool  # it calls the entry point, rather than returning the arguments


def read_form(source: str, entry: str) -> Form:
    tree = parse(source, "the generator")
    functions = {n.name: n for n in tree.body if isinstance(n, ast.FunctionDef) and n.name != entry}
    harnesses = [_HARNESS, *_set_up(tree)]
    unary = [name for name, node in functions.items() if len(_required(node)) == 1]
    names = ("generator", *harnesses, *reversed(unary), *reversed(functions))
    function = next((functions[name] for name in names if name in functions), None)
    if function is None:
        raise Unusable("the generator defines no function; write `def generator(rng): ...`")
    own = list(_own_nodes(function))
    if len(_required(function)) > 1 or any(isinstance(n, ast.Yield | ast.YieldFrom) for n in own):
        raise Unusable(
            f"the generator's `{function.name}` must take one parameter and return one input "
            "a call, without `yield`; write `def generator(rng): return (...)`"
        )
    results = [n.value for n in own if isinstance(n, ast.Return) and n.value]
    returns = any(not isinstance(r, ast.Constant) and _callee(r) != entry for r in results)
    mentioned = any(_callee(node) == entry for node in ast.walk(tree))
    harness = function.name in harnesses
    takes = _takes(function, harness or "FuzzedDataProvider" in source)
    calls = mentioned and (harness or not returns)
    return Form(source=with_steps(tree), name=function.name, takes=takes, calls=calls)


def _callee(node: ast.AST) -> str | None:
    if not isinstance(node, ast.Call):
        return None
    return getattr(node.func, "id", None) or getattr(node.func, "attr", None)


def _set_up(tree: ast.Module) -> Iterator[str]:
    """The names given to `atheris.Setup`, which a main guard keeps from running."""
    for node in ast.walk(tree):
        if isinstance(node, ast.Call) and _callee(node) == "Setup":
            yield from (
                n.id for a in node.args[1:2] for n in ast.walk(a) if isinstance(n, ast.Name)
            )


def _required(function: ast.FunctionDef) -> list[ast.arg]:
    positional = [*function.args.posonlyargs, *function.args.args]
    return positional[: len(positional) - len(function.args.defaults)]


def _own_nodes(node: ast.AST) -> Iterator[ast.AST]:
    for child in ast.iter_child_nodes(node):
        if not isinstance(child, ast.FunctionDef | ast.Lambda):
            yield child
            yield from _own_nodes(child)


def _takes(function: ast.FunctionDef, atheris_style: bool) -> Takes:
    parameters = [*function.args.posonlyargs, *function.args.args]
    if not parameters:
        return "nothing"
    name, annotation = parameters[0].arg, parameters[0].annotation
    for word in re.findall(r"\w+", ast.unparse(annotation)) if annotation else ():
        if word in _ANNOTATIONS:
            return _ANNOTATIONS[word]
    if re.search(rf"\b{name}\.(Consume|PickValueInList)", ast.unparse(function)):
        return "provider"
    return _NAMES.get(name, "bytes" if atheris_style else "random")
