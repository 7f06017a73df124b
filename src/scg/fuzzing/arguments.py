"""The source of a Python function's arguments: their types, their rules, and a pool of them."""

import re

from msgspec.structs import replace

from scg.errors import InputError, Unusable
from scg.execution import outcomes
from scg.execution.program import pack
from scg.fuzzing.atheris_engine import atheris_inputs
from scg.fuzzing.exploration import Explorer
from scg.fuzzing.generators import generated_inputs
from scg.fuzzing.large import LargeInputs
from scg.fuzzing.oracle import NO_ANSWER, Oracle, Trace, as_tests, encoded
from scg.fuzzing.pool import TIED, Job, Pool, unkept_promises
from scg.fuzzing.tracing_harness import CONTRACT_FAILED
from scg.inputs.constants import Constants, harvest
from scg.inputs.constraints import promises_an_answer, with_constraints
from scg.inputs.growth import Growth
from scg.inputs.inference import likely_rules
from scg.inputs.mutation import Mutator
from scg.inputs.rules import Rule, parse_rule
from scg.inputs.shapes import Shape, Slot
from scg.inputs.signature import Signature, read_signature
from scg.records import Problem
from scg.targets import Target, target_of
from scg.targets.faults import unusable
from scg.targets.matching import same
from scg.values.encoding import decode, encode
from scg.values.parts import Arguments, leaves, spelling, update
from scg.values.rng import Rng

_LEAST_POOL = 2400
_CORNERS = 150
_GUESSES = 120
_TRIES = 8
_MOST_TIED = 0.3
_ORDER_MATTERS = re.compile(
    r"(?i)\b(first|last|ties?|earl\w+|left\w*|right\w*|ind[ie]\w+|position\w*|stable|consecutive"
    r"|adjacent|next|previous|contiguous|sub\w+|(original|same|relative|input) order)\b"
)
_BROKEN_CONTRACT = (
    "The contract has an error of its own on every example, so it is not used. Mend it."
)


def explore(job: Job) -> Pool:
    target, given, settings, runner = job
    problem = target.problem
    oracle = Oracle(target, given, runner, exceptions=settings.differential)
    rng, size = Rng(settings.seed, problem.task_id), max(_LEAST_POOL, 2 * settings.tests)
    seeds = [(data, decode(data)) for data in given.seeds]
    examples = oracle.fit_limits(seeds)
    if seeds and oracle.rejections[outcomes.message(CONTRACT_FAILED)] == len(seeds):
        pool = explore(job._replace(target=target_of(replace(problem, contract=None))))
        return replace(pool, warnings=(_BROKEN_CONTRACT, *pool.warnings))
    oracle.refused = _lack_of_answer(target, examples)
    # An example that breaks the contract would teach the wrong types.
    shown = [t.arguments for t in examples] or [arguments for _, arguments in seeds]
    signature = read_signature(given.reference, problem.entry_point, shown)
    constants = harvest([given.reference, problem.contract or ""], problem.task.prompt)
    if not problem.generator:
        signature = _guess_shapes(signature, constants, oracle, rng)
    target.require_one_answer(given, runner)
    rules, preferred = _choose_rules(problem, signature, shown, examples, oracle)
    if problem.contract and not settings.differential:
        _widen(signature, problem, given.reference)
    examples = [t for t in examples if all(rule.holds(t.arguments) for rule in rules)]
    explorer = Explorer(oracle, Mutator(signature, constants, rng), rules, preferred, rng)
    stated = Growth(signature, rules, rng)
    if settings.engine == "atheris":
        corpus = explorer.adopt(
            examples, atheris_inputs(job, signature, constants, rules, shown, size)
        )
    elif problem.generator:
        corpus = explorer.adopt(examples, generated_inputs(job, size))
    else:
        corpus = explorer.explore(examples, size)
        for at, limit in stated.number_limits.items():
            explorer.span(at, limit)

    traces = oracle.confirm(corpus.affordable(), learn=True)
    if not (problem.contract or problem.checker or settings.differential):
        traces = _without_ties(traces, examples, oracle, _MOST_TIED)
    if traces and not any(outcomes.returned(trace.outcome) for trace in traces):
        what = "the reference raised on every input that scg could make; the first"
        raise unusable(what, traces[0].outcome)
    if not traces or (len(traces) <= len(examples) and oracle.tried > len(seeds)):
        raise _no_input(oracle)
    target.matcher(given.reference, oracle.comparison, runner).try_checker(as_tests(traces))
    # Only a contract or stated limits say that inputs far from the examples are valid.
    vouched = problem.contract or settings.differential or stated.limits_every_number
    bounded = vouched and not problem.generator
    large = LargeInputs(oracle, oracle.undisputed)
    if bounded:
        large.traces += explorer.large()
    if settings.slow_fails and not problem.generator:
        like = max((examples or traces)[:20], key=lambda trace: trace.steps).arguments
        large.grow(Growth(signature, rules + preferred, rng), like, vouched=bool(bounded))
    if oracle.rejections[TIED] and large.traces:
        large.traces = _without_ties(large.traces, examples, oracle, 1)
    return oracle.pool(
        traces,
        unkept_promises(problem),
        corners=_corners(traces, list(corpus.witnesses.values()), rng),
        most_corners=len(traces) if settings.differential else _CORNERS,
        large=as_tests(large.traces),
        large_seconds=large.seconds if settings.slow_fails else None,
        contract=problem.contract,
        shown=tuple(map(encode, shown)),
        rules={rule.text: rule.source for rule in rules},
    )


def _without_ties(
    traces: list[Trace], examples: list[Trace], oracle: Oracle, most: float
) -> list[Trace]:
    """Leave out the inputs on which the reference picks among equals by their order.

    That is so if it picks other items once a list is rearranged, though it does so for no example
    and for at most the share `most` of the inputs, and the prompt speaks of no order.
    """
    if len(examples) < 2 or _ORDER_MATTERS.search(oracle.target.task.prompt):
        return traces

    def tied(some: list[Trace], at: int) -> list[bool]:
        flags = [False] * len(some)
        for change in (_turned, _sorted, lambda items: _turned(_sorted(items))):
            inputs = (encode(update(trace.arguments, (at,), change)) for trace in some)
            got = oracle.runner.run(oracle.reference, pack(inputs)).outcomes
            for i, trace in enumerate(some):
                flags[i] |= not same(got[i], trace.outcome, oracle.comparison)
        return flags

    for at, (value, *_) in enumerate(zip(*(trace.arguments for trace in examples), strict=False)):
        picks = isinstance(value, list | tuple) and all(_is_picked(t, at) for t in examples)
        if traces and picks and not any(tied(examples, at)):
            flags = tied(traces, at)
            if sum(flags) <= most * len(traces):
                traces = oracle.keep(traces, [not flag for flag in flags], TIED)
    return traces


def _is_picked(trace: Trace, at: int) -> bool:
    items = [(type(leaf), leaf) for leaf in leaves(trace.arguments[at])]
    return all((type(leaf), leaf) in items for leaf in leaves(decode(trace.outcome)))


def _corners(traces: list[Trace], telling: list[Trace], rng: Rng) -> list[int]:
    """The inputs by merit: the smallest for each behaviour, the smallest of all, the others."""
    position = {trace.data: i for i, trace in enumerate(traces)}
    small = sorted(range(len(traces)), key=lambda i: len(traces[i].data))[: _CORNERS // 3]
    first = [position[trace.data] for trace in telling if trace.data in position]
    return first + small + rng.shuffled(range(len(traces)))


def _no_input(oracle: Oracle) -> Unusable:
    if not oracle.rejections.total():
        return Unusable("no input beyond its examples keeps the input rules; give it other rules")
    reason, count = oracle.rejections.most_common(1)[0]
    text = f"no valid input was found: of {oracle.tried} tried, {count} failed as: {reason}"
    if reason == "makes the reference raise":
        return unusable(f"{text}; the last", oracle.last_exception)
    return Unusable(text)


def _likely_slots() -> list[Slot]:
    def of(kind: type, item: Shape) -> Slot:
        return [Shape(kind, items=[item], keys=[Shape(str)] if kind is dict else [])]

    plain = [[Shape(int)], of(list, Shape(int)), [Shape(str)], of(list, Shape(str))]
    return [*plain, of(dict, Shape(int)), of(list, of(list, Shape(int))[0])]


def _guess_shapes(
    signature: Signature, constants: Constants, oracle: Oracle, rng: Rng
) -> Signature:
    """Give each parameter without example or annotation the type that the reference takes best."""
    unknown = [i for i, slot in enumerate(signature.slots) if not slot]
    if not unknown:
        return signature
    likely = _likely_slots()
    choices = [(n,) * len(unknown) for n in range(len(likely))]
    choices += sorted(
        {tuple(rng.below(len(likely)) for _ in unknown) for _ in range(_GUESSES)}, key=sum
    )
    attempts = []
    for choice in dict.fromkeys(choices):
        chosen = dict(zip(unknown, choice, strict=True))
        slots = [likely[chosen[i]] if i in chosen else s for i, s in enumerate(signature.slots)]
        guess = signature._replace(slots=slots)
        mutator = Mutator(guess._replace(counts=guess.counts[-1:]), constants, rng)
        attempts.append((guess, encoded(mutator.fresh() for _ in range(_TRIES))))
    traces = oracle.trace({data: a for _, inputs in attempts for data, a in inputs}.items())
    good = {trace.data: trace for trace in traces if outcomes.returned(trace.outcome)}
    oracle.forget_rejections()

    def merit(attempt: tuple[Signature, list[tuple[bytes, Arguments]]]) -> tuple[float, int]:
        accepted = [good[data] for data, _ in attempt[1] if data in good]
        probes = {probe for trace in accepted for probe in trace.path[1:-1].split(b", ")}
        return min(len(accepted) / len(attempt[1]), 0.6), len(probes)

    return max(attempts, key=merit)[0]


def _widen(signature: Signature, problem: Problem, reference: str) -> None:
    """Add the types that no example shows, where the contract or the code expects a mixture.

    Only under a contract, which has the last word on each input.
    """
    code = re.sub(r"(?s)\"\"\".*?\"\"\"|#[^\n]*", "", reference)
    inspects = re.search(r"\b(isinstance|type)\(", code) is not None
    annotated = {p.name for p in problem.task.parameters or () if p.annotation}
    for name, slot in zip(signature.names, signature.slots, strict=True):
        kinds = {shape.kind for shape in slot}
        named = re.search(rf"\b{re.escape(name)}\b[^\n]*\bfloat\b", problem.contract or "")
        if kinds == {int} and named and name not in annotated:
            slot.append(Shape(float, [float(min(abs(n), 10**15)) for n in slot[0].seen[:1]]))
        for shape in slot:
            held = {item.kind for item in shape.items}
            mixed = len(held - {float}) > 1 or (inspects and name not in annotated)
            if held and mixed and shape.kind in (list, tuple):
                others = (int, float, str, bool, type(None), list)
                shape.items += [Shape(kind) for kind in others if kind not in held]


def _lack_of_answer(target: Target, examples: list[Trace]) -> set[bytes]:
    """The results with which the reference shows that it was given an input with no answer."""
    refused = set() if _expects_none(target, examples) else {b"null"}
    if promises_an_answer(target.task.prompt) and not target.problem.contract:
        refused |= NO_ANSWER
    return refused - {trace.outcome for trace in examples}


def _expects_none(target: Target, examples: list[Trace]) -> bool:
    """A None that nothing announces is the reference falling off its end, on an invalid input."""
    if target.declares_none is not None:
        return target.declares_none
    problem = target.problem
    stated = problem.contract or problem.generator or problem.rules is not None
    said = re.search(r"(?i)\bnone\b|\bnull\b|\boptional\b|\bnothing\b", problem.task.prompt)
    return bool(stated or said or len(examples) < 2 or any(t.outcome == b"null" for t in examples))


def _choose_rules(
    problem: Problem,
    signature: Signature,
    shown: list[Arguments],
    examples: list[Trace],
    oracle: Oracle,
) -> tuple[list[Rule], list[Rule]]:
    """The rules that bind, and the inferred ones that merely help to find valid inputs."""
    inferred = likely_rules(signature, shown, problem.task.prompt)
    stated, inferred = with_constraints(problem.task, signature, shown, inferred)
    if problem.rules is not None:
        return own_rules(problem, signature), inferred
    if problem.contract or problem.generator or oracle.exceptions:
        return [], stated + inferred
    return stated + [rule for rule in inferred if _matters(rule, signature, examples, oracle)], []


def own_rules(problem: Problem, signature: Signature) -> list[Rule]:
    try:
        return [parse_rule(text, signature) for text in problem.rules or ()]
    except InputError as error:
        raise InputError(f"{problem.task_id}: {error}") from error


def _matters(rule: Rule, signature: Signature, examples: list[Trace], oracle: Oracle) -> bool:
    """An order is no precondition if the reference gives the same results without it."""
    condition = rule.text.rpartition(": ")[2]
    other = condition.removeprefix("<= ")
    if condition in ("sorted", "descending"):
        turned = [update(t.arguments, rule.path, _turned) for t in examples]
    elif other in signature.names:
        a, b = rule.path[0], signature.names.index(other)
        turned = [
            tuple(t.arguments[{a: b, b: a}.get(i, i)] for i in range(len(t.arguments)))
            for t in examples
        ]
    else:
        return True
    results = {trace.data: trace.outcome for trace in oracle.trace(encoded(turned))}
    pairs = zip(turned, examples, strict=True)
    return any(results.get(encoded([new])[0][0]) != old.outcome for new, old in pairs)


def _sorted(value: object) -> object:
    return type(value)(sorted(value, key=spelling)) if isinstance(value, list | tuple) else value


def _turned(value: object) -> object:
    return value[::-1] if isinstance(value, list | tuple) else value
