"""A smaller input on which a candidate still fails, and which is still valid."""

from collections.abc import Iterator
from itertools import islice
from typing import Any

from msgspec.structs import replace

from scg.execution import outcomes
from scg.execution.program import Program
from scg.execution.runner import Runner
from scg.fuzzing.oracle import NO_ANSWER, Oracle, as_tests, encoded
from scg.inputs.rules import enforce, parse_rule
from scg.inputs.shapes import Shape, Slot
from scg.inputs.signature import read_signature
from scg.records import Given, Suite
from scg.targets import Target, target_of
from scg.targets.matching import Failure, Matcher
from scg.values.encoding import decode, encode
from scg.values.nodes import TREE, binary_tree, tree_levels
from scg.values.objects import Object
from scg.values.parts import (
    LINKED,
    SEQUENCES,
    VALUES,
    Arguments,
    leaves,
    listed,
    values_of,
    with_values,
)
from scg.values.rng import Rng

_ROUNDS = 40
_BATCH = 150
_SECONDS = 0.1  # a smaller input on which the candidate hangs is not the failure being shrunk


class Shrinker:
    def __init__(self, target: Target, given: Given, suite: Suite, runner: Runner) -> None:
        problem, expected = target.problem, suite.tests.expected
        shown = [*map(decode, suite.shown)]
        self._signature = read_signature(given.reference, problem.entry_point, shown)
        self._rules = [parse_rule(text, self._signature) for text in suite.health.rules]
        self._runner = runner
        target = target_of(replace(problem, contract=suite.contract))
        raises = not all(map(outcomes.returned, expected))
        self._oracle = Oracle(target, given, runner, exceptions=raises)
        self._oracle.step_limit, self._oracle.comparison = suite.step_limit, suite.comparison
        self._oracle.refused = NO_ANSWER - set(expected)

    def shrink(self, program: Program, matcher: Matcher, failure: Failure) -> Failure:
        """The smallest that is found with the same status."""
        best, status, rng = decode(failure.input), outcomes.status(failure.got), Rng(0)
        for _ in range(_ROUNDS):
            variants = (enforce(self._rules, v, rng) for v in islice(self._variants(best), 1000))
            limit = size_of(best)
            smaller = sorted(
                (v for v in variants if v is not None and size_of(v) < limit), key=size_of
            )
            traces = self._oracle.trace(encoded(smaller)[:_BATCH])
            if not traces:
                break
            packed = [trace.packed for trace in traces]
            got = self._runner.run(program, packed, seconds=_SECONDS, overruns=1).outcomes
            passed = matcher.passes(as_tests(traces), got)
            failing = {
                trace.data: (trace, outcome)
                for trace, outcome, ok in zip(traces, got, passed, strict=True)
                if not ok and outcomes.status(outcome) == status
            }
            confirmed = self._oracle.confirm([trace for trace, _ in failing.values()][:5])
            if not confirmed:
                break
            trace, outcome = failing[confirmed[0].data]
            best, failure = trace.arguments, Failure(trace.data, trace.outcome, outcome)
        return failure

    def _variants(self, arguments: Arguments) -> Iterator[Arguments]:
        for at, (value, slot) in enumerate(zip(arguments, self._signature.slots, strict=False)):
            for smaller in simpler(value, slot):
                yield (*arguments[:at], smaller, *arguments[at + 1 :])
        # Lists of one length can often lose an item only together.
        sized = [value for value in arguments if type(value) in (list, tuple, str)]
        if len(sized) > 1 and len(set(map(len, sized))) == 1 and not self._has_rows():
            for at in range(len(sized[0])):
                yield tuple(v[:at] + v[at + 1 :] if v in sized else v for v in arguments)

    def _has_rows(self) -> bool:
        return any(s.fields is not None or s.closed for slot in self._signature.slots for s in slot)


def size_of(arguments: Arguments) -> tuple[int, float, bytes]:
    data = encode(arguments)
    numbers = [min(abs(leaf), 1e300) for leaf in leaves(arguments) if type(leaf) in (int, float)]
    return len(data), sum(number for number in numbers if number == number), data


def simpler(value: Any, slot: Slot) -> Iterator[Any]:
    kind, name = type(value), getattr(value, "kind", "")
    shape = next((s for s in slot if (s.kind, s.name) == (kind, name)), Shape(kind))
    if shape.closed:
        return
    if kind is int:
        sign = -1 if value < 0 else 1
        steps = (sign * (abs(value) >> shift) for shift in range(1, min(value.bit_length(), 12)))
        yield from (0, 1, sign, 2, 3, -value, value // 10, value - sign)
        yield from (value - step for step in steps)
    elif kind is float and value - value == 0:
        yield from (0.0, 1.0, 0.5, -value, float(round(value)), round(value * 2) / 2, value // 2)
    elif kind is str or kind is bytes:
        yield from _shorter(value)
    elif name in LINKED:
        yield from _smaller_trees(value)
        lists = simpler(values_of(value), (shape.fields or {}).get(VALUES, []))
        yield from (with_values(value, values) for values in lists)
    elif kind is Object:
        if type(value.state) is dict:
            yield from (Object(name, state) for state in _each(value.state, shape))
    elif kind is dict:
        if shape.fields is None:
            yield from map(dict, _shorter(list(value.items())))
        yield from _each(value, shape)
    elif kind in SEQUENCES:
        items = listed(value)
        if shape.fields is None:
            yield from map(kind, _shorter(items))
        yield from (kind(changed.values()) for changed in _each(dict(enumerate(items)), shape))


def _each(parts: dict[Any, Any], shape: Shape) -> Iterator[dict[Any, Any]]:
    for key, part in parts.items():
        slot = shape.items if shape.fields is None else shape.fields.get(key, [])
        for smaller in simpler(part, slot):
            yield {**parts, key: smaller}


def _shorter(items: Any) -> Iterator[Any]:
    span = len(items)
    while span:
        for start in range(0, len(items), span if span > 2 else 1):
            yield items[:start] + items[start + span :]
        span = 2 if span == 3 else span // 2


def _smaller_trees(linked: Object) -> Iterator[Object]:
    """Each of the root's subtrees, and the tree without one subtree."""
    if linked.kind != TREE or not linked.state:
        return
    root = binary_tree(linked.state)
    yield from (Object(TREE, tree_levels(child)) for child in (root.left, root.right))
    nodes = [root]
    for node in nodes:
        for side in ("left", "right"):
            if child := getattr(node, side):
                nodes.append(child)
                setattr(node, side, None)
                yield Object(TREE, tree_levels(root))
                setattr(node, side, child)
