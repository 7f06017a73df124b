"""Inputs from a problem's own `generator`, and whether a generator is sound.

The function used is `generator`, else `TestOneInput`, else the one passed to `atheris.Setup`, else
the last with one parameter. What it is given follows from the parameter's annotation, a `Consume`
call on it, or its name (`rng`, `data`, `fdp`). Failing those, it gets bytes if the source is an
Atheris harness, and a `Random` if not.

If every value that it returns is a tuple that fits the parameters, the values are tuples of
arguments. If any is not, every value is the lone argument, so tuples of varying length stay whole.

A seed is passed over if the generator raises, or takes over 200,000 loop rounds and calls. The
problem is skipped, with the commonest error, if the generator does not load, gives an input for
under 2% of the first 200 seeds, or keeps breaking the time or memory limit.

A model's generator is sound if it runs on 90 of 100 seeds and gives 10 distinct inputs, of at most
20,000 bytes on average. The contract must accept, and the references agree on, 90% of them.
"""

import ast
import re
from collections import Counter
from collections.abc import Iterator
from typing import Any, Literal, TypedDict

from scg.errors import Unusable
from scg.execution import outcomes
from scg.execution.program import pack, requests
from scg.fuzzing.oracle import Oracle, encoded
from scg.fuzzing.pool import Job
from scg.fuzzing.steps import with_steps
from scg.records import Tests
from scg.source.functions import parse
from scg.targets.faults import unusable
from scg.targets.matching import comparable
from scg.values.comparison import Comparison
from scg.values.encoding import decode, encode
from scg.values.parts import Arguments

# What one seed gave: whether it can only be a lone argument, and the value.
Made = tuple[bool, Any]

_FIRST_SEEDS = 200  # a broken generator is found out on this many
_LEAST_YIELD = 0.02
_MOST_OVERRUNS = 3
_NOT_DATA = b'!G"it gave an argument that cannot be stored, such as a function or an open file"'
# For a generator that a model wrote.
_CHECKED_SEEDS, _LEAST_DISTINCT = 100, 10
_MOST_BAD = 0.1  # of the seeds, or of the inputs; the suite leaves these out
_LONGEST_INPUT = 20_000  # bytes, on average; every sample is run on hundreds of them


def generated_inputs(job: Job, count: int) -> list[tuple[bytes, Arguments]]:
    """The distinct inputs from `count` seeds. Raises `Unusable` if the generator is broken."""
    made = try_generator(job, min(count, _FIRST_SEEDS))
    return _as_inputs(made + _run(job, range(_FIRST_SEEDS, count))[0])


def try_generator(job: Job, count: int = _FIRST_SEEDS) -> list[Made]:
    made, failures = _run(job, range(count))
    if len(made) < _LEAST_YIELD * count:
        what = f"the generator failed on {failures.total()} of {count} seeds, most often"
        raise _broken(what, failures.most_common(1)[0][0])
    return made


def _as_inputs(made: list[Made]) -> list[tuple[bytes, Arguments]]:
    """Whether a value is a lone argument is settled for all at once. Otherwise a tuple that
    happened to have one item would be unpacked where the longer ones were not."""
    bare = any(lone for lone, _ in made)
    return encoded((value,) if bare else value for _, value in made)


def _run(job: Job, numbers: range) -> tuple[list[Made], Counter[bytes]]:
    """What the generator gave for these seeds, and how it failed on the others."""
    made: list[Made] = []
    failures: Counter[bytes] = Counter()
    if not numbers:
        return made, failures
    target, problem = job.target, job.target.problem
    program = target.generator_host(with_steps(parse(job.given.reference))).under(
        "scg.fuzzing.generator_harness",
        form=read_form(problem.generator or "", problem.entry_point),
        duty=target.generator_duty,
    )
    seeds = requests((repr((job.settings.seed, problem.task_id, number)),) for number in numbers)
    results = job.runner.run(program, seeds, overruns=_MOST_OVERRUNS)
    if not results.loaded:
        raise _broken("the generator does not load", results.outcomes[0])
    if outcomes.NOT_RUN in results.outcomes:
        last = results.outcomes[results.outcomes.index(outcomes.NOT_RUN) - 1]
        cause = outcomes.describe(last) if last.startswith(outcomes.OVERRAN) else "used up its time"
        raise Unusable(f"the generator {cause} too often; make it do less, or raise the limit")
    for line in results.outcomes:
        if not outcomes.returned(line):
            failures[line] += 1
        elif not comparable(line, Comparison()):
            failures[_NOT_DATA] += 1
        else:
            try:  # the generator can write to the channel too
                lone, value = decode(line)
                made.append(target.generated(bool(lone), value if lone else tuple(value)))
            except (ValueError, TypeError) as error:
                failures[b"!G" + encode(str(error))] += 1
    return made, failures


def _broken(what: str, outcome: bytes) -> Unusable:
    return Unusable(f"{unusable(what, outcome)}; mend the problem's `generator`, or remove it")


# Soundness: it runs, its inputs vary, and the references take them and agree.


def generator_fault(job: Job) -> str | None:
    """What is wrong with the problem's generator, in words that a model can repair it from."""
    try:
        _check_references(job, _varied_inputs(job))
    except Unusable as fault:
        return str(fault).partition("; mend the problem's")[0]
    except RecursionError:
        return "the generator or its inputs are nested too deeply"
    return None


def _varied_inputs(job: Job) -> list[bytes]:
    made, failures = _run(job, range(_CHECKED_SEEDS))
    if (failed := failures.total()) > _MOST_BAD * _CHECKED_SEEDS:
        commonest = outcomes.describe(failures.most_common(1)[0][0])
        raise Unusable(f"the generator failed on {failed} of {_CHECKED_SEEDS} seeds: {commonest}")
    inputs = [data for data, _ in _as_inputs(made)]
    if len(inputs) < _LEAST_DISTINCT:
        raise Unusable(f"{_CHECKED_SEEDS} seeds gave only {len(inputs)} different inputs")
    if sum(map(len, inputs)) > _LONGEST_INPUT * len(inputs):
        raise Unusable(f"its inputs are too large, at over {_LONGEST_INPUT:,} bytes on average")
    return sorted(inputs, key=len)


def _check_references(job: Job, inputs: list[bytes]) -> None:
    target, given, _, runner = job

    def require(passed: list[bool], what: str, details: list[str]) -> None:
        if (count := passed.count(False)) > _MOST_BAD * len(passed):
            first = passed.index(False)
            shown = f"{target.show(inputs[first])}: {details[first]}"
            raise Unusable(f"{what} {count} of {len(passed)} inputs, such as {shown}")

    oracle, packed = Oracle(target, given, runner), pack(inputs)
    expected = runner.run(oracle.reference, packed).outcomes
    described = [outcomes.describe(outcome) for outcome in expected]
    require(list(map(outcomes.returned, expected)), "the reference fails on", described)
    if contract := target.problem.contract:
        kept = {trace.data for trace in oracle.fit_limits([(x, decode(x)) for x in inputs])}
        rules = [f"it must pass\n{contract}"] * len(inputs)
        require([data in kept for data in inputs], "the contract refuses", rules)
    matcher = target.matcher(given.reference, given.comparison, runner)
    for other in oracle.other_references:
        got = runner.run(other, packed).outcomes
        passed = matcher.passes(Tests(inputs=tuple(inputs), expected=tuple(expected)), got)
        pairs = zip(described, map(outcomes.describe, got), strict=True)
        details = [f"{a} against {b}, so it is probably not a valid input" for a, b in pairs]
        require(passed, "two accepted solutions disagree on", details)


# Which of a generator's functions to call, and with what, is read from its source.

Takes = Literal["nothing", "random", "bytes", "provider"]

_HARNESS = "TestOneInput"
_ANNOTATIONS: dict[str, Takes] = {
    "Random": "random",
    "bytes": "bytes",
    "FuzzedDataProvider": "provider",
}
_NAMES: dict[str, Takes] = {"rng": "random", "data": "bytes", "fdp": "provider"}


class Form(TypedDict):
    source: str
    name: str
    takes: Takes
    calls: bool  # it calls the entry point, rather than returning the arguments


def read_form(source: str, entry: str) -> Form:
    tree = parse(source, "the generator")
    functions = {n.name: n for n in tree.body if isinstance(n, ast.FunctionDef) and n.name != entry}
    harnesses = [_HARNESS, *_set_up(tree)]
    unary = [name for name, node in functions.items() if len(_required(node)) == 1]
    names = ("generator", *harnesses, *reversed(unary), *reversed(functions))
    function = next((functions[name] for name in names if name in functions), None)
    if function is None:
        raise Unusable("the generator defines no function; write `def generator(rng): ...`")
    own = list(_own_nodes(function))
    if len(_required(function)) > 1 or any(isinstance(n, ast.Yield | ast.YieldFrom) for n in own):
        raise Unusable(
            f"the generator's `{function.name}` must take one parameter and return one input "
            "a call, without `yield`; write `def generator(rng): return (...)`"
        )
    results = [n.value for n in own if isinstance(n, ast.Return) and n.value]
    returns = any(not isinstance(r, ast.Constant) and _callee(r) != entry for r in results)
    mentioned = any(_callee(node) == entry for node in ast.walk(tree))
    harness = function.name in harnesses
    takes = _takes(function, harness or "FuzzedDataProvider" in source)
    calls = mentioned and (harness or not returns)
    return Form(source=with_steps(tree), name=function.name, takes=takes, calls=calls)


def _callee(node: ast.AST) -> str | None:
    if not isinstance(node, ast.Call):
        return None
    return getattr(node.func, "id", None) or getattr(node.func, "attr", None)


def _set_up(tree: ast.Module) -> Iterator[str]:
    """The names given to `atheris.Setup`, which a main guard keeps from running."""
    for node in ast.walk(tree):
        if isinstance(node, ast.Call) and _callee(node) == "Setup":
            yield from (
                n.id for a in node.args[1:2] for n in ast.walk(a) if isinstance(n, ast.Name)
            )


def _required(function: ast.FunctionDef) -> list[ast.arg]:
    positional = [*function.args.posonlyargs, *function.args.args]
    return positional[: len(positional) - len(function.args.defaults)]


def _own_nodes(node: ast.AST) -> Iterator[ast.AST]:
    for child in ast.iter_child_nodes(node):
        if not isinstance(child, ast.FunctionDef | ast.Lambda):
            yield child
            yield from _own_nodes(child)


def _takes(function: ast.FunctionDef, atheris_style: bool) -> Takes:
    parameters = [*function.args.posonlyargs, *function.args.args]
    if not parameters:
        return "nothing"
    name, annotation = parameters[0].arg, parameters[0].annotation
    for word in re.findall(r"\w+", ast.unparse(annotation)) if annotation else ():
        if word in _ANNOTATIONS:
            return _ANNOTATIONS[word]
    if re.search(rf"\b{name}\.(Consume|PickValueInList)", ast.unparse(function)):
        return "provider"
    return _NAMES.get(name, "bytes" if atheris_style else "random")
