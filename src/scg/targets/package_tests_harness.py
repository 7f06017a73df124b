"""Runs in the sandbox: doctests and pytest's files, on a module that is laid over its package.

The one outcome gives each test's failure by its name, or None if it passed.
"""

import doctest
import os
import sys
from collections.abc import Callable
from importlib import import_module
from typing import Any

from scg.execution.sandbox.child import Loader
from scg.values.encoding import encode

_FLAGS = doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE | doctest.IGNORE_EXCEPTION_DETAIL
_Found = dict[str, str | None]


def build(loader: Loader, options: dict[str, Any]) -> Callable[[tuple[Any, ...]], bytes]:
    module = import_module(loader.module)
    package = sys.modules[loader.module.partition(".")[0]]
    # Examples take for granted the names of their module and package, and the package itself.
    scope = {package.__name__: package, **vars(package), **vars(module)}

    def run(_: tuple[Any, ...]) -> bytes:
        found: _Found = {}
        for number, text in enumerate(options["doctests"]):
            found |= _doctests(text, dict(scope), number)
        return encode(found | (_pytest(options["pytest"]) if options["pytest"] else {}))

    return run


def _doctests(text: str, scope: dict[str, Any], number: int) -> _Found:
    found: _Found = {}

    def note(example: doctest.Example, got: str | None) -> None:
        name = f"{example.source.strip()} [{number}.{example.lineno}]"
        found[name] = got and f"AssertionError: it gave {got.strip():.200}"

    class Runner(doctest.DocTestRunner):
        def report_success(self, out: Any, test: Any, example: Any, got: str) -> None:
            note(example, None)

        def report_failure(self, out: Any, test: Any, example: Any, got: str) -> None:
            note(example, got or "nothing")

        def report_unexpected_exception(self, out: Any, test: Any, example: Any, info: Any) -> None:
            note(example, repr(info[1]))

    try:
        test = doctest.DocTestParser().get_doctest(text, scope, "doctest", None, 0)
    except ValueError:  # its indentation is not as doctest wants it
        return {}
    Runner(verbose=False, optionflags=_FLAGS).run(test)
    return found


def _pytest(arguments: list[str]) -> _Found:
    found: _Found = {}

    class Plugin:
        def pytest_runtest_logreport(self, report: Any) -> None:
            if not report.passed:
                crash = getattr(report.longrepr, "reprcrash", None)
                found[report.nodeid] = (
                    f"AssertionError: {getattr(crash, 'message', 'skipped'):.200}"
                )
            elif report.when == "call":
                found.setdefault(report.nodeid, None)

    flags = ["-s", "--assert=plain", "--tb=line", "-o", "addopts=", "-pno:cacheprovider"]
    flags += ["-pno:faulthandler", "--continue-on-collection-errors"]
    flags += [f"--basetemp={os.getcwd()}/temporary"]
    sys.dont_write_bytecode = True
    import_module("pytest").main([*arguments, *flags], plugins=[Plugin()])
    return found
