"""Tests for functions in another language than Python.

A test is left out if the task's signature cannot hold its arguments or its result. That rule sees
the task and the test, and never a candidate.
"""

from collections import Counter
from typing import Any

from msgspec.structs import replace

from scg.errors import Unusable
from scg.execution import outcomes
from scg.execution.program import Program
from scg.inputs.shapes import Arguments, listed
from scg.prompts.languages import comparison_for, parameter_types
from scg.records import Given, Problem, Task, Tests
from scg.source.languages.declared import Unfit, fit, parse_type
from scg.source.languages.definitions import locate
from scg.source.languages.names import title
from scg.values.comparison import Comparison
from scg.values.encoding import decode, encode


def is_foreign(task: Task) -> bool:
    return task.language != "python"


def program_for(task: Task, code: str, entry: str | None) -> Program:
    """Outside Python, the function may be in any class, and in snake case or camel case."""
    program = Program.for_task(task, code, entry or "")
    if is_foreign(task) and not task.script and (found := locate(code, task.language, entry)):
        return program._replace(entry=found.name, owner=found.owner)
    return program


def fitted_arguments(task: Task, arguments: Arguments, *, exact: bool = True) -> Arguments:
    """Raises `Unfit`. With `exact`, also for a number that `float` would round."""
    pairs = zip(arguments, parameter_types(task, len(arguments)), strict=True)
    return tuple(fit(value, kind, task.language, exact=exact) for value, kind in pairs)


def fitted_result(task: Task, outcome: bytes, comparison: Comparison) -> bytes:
    """Raises `Unfit`."""
    if not outcomes.returned(outcome):
        return outcome
    value: Any = decode(outcome)
    if comparison.mode == "arguments":
        result, after = value
        return encode((result, fitted_arguments(task, after, exact=False)))
    if comparison.mode == "truthy":
        value = comparison.same(value, True)
    elif comparison.mode == "elements" and isinstance(value, set | frozenset):
        value = listed(value)
    return encode(fit(value, parse_type(task.returns, task.language), task.language))


def carried_comparison(problem: Problem, source: Comparison) -> Comparison:
    """The rule for tests that come from a Python reference, which were compared by `source`."""
    own = problem.comparison
    merged = replace(
        source,
        mode=source.mode if own.mode == "exact" else own.mode,
        abs_tol=max(own.abs_tol, source.abs_tol),
    )
    return comparison_for(merged, problem.task.language, problem.task.returns)


class Carrier:
    """Carries tests from Python to a task's language, and notes why any is left out."""

    def __init__(self, task: Task, comparison: Comparison) -> None:
        self._task, self._comparison = task, comparison
        self.reasons: Counter[str] = Counter()
        self.raised = 0  # tests that expect an exception, which no other language has alike

    def carry(self, tests: Tests) -> dict[int, tuple[bytes, bytes]]:
        """The (input, expected outcome) of each test that is kept, by its position."""
        kept = {}
        for position, (data, outcome) in enumerate(zip(tests.inputs, tests.expected, strict=True)):
            part = "an argument"
            if not outcomes.returned(outcome):
                self.raised += 1
                continue
            try:
                arguments = fitted_arguments(self._task, decode(data))
                part = "the result"
                kept[position] = encode(arguments), self.result(outcome)
            except Unfit as reason:
                self.reasons[f"{part} is or holds {reason}"] += 1
        return kept

    def result(self, outcome: bytes) -> bytes:
        return fitted_result(self._task, outcome, self._comparison)

    def why(self) -> str:
        if not self.reasons:
            return "the reference raises on them"
        commonest = self.reasons.most_common(1)[0][0]
        return (
            f"the {title(self._task.language)} signature cannot hold them (most often, {commonest})"
        )


def as_pairs(kept: dict[int, tuple[bytes, bytes]]) -> Tests:
    pairs = kept.values()
    return Tests(inputs=tuple(data for data, _ in pairs), expected=tuple(e for _, e in pairs))


def carried_given(problem: Problem, source: Given) -> Given:
    """The given tests of `problem.original`, for a problem that has none of its own."""
    if problem.task.script:
        return source
    comparison = carried_comparison(problem, source.comparison)
    carrier = Carrier(problem.task, comparison)
    tests, warnings = as_pairs(carrier.carry(source.tests)), source.warnings
    if lost := carrier.reasons.total():
        if not tests.inputs:
            raise Unusable(f"all of its tests are left out, as {carrier.why()}")
        warnings += (f"{lost} given tests are left out, as {carrier.why()}.",)
    return replace(source, comparison=comparison, tests=tests, origins=(), warnings=warnings)
