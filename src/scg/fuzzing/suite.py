"""Problem -> suite."""

from collections.abc import Hashable
from typing import Literal

import msgspec
from msgspec.structs import replace

from scg.errors import Unusable
from scg.execution import outcomes
from scg.execution.runner import Runner
from scg.fuzzing.atheris_engine import atheris_inputs
from scg.fuzzing.blind import blind_suite
from scg.fuzzing.distribution import Distribution, balance, blocks
from scg.fuzzing.domain import choose_rules, expects_none, guess_shapes, widen
from scg.fuzzing.exploration import Explorer, Pool
from scg.fuzzing.generators import generated_inputs
from scg.fuzzing.health import assess
from scg.fuzzing.oracle import Oracle, Trace, as_tests
from scg.fuzzing.scripts import script_suite
from scg.fuzzing.tracing_harness import CONTRACT_FAILED
from scg.fuzzing.translation import require_agreement, translated_suite
from scg.inputs.constants import harvest
from scg.inputs.mutation import Mutator
from scg.inputs.signature import read_signature
from scg.records import Given, Problem, Suite
from scg.targets import target_of
from scg.targets.faults import unusable
from scg.targets.foreign import is_foreign
from scg.values.comparison import Comparison
from scg.values.encoding import decode, encode
from scg.values.rng import Rng

Engine = Literal["builtin", "atheris"]
# What `Problem.original` came to: its tests, or why it has none. None if there is no original.
Source = tuple[Given, Suite | None] | str | None

_LEAST_POOL = 2400
_CORNERS = 150
_BROKEN_CONTRACT = (
    "The contract has an error of its own on every example, so it is not used. Mend it."
)


class FuzzSettings(msgspec.Struct, frozen=True, kw_only=True):
    tests: int = 600
    seed: int = 0
    engine: Engine = "builtin"
    # For comparing two programs: an exception is a behaviour, and no rule is inferred.
    differential: bool = False


def build_suite(problem: Problem, given: Given, settings: FuzzSettings, runner: Runner) -> Suite:
    """Raises `Unusable` if no valid input can be made."""
    if is_foreign(problem.task):
        source: Source = None
        if original := problem.original:
            try:
                theirs = target_of(original).own_tests(runner)
                source = theirs, build_suite(original, theirs, settings, runner)
            except Unusable as fault:
                source = str(fault)
        return foreign_suite(problem, source, settings, runner)
    if problem.task.script:
        return script_suite(problem, given, settings.tests, settings.seed, runner)
    return _function_suite(problem, given, settings, runner)


def _function_suite(
    problem: Problem, given: Given, settings: FuzzSettings, runner: Runner
) -> Suite:
    oracle = Oracle(problem, given, runner, exceptions=settings.differential)
    rng = Rng(settings.seed, problem.task_id)
    size = max(_LEAST_POOL, 2 * settings.tests)
    seeds = [(data, decode(data)) for data in given.seeds]
    examples = oracle.fit_limits(seeds)
    if seeds and oracle.rejections[outcomes.message(CONTRACT_FAILED)] == len(seeds):
        suite = _function_suite(replace(problem, contract=None), given, settings, runner)
        warnings = (_BROKEN_CONTRACT, *suite.health.warnings)
        return replace(suite, health=replace(suite.health, warnings=warnings))
    oracle.allows_none = expects_none(problem, examples)
    # An example that breaks the contract would teach the wrong types.
    shown = [t.arguments for t in examples] or [arguments for _, arguments in seeds]
    signature = read_signature(given.reference, problem.entry_point, shown)
    constants = harvest([given.reference, problem.contract or ""], problem.task.prompt)
    if not problem.generator:
        signature = guess_shapes(signature, constants, oracle, rng)
    rules, habits = choose_rules(problem, signature, shown, examples, oracle)
    if problem.contract and not settings.differential:
        widen(signature, problem, given.reference)
    examples = [t for t in examples if all(rule.holds(t.arguments) for rule in rules)]
    explorer = Explorer(oracle, Mutator(signature, constants, rng), rules, habits, rng)
    seed = settings.seed
    if settings.engine == "atheris":
        found = atheris_inputs(
            problem, given, signature, constants, rules, shown, runner, seed=seed, count=size
        )
        pool = explorer.adopt(examples, found)
    elif problem.generator:
        found = generated_inputs(problem, given, runner, seed=seed, count=size)
        pool = explorer.adopt(examples, found)
    else:
        pool = explorer.explore(examples, size)

    traces = oracle.confirm(pool.affordable(), learn=True)
    if traces and not any(outcomes.returned(trace.outcome) for trace in traces):
        what = "the reference raised on every input that scg could make; the first"
        raise unusable(what, traces[0].outcome)
    if not traces or (len(traces) <= len(examples) and oracle.tried > len(seeds)):
        raise _no_input(oracle)
    target_of(problem).matcher(given.reference, oracle.comparison, runner).try_checker(
        as_tests(traces)
    )
    outputs = [_output_class(trace, oracle.comparison) for trace in traces]
    weights = balance([trace.path for trace in traces], outputs)
    distribution = Distribution([trace.data for trace in traces], weights)
    draw = distribution.draw_blocks(seed, problem.task_id, blocks(settings.tests))
    most = len(traces) if settings.differential else _CORNERS
    held = draw.with_corners(_corners(traces, pool, rng), most)
    chosen, constant = [traces[position] for position in held], draw.constant_pass_rate(outputs)
    # Only a contract says that inputs far from the examples are valid.
    bounded = (problem.contract or settings.differential) and not problem.generator
    return Suite(
        distribution=distribution.digest,
        comparison=oracle.comparison,
        tests=as_tests(chosen),
        **draw.among(held),
        large=as_tests(explorer.large() if bounded else []),
        contract=problem.contract,
        shown=tuple(map(encode, shown)),
        step_limit=oracle.step_limit,
        health=assess(oracle, chosen, len(traces), draw.distinct, constant, rules),
    )


def foreign_suite(
    problem: Problem, source: Source, settings: FuzzSettings, runner: Runner
) -> Suite:
    """From the Python reference if there is one that fits, and else from the problem's own."""
    if isinstance(source, tuple):
        given, suite = source
        assert suite is not None  # an original is fuzzed whenever its translation is
        try:
            require_agreement(problem, given, suite, runner)
            return translated_suite(problem, suite, settings.seed)
        except Unusable as fault:
            source = str(fault)
    if source is None:
        if not problem.references:
            raise Unusable("it has no reference solution; name Python problems with --reference")
        return blind_suite(problem, settings.tests, settings.seed, runner)
    if problem.cases is None:
        raise Unusable(source)
    try:
        suite = blind_suite(problem, settings.tests, settings.seed, runner)
    except Unusable as fault:
        raise Unusable(f"the Python reference does not serve ({source}), and {fault}") from fault
    note = f"Its own reference is used, as the Python one does not serve: {source}."
    return replace(suite, health=replace(suite.health, warnings=(note, *suite.health.warnings)))


def _output_class(trace: Trace, comparison: Comparison) -> Hashable:
    """Equal for outcomes that one constant answer would pass."""
    outcome = trace.outcome
    if comparison.mode == "arguments":
        return outcomes.exception_name(outcome) or outcome.removesuffix(b",%b]}" % trace.data)
    if not outcomes.returned(outcome):
        return outcomes.exception_name(outcome)
    if comparison.mode == "truthy":
        return comparison.same(decode(outcome), True)
    return {b"true": b"1", b"false": b"0"}.get(outcome, outcome.removesuffix(b".0"))


def _corners(traces: list[Trace], pool: Pool, rng: Rng) -> list[int]:
    """The inputs by merit: the smallest for each behaviour, the smallest of all, the others."""
    position = {trace.data: i for i, trace in enumerate(traces)}
    witnesses = [position[t.data] for t in pool.witnesses.values() if t.data in position]
    small = sorted(range(len(traces)), key=lambda i: len(traces[i].data))[: _CORNERS // 3]
    return witnesses + small + rng.shuffled(range(len(traces)))


def _no_input(oracle: Oracle) -> Unusable:
    if not oracle.rejections.total():
        return Unusable("no input beyond its examples keeps the input rules; give it other rules")
    reason, count = oracle.rejections.most_common(1)[0]
    text = f"no valid input was found: of {oracle.tried} tried, {count} failed as: {reason}"
    if reason == "makes the reference raise":
        return unusable(f"{text}; the last", oracle.last_exception)
    return Unusable(text)
