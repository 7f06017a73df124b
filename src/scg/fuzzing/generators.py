"""Inputs from a problem's own `generator`. Each is made from a seed of its own."""

from collections import Counter
from contextlib import suppress
from typing import Any

from scg.errors import Unusable
from scg.execution import outcomes
from scg.execution.program import Program, requests
from scg.execution.runner import Runner
from scg.fuzzing.generator_forms import read_form
from scg.fuzzing.oracle import encoded
from scg.fuzzing.steps import with_steps
from scg.records import Given, Problem
from scg.source.functions import parse
from scg.targets import target_of
from scg.targets.faults import unusable
from scg.targets.matching import comparable
from scg.values.comparison import Comparison
from scg.values.encoding import decode
from scg.values.parts import Arguments

_TRIAL = 200  # a broken generator is found out on this many seeds
_LEAST_YIELD = 0.02
_STRIKES = 3
_NOT_DATA = b'!G"it gave an argument that cannot be stored, such as a function or an open file"'


def generated_inputs(
    problem: Problem, given: Given, runner: Runner, *, seed: int, count: int
) -> list[tuple[bytes, Arguments]]:
    """The distinct inputs from `count` seeds. Raises `Unusable` if the generator is broken.

    A script's generator returns the text of standard input, and each input is the tuple of it.
    """
    bare, values = try_generator(problem, given, runner, seed=seed, count=min(count, _TRIAL))
    made = outputs_of(problem, given, runner, seed, range(_TRIAL, count))[0]
    bare = bare or any(lone for lone, _ in made)
    values += [value for _, value in made]
    return encoded((value,) if bare else value for value in values)


def try_generator(
    problem: Problem, given: Given, runner: Runner, *, seed: int, count: int = _TRIAL
) -> tuple[bool, list[Any]]:
    """Whether the generator returns a lone argument rather than a tuple of them, and its values.

    That is settled for all values at once, or a tuple that happened to have one item would be
    unpacked where the longer ones were not.
    """
    made, failures = outputs_of(problem, given, runner, seed, range(count))
    if len(made) < _LEAST_YIELD * count:
        raise _broken(
            f"the generator failed on {failures.total()} of {count} seeds, most often",
            failures.most_common(1)[0][0],
        )
    return any(lone for lone, _ in made), [value for _, value in made]


def outputs_of(
    problem: Problem, given: Given, runner: Runner, seed: int, numbers: range
) -> tuple[list[tuple[bool, Any]], Counter[bytes]]:
    """What the generator gave for these seeds, and how it failed on the others."""
    made: list[tuple[bool, Any]] = []
    failures: Counter[bytes] = Counter()
    if not numbers:
        return made, failures
    form = read_form(problem.generator or "", problem.entry_point)
    if problem.task.script:  # loading a script would run it
        reference = Program("", "")
    else:
        reference = target_of(problem).program(with_steps(parse(given.reference)))
    program = reference.under("scg.fuzzing.generator_harness", form=form)
    seeds = requests((repr((seed, problem.task_id, number)),) for number in numbers)
    results = runner.run(program, seeds, strikes=_STRIKES)
    if not results.loaded:
        raise _broken("the generator does not load", results.outcomes[0])
    if outcomes.NOT_RUN in results.outcomes:
        last = results.outcomes[results.outcomes.index(outcomes.NOT_RUN) - 1]
        stopped = last.startswith((outcomes.TIMED_OUT, outcomes.OVER_LIMIT))
        cause = outcomes.describe(last) if stopped else "used up its time"
        raise Unusable(f"the generator {cause} too often; make it do less, or raise the limit")
    for line in results.outcomes:
        if outcomes.returned(line) and comparable(line, Comparison()):
            with suppress(ValueError, TypeError):  # the generator can write to the channel too
                lone, value = decode(line)
                made.append((bool(lone), value if lone else tuple(value)))
                continue
        failures[_NOT_DATA if outcomes.returned(line) else line] += 1
    return made, failures


def _broken(what: str, outcome: bytes) -> Unusable:
    return Unusable(f"{unusable(what, outcome)}; mend the problem's `generator`, or remove it")
