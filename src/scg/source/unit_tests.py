"""Test code that is written for unittest or pytest."""

import ast

from scg.source.names import used
from scg.source.syntax import Function, unparse

_FIXTURES = ("setup_module", "setup_function", "teardown_module", "teardown_function")


def collected(test: ast.Module) -> dict[str, Function | ast.ClassDef]:
    """The test classes, and the test functions that the code does not call itself."""
    called = used(node for node in test.body if not _is_main_guard(node))
    found: dict[str, Function | ast.ClassDef] = {}
    for node in test.body:
        if isinstance(node, ast.ClassDef):
            is_test = _is_test_case(node) or (node.name[:4] == "Test" and node.name not in called)
        elif isinstance(node, Function):
            is_test = node.name.startswith("test") and node.name not in called
        else:
            continue
        if is_test:
            found[node.name] = node
    return found


def needs_pytest(test: ast.Module) -> bool:
    """Without it, only `TestCase` classes and plain functions can be run."""
    tests = collected(test).values()
    return bool(tests) and (
        "pytest" in imported(test)
        or any(getattr(node, "name", "") in _FIXTURES for node in test.body)
        or any(isinstance(node, ast.AsyncFunctionDef) for node in tests)
        or any(isinstance(node, Function) and node.args.args for node in tests)
        or any(isinstance(node, ast.ClassDef) and not node.bases for node in tests)
    )


def imported(tree: ast.Module) -> set[str]:
    """The packages that the code is sure to import as it loads."""
    names = [a.name for node in tree.body if isinstance(node, ast.Import) for a in node.names]
    names += [n.module or "" for n in tree.body if isinstance(n, ast.ImportFrom) and not n.level]
    return {name.partition(".")[0] for name in names}


def _is_test_case(node: ast.ClassDef) -> bool:
    return any((unparse(base) or "").endswith("TestCase") for base in node.bases)


def _is_main_guard(node: ast.stmt) -> bool:
    return isinstance(node, ast.If) and "__name__" in used([node.test])
