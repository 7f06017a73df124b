"""Settles which inputs a problem has: the types that nothing states, and the rules to keep."""

import re

from scg.errors import InputError
from scg.execution import outcomes
from scg.fuzzing.ambiguity import require_one_answer
from scg.fuzzing.oracle import Oracle, Trace, encoded
from scg.inputs.constants import Constants
from scg.inputs.constraints import with_constraints
from scg.inputs.inference import likely_rules
from scg.inputs.mutation import Mutator
from scg.inputs.rules import Rule, parse_rule
from scg.inputs.shapes import Shape, Slot
from scg.inputs.signature import Signature
from scg.records import Problem
from scg.values.parts import Arguments, update
from scg.values.rng import Rng

_GUESSES = 120
_TRIES = 8


def _likely_slots() -> list[Slot]:
    def of(kind: type, item: Shape) -> Slot:
        return [Shape(kind, items=[item], keys=[Shape(str)] if kind is dict else [])]

    plain = [[Shape(int)], of(list, Shape(int)), [Shape(str)], of(list, Shape(str))]
    return [*plain, of(dict, Shape(int)), of(list, of(list, Shape(int))[0])]


def guess_shapes(signature: Signature, constants: Constants, oracle: Oracle, rng: Rng) -> Signature:
    """Give each parameter without example or annotation the type that the reference takes best."""
    unknown = [i for i, slot in enumerate(signature.slots) if not slot]
    if not unknown:
        return signature
    likely = _likely_slots()
    choices = [(n,) * len(unknown) for n in range(len(likely))]
    choices += sorted(
        {tuple(rng.below(len(likely)) for _ in unknown) for _ in range(_GUESSES)}, key=sum
    )
    trials = []
    for choice in dict.fromkeys(choices):
        chosen = dict(zip(unknown, choice, strict=True))
        slots = [likely[chosen[i]] if i in chosen else s for i, s in enumerate(signature.slots)]
        guess = signature._replace(slots=slots)
        mutator = Mutator(guess._replace(counts=guess.counts[-1:]), constants, rng)
        trials.append((guess, encoded(mutator.fresh() for _ in range(_TRIES))))
    traces = oracle.trace({data: a for _, inputs in trials for data, a in inputs}.items())
    good = {trace.data: trace for trace in traces if outcomes.returned(trace.outcome)}
    oracle.forget_rejections()

    def merit(trial: tuple[Signature, list[tuple[bytes, Arguments]]]) -> tuple[float, int]:
        accepted = [good[data] for data, _ in trial[1] if data in good]
        probes = {probe for trace in accepted for probe in trace.path[1:-1].split(b", ")}
        return min(len(accepted) / len(trial[1]), 0.6), len(probes)

    return max(trials, key=merit)[0]


def widen(signature: Signature, problem: Problem, reference: str) -> None:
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


def expects_none(problem: Problem, examples: list[Trace]) -> bool:
    """A None that nothing announces is the reference falling off its end, on an invalid input."""
    stated = problem.contract or problem.generator or problem.rules is not None
    if problem.task.owner and problem.task.returns:
        return re.search(r"Node|None|Optional", problem.task.returns) is not None
    said = re.search(r"(?i)\bnone\b|\bnull\b|\boptional\b|\bnothing\b", problem.task.prompt)
    return bool(stated or said or len(examples) < 2 or any(t.outcome == b"null" for t in examples))


def choose_rules(
    problem: Problem,
    signature: Signature,
    shown: list[Arguments],
    examples: list[Trace],
    oracle: Oracle,
) -> tuple[list[Rule], list[Rule]]:
    """The rules that bind, and the inferred ones that merely help to find valid inputs."""
    require_one_answer(problem, oracle.given, oracle.runner)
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


def _turned(value: object) -> object:
    return value[::-1] if isinstance(value, list | tuple) else value
