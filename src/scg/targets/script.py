"""A whole program, in any language, that reads standard input and prints its answer."""

import ast
from collections.abc import Hashable, Sequence
from typing import Any

from scg.errors import Unusable
from scg.execution import outcomes
from scg.execution.program import Program, pack
from scg.execution.runner import Runner
from scg.records import Example, Given, Tests
from scg.source.syntax import expression, literal
from scg.targets.ambiguity import ANY_OUTPUT
from scg.targets.target import Case, Target
from scg.values.comparison import Comparison
from scg.values.display import show
from scg.values.encoding import decode, encode

DIFFERS = "prints another answer"
_REFERENCE_SLACK = 4  # a reference may take this many times the time limit on a test
_AT_A_TIME = (3, 12, 40, None)  # most references that fail do so at once
_PATIENCE = 1.5  # CPU seconds, after which a reference is not tried on further tests


class Script(Target):
    takes_text = True
    process_per_test = True
    shares_tests = True  # text is the same in every language
    input_source = "stdin"
    allows_several = ANY_OUTPUT
    generator_duty = "return the text, not print it"
    input_phrase, result_verb = "the input {}", "print"

    def entry_in(self, code: str) -> str:
        return ""

    def program(self, code: str, entry: str | None = None, *, watch: bool = False) -> Program:
        return super().program(code, entry, watch=watch)._replace(script=True)

    def trusted(self, reference: str) -> Program:
        """A reference runs all its tests in one process, which is many times quicker."""
        return self.program(reference)._replace(fresh=False)

    def show(self, data: bytes) -> str:
        return show(decode(data)[0])

    def expectation(self, data: bytes, entry: str) -> str:
        return f"on the input {self.show(data)} it should print"

    def own_tests(self, runner: Runner, source: Given | None = None) -> Given:
        """The tests come with their outputs, so `reference` is empty if none passes them."""
        if self.original:
            return source or self.original.own_tests(runner)
        problem = self.problem
        tests, warnings = problem.cases or Tests(), []
        for number, reference in enumerate(problem.references, 1):
            fault, seconds = self.try_reference(reference, tests, runner)
            if fault is None:
                break
            warnings.append(f"Reference {number} was passed over: it {fault}.")
        else:
            reference, seconds = "", 0.0
        self.matcher(reference, problem.comparison, runner).try_checker(tests)
        return Given(
            reference=reference,
            comparison=problem.comparison,
            tests=tests,
            # Each test has a process and a limit of its own. The slowest takes a few times the mean
            seconds=min(runner.time_limit, 3 * seconds),
            warnings=tuple(warnings),
        )

    def try_reference(self, source: str, tests: Tests, runner: Runner) -> tuple[str | None, float]:
        """What is wrong with a reference, if anything, and its mean CPU seconds on a test."""
        matcher = self.matcher(source, self.problem.comparison, runner)
        limit, start, spent = runner.time_limit * _REFERENCE_SLACK, 0, 0.0
        for end in _AT_A_TIME:
            some = Tests(inputs=tests.inputs[start:end], expected=tests.expected[start:end])
            if not some.inputs or spent > _PATIENCE:
                break
            results = runner.run(self.trusted(source), pack(some.inputs), seconds=limit, overruns=1)
            start, spent = start + len(some.inputs), spent + results.seconds
            passed = matcher.passes(some, results.outcomes)
            for data, got, ok in zip(some.inputs, results.outcomes, passed, strict=True):
                if not ok:
                    what = DIFFERS if outcomes.returned(got) else outcomes.describe(got)
                    return f"{what} on the input {self.show(data)[:60]}", 0.0
        return None, spent / max(1, start)

    def answer(self, data: bytes, outcome: bytes, comparison: Comparison) -> Hashable:
        return tuple(decode(outcome).split())

    def generator_host(self, reference: str) -> Program:
        """Not the reference: loading a script would run it."""
        return Program("def __script__(text): pass", "__script__")

    def generated(self, lone: bool, value: Any) -> tuple[bool, Any]:
        text = value if lone else value[0]
        if not isinstance(text, str):
            raise TypeError(f"it returned {text!r:.60}, and must return the input as one string")
        return True, text.removesuffix("\n") + "\n"

    def generator_request(self) -> str:
        return "It must return the whole text of standard input, as one string."

    def export_form(self) -> dict[str, Any]:
        return {"kind": "script"}

    def cases(self, examples: Sequence[Example], entry: str, runner: Runner) -> list[Case]:
        return [
            (encode((e.call,)), encode(e.expected) if e.expected else outcomes.NOT_RUN)
            for e in examples
        ]

    def stub(self, entry: str) -> str:
        raise Unusable("a script has no parameters")

    def typed_source(self, code: str, entry: str) -> str:
        return self.stub(entry)

    @property
    def tested_name(self) -> str:
        return "run"

    def assert_form(self) -> str:
        return 'assert run("the whole input\\n") == "the whole output\\n"'

    def claimed(self, example: Example) -> Example | None:
        match expression(example.call), literal(expression(example.expected or "")):
            case ast.Call(args=[ast.Constant(value=str(text))]), str() | int() | float() as printed:
                return Example(call=text.removesuffix("\n") + "\n", expected=str(printed) or "\n")
        return None
