"""Runs in the sandbox: a program and a problem's test code as one module, in an empty folder.

The one outcome is None if the tests pass, or else their first failure.
"""

import ast
import os
import random
import re
import sys
import traceback
import unittest
import warnings
from collections.abc import Callable, Iterator
from contextlib import suppress
from importlib.util import find_spec
from types import CodeType, ModuleType
from typing import Any
from unittest import mock

from scg.cases.inside import names as case_names
from scg.cases.inside.transcripts import Transcript
from scg.execution.sandbox.child import Loader
from scg.execution.sandbox.lines import RAISED, failure, import_early
from scg.values.encoding import encode

_GUARD, _APART = "__comparable__", "_in_tests"


def warm_up(options: dict[str, Any]) -> None:
    import_early(options["modules"])


def build(loader: Loader, options: dict[str, Any]) -> Callable[[tuple[Any, ...]], bytes]:
    for name in options["packages"]:
        if name not in sys.modules and find_spec(name) is None:
            raise ModuleNotFoundError(f"No module named {name!r}")
    module = _Module(loader, options["source"], options["tests"])
    _prepare(options["seed"])
    module.load()

    def test() -> None:
        module.test(options["collected"], options["needs_pytest"], options["preamble"])

    def run(_: tuple[Any, ...]) -> bytes:
        if options["record"]:
            return encode(module.recorded(test))
        try:
            test()
        except BaseException as error:
            return module.described(error)
        return encode(None)

    return run


def _prepare(seed: int) -> None:
    os.mkdir("work")
    os.chdir("work")
    warnings.resetwarnings()  # some tests expect a warning
    vars(unittest)["main"] = lambda *_, **__: None  # it would end the process
    random.seed(seed)
    if numpy := sys.modules.get("numpy"):
        numpy.random.seed(seed)


class _Module:
    """It is a file too, since tests may read their own source."""

    def __init__(self, loader: Loader, source: str, tests: str) -> None:
        self._loader, self._source, self._tests = loader, source, tests
        self._names, self._offset = loader.namespace, source.count("\n") + 1
        self._folder = os.getcwd()
        self._path = os.path.join(self._folder, f"{self._names['__name__']}.py")
        with open(self._path, "w", encoding="utf-8", newline="") as file:
            file.write(f"{source}\n{tests}")

    def load(self) -> None:
        loader, names = self._loader, self._names
        sys.modules["__main__"] = sys.modules[names["__name__"]]  # where tests patch it by name
        names["__file__"] = self._path
        loader.code = compile(self._source, self._path, "exec", dont_inherit=True)
        if loader.entry:
            names["__candidate__"] = loader.load()
            names.setdefault(loader.entry, names["__candidate__"])
        else:
            exec(loader.code, names)

    def test(self, collected: list[str], needs_pytest: bool, preamble: str) -> None:
        """Run the test code, and then the tests that it leaves to a runner."""
        names, before = self._names, dict(self._names)
        names[_GUARD] = self._comparable
        if not collected:  # its asserts may stand under a main guard
            names["__name__"] = "__main__"
        tree = ast.increment_lineno(_guarded(ast.parse(self._tests)), self._offset)
        _keep_imports_apart(tree, ast.parse(preamble), names)
        exec(compile(tree, self._path, "exec", dont_inherit=True), names)
        own = {name: value for name, value in names.items() if value is not before.get(name)}
        report = _Report()
        if needs_pytest:
            _run_pytest(self._path, set(own), report)
        else:
            unittest.TestSuite(_unit_tests(own, collected)).run(report)
        if report.error:
            raise report.error
        if collected and not report.passed:
            raise RuntimeError("no test was run")

    def recorded(self, test: Callable[[], None]) -> dict[str, Any]:
        """The cases that the tests make, whether or not they pass."""

        def is_own(code: CodeType) -> bool:
            is_early = code.co_firstlineno <= self._offset and code.co_name != "<module>"
            return is_early and code.co_filename == self._path

        case_names.ROOTS[:] = [self._folder]
        name = self._names["__name__"]
        transcript = Transcript(is_own, set(re.findall(r"\.(\w+)", self._tests)))
        with suppress(BaseException), transcript.recording():
            test()
        found = transcript.found().items()
        return {key.replace("__main__:", f"{name}:"): cases for key, cases in found}

    def _comparable(self, value: Any) -> Any:
        """Refuse a value that holds an object of the program's which is equal to everything."""
        pending, seen = [value], set()
        while pending:
            item = pending.pop()
            if type(item) in (list, tuple, dict) and id(item) not in seen:
                seen.add(id(item))
                pending += item.values() if type(item) is dict else item
            elif self._equals_everything(item):
                raise AssertionError("the result is equal to everything")
        return value

    def _equals_everything(self, item: Any) -> bool:
        if item is mock.ANY:
            return "ANY" not in self._tests
        code = getattr(type(item).__eq__, "__code__", None)
        if code and code.co_filename == self._path and code.co_firstlineno <= self._offset:
            with suppress(Exception):
                return (item == object()) is True
        return False

    def described(self, error: BaseException) -> bytes:
        """The failure, with the line of the tests at which it happened."""
        if not (line := failure(error)).startswith(RAISED):
            return line
        frames = traceback.walk_tb(error.__traceback__)
        numbers = [n for frame, n in frames if frame.f_code.co_filename == self._path]
        rows = self._tests.split("\n")
        lines = [rows[n - self._offset - 1] for n in numbers if n > self._offset]
        place = f" [at: {lines[-1].strip():.150}]" if lines else ""
        said = " ".join(str(error).replace(self._folder, "~").split())
        return RAISED + encode(f"{type(error).__name__}: {said:.250}".rstrip() + place)


def _guarded(tree: ast.Module) -> ast.Module:
    """The tests, with each side of an equality passed through the guard."""

    def guard(side: ast.expr) -> ast.expr:
        if isinstance(side, ast.Starred):
            return side
        return ast.copy_location(ast.Call(ast.Name(_GUARD, ast.Load()), [side], []), side)

    for node in list(ast.walk(tree)):
        match node:
            case ast.Compare(ops=[ast.Eq()], comparators=[right]):
                node.left, node.comparators = guard(node.left), [guard(right)]
            case ast.Call(func=ast.Attribute(attr=name)) if re.match(r"assert\w*Equal", name):
                node.args[:2] = map(guard, node.args[:2])
    return ast.fix_missing_locations(tree)


def _keep_imports_apart(tests: ast.Module, preamble: ast.Module, names: dict[str, Any]) -> None:
    """One side may have `import datetime` and the other `from datetime import datetime`.

    Each keeps its own meaning. The tests have the prompt's imports, and their own.
    """
    theirs: dict[str, Any] = {"__package__": names.get("__package__")}
    for node in (*preamble.body, *tests.body):
        if isinstance(node, ast.Import | ast.ImportFrom):
            with suppress(Exception):  # it is raised again where it stands
                exec(compile(ast.Module([node], []), "<tests>", "exec"), theirs)
    nodes = list(ast.walk(tests))
    assigned = {n.id for n in nodes if isinstance(n, ast.Name) and not isinstance(n.ctx, ast.Load)}
    assigned |= {node.arg for node in nodes if isinstance(node, ast.arg)}
    clashing = {
        name
        for name, value in theirs.items()
        if name[:2] != "__" and name not in assigned and names.get(name, value) is not value
        if ModuleType in (type(value), type(names[name]))
    }
    names.update({name + _APART: theirs[name] for name in clashing})
    for each in nodes:
        if isinstance(each, ast.Name) and each.id in clashing:
            each.id += _APART
        elif isinstance(each, ast.alias) and (each.asname or each.name) in clashing:
            each.asname = (each.asname or each.name) + _APART


def _unit_tests(own: dict[str, Any], collected: list[str]) -> Iterator[Any]:
    for name, value in own.items():
        if isinstance(value, type) and issubclass(value, unittest.TestCase):
            if value is not unittest.FunctionTestCase:
                yield unittest.defaultTestLoader.loadTestsFromTestCase(value)
        elif name in collected and not isinstance(value, type):
            yield unittest.FunctionTestCase(value)


class _Report(unittest.TestResult):
    """The first failure. A skip in the middle of a test is one, as the program may cause it."""

    passed = 0
    error: BaseException | None = None

    def fail(self, error: BaseException) -> None:
        self.error = self.error or error
        self.stop()

    def addSuccess(self, test: Any) -> None:
        self.passed += 1

    def addError(self, test: Any, err: Any) -> None:
        self.fail(err[1])

    addFailure = addError

    def addSubTest(self, test: Any, subtest: Any, err: Any) -> None:
        if err:
            self.fail(err[1])

    def addSkip(self, test: Any, reason: str) -> None:
        method = getattr(test, test.id().rpartition(".")[2], None)
        if not any(hasattr(each, "__unittest_skip__") for each in (test, method)):
            self.fail(unittest.SkipTest(reason))


def _run_pytest(path: str, own: set[str], report: _Report) -> None:
    class Plugin:
        def pytest_collection_modifyitems(self, items: list[Any]) -> None:
            # The program may hold tests of its own.
            items[:] = [i for i in items if re.split(r"::|\[", i.nodeid)[1] in own]

        def pytest_exception_interact(self, call: Any) -> None:
            report.fail(call.excinfo.value)

        def pytest_runtest_logreport(self, report: Any) -> None:
            note(report)

    def note(step: Any) -> None:
        if step.when == "call" and step.passed:
            report.passed += 1
        elif step.when == "call" and step.skipped and not _marks(step):
            report.fail(unittest.SkipTest(step.nodeid))

    folder = os.path.dirname(path)
    flags = ["-x", "-s", "--assert=plain", "--tb=no", "--noconftest", "-c", os.devnull]
    flags += [f"--rootdir={folder}", f"--confcutdir={folder}", f"--basetemp={folder}/temporary"]
    flags += ["-pno:cacheprovider", "-pno:faulthandler"]
    if status := __import__("pytest").main([path, *flags], plugins=[Plugin()]):
        report.fail(RuntimeError(f"pytest ended with status {int(status)}"))


def _marks(step: Any) -> bool:
    """Whether the test is declared to be skipped, or to fail."""
    return any(mark in step.keywords for mark in ("xfail", "__unittest_skip__"))
