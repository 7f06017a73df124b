"""A function or method in another language than Python.

Its tests are data, or come from a Python original. One is left out if the task's signature cannot
hold its arguments or its result. That rule sees the task and the test, and never a candidate.
"""

import re
from collections import Counter
from collections.abc import Iterable
from contextlib import suppress
from typing import Any, NamedTuple

from msgspec.structs import replace

from scg.errors import Unusable
from scg.execution import outcomes
from scg.execution.program import Program, pack
from scg.execution.runner import Runner
from scg.prompts.languages import comparison_for, interface, parameter_types
from scg.records import Given, Status, Tests
from scg.source.languages.declared import OutOfRange, Unfit, fit, parse_type
from scg.source.languages.definitions import locate
from scg.source.languages.linking import FINISHED, link
from scg.source.languages.names import title
from scg.targets.function import Function
from scg.targets.target import TEST_PROGRAM_SLACK, Case
from scg.values.comparison import Comparison
from scg.values.encoding import decode, encode
from scg.values.parts import Arguments, listed

_MISSING = re.compile(rb"Cannot find module|Can't locate|No such file|package \S+ does not exist")


class Converted(NamedTuple):
    """Tests from Python, as another language has them."""

    kept: dict[int, Case]  # by their positions among the Python tests
    unfit: int
    raised: int  # tests that expect an exception, which no other language has alike
    why: str  # the others are left out

    @property
    def tests(self) -> Tests:
        cases = self.kept.values()
        return Tests(inputs=tuple(data for data, _ in cases), expected=tuple(e for _, e in cases))


class Foreign(Function):
    input_source = "black box"
    shrunk: tuple[Status, ...] = ()  # each round would cost a start of the candidate

    def entry_in(self, code: str) -> str | None:
        return self.task.entry_point or self.program(code, "").entry or None

    def program(self, code: str, entry: str | None = None, *, watch: bool = False) -> Program:
        """The function may be in any class, and in snake case or camel case."""
        program = super().program(code, entry, watch=watch)
        if found := locate(code, self.task.language, program.entry or None):
            return program._replace(entry=found.name, owner=found.owner)
        return program._replace(owner=self.task.owner)

    def export_form(self) -> None:
        return None

    def typed_source(self, code: str, entry: str) -> str:
        found = locate(code, self.task.language, entry)
        if found is None:
            return ""
        task = interface(found, self.task.language)
        return Function(replace(self.problem, task=task)).stub(entry)

    def own_tests(self, runner: Runner, source: Given | None = None) -> Given:
        """These need no reference. With none of its own, it has the original's."""
        problem = self.problem
        if self.original and problem.cases is None:
            return self._converted_given(source or self.original.own_tests(runner))
        tests = problem.cases or Tests()
        given = Given(reference="", comparison=problem.comparison, tests=tests)
        if not self.has_test_program:
            return given
        faults = [self.test_program_failure(code, runner) for code in problem.references]
        if faults and all(faults):
            raise Unusable(f"its test program fails even on the reference: {_words(faults[0])}")
        if not faults and _MISSING.search(fault := self.test_program_failure("", runner)):
            raise Unusable(f"its test program needs a missing module: {_words(fault)}")
        warning = (
            "Some of its tests are not calls on literals, so its test program is also run as it "
            "is, and counts as one test."
        )
        return replace(given, warnings=(warning,))

    def _converted_given(self, source: Given) -> Given:
        comparison = self.converted_comparison(source.comparison)
        converted, warnings = self.convert(source.tests, comparison), source.warnings
        if converted.unfit:
            if not converted.kept:
                raise Unusable(f"all of its tests are left out, as {converted.why}")
            warnings += (f"{converted.unfit} given tests are left out, as {converted.why}.",)
        tests = converted.tests
        return replace(source, comparison=comparison, tests=tests, origins=(), warnings=warnings)

    # The problem's test program. It runs in one process with the candidate.

    @property
    def has_test_program(self) -> bool:
        return bool(self.problem.tests)

    def test_program_failure(self, code: str, runner: Runner) -> bytes:
        """Empty if it passes on this code, or if there is none."""
        language = self.task.language
        for test in self.problem.tests:
            program = Program(link(code, test, language), "", language=language, script=True)
            seconds = TEST_PROGRAM_SLACK * runner.time_limit
            (outcome,) = runner.run(program, pack([encode(("",))]), seconds=seconds).outcomes
            if not outcomes.returned(outcome):
                return outcome
            if FINISHED not in decode(outcome):
                return outcomes.CRASHED + encode("exited before the tests had ended")
        return b""

    def failure_in_test_program(self, code: str, given: Given, runner: Runner) -> bytes:
        return self.test_program_failure(code, runner)

    @property
    def unfuzzable(self) -> None:
        """An original may stand in for its reference."""

    @property
    def needs_suite(self) -> bool:
        return True

    # Python's values, as the signature holds them

    def fitting(self, cases: Iterable[Case]) -> list[Case]:
        kept = []
        for data, claim in cases:
            with suppress(Unfit):
                arguments = encode(self.fit_arguments(decode(data), exact=False))
                kept.append((arguments, self.fit_result(claim, self.task.comparison)))
        return kept

    def fit_arguments(self, arguments: Arguments, *, exact: bool = True) -> Arguments:
        """Raises `Unfit`. With `exact`, also for a number that `float` would round."""
        pairs = zip(arguments, parameter_types(self.task, len(arguments)), strict=True)
        return tuple(fit(value, kind, self.task.language, exact=exact) for value, kind in pairs)

    def fit_result(self, outcome: bytes, comparison: Comparison) -> bytes:
        """Raises `Unfit`."""
        if not outcomes.returned(outcome):
            return outcome
        value: Any = decode(outcome)
        if comparison.mode == "arguments":
            result, after = value
            return encode((result, self.fit_arguments(after, exact=False)))
        if comparison.mode == "truthy":
            value = comparison.same(value, True)
        elif comparison.mode == "elements" and isinstance(value, set | frozenset):
            value = listed(value)
        language = self.task.language
        return encode(fit(value, parse_type(self.task.returns, language), language))

    def converted_comparison(self, source: Comparison) -> Comparison:
        """The rule for tests from a Python reference, whose results were compared by `source`."""
        own = self.problem.comparison
        merged = replace(
            source,
            mode=source.mode if own.mode == "exact" else own.mode,
            abs_tol=max(own.abs_tol, source.abs_tol),
        )
        return comparison_for(merged, self.task.language, self.task.returns)

    def convert(self, tests: Tests, comparison: Comparison) -> Converted:
        kept, reasons, raised = {}, Counter[str](), 0
        for position, (data, outcome) in enumerate(zip(tests.inputs, tests.expected, strict=True)):
            if not outcomes.returned(outcome):
                raised += 1
                continue
            part = "an argument"
            try:
                arguments = self.fit_arguments(decode(data))
                part = "the result"
                kept[position] = encode(arguments), self.fit_result(outcome, comparison)
            except Unfit as reason:
                reasons[f"{part} is or holds {reason}"] += 1
        why = "the reference raises on them"
        for commonest, _ in reasons.most_common(1):
            language = title(self.task.language)
            why = f"the {language} signature cannot hold them (most often, {commonest})"
        return Converted(kept, reasons.total(), raised, why)


class Translation(Foreign):
    """For `scg check`: one function that its user has translated from the original."""

    shrunk = ("wrong_answer",)  # a smaller input that the signature cannot hold is an error too

    def fit_result(self, outcome: bytes, comparison: Comparison) -> bytes:
        """A result of another kind than the translation returns is a difference, not a bad test."""
        try:
            return super().fit_result(outcome, comparison)
        except OutOfRange:
            raise
        except Unfit:
            return outcome


def _words(outcome: bytes) -> str:
    return outcomes.describe(outcome)[:300]
