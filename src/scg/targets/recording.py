"""Problem -> its own tests, as inputs and expected outcomes, from a reference that passes them."""

import ast

import msgspec

from scg.errors import Unusable
from scg.execution import outcomes
from scg.execution.program import Program, pack, requests
from scg.execution.runner import Runner
from scg.records import Given, Tests
from scg.source.functions import definition, parse
from scg.targets.asserts import Asserts, asserts_program
from scg.targets.faults import unusable
from scg.targets.matching import comparable, same
from scg.targets.second_run import (
    ORDER_WARNING,
    SecondRun,
    by_chance,
    may_use_chance,
    not_deterministic,
    notice_order,
)
from scg.targets.target import Target
from scg.values.comparison import Comparison
from scg.values.encoding import Undecodable, decode

_REFERENCE_SLACK = 20  # a reference may take this many times the time limit on a given test


def record_given(target: Target, runner: Runner) -> Given:
    """Raises `Unusable`, with the first reference's fault, if no reference passes the tests."""
    faults: list[Unusable] = []
    for reference in target.problem.references:
        try:
            given = _Recording(target, reference, runner).given()
        except Unusable as fault:
            faults.append(fault)
            continue
        notes = tuple(f"Reference {n} was passed over: {f}." for n, f in enumerate(faults, 1))
        return msgspec.structs.replace(given, warnings=notes + given.warnings)
    raise faults[0] if faults else Unusable("it has no reference solution")


class _Recording:
    def __init__(self, target: Target, reference: str, runner: Runner) -> None:
        self.target, self.problem = target, target.problem
        self.reference, self.runner = reference, runner
        self.seconds = runner.time_limit * _REFERENCE_SLACK
        self.warnings: list[str] = []
        self.varies = False  # a second run gave other results

    def given(self) -> Given:
        problem = self.problem
        origins, recorded, shown = self._record()
        inputs = list(dict.fromkeys([*(data for data, _ in recorded), *problem.inputs]))
        comparison = self._comparison(inputs + shown)
        program = self.target.program(self.reference, watch=comparison.mode == "arguments")
        asserted = [data for data, _ in recorded]
        every = asserted + inputs[len(set(asserted)) :] + list(problem.extra_inputs)
        results = self.runner.run(program, pack(every), seconds=self.seconds)
        expected = results.outcomes
        for (data, first), again in zip(recorded, expected, strict=False):
            if outcomes.returned(first) and not outcomes.returned(again):
                raise unusable(
                    f"the test {self.target.show(data)} cannot be made outside it", again
                )
        unsure = self._left_to_chance(program, every, expected, origins)
        if unsure is not None and comparison.any_order:
            comparison = msgspec.structs.replace(comparison, any_order=problem.comparison.any_order)
        elif comparison.any_order != problem.comparison.any_order:
            self.warnings.append(ORDER_WARNING)
        opaque = {
            i: e
            for i, e in enumerate(expected)
            if not (problem.checker or comparable(e, comparison))
        }
        self._require_passable({i: e for i, e in opaque.items() if i < len(origins)}, origins)
        keep = [
            i
            for i, e in enumerate(expected)
            if i < len(recorded)
            or (outcomes.returned(e) and i not in opaque and i not in (unsure or ()))
        ]
        if lost := len(every) - len(keep) - len(unsure or ()):
            self.warnings.append(
                f"The reference fails on {lost} given inputs, or gives a result that cannot be "
                "compared. They are left out."
            )
        tests = Tests(
            inputs=tuple(every[i] for i in keep), expected=tuple(expected[i] for i in keep)
        )
        self.target.matcher(self.reference, comparison, self.runner).try_checker(tests)
        answered = {data for data, e in zip(every, expected, strict=True) if outcomes.returned(e)}
        return Given(
            reference=self.reference,
            comparison=comparison,
            tests=tests,
            origins=tuple(origins),
            seeds=tuple(dict.fromkeys([data for data in inputs if data in answered] + shown)),
            seconds=results.seconds,
            warnings=tuple(self.warnings),
        )

    def _record(self) -> tuple[list[tuple[int, int]], list[list[bytes]], list[bytes]]:
        """Where each asserted call came from; its (input, outcome); and the prompt's inputs."""
        tests, examples = self.problem.tests, self.problem.task.examples
        asked = [("record", source) for source in (*tests, *(e.call for e in examples))]
        asked += [("evaluate", example.expected or "") for example in examples]
        program = asserts_program(self.target.program(self.reference), self.problem.setup)
        results = self.runner.run(
            program, requests(asked or [("evaluate", "0")]), seconds=self.seconds
        )
        if not results.loaded:
            raise unusable("the reference does not load", results.outcomes[0])
        origins, recorded, shown = [], [], []
        for number, outcome in enumerate(results.outcomes[: len(tests)]):
            calls, error = recorded_calls(outcome)
            if error:
                where = f" at {self.target.show(calls[-1][0])}" if calls else ""
                raise unusable(f"the reference fails the problem's own tests{where}", error)
            origins += [(number, position) for position in range(len(calls))]
            recorded += calls
        ran, claims = results.outcomes[len(tests) :], results.outcomes[len(asked) - len(examples) :]
        for example, outcome, claim in zip(examples, ran, claims, strict=False):
            calls, error = recorded_calls(outcome)
            if error or not calls:
                continue
            data, result = calls[-1]
            rules = self.problem.comparison, self.problem.task.comparison
            if outcomes.returned(claim) and not any(same(result, claim, rule) for rule in rules):
                self.warnings.append(
                    f"The prompt says that {example.call} is {outcomes.describe(claim)}, "
                    f"but the reference gives {outcomes.describe(result)}."
                )
            shown.append(data)
        return origins, recorded, shown

    def _require_passable(self, opaque: dict[int, bytes], origins: list[tuple[int, int]]) -> None:
        """A test that even the reference would fail must not count against a candidate."""
        asserts = Asserts(self.target, self.reference, origins, self.runner, self.seconds)
        if failed := opaque.keys() - asserts.accepted(opaque):
            result = outcomes.describe(opaque[min(failed)])
            raise Unusable(f"the reference returns {result}, which cannot be compared")

    def _comparison(self, inputs: list[bytes]) -> Comparison:
        comparison = self.problem.comparison
        if comparison.mode != "exact" or not (inputs or self._returns_nothing()):
            return comparison
        program, packed = self.target.program(self.reference), pack(inputs)
        first = self.runner.run(program, packed, seconds=self.seconds).outcomes
        if set(first) <= {b"null"}:
            self.warnings.append("The reference returns None, so the arguments are compared too.")
            return msgspec.structs.replace(comparison, mode="arguments")
        if not any(outcome.startswith((b"[", b"{")) for outcome in first):  # nothing has an order
            return comparison
        second = SecondRun(program, self.runner)(packed, self.seconds)
        self.varies = first != second
        return notice_order(comparison, first, second)

    def _left_to_chance(
        self,
        program: Program,
        inputs: list[bytes],
        expected: list[bytes],
        origins: list[tuple[int, int]],
    ) -> set[int] | None:
        """The tests that only chance would decide. None if the reference is deterministic."""
        if not (self.varies or may_use_chance(program)):
            return None
        others = by_chance(program, pack(inputs), expected, self.runner, self.seconds)
        changed = [i for i in others if not same(others[i], expected[i], self.problem.comparison)]
        if not changed:
            return None
        if self.problem.checker:
            return set()
        asserted = {i: outcome for i, outcome in others.items() if i < len(origins)}
        asserts = Asserts(self.target, self.reference, origins, self.runner, self.seconds)
        unsure = others.keys() - asserts.accepted(asserted)
        if unsure & asserted.keys() or 2 * len(unsure) > len(inputs):
            i = changed[0]
            raise not_deterministic(self.target.show(inputs[i]), expected[i], others[i])
        self.warnings.append(
            f"The reference is not deterministic on {len(others)} given tests. "
            "Those that no assert can judge are left out."
        )
        return unsure

    def _returns_nothing(self) -> bool:
        function = definition(parse(self.reference), self.problem.entry_point)
        exits = (ast.Return, ast.Yield, ast.YieldFrom)
        return function is not None and not any(
            isinstance(node, exits) and node.value for node in ast.walk(function)
        )


def recorded_calls(outcome: bytes) -> tuple[list[list[bytes]], bytes | None]:
    if not outcomes.returned(outcome):
        return [], outcome
    try:
        calls, error = decode(outcome)
    except (Undecodable, TypeError, ValueError):
        return [], outcomes.CRASHED + b'"wrote an unreadable result"'
    return [call for call in calls if len(call) == 2], error
