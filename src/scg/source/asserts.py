"""What asserts say about the function under test: its name, its arguments, how it is compared."""

import ast
import builtins
from collections.abc import Collection, Iterable, Iterator

from scg.source.syntax import literal
from scg.values.comparison import Comparison, Mode

BUILTINS = frozenset(name for name in dir(builtins) if not name.startswith("_"))


def calls(node: ast.AST, names: Collection[str]) -> Iterator[ast.Call]:
    """Yield the calls of any of `names`, outermost first."""
    for part in ast.walk(node):
        if isinstance(part, ast.Call) and isinstance(part.func, ast.Name) and part.func.id in names:
            yield part


def callee(node: ast.AST) -> str | None:
    """Return the last name of what is called: "isclose" for `math.isclose(a, b)`."""
    match node:
        case ast.Call(func=ast.Name(id=name) | ast.Attribute(attr=name)):
            return name
    return None


def subject(test: ast.expr) -> str | None:
    """Name the function that an expression tests, when no program says which names exist."""
    wrapper = None
    pending = [test]
    while pending:
        match pending.pop(0):
            case ast.Call(func=ast.Name(id=name), args=args):
                if name not in BUILTINS and name not in ("isclose", "Counter"):
                    return name
                # A task may name its function `sum`, so a built-in is the answer of last resort.
                wrapper = wrapper or name
                pending[:0] = args[:1]
            case ast.Call(args=args):
                pending[:0] = args[:2]
            case ast.Compare(left=left, comparators=others):
                pending[:0] = [left, *others]
            case ast.BinOp(left=left, right=right):
                pending[:0] = [left, right]
            case ast.UnaryOp(operand=inner) | ast.Subscript(value=inner):
                pending.insert(0, inner)
    return wrapper


def comparison_of(tests: Iterable[ast.Module], names: Collection[str]) -> Comparison:
    """Derive the rule that the asserts on `names` follow. A mode needs all of them to agree."""
    default = Comparison()
    modes: set[Mode] = set()
    abs_tol, rel_tol = default.abs_tol, default.rel_tol
    trees = list(tests)
    for node in (node for tree in trees for node in ast.walk(tree)):
        if isinstance(node, ast.Assert) and any(calls(node.test, names)):
            modes.add(_mode(node.test, names))
            for part in ast.walk(node.test):
                absolute, relative = _tolerances(part, names)
                abs_tol, rel_tol = max(abs_tol, absolute), max(rel_tol, relative)
    mode = modes.pop() if len(modes) == 1 else default.mode
    if any(_inspects_arguments(tree, names) for tree in trees):
        mode = "arguments"
    return Comparison(mode=mode, abs_tol=abs_tol, rel_tol=rel_tol)


def _inspects_arguments(tree: ast.Module, names: Collection[str]) -> bool:
    """Whether an assert looks at a variable after it was passed to a call, and not at a result."""
    passed: dict[str, tuple[int, int]] = {}
    for call in calls(tree, names):
        for argument in call.args:
            if isinstance(argument, ast.Name):
                passed.setdefault(argument.id, (call.lineno, call.col_offset))
    assignments = [node for node in ast.walk(tree) if isinstance(node, ast.Assign)]
    results = {n for a in assignments if any(calls(a, names)) for t in a.targets for n in _names(t)}
    for node in ast.walk(tree) if passed else ():
        if isinstance(node, ast.Assert) and not any(calls(node.test, names)):
            seen, place = _names(node.test), (node.lineno, node.col_offset)
            if not seen & results and any(passed[name] < place for name in seen & passed.keys()):
                return True
    return False


def _names(node: ast.AST) -> set[str]:
    return {part.id for part in ast.walk(node) if isinstance(part, ast.Name)}


def _mode(test: ast.expr, names: Collection[str]) -> Mode:
    while isinstance(test, ast.UnaryOp) and isinstance(test.op, ast.Not):
        test = test.operand
    if callee(test) in names:
        return "truthy"
    for side in [test.left, *test.comparators] if isinstance(test, ast.Compare) else [test]:
        match side:
            case ast.Call(args=[inner], keywords=[]) if callee(inner) in names:
                if callee(side) in ("set", "frozenset", "sorted", "Counter"):
                    return "elements"
                if callee(side) == "bool":
                    return "truthy"
    return "exact"


def _tolerances(node: ast.AST, names: Collection[str]) -> tuple[float, float]:
    """Return the absolute and the relative tolerance that one expression grants."""
    if isinstance(node, ast.Compare) and isinstance(node.ops[0], ast.Lt | ast.LtE):
        match node.left:
            case ast.Call(args=[ast.BinOp(op=ast.Sub(), left=left, right=right)]) if callee(
                node.left
            ) in ("abs", "fabs") and (callee(left) in names or callee(right) in names):
                return _number(node.comparators[0]), 0.0
    if not isinstance(node, ast.Call) or callee(node) in names:
        return 0.0, 0.0
    options = {keyword.arg: _number(keyword.value) for keyword in node.keywords}
    if callee(node) == "approx":
        return options.get("abs", 0.0), options.get("rel", 0.0 if "abs" in options else 1e-6)
    if not any(callee(arg) in names for arg in node.args):
        return 0.0, 0.0
    if callee(node) in ("isclose", "allclose"):
        absolute = options.get("abs_tol", options.get("atol", 0.0))
        return absolute, options.get("rel_tol", options.get("rtol", 0.0))
    if callee(node) == "round":
        digits = _number(node.args[1]) if node.args[1:] else options.get("ndigits", 0.0)
        # Without decimals the tolerance would be 1, which forgives an off-by-one.
        return (10.0**-digits if digits > 0 else 0.5), 0.0
    return 0.0, 0.0


def _number(node: ast.expr) -> float:
    if isinstance(node, ast.BinOp) and isinstance(node.op, ast.Pow) and literal(node.left) == 10:
        return float(10.0 ** min(_literal_number(node.right), 0.0))
    return _literal_number(node)


def _literal_number(node: ast.expr) -> float:
    value = literal(node)
    return float(value) if isinstance(value, int | float) and abs(value) < 1e300 else 0.0
