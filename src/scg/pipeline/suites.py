"""Problems -> their given tests and their suites. These stay in the cache, not in memory."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import Any, NamedTuple, TypeVar, cast

import msgspec
from msgspec.structs import replace

from scg.errors import EnvironmentFault, MissingPackage, Unusable
from scg.execution import languages
from scg.execution.runner import Runner
from scg.fuzzing.suite import FuzzSettings, Original, build_suite
from scg.pipeline.workbench import Workbench
from scg.records import Given, Health, Problem, Suite, Tests
from scg.store.shelf import Lazy
from scg.targets import target_of

T = TypeVar("T")


class Note(msgspec.Struct, frozen=True, kw_only=True):
    """The small part of a step's result."""

    skipped: str | None = None
    missing_package: bool = False
    has_tests: bool = False
    warnings: tuple[str, ...] = ()
    health: Health | None = None


class Prepared(NamedTuple):
    fetch: Callable[[], Problem]
    load: Callable[[Workbench], tuple[Given, Suite | None]]
    keys: tuple[str, str | None]  # of the given tests and of the suite
    health: Health | None
    warnings: tuple[str, ...]
    no_suite: str | None = None  # why it has none, although one was asked for

    @property
    def problem(self) -> Problem:
        return self.fetch()

    @property
    def not_fuzzed(self) -> bool:
        return bool(self.no_suite) or (self.health is not None and not self.health.fuzzed)


class Preparation(NamedTuple):
    ready: dict[str, Prepared]  # in the file's order
    skipped: dict[str, str]

    @property
    def warnings(self) -> dict[str, list[str]]:
        return {task: list(one.warnings) for task, one in self.ready.items() if one.warnings}


def prepare(bench: Workbench, problems: Sequence[Problem], *, fuzzed: bool) -> Preparation:
    """A Python problem's steps are cached on their own, so every language shares them."""
    fetch = problems.__getitem__
    with_source, own = [], []
    borrowed: dict[str, int] = {}
    for at, problem in enumerate(problems):
        if problem.original and (fuzzed or problem.cases is None):
            with_source.append(at)
        if problem.original and target_of(problem).shares_tests:
            borrowed[problem.task_id] = at
        else:
            own.append(at)
    originals = Lazy(lambda at: cast(Problem, problems[at].original), with_source)
    sources = prepare(bench, originals, fuzzed=fuzzed) if originals else Preparation({}, {})
    made = _prepare(bench, Lazy(fetch, own), sources, fuzzed)
    for task, at in borrowed.items():
        if task in sources.ready:
            made.ready[task] = sources.ready[task]._replace(fetch=partial(fetch, at))
        else:
            made.skipped[task] = sources.skipped[task]
    return made


def _prepare(
    bench: Workbench, problems: Sequence[Problem], sources: Preparation, fuzzed: bool
) -> Preparation:
    def key(step: str, problem: Problem, *more: object) -> str:
        return bench.key(step, problem, *more, *languages.fingerprint(problem.task.language))

    def source(bench: Workbench, problem: Problem) -> Original:
        if problem.original is None:
            return None
        task = problem.original.task_id
        return sources.ready[task].load(bench) if task in sources.ready else sources.skipped[task]

    def for_given(bench: Workbench, at: int) -> tuple[Any, ...]:
        problem = problems[at]
        return problem, bench.runner, source(bench, problem) if problem.cases is None else None

    def given_of(bench: Workbench, at: int) -> Given:
        return _stored(bench, given_keys[at], Given, lambda: _given(*for_given(bench, at)))

    def for_suite(bench: Workbench, at: int) -> tuple[Any, ...]:
        problem, given = problems[at], replace(given_of(bench, at), tests=Tests())
        return lean(problem), given, bench.settings, bench.runner, source(bench, problem)

    def load(at: int, bench: Workbench) -> tuple[Given, Suite | None]:
        if at not in suite_keys:
            return given_of(bench, at), None
        suite = _stored(bench, suite_keys[at], Suite, lambda: _suite(*for_suite(bench, at)))
        return given_of(bench, at), suite

    given_keys = {at: key("given", replace(p, rules=None)) for at, p in enumerate(problems)}
    notes = _step(bench, "Reading tests", _given, given_keys, for_given)
    usable = [at for at in given_keys if fuzzed and not notes[at].skipped]
    suite_keys = {at: key("suite", lean(problems[at]), bench.settings) for at in usable}
    no_suite = {}
    for at, note in _step(bench, "Fuzzing", _suite, suite_keys, for_suite).items():
        if note.skipped and not target_of(problems[at]).needs_suite:
            no_suite[at] = note.skipped
            del suite_keys[at]
        else:
            notes[at] = replace(note, warnings=notes[at].warnings + note.warnings)
    if notes and all(note.missing_package for note in notes.values()):
        raise EnvironmentFault(f"No problem can be run: {notes[0].skipped}.")
    preparation, fetch = Preparation({}, {}), problems.__getitem__
    for at, problem in enumerate(problems):
        task, note = problem.task_id, notes[at]
        if note.skipped:
            preparation.skipped[task] = note.skipped
        elif not (at in suite_keys or note.has_tests):
            preparation.skipped[task] = "it has no tests of its own"
        else:
            keys = given_keys[at], suite_keys.get(at)
            preparation.ready[task] = Prepared(
                partial(fetch, at),
                partial(load, at),
                keys,
                note.health,
                note.warnings,
                no_suite.get(at),
            )
    return preparation


def lean(problem: Problem) -> Problem:
    """Without the inputs that may not seed the fuzzer, which can be megabytes."""
    return replace(problem, extra_inputs=(), original=problem.original and lean(problem.original))


def _step(
    bench: Workbench,
    stage: str,
    function: Callable[..., tuple[Note, object]],
    keys: dict[int, str],
    arguments: Callable[[Workbench, int], tuple[Any, ...]],
) -> dict[int, Note]:
    """Problems go by their positions."""
    notes: dict[int, Note] = {}

    def missing() -> Iterator[tuple[int, tuple[Any, ...]]]:
        for at, key in keys.items():
            if note := bench.store.get(key + " note", Note):
                notes[at] = note
            else:
                yield at, arguments(bench, at)

    for at, (note, record) in bench.workers.map(function, missing()):
        if record is not None:
            bench.store.put(keys[at], record)
        bench.store.put(keys[at] + " note", note)
        notes[at] = note
        bench.progress(stage, len(notes), len(keys))
    return notes


def _stored(
    bench: Workbench, key: str, kind: type[T], make: Callable[[], tuple[Note, T | None]]
) -> T:
    """A record that was damaged or cleared is made again, as it was the first time."""
    if (record := bench.store.get(key, kind)) is None:
        note, record = make()
        if record is None:
            raise EnvironmentFault(
                f"A problem's tests left the cache, and could not be made again: {note.skipped}. "
                "Run `scg cache clear`, and then this command again."
            )
        bench.store.put(key, record)
    return record


def _given(problem: Problem, runner: Runner, source: Original) -> tuple[Note, Given | None]:
    if isinstance(source, str):
        return Note(skipped=source), None
    target = target_of(problem)
    try:
        given = target.own_tests(runner, source[0] if source else None)
    except (Unusable, RecursionError) as error:
        return _skip(error), None
    has_tests = bool(given.tests.inputs or target.has_test_program)
    return Note(warnings=(*given.warnings, *target.doubts(given)), has_tests=has_tests), given


def _suite(
    problem: Problem, given: Given, settings: FuzzSettings, runner: Runner, source: Original
) -> tuple[Note, Suite | None]:
    try:
        suite = build_suite(target_of(problem), given, settings, runner, source)
    except (Unusable, RecursionError) as error:
        return _skip(error), None
    return Note(warnings=suite.health.warnings, health=suite.health), suite


def _skip(error: Exception) -> Note:
    if isinstance(error, RecursionError):
        return Note(skipped="its code or its examples are nested too deeply to be rewritten")
    return Note(skipped=str(error), missing_package=isinstance(error, MissingPackage))
