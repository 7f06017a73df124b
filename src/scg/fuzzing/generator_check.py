"""Whether a generator is sound: it runs, its inputs vary, and the references take them and agree.

What is wrong is put in words that a model can repair it from.
"""

from collections.abc import Iterator
from itertools import islice

from scg.errors import Unusable
from scg.execution import outcomes
from scg.execution.program import Program, pack
from scg.execution.runner import Runner
from scg.fuzzing.generators import outputs_of
from scg.fuzzing.oracle import Oracle, encoded
from scg.records import Given, Problem, Tests
from scg.targets import target_of
from scg.targets.matching import Matcher
from scg.values.encoding import decode

_SEEDS = 100
_LEAST_DISTINCT = 10
_MOST_BAD = 0.1  # of the seeds, or of the inputs; the suite leaves these out
_LONGEST_INPUT = 20_000  # bytes, on average; every sample is run on hundreds of them
_OTHERS = 2


def generator_fault(problem: Problem, given: Given, runner: Runner, seed: int) -> str | None:
    """None if `problem.generator` is sound. `given` may hold only some of the tests."""
    try:
        _check_references(problem, given, runner, _inputs(problem, given, runner, seed))
    except Unusable as fault:
        return str(fault).partition("; mend the problem's")[0]
    except RecursionError:
        return "the generator or its inputs are nested too deeply"
    return None


def _inputs(problem: Problem, given: Given, runner: Runner, seed: int) -> list[bytes]:
    made, failures = outputs_of(problem, given, runner, seed, range(_SEEDS))
    if failures.total() > _MOST_BAD * _SEEDS:
        commonest = outcomes.describe(failures.most_common(1)[0][0])
        raise Unusable(f"the generator failed on {failures.total()} of {_SEEDS} seeds: {commonest}")
    bare = any(lone for lone, _ in made)
    inputs = [data for data, _ in encoded((value,) if bare else value for _, value in made)]
    if len(inputs) < _LEAST_DISTINCT:
        raise Unusable(f"{_SEEDS} seeds gave only {len(inputs)} different inputs")
    if sum(map(len, inputs)) > _LONGEST_INPUT * len(inputs):
        raise Unusable(f"its inputs are too large, at over {_LONGEST_INPUT:,} bytes on average")
    return sorted(inputs, key=len)


def _check_references(problem: Problem, given: Given, runner: Runner, inputs: list[bytes]) -> None:
    def require(passed: list[bool], what: str, details: list[str]) -> None:
        if (count := passed.count(False)) > _MOST_BAD * len(passed):
            first = passed.index(False)
            shown = f"{target_of(problem).show(inputs[first])}: {details[first]}"
            raise Unusable(f"{what} {count} of {len(passed)} inputs, such as {shown}")

    watch, packed = given.comparison.mode == "arguments", pack(inputs)
    expected = runner.run(target_of(problem).program(given.reference, watch=watch), packed).outcomes
    described = [outcomes.describe(outcome) for outcome in expected]
    require(list(map(outcomes.returned, expected)), "the reference fails on", described)
    if problem.contract and not problem.task.script:
        oracle = Oracle(problem, given, runner)
        kept = {trace.data for trace in oracle.fit_limits([(x, decode(x)) for x in inputs])}
        rule = f"it must pass\n{problem.contract}"
        require([data in kept for data in inputs], "the contract refuses", [rule] * len(inputs))
    matcher = target_of(problem).matcher(given.reference, given.comparison, runner)
    for other in islice(_sound_others(problem, given, runner, matcher), _OTHERS):
        got = runner.run(other, packed).outcomes
        passed = matcher.passes(Tests(inputs=tuple(inputs), expected=tuple(expected)), got)
        pairs = zip(described, map(outcomes.describe, got), strict=True)
        details = [f"{a} against {b}, so it is probably not a valid input" for a, b in pairs]
        require(passed, "two accepted solutions disagree on", details)


def _sound_others(
    problem: Problem, given: Given, runner: Runner, matcher: Matcher
) -> Iterator[Program]:
    packed = pack(given.tests.inputs)
    for source in problem.references:
        if source != given.reference:
            other = target_of(problem).program(source, watch=given.comparison.mode == "arguments")
            if all(matcher.passes(given.tests, runner.run(other, packed, strikes=1).outcomes)):
                yield other
