"""PROBLEMS and the flags that amend it -> the problems to work on."""

import re
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from msgspec.structs import replace

from scg.cases import from_tests
from scg.datasets.downloads import locate
from scg.datasets.overrides import generator_path, read_rules, with_generators
from scg.datasets.pairing import in_language, with_originals
from scg.datasets.problems import ProblemSet, read_problems
from scg.datasets.python_files import python_problems
from scg.datasets.samples import language_of_samples
from scg.errors import InputError
from scg.execution import languages
from scg.pipeline.reading import remembered_problems
from scg.pipeline.workbench import FilePath, Options, open_workbench
from scg.records import Problem
from scg.repository import snapshots
from scg.repository.problems import package_problems
from scg.source.languages.names import language_named
from scg.store.shelf import Shelf
from scg.values.encoding import encode

_PROJECT = ("pyproject.toml", "setup.py", "setup.cfg", "tests", "test", ".git")


def load_problems(
    path: FilePath,
    options: Options,
    samples: FilePath | None = None,
    *,
    runs_code: bool = True,
    are_calls: bool = False,
) -> ProblemSet:
    """The problems in the language to be judged, with the user's references and input rules.

    The language is the option's, or else the samples', or else the problems' own.
    With `are_calls`, a function's tests must be single calls, as an export needs them.
    """
    wording = options.get("instruction", "descriptive")
    reader = partial(_python_problems, options=options, are_calls=are_calls)
    file = locate(path, options.get("progress"))
    problems = remembered_problems(file, wording, partial(read_problems, file, wording, reader))
    if named := options.get("language"):
        language: str | None = language_named(named)
    else:
        language = None if samples is None else language_of_samples(Path(samples))
    problems = in_language(problems, language, path)
    if (reference := options.get("reference")) is not None:
        originals = read_problems(locate(reference, options.get("progress")))
        problems = with_originals(problems, originals, reference)
    problems = replace(problems, language_is_stated=language is not None)
    if runs_code:
        languages.require(problems.problems[0].task.language)
    if runs_code and (arguments := options.get("from_tests")) is not None:
        problems = _seeded(problems, Path(path), arguments, options)
    problems = with_generators(problems, options.get("generators"))
    if (source := options.get("rules")) is None:
        return problems
    rules = read_rules(source, [*(p.task_id for p in problems.problems), *problems.skipped])
    amended = (_ruled(p, rules[p.task_id]) if p.task_id in rules else p for p in problems.problems)
    return replace(problems, problems=Shelf(amended))


def _python_problems(
    path: Path, options: Options, are_calls: bool
) -> Iterator[tuple[str, Problem | str]]:
    """Rules, generators, other languages and clusters need a function that stands on its own."""
    is_ported = options.get("language") not in (None, "python")
    is_all = are_calls or is_ported or options.get("engine") == "atheris" or options.get("ray")
    rules, generators = options.get("rules"), options.get("generators")
    alone = dict(python_problems(path)) if is_all or rules or generators else {}
    every = dict(package_problems(path))
    ruled = read_rules(rules, [*every, *alone]) if rules else {}
    for task, found in every.items():
        own = alone.get(task)
        if isinstance(own, Problem):
            has_generator = generators and generator_path(generators, task).exists()
            found = own if is_all or ruled.get(task) or has_generator else found
        yield task, found


def _seeded(problems: ProblemSet, path: Path, arguments: str, options: Options) -> ProblemSet:
    """With the calls that the project's tests make. The project is the nearest folder with any."""
    if not any(problem.stubbed for problem in problems.problems):
        raise InputError("--from-tests is for a package's code. Give its folder as the problems.")
    folders = (each for each in (path.resolve(), *path.resolve().parents) if each.is_dir())
    project = next((f for f in folders if any((f / mark).exists() for mark in _PROJECT)), path)
    with open_workbench(options) as bench:
        bench.progress("Running the tests", 0, 1)
        found = from_tests.record(
            snapshots.of_folder(project),
            arguments,
            bench.runner,
            store=bench.store,
            world=bench.environment,
        )

    def seeded(problem: Problem) -> Problem:
        """Its own calls, and a few of its module's, which show what arguments look like."""
        recorded = (
            (name, encode(case))
            for name, cases in found.items()
            if name.startswith(f"{problem.module}:") or name.endswith(".__init__")
            for case in (
                cases if name.startswith(problem.called) else cases[:: 1 + len(cases) // 12]
            )
        )
        return replace(problem, recorded=tuple(recorded)) if problem.stubbed else problem

    return replace(problems, problems=Shelf(map(seeded, problems.problems)))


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
