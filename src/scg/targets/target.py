"""What every kind of program answers for: how it is called, shown, compared and tested."""

import re
from abc import ABC, abstractmethod
from collections.abc import Hashable, Iterable, Sequence
from typing import Any

from msgspec.structs import replace

from scg.execution import outcomes
from scg.execution.program import Program
from scg.execution.runner import Runner
from scg.records import Counterexample, Example, Given, Problem, Status, Verdict
from scg.targets.matching import Failure, Matcher
from scg.values.comparison import Comparison

Case = tuple[bytes, bytes]  # an input, and the outcome that is claimed for it
TEST_PROGRAM_SLACK = 5  # a test program makes many calls, and has this many times the limit on one


class Target(ABC):
    """What a problem's code is called as. An input is the encoded tuple of a call's arguments."""

    takes_text = False  # its one argument is the text of standard input
    process_per_test = False  # so it is run on no more tests than are needed
    shares_tests = False  # an original's tests serve it as they are
    input_source: str  # a key of `scg.fuzzing.suite.SOURCES`
    shrunk: tuple[Status, ...] = ()  # the failures for which a smaller input is looked for
    allows_several: re.Pattern[str]  # words with which a prompt allows several right answers
    generator_duty: str  # what a generator must do, for one that gave no input
    input_phrase, result_verb = "`{}`", "return"  # as in "For `f(1)`, should it return 2?"

    def __init__(self, problem: Problem, original: "Target | None" = None) -> None:
        self.problem, self.task = problem, problem.task
        self.original = original  # of `problem.original`

    @property
    def traceable(self) -> bool:
        """Whether its code can be rewritten to report its branches and variables."""
        return self.task.language == "python"

    # Calling it

    @abstractmethod
    def entry_in(self, code: str) -> str | None:
        """What to call: the name that the prompt gives, or else the code's main function."""

    def program(self, code: str, entry: str | None = None, *, watch: bool = False) -> Program:
        """With `watch`, each outcome is the pair of the result and the arguments afterwards."""
        problem = self.problem
        return Program(
            code,
            problem.entry_point if entry is None else entry,
            modules=problem.modules,
            package=problem.package,
            language=self.task.language,
            watch_arguments=watch,
        )

    def tested_program(self, code: str, *, watch: bool = False) -> Program:
        """What is run on the inputs of its tests."""
        return self.program(code, watch=watch)

    def counterexample(self, failure: Failure, *, watch: bool = False) -> Counterexample:
        data, expected, got = failure
        before = data if watch else None
        return Counterexample(
            input=self.show(data),
            expected=outcomes.describe(expected, before),
            got=outcomes.describe(got, before),
        )

    @abstractmethod
    def show(self, data: bytes) -> str:
        """An input, as a person would write it."""

    @abstractmethod
    def expectation(self, data: bytes, entry: str) -> str:
        """The words that lead up to the right result for an input."""

    # Judging it

    @abstractmethod
    def own_tests(self, runner: Runner, source: Given | None = None) -> Given:
        """The problem's own tests as data, and a reference that passes them. Raises `Unusable`.

        `source` is the result for the original, if the caller has it already.
        """

    def matcher(self, reference: str, comparison: Comparison, runner: Runner) -> Matcher:
        checker = self.problem.checker
        if not checker:
            return Matcher(comparison, None, runner)
        host = self._checker_host(reference).under("scg.targets.checker_harness", checker=checker)
        return Matcher(comparison, host, runner)

    def _checker_host(self, reference: str) -> Program:
        """A checker is Python, and may use what a Python reference defines."""
        if self.task.language == "python":
            return self.program(reference)
        if self.original and self.original.problem.checker == self.problem.checker:
            return self.original.program(reference or self.original.problem.references[0])
        return Program("def nothing(): pass", "nothing")

    @property
    def has_test_program(self) -> bool:
        """Whether some of its own tests could not be read as data, and must be run as they are."""
        return False

    def failure_in_test_program(self, code: str, given: Given, runner: Runner) -> bytes:
        """Empty if the test program passes on this code."""
        return b""

    def with_test_program(
        self, verdict: Verdict, code: str, given: Given, runner: Runner
    ) -> Verdict:
        """The verdict with one more given test, if there is a test program."""
        if not self.has_test_program:
            return verdict
        is_broken = verdict.status not in ("pass", "wrong_answer") and 0 in verdict.given
        if is_broken or verdict.status in ("no_code", "compile_error"):
            return replace(verdict, given=verdict.given + b"\0")
        failed = self.failure_in_test_program(code, given, runner)
        verdict = replace(verdict, given=verdict.given + bytes([not failed]))
        if not failed or verdict.status != "pass":
            return verdict
        is_assertion = outcomes.exception_name(failed) in ("AssertionError", "Failed")  # pytest's
        return replace(
            verdict,
            status="wrong_answer" if is_assertion else outcomes.status(failed),
            reason=f"the problem's test program failed: {outcomes.describe(failed):.500}",
        )

    # Fuzzing it

    @property
    def unfuzzable(self) -> str | None:
        """Why no inputs are to be made for it."""
        return None

    @property
    def needs_suite(self) -> bool:
        """If not, and it cannot be fuzzed, it is judged on its own tests."""
        return True

    @abstractmethod
    def answer(self, data: bytes, outcome: bytes, comparison: Comparison) -> Hashable:
        """Equal for tests that one constant answer would pass."""

    @property
    def several_answers(self) -> str | None:
        """The words with which the prompt allows them, if no checker is there to judge them."""
        said = None if self.problem.checker else self.allows_several.search(self.task.prompt)
        return said[0] if said else None

    def doubts(self, given: Given) -> list[str]:
        """Warnings of where the prompt and the problem's own tests are at odds."""
        return []

    def require_one_answer(self, given: Given, runner: Runner) -> None:  # noqa: B027
        """Raises `Unusable` if tests from one reference are known to fail right code."""

    @property
    def declares_none(self) -> bool | None:
        """Whether its declared result may be None. None if no declaration can be trusted."""
        return None

    def generator_host(self, reference: str) -> Program:
        """The function whose arguments a generator makes, with the names that it may use."""
        return self.program(reference)

    def generated(self, lone: bool, value: Any) -> tuple[bool, Any]:
        """A generator's value, and whether it is a lone argument. Raises `TypeError`."""
        return lone, value

    @abstractmethod
    def generator_request(self) -> str:
        """Tells a model what its generator must return."""

    def export_form(self) -> dict[str, Any] | None:
        """How an exported test calls it: a `kind`, and what that needs. None if none can."""
        return None

    # Tests that the prompt shows, or that a model writes

    @abstractmethod
    def cases(self, examples: Sequence[Example], entry: str, runner: Runner) -> list[Case]:
        """The examples that can be used. One that claims no result has a failure in its place."""

    def fitting(self, cases: Iterable[Case]) -> list[Case]:
        """The cases as its language has them, less those that its signature cannot hold."""
        return list(cases)

    def stub(self, entry: str) -> str:
        """The prompt's preamble and signature, as a Python program that does nothing.

        Like `typed_source`, it raises `Unusable` for a kind that has no parameters.
        """
        return f"{self.task.preamble}\ndef {entry}(*args, **kwargs): pass"

    def typed_source(self, code: str, entry: str) -> str:
        """Python source from which the types of the code's own parameters can be read."""
        return code

    @property
    @abstractmethod
    def tested_name(self) -> str:
        """What a model's asserts call. They are Python, whatever the language."""

    @abstractmethod
    def assert_form(self) -> str:
        """The pattern that a model is asked to write its asserts in."""

    def builders(self) -> set[str]:
        """The names with which the prompt's examples make their objects."""
        return set()

    def plain_calls(self, text: str) -> str:
        """Asserts that call it as a function, from those that a model wrote."""
        return text

    def claimed(self, example: Example) -> Example | None:
        """What a model's assert claims, in the form of the prompt's own examples."""
        return example
