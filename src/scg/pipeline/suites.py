"""Problems -> their given tests and their suites. These stay in the cache, not in memory."""

import re
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import msgspec
from msgspec.structs import replace

from scg.errors import EnvironmentFault, InputError, MissingPackage, Unusable
from scg.execution import languages
from scg.execution.runner import Runner
from scg.formats import ProblemSet, read_problems
from scg.formats.generator_files import with_generators
from scg.formats.languages.names import language_named
from scg.formats.languages.pairing import in_language, with_originals
from scg.formats.rule_files import read_rules
from scg.formats.samples import language_of_samples
from scg.fuzzing.suite import FuzzSettings, Source, build_suite, foreign_suite
from scg.judging.foreign import is_foreign
from scg.judging.given import record_given
from scg.pipeline.workbench import FilePath, Options, Workbench
from scg.records import Given, Health, Problem, Suite, Tests


class Note(msgspec.Struct, frozen=True, kw_only=True):
    """The small part of a step's result."""

    skipped: str | None = None
    missing_package: bool = False
    has_tests: bool = False
    warnings: tuple[str, ...] = ()
    health: Health | None = None


class Prepared(NamedTuple):
    problem: Problem
    given_key: str
    suite_key: str | None
    health: Health | None
    warnings: tuple[str, ...]

    @property
    def keys(self) -> tuple[str, str | None]:
        return self.given_key, self.suite_key

    @property
    def not_fuzzed(self) -> bool:
        return self.health is not None and not self.health.fuzzed

    def load(self, bench: Workbench) -> tuple[Given, Suite | None]:
        """A record that was damaged in the cache is made again."""
        given = bench.store.get(self.given_key, Given) or record_given(self.problem, bench.runner)
        if self.suite_key is None:
            return given, None
        suite = bench.store.get(self.suite_key, Suite)
        return given, suite or build_suite(self.problem, given, bench.settings, bench.runner)


class Preparation(NamedTuple):
    ready: dict[str, Prepared]  # in the file's order
    skipped: dict[str, str]

    @property
    def warnings(self) -> dict[str, list[str]]:
        return {task: list(one.warnings) for task, one in self.ready.items() if one.warnings}


def load_problems(
    path: FilePath, options: Options, samples: FilePath | None = None, *, runs_code: bool = True
) -> ProblemSet:
    """The problems in the language to be judged, with the user's references and input rules.

    The language is the option's, or else the samples', or else the problems' own.
    """
    problems = read_problems(Path(path))
    if named := options.get("language"):
        language: str | None = language_named(named)
    else:
        language = None if samples is None else language_of_samples(Path(samples))
    problems = in_language(problems, language, path)
    if (reference := options.get("reference")) is not None:
        problems = with_originals(problems, read_problems(Path(reference)), reference)
    problems = replace(problems, language_is_stated=language is not None)
    if runs_code:
        languages.require(problems.problems[0].task.language)
    problems = with_generators(problems, options.get("generators"))
    if (source := options.get("rules")) is None:
        return problems
    rules = read_rules(source, [*(p.task_id for p in problems.problems), *problems.skipped])
    amended = (_ruled(p, rules[p.task_id]) if p.task_id in rules else p for p in problems.problems)
    return replace(problems, problems=tuple(amended))


def _ruled(problem: Problem, rules: tuple[str, ...]) -> Problem:
    """Rules name the parameters of the reference that is fuzzed, which may be either."""
    original = problem.original
    if original is None:
        return replace(problem, rules=rules)
    named = {re.split(r"\W", rule)[0] for rule in rules}
    theirs = named <= set(re.findall(r"\w+", "\n".join(original.references)))
    own = named <= {parameter.name for parameter in problem.task.parameters or ()}
    return replace(
        problem,
        rules=rules if own else problem.rules,
        original=replace(original, rules=rules) if theirs or not own else original,
    )


def prepare(bench: Workbench, problems: Sequence[Problem], *, fuzzed: bool) -> Preparation:
    """A Python problem's steps are cached on their own, so every language shares them."""
    originals = [p.original for p in problems if p.original and (fuzzed or p.cases is None)]
    sources = prepare(bench, originals, fuzzed=fuzzed) if originals else Preparation({}, {})
    borrowed = {p.task_id: p for p in problems if p.original and p.task.script}
    own = _prepare(bench, [p for p in problems if p.task_id not in borrowed], sources, fuzzed)
    for task, problem in borrowed.items():  # a script's tests are text, in any language
        if task in sources.ready:
            own.ready[task] = sources.ready[task]._replace(problem=problem)
        else:
            own.skipped[task] = sources.skipped[task]
    return own


def _prepare(
    bench: Workbench, problems: Sequence[Problem], sources: Preparation, fuzzed: bool
) -> Preparation:
    def key(step: str, problem: Problem, *more: object) -> str:
        return bench.key(step, problem, *more, *languages.fingerprint(problem.task.language))

    def source(problem: Problem) -> tuple[Given, Suite | None] | str | None:
        if problem.original is None:
            return None
        task = problem.original.task_id
        return sources.ready[task].load(bench) if task in sources.ready else sources.skipped[task]

    def for_given(problem: Problem) -> tuple[Any, ...]:
        return problem, bench.runner, source(problem) if problem.cases is None else None

    given_keys = {p.task_id: key("given", replace(p, rules=None)) for p in problems}
    notes = _step(bench, "Reading tests", _given, problems, given_keys, for_given)
    suite_keys: dict[str, str] = {}
    if fuzzed:
        usable = [p for p in problems if not notes[p.task_id].skipped]
        suite_keys = {p.task_id: key("suite", lean(p), bench.settings) for p in usable}

        def arguments(problem: Problem) -> tuple[Any, ...]:
            given, _ = Prepared(problem, given_keys[problem.task_id], None, None, ()).load(bench)
            given = replace(given, tests=Tests())
            return lean(problem), given, bench.settings, bench.runner, source(problem)

        for task, note in _step(bench, "Fuzzing", _suite, usable, suite_keys, arguments).items():
            notes[task] = replace(note, warnings=notes[task].warnings + note.warnings)
    if notes and all(note.missing_package for note in notes.values()):
        raise EnvironmentFault(f"No problem can be run: {next(iter(notes.values())).skipped}.")
    preparation = Preparation({}, {})
    for problem in problems:
        task, note = problem.task_id, notes[problem.task_id]
        if note.skipped:
            preparation.skipped[task] = note.skipped
        elif not (fuzzed or note.has_tests):
            preparation.skipped[task] = "it has no tests of its own"
        else:
            keys = given_keys[task], suite_keys.get(task)
            preparation.ready[task] = Prepared(problem, *keys, note.health, note.warnings)
    return preparation


def lean(problem: Problem) -> Problem:
    """Without the inputs that may not seed the fuzzer, which can be megabytes."""
    return replace(problem, extra_inputs=(), original=problem.original and lean(problem.original))


def _step(
    bench: Workbench,
    stage: str,
    function: Callable[..., tuple[Note, object]],
    problems: Sequence[Problem],
    keys: dict[str, str],
    arguments: Callable[[Problem], tuple[Any, ...]],
) -> dict[str, Note]:
    notes: dict[str, Note] = {}

    def missing() -> Iterator[tuple[str, tuple[Any, ...]]]:
        for problem in problems:
            if note := bench.store.get(keys[problem.task_id] + " note", Note):
                notes[problem.task_id] = note
            else:
                yield problem.task_id, arguments(problem)

    for task, (note, record) in bench.workers.map(function, missing()):
        if record is not None:
            bench.store.put(keys[task], record)
        bench.store.put(keys[task] + " note", note)
        notes[task] = note
        bench.progress(stage, len(notes), len(problems))
    return notes


def _given(problem: Problem, runner: Runner, source: Source) -> tuple[Note, Given | None]:
    if isinstance(source, str):
        return Note(skipped=source), None
    try:
        given = record_given(problem, runner, source[0] if source else None)
    except (Unusable, RecursionError) as error:
        return _skip(error), None
    has_tests = given.tests.inputs or (is_foreign(problem.task) and problem.tests)
    return Note(warnings=given.warnings, has_tests=bool(has_tests)), given


def _suite(
    problem: Problem, given: Given, settings: FuzzSettings, runner: Runner, source: Source
) -> tuple[Note, Suite | None]:
    try:
        if is_foreign(problem.task):
            suite = foreign_suite(problem, source, settings, runner)
        else:
            suite = build_suite(problem, given, settings, runner)
    except (Unusable, RecursionError) as error:
        return _skip(error), None
    return Note(warnings=suite.health.warnings, health=suite.health), suite


def _skip(error: Exception) -> Note:
    if isinstance(error, RecursionError):
        return Note(skipped="its code or its examples are nested too deeply to be rewritten")
    return Note(skipped=str(error), missing_package=isinstance(error, MissingPackage))
