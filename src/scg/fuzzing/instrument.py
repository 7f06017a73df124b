"""Rewrites a reference so that it reports its branches, its comparisons and the work that it does.

Work is counted in steps (loop rounds and calls), not in time, so that the same inputs count as too
slow on every machine. `tracing_harness` defines the names that the probes call.
"""

import ast
import copy
from typing import NamedTuple

from scg.inputs.syntax import definition, method, parse

_TRACED = (ast.Eq, ast.NotEq, ast.Lt, ast.LtE, ast.Gt, ast.GtE)


class Instrumented(NamedTuple):
    source: str
    branches: frozenset[int]  # the probes that count as branch coverage; the rest only guide
    comparisons: int


def instrument(source: str, entry: str) -> Instrumented:
    tree = parse(source)
    probes = _Probes()
    reachable = _reachable(tree, entry)
    for index, node in enumerate(tree.body):
        probes.counted = not entry or node in reachable  # a script has no entry point
        tree.body[index] = probes.visit(node)
    text = ast.unparse(tree)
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


def _call(name: str, *arguments: ast.expr | int | str) -> ast.expr:
    nodes = [a if isinstance(a, ast.expr) else ast.Constant(a) for a in arguments]
    return ast.Call(ast.Name(f"__scg_{name}__", ast.Load()), nodes, [])


class _Probes(ast.NodeTransformer):
    def __init__(self) -> None:
        self.counted = False
        self.probes = self.comparisons = 0
        self.branches: list[int] = []

    def _hit(self, *, branch: bool = True) -> ast.expr:
        self.probes += 1
        if branch and self.counted:
            self.branches.append(self.probes)
        return _call("hit", self.probes)

    def _then(self, value: ast.expr, *, branch: bool = True) -> ast.expr:
        return ast.BoolOp(ast.Or(), [self._hit(branch=branch), value])

    def visit_FunctionDef(self, node: ast.FunctionDef) -> ast.AST:
        self.generic_visit(node)
        node.body.insert(int(ast.get_docstring(node) is not None), ast.Expr(_call("step")))
        return node

    def visit_If(self, node: ast.If) -> ast.AST:
        self.generic_visit(node)
        for side in (node.body, node.orelse):
            # No valid input reaches a branch that only refuses it.
            refuses = bool(side) and isinstance(side[-1], ast.Raise)
            side.insert(0, ast.Expr(self._hit(branch=not refuses)))
        return node

    def visit_For(self, node: ast.For | ast.While) -> ast.AST:
        endless = isinstance(node, ast.While) and isinstance(node.test, ast.Constant)
        if isinstance(node, ast.For):
            _spare_range(node.iter)
        self.generic_visit(node)
        node.body[:0] = [ast.Expr(_call("step")), ast.Expr(self._hit())]
        node.orelse.insert(0, ast.Expr(self._hit(branch=not endless)))
        return node

    visit_While = visit_For

    def visit_ExceptHandler(self, node: ast.ExceptHandler | ast.match_case) -> ast.AST:
        self.generic_visit(node)
        node.body.insert(0, ast.Expr(self._hit()))
        return node

    visit_match_case = visit_ExceptHandler

    def visit_IfExp(self, node: ast.IfExp) -> ast.AST:
        self.generic_visit(node)
        node.body, node.orelse = self._then(node.body), self._then(node.orelse)
        return node

    def visit_BoolOp(self, node: ast.BoolOp) -> ast.AST:
        self.generic_visit(node)
        node.values[1:] = [self._then(value, branch=False) for value in node.values[1:]]
        return node

    def visit_comprehension(self, node: ast.comprehension) -> ast.AST:
        _spare_range(node.iter)
        self.generic_visit(node)
        yes, no = ast.Constant(True), ast.Constant(False)
        tests = [ast.IfExp(test, self._then(yes), self._then(no)) for test in node.ifs]
        node.ifs = [_call("step"), *tests]
        return node

    def visit_Compare(self, node: ast.Compare) -> ast.AST:
        self.generic_visit(node)
        operands = [node.left, *node.comparators]
        # A chain names its middle operands twice, which is safe only if they have no effect.
        simple = all(isinstance(middle, ast.Name | ast.Constant) for middle in operands[1:-1])
        # Each comparison is written out twice, so one that holds another is left alone.
        simple &= not any(isinstance(n, ast.Compare) for o in operands for n in ast.walk(o))
        if not (simple and all(isinstance(op, _TRACED) for op in node.ops)):
            return node
        links = []
        for op, left, right in zip(node.ops, operands, operands[1:], strict=False):
            links.append(_call("compare", self.comparisons, type(op).__name__, left, right))
            self.comparisons += 1
        traced = links[0] if len(links) == 1 else ast.BoolOp(ast.And(), links)
        # Only an input's first comparisons are traced, so that a hot loop runs at its own speed.
        return ast.IfExp(ast.Name("__scg_tracing__", ast.Load()), traced, node)

    def visit_Call(self, node: ast.Call) -> ast.AST:
        self.generic_visit(node)
        name = getattr(node.func, "id", None)
        plain = not node.keywords and not any(isinstance(a, ast.Starred) for a in node.args)
        if name in ("min", "max") and len(node.args) == 2 and plain:  # a branch without an `if`
            self.comparisons += 1
            return _call("choose", self.comparisons - 1, node.func, *node.args)
        if name == "range" and not hasattr(node, "spared"):
            return _call("charge", node)  # a loop in C, such as sum(range(n)), is work too
        return node


def _spare_range(iterable: ast.expr) -> None:
    """A loop pays for each round as it goes, so its range is not charged beforehand."""
    vars(iterable)["spared"] = True
