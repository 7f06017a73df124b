"""A Python function, called with arguments."""

import re
from collections.abc import Hashable, Sequence
from typing import Any

from msgspec.structs import replace

from scg.errors import Unusable
from scg.execution import outcomes
from scg.execution.program import Program, requests
from scg.execution.runner import Runner
from scg.inputs.constraints import broken_bounds, may_state_bounds
from scg.inputs.signature import read_signature
from scg.records import Example, Given, Status, Tests
from scg.source.asserts import BUILTINS
from scg.source.functions import main_function
from scg.source.names import used
from scg.source.syntax import expression
from scg.targets.ambiguity import ANY_ORDER, ANY_RESULT, OUT_OF_RANGE, require_like_references
from scg.targets.asserts import asserts_program
from scg.targets.recording import record_given, recorded_calls
from scg.targets.target import Case, Target
from scg.targets.unit_tests import UnitTests
from scg.values.comparison import Comparison
from scg.values.display import show_call
from scg.values.encoding import decode
from scg.values.nodes import NODES_IMPORT

_NO_REFERENCE = "It has no reference, so it is judged on its own tests, which nothing has checked."


class Function(Target):
    input_source = "arguments"
    shrunk: tuple[Status, ...] = ("wrong_answer", "error")
    allows_several = ANY_RESULT
    generator_duty = "return the arguments, or call the function under test"

    def entry_in(self, code: str) -> str | None:
        return self.task.entry_point or main_function(code)

    def show(self, data: bytes) -> str:
        return show_call(self.problem.entry_point, decode(data))

    def expectation(self, data: bytes, entry: str) -> str:
        return f"{show_call(entry, decode(data))} should return"

    def own_tests(self, runner: Runner, source: Given | None = None) -> Given:
        problem = self.problem
        if problem.references and not (problem.test_program or self.unfuzzable):
            return record_given(self, runner)
        given = self.tests_as_they_are(runner)
        if self.unfuzzable:
            return given
        # The prompt's examples are recorded, to seed the fuzzer.
        shown = record_given(type(self)(replace(problem, references=(given.reference,))), runner)
        seconds = max(shown.seconds, given.seconds)
        return replace(shown, seconds=seconds, warnings=given.warnings + shown.warnings)

    def tests_as_they_are(self, runner: Runner) -> Given:
        """Those that are data already, or a program; no call is recorded."""
        problem = self.problem
        given = Given(reference="", comparison=problem.comparison, tests=problem.cases or Tests())
        if problem.test_program:
            given = UnitTests(self, runner).given()
        if not problem.references and (problem.test_program or given.tests.inputs):
            return replace(given, warnings=(_NO_REFERENCE,))
        return given

    @property
    def has_test_program(self) -> bool:
        return bool(self.problem.test_program)

    def failure_in_test_program(self, code: str, given: Given, runner: Runner) -> bytes:
        return UnitTests(self, runner).failure(code, given)

    @property
    def unfuzzable(self) -> str | None:
        if not self.problem.references:
            return "it has no reference"
        return None if self.problem.fuzzable else "only its own tests can check its effects"

    @property
    def needs_suite(self) -> bool:
        return bool(self.problem.references) and not self.problem.test_program

    def answer(self, data: bytes, outcome: bytes, comparison: Comparison) -> Hashable:
        if not outcomes.returned(outcome):
            return outcomes.exception_name(outcome)
        if comparison.mode == "arguments":
            return outcome.removesuffix(b",%b]}" % data)  # those that are left as they were
        if comparison.mode == "truthy":
            return comparison.same(decode(outcome), True)
        return {b"true": b"1", b"false": b"0"}.get(outcome, outcome.removesuffix(b".0"))

    def doubts(self, given: Given) -> list[str]:
        found, ordered = [], not (self.problem.checker or given.comparison.any_order)
        unordered = ANY_ORDER.search(self.task.prompt) if ordered else None
        if said := self.several_answers or (unordered and unordered[0]):
            found.append(
                f"The prompt says {said.strip()!r}, and only the reference's answer passes. "
                "If others are right, give it a `checker`."
            )
        if not may_state_bounds(self.task.prompt):
            return found
        inputs = given.seeds or given.tests.inputs
        shown, entry = [decode(data) for data in inputs], self.problem.entry_point
        try:
            unnamed = self.task.parameters is None and self.typed_source(given.reference, entry)
            signature = read_signature(unnamed or self.stub(entry), entry, shown)
        except Unusable:
            return found
        for rule, at in broken_bounds(self.task, signature, shown):
            found.append(OUT_OF_RANGE.format(self.show(inputs[at])[:100], rule.text))
        return found

    def require_one_answer(self, given: Given, runner: Runner) -> None:
        # Tests that came through JSON are a contest's. Elsewhere a reference that fails is wrong.
        if self.task.comparison.tuples_as_lists and not self.problem.checker:
            require_like_references(self, given, runner)

    def generator_request(self) -> str:
        return f"It must return the tuple of the arguments of `{self.problem.entry_point}`."

    def export_form(self) -> dict[str, Any] | None:
        return {"kind": "function"}

    def cases(self, examples: Sequence[Example], entry: str, runner: Runner) -> list[Case]:
        if not examples:
            return []
        # An example is source, so only the sandbox may work out its values.
        program = asserts_program(Program(self.stub(entry), entry), setup="")
        asked = [r for e in examples for r in (("record", e.call), ("evaluate", e.expected or ""))]
        answers = runner.run(program, requests(asked)).outcomes
        cases = []
        for recording, claim in zip(answers[::2], answers[1::2], strict=True):
            calls, error = recorded_calls(recording)
            if len(calls) == 1 and not error:
                cases.append((calls[0][0], claim))
        return self.fitting(cases)

    def stub(self, entry: str) -> str:
        task = self.task
        if task.parameters is None:
            return super().stub(entry)
        parts = []
        for parameter in task.parameters:
            if parameter.keyword_only and "*" not in parts:
                parts.append("*")
            annotation = f": {parameter.annotation!r}" if parameter.annotation else ""
            parts.append(parameter.name + annotation + (" = None" if parameter.optional else ""))
        # Starter code names ListNode and TreeNode without defining them, in every language.
        preamble = f"{task.preamble}\n{NODES_IMPORT}" if task.owner else task.preamble
        return f"{preamble}\ndef {entry}({', '.join(parts)}): pass"

    @property
    def tested_name(self) -> str:
        return self.task.entry_point or "solution"

    def assert_form(self) -> str:
        form = f"assert {self.tested_name}(arguments) == result"
        if not self.builders():
            return form
        shown = self.task.examples[0]  # the prompt writes a tree as a list, and a test may not
        return f"{form}\nsuch as\nassert {shown.call} == {shown.expected or '...'}"

    def builders(self) -> set[str]:
        sources = (source for e in self.task.examples for source in (e.call, e.expected or ""))
        return used(filter(None, map(expression, sources))) - BUILTINS - {self.tested_name}

    def plain_calls(self, text: str) -> str:
        if not self.task.owner:
            return text
        return re.sub(rf"(?<!\w)\w+(?:\(\))?\.(?={re.escape(self.tested_name)}\()", "", text)
