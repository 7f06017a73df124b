"""The cache, the workers and the sandbox, opened once and shared by the steps of a workflow."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from typing import NamedTuple, TypedDict

from scg.errors import InputError
from scg.execution.runner import Runner, end_warm_parents
from scg.execution.startup import open_runner
from scg.files.reading import FilePath as FilePath
from scg.fuzzing.suite import FuzzSettings
from scg.pipeline.nodes import admission
from scg.store import Store, key, source_digest
from scg.workers import Workers

Progress = Callable[[str, int, int], None]

_LEAST_TESTS, _MOST_TESTS = 3, 100_000
# No result is taken from the cache of a version in which one of these packages differs.
_DECIDING = (
    *("values", "execution", "inputs", "targets", "judging", "fuzzing", "scores"),
    "source",
    *("strategies", "probes", "cases", "differential", "repository"),
)


class CommonOptions(TypedDict, total=False):
    """The keyword options that every workflow takes. Each is the flag of the same name."""

    tests: int
    seed: int
    engine: str
    slow: str
    rules: FilePath | None
    generators: FilePath | None
    language: str | None
    workers: int | None
    ray: str | None
    sandbox: str
    time_limit: float
    memory_limit: int
    python: FilePath | None
    progress: Progress | None


class Options(CommonOptions, total=False):
    """With those of the workflows that read a file of problems."""

    reference: FilePath | None
    instruction: str
    from_tests: str | None


class Workbench(NamedTuple):
    store: Store
    workers: Workers
    runner: Runner
    settings: FuzzSettings
    progress: Progress
    environment: str  # hash of all that results depend on, apart from the problem and the sample

    def key(self, *parts: object) -> str:
        return key(self.environment, *parts)


def fuzz_settings(options: CommonOptions) -> FuzzSettings:
    if unknown := sorted(options.keys() - Options.__optional_keys__):
        known = ", ".join(Options.__annotations__)
        raise TypeError(f"Unknown option {unknown[0]!r}. The shared options are: {known}.")
    default = FuzzSettings()
    tests, engine = options.get("tests", default.tests), options.get("engine", default.engine)
    if not _LEAST_TESTS <= tests <= _MOST_TESTS:
        raise InputError(f"--tests is {tests}. Give {_LEAST_TESTS} to {_MOST_TESTS:,}.")
    if engine not in ("builtin", "atheris"):
        raise InputError(f"There is no engine {engine!r}. Use builtin or atheris.")
    if (seed := options.get("seed", default.seed)) < 0:
        raise InputError(f"--seed is {seed}. Give 0 or more.")
    if (slow := options.get("slow", "pass")) not in ("pass", "fail"):
        raise InputError(f"--slow is {slow!r}. Use pass or fail.")
    return FuzzSettings(
        tests=tests,
        seed=seed,
        engine="atheris" if engine == "atheris" else "builtin",
        slow_fails=slow == "fail",
    )


@contextmanager
def open_workbench(options: CommonOptions, checked: FilePath | None = None) -> Iterator[Workbench]:
    """The sandbox passes its controls before this returns, even if every result is cached.

    `checked` is a folder whose code runs from snapshots, so an edit there changes no key.
    """
    settings = fuzz_settings(options)
    runner = open_runner(
        options.get("sandbox", "auto"),
        time_limit=options.get("time_limit", 1.0),
        memory_limit=options.get("memory_limit", 1024),
        python=options.get("python"),
    )
    environment = key(source_digest(*_DECIDING), runner.interpreter.fingerprint(checked), runner)
    progress = options.get("progress") or (lambda *_: None)
    workers = Workers(options.get("workers"), options.get("ray"), partial(admission, runner))
    try:
        with Store.open() as store, workers:
            yield Workbench(store, workers, runner, settings, progress, environment)
    finally:
        end_warm_parents()
