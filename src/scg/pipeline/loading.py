"""PROBLEMS and the flags that amend it -> the problems to work on."""

import re
from pathlib import Path

from msgspec.structs import replace

from scg.datasets.downloads import locate
from scg.datasets.overrides import read_rules, with_generators
from scg.datasets.pairing import in_language, with_originals
from scg.datasets.problems import ProblemSet, read_problems
from scg.datasets.samples import language_of_samples
from scg.execution import languages
from scg.pipeline.workbench import FilePath, Options
from scg.records import Problem
from scg.source.languages.names import language_named
from scg.store.shelf import Shelf


def load_problems(
    path: FilePath, options: Options, samples: FilePath | None = None, *, runs_code: bool = True
) -> ProblemSet:
    """The problems in the language to be judged, with the user's references and input rules.

    The language is the option's, or else the samples', or else the problems' own.
    """
    problems = read_problems(
        locate(path, options.get("progress")), options.get("instruction", "descriptive")
    )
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
    problems = with_generators(problems, options.get("generators"))
    if (source := options.get("rules")) is None:
        return problems
    rules = read_rules(source, [*(p.task_id for p in problems.problems), *problems.skipped])
    amended = (_ruled(p, rules[p.task_id]) if p.task_id in rules else p for p in problems.problems)
    return replace(problems, problems=Shelf(amended))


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
