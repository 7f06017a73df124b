"""Prepares a reference and its contract for `tracing_harness`."""

import ast
import copy
from typing import NamedTuple

from scg.errors import Unusable
from scg.execution.tracing import Instrumenter
from scg.source.functions import definition, method, parse
from scg.source.syntax import unparse_deep


class Instrumented(NamedTuple):
    source: str
    branches: frozenset[int]  # the probes that count as branch coverage; the rest only guide
    comparisons: int


def instrument(source: str, entry: str) -> Instrumented:
    tree = parse(source)
    probes = Instrumenter()
    reachable = _reachable(tree, entry)
    for index, node in enumerate(tree.body):
        probes.counted = not entry or node in reachable  # a script has no entry point
        tree.body[index] = probes.rewrite(node)
    text = unparse_deep(tree)
    if text is None:
        raise Unusable("the reference is nested too deeply to be traced")
    return Instrumented(text, frozenset(probes.branches), probes.comparisons)


def contract_source(reference: str, entry: str, contract: str) -> str:
    """The contract as a function with the entry point's parameters."""
    function = parse("def contract(*args, **kwargs): pass").body[0]
    assert isinstance(function, ast.FunctionDef)
    if original := definition(parse(reference), entry):
        function.args = copy.deepcopy(original.args)
        for parameter in ast.walk(function.args):
            if isinstance(parameter, ast.arg):
                parameter.annotation = None
    function.body = parse(contract, "the contract").body or function.body
    return ast.unparse(function)


def _reachable(tree: ast.Module, entry: str) -> list[ast.stmt]:
    """The top-level functions that the entry point may call, directly or not."""
    functions = {node.name: node for node in tree.body if isinstance(node, ast.FunctionDef)}
    if entry not in functions and method(tree, entry):
        return [node for node in tree.body if isinstance(node, ast.FunctionDef | ast.ClassDef)]
    if entry not in functions:
        return list(functions.values())
    found: list[ast.stmt] = [functions.pop(entry)]
    for function in found:
        names = [node.id for node in ast.walk(function) if isinstance(node, ast.Name)]
        found += [functions.pop(name) for name in dict.fromkeys(names) if name in functions]
    return found
