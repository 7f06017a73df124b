"""A warm-up that collects the project's tests, and a harness that runs one for each input.

So the runner's own restarts carry the run past a test that crashes or hangs. `pytest.main` cannot
be paused between tests, hence the two private calls, which pytest's own `pytester` makes too.
"""

from __future__ import annotations

import os
import sys
from collections.abc import Callable
from importlib import import_module
from importlib.util import find_spec
from time import monotonic
from typing import Any

from scg.cases.inside import names
from scg.cases.inside.recording import Recorder
from scg.execution.sandbox.imports import FINDER
from scg.values.encoding import encode

NO_PYTEST, TOO_LATE = "pytest is not installed", b"null"


class _Collection:
    """Also a plugin, to hear of the files that cannot be collected."""

    def __init__(self, tests: list[str]) -> None:
        self.recorder = Recorder(frozenset(tests))
        self.items: list[Any] = []
        self.errors: list[str] = []

    def pytest_collectreport(self, report: Any) -> None:
        if report.failed:
            last = report.longreprtext.strip().rpartition("\n")[2].removeprefix("E ").strip()
            self.errors.append(f"{report.nodeid}: {last}")

    def collect(self, arguments: list[str]) -> None:
        import pytest

        prepare = import_module("_pytest.config")._prepareconfig
        try:
            config = prepare([*arguments], [self])
        except pytest.UsageError:  # the settings may name the flags of a plugin that is missing
            config = prepare([*arguments, "-o", "addopts="], [self])
        config._do_configure()
        session = pytest.Session.from_config(config)
        config.hook.pytest_sessionstart(session=session)
        with self.recorder.recording():  # parameters and constants are made as tests are imported
            config.hook.pytest_collection(session=session)
        self.items = session.items


_collection = _Collection([])


def warm_up(options: dict[str, Any]) -> None:
    global _collection
    if not find_spec("pytest"):
        raise ImportError(NO_PYTEST)
    names.ROOTS[:] = FINDER.roots
    sys.dont_write_bytecode = True
    flags = ["--basetemp", os.path.abspath("pytest"), "-o", f"cache_dir={os.path.abspath('cache')}"]
    flags += ["-o", "tmp_path_retention_policy=failed", "--assert=plain", "--capture=no", "--tb=no"]
    flags += ["--no-cov"] if find_spec("pytest_cov") else []
    os.chdir(options["folder"])
    _collection = _Collection(options["tests"])
    _collection.collect([*flags, *options["arguments"]])


def build(_loader: Any, options: dict[str, Any]) -> Callable[[tuple[Any, ...]], bytes]:
    items, recorder = _collection.items, _collection.recorder
    at_import = recorder.found()
    if not options:
        tests = [(item.nodeid, str(item.path)) for item in items]
        return lambda _: encode((tests, _collection.errors, at_import))
    os.chdir(options["folder"])

    def answer(request: tuple[Any, ...]) -> bytes:
        """Which test comes next tells pytest which fixtures to keep."""
        if monotonic() > options["deadline"]:
            return TOO_LATE
        item, following = items[request[0]], None if request[1] is None else items[request[1]]
        with recorder.recording():
            item.config.hook.pytest_runtest_protocol(item=item, nextitem=following)
        return encode(recorder.found())

    return answer
